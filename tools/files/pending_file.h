/* A file that is written under a hidden name, and gets its own only when it is whole. A signal
 * that ends the program removes the drafts. These functions complain when they fail. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct draft {
    FILE *file;
    char path[PATH_MAX];
    char hidden_path[PATH_MAX];
    struct draft *older; /* in the list that the signal handler walks */
} draft;

/* Makes `folder` and its parents if they are missing. */
bool make_folder(const char *folder);

/* Starts folder/name. The draft belongs to this module, and lasts until drafts_discard. */
draft *draft_create(const char *folder, const char *name, const char *extension);

/* The same for a path that the user gave, whose folder must exist. */
draft *draft_create_at(const char *path);

/* Whether all writes to the file have worked. Call it straight after them, while errno is theirs.
 */
bool draft_check(const draft *self);

/* Closes every draft and, if all are whole, gives them their names. */
bool drafts_publish(void);

/* Removes the drafts that were not published, and forgets them all. */
void drafts_discard(void);
