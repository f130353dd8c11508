/* Public structs start with their size, so that a program and the library may differ in age. Each
 * such struct ends without padding, or a later member could hide in an older program's. */
#pragma once

#include "workers/base/error.h"

/* Copies the caller's struct over zeroes; NULL gives all defaults. Members that this release does
 * not know must be zero. `type` is the struct's name, for messages. */
bool pf_sized_read(void *ours, size_t our_size, const void *theirs, const char *type,
                   pinfeed_error *err);

/* Copies as much of ours as the caller's struct has room for, and zeroes any more that it has. */
bool pf_sized_write(void *theirs, const void *ours, size_t our_size, const char *type,
                    pinfeed_error *err);
