/* How `pinfeed check` shows its findings. */
#pragma once

#include "findings.h"

/* Long lists are cut short. */
void print_check_text(const findings *found);

void print_check_json(const findings *found);
