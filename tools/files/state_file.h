/* The files of --resume and --save-state. These functions complain when they fail. */
#pragma once

#include "pending_file.h"
#include "pinfeed.h"

bool resume_from(const char *path, pinfeed_loader *loader);

/* Fills the file, down to the disk: a machine may go as soon as its job has stopped. */
bool write_state(const pending_file *file, pinfeed_loader *loader);
