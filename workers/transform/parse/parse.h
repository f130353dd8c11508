/* From a recipe's text to its steps. */
#pragma once

#include "workers/transform/transform.h"

/* Adds them to a recipe that has none, and moves its flow past them. */
bool pf_parse_steps(pf_recipe *recipe, const char *text, pinfeed_error *err);

/* Whether the word gathers other transforms, as Compose does. */
bool pf_names_container(pf_text name);
