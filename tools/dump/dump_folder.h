/* The files of a dump, and how they take the place of an earlier one's: all of them or none. These
 * functions complain when they fail. */
#pragma once

#include "../feed.h"

typedef struct dump_folder {
    const char *path;
    const batch_feed *feed;
    int field_count;
    pending_file **files; /* one for each field, then the list of samples; the caller frees this */
} dump_folder;

/* Takes the first two members. Fails if the dump could not be published as things stand. */
bool dump_folder_open(dump_folder *self);

/* Once all is written. From then on, stop signals wait until the feed is closed. */
bool dump_folder_publish(const dump_folder *self);
