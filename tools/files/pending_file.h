/* A file that is written under a hidden name, and gets its own only when it is whole. A signal
 * that ends the program removes the files. These functions complain when they fail. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct pending_file {
    FILE *file;
    char path[PATH_MAX];
    char hidden_path[PATH_MAX];
    struct pending_file *older; /* in the list that the signal handler walks */
} pending_file;

/* Makes `folder` and its parents if they are missing. */
bool make_folder(const char *folder);

/* Starts folder/name. The file belongs to this module, and lasts until pending_files_discard. */
pending_file *pending_file_create(const char *folder, const char *name, const char *extension);

/* The same for a path that the user gave, whose folder must exist. */
pending_file *pending_file_create_at(const char *path);

/* Whether all writes to the file have worked. Call it straight after them, while errno is theirs.
 */
bool pending_file_check(const pending_file *self);

/* Closes every file and, if all are whole, gives them their names. */
bool pending_files_publish(void);

/* Removes the files that were not published, and forgets them all. */
void pending_files_discard(void);
