/* Proof that a folder or a file still holds what it held, without reading it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum { PF_NO_STAMP = 0 };

/* Whether the file system that `fd` is on is known to change a folder's times with its entries. */
bool pf_folder_times_are_kept(int fd);

/* A number that differs after any entry is added to, removed from or renamed in the folder; or
 * PF_NO_STAMP if the last change is so recent that the next could get the same time. `status` must
 * be taken after `now`, and before the folder is read. */
uint64_t pf_folder_stamp(const struct stat *status, struct timespec now);

/* The same for the contents of the open file; also PF_NO_STAMP if its times prove nothing. */
uint64_t pf_file_stamp(int fd, const struct stat *status, struct timespec now);
