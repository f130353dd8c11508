/* The files of --resume and --save-state. These functions complain when they fail. */
#pragma once

#include "pending_file.h"
#include "replacing.h"

extern const result_kind state_kind;

bool resume_from(const char *path, pinfeed_loader *loader);

/* Fills and finishes the file, and sees that it may still take its name. */
bool write_state(const pending_file *file, pinfeed_loader *loader);
