/* A progress bar on standard error, drawn only if that is a terminal. */
#pragma once

#include <stdint.h>

/* Monotonic time. */
double seconds_now(void);

/* Cheap enough to call for every batch: it redraws a few times a second. The rate and the time left
 * are those since the unit last changed. */
void progress_show(int64_t done, int64_t total, const char *unit);

/* Wipes the bar, so that other text can follow. */
void progress_clear(void);
