/* A file that has no name until it is whole, so that a run which fails or is killed leaves nothing.
 * Where the file system cannot do that, it has a hidden name, which a stop signal or the next run
 * removes. These functions complain when they fail. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct pending_file {
    FILE *file;
    char path[PATH_MAX];        /* as the user knows it */
    char real_path[PATH_MAX];   /* with links followed, so that a link stays one */
    char hidden_path[PATH_MAX]; /* empty while it has no such name */
    struct pending_file *older; /* in the list that the signal handler walks */
} pending_file;

/* Makes `folder` and its parents if they are missing. */
bool make_folder(const char *folder);

/* Its folder must exist. The result belongs to this module, until pending_files_discard. */
pending_file *pending_file_create(const char *path);

/* Whether all writes have worked. Call it straight after them, while errno is theirs. */
bool pending_file_check(const pending_file *self);

/* Ends the writing, down to the disk: a machine may go as soon as its job has stopped. */
bool pending_file_finish(const pending_file *self);

/* Each gives a finished file its name: in one step with removing what had it, or only if nothing
 * has it. */
bool pending_file_replace(pending_file *self);
bool pending_file_add(pending_file *self);

/* Makes stop signals wait for pending_files_discard, so that all the files get their names. */
void pending_files_hold_signals(void);

/* Removes the files that got no name, and forgets them all. */
void pending_files_discard(void);

/* Removes the hidden files that killed runs have left in the folder of `path`. */
void remove_abandoned_beside(const char *path);
