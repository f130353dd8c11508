/* A manifest's column of paths. Each folder is kept once, so a row takes its file's name and 13
 * bytes. */
#pragma once

#include "workers/base/names.h"
#include "workers/formats/table/manifest_table.h"

/* Starts zeroed. */
typedef struct pf_paths {
    pf_names folders; /* each is empty, or ends in a slash */
    pf_names files;
    uint32_t *folder_numbers; /* for each file */
    size_t capacity;
    bool are_stems;                 /* they were listed without an extension */
    char extension[sizeof ".jpeg"]; /* the one that stems turn out to have */
} pf_paths;

/* Reads the column from the table's next row to its last. */
bool pf_paths_read(pf_paths *paths, pf_table table, size_t column, pinfeed_error *err);

/* Looks for a few of the files under `root`, which people know as `prefix`, to learn the extension
 * of stems. Fails if none is there, or if the first is not and `needs_first` is set. */
bool pf_paths_try(pf_paths *paths, int root, const char *prefix, bool needs_first,
                  pinfeed_error *err);

static inline const char *pf_paths_folder(const pf_paths *paths, size_t row)
{
    return pf_names_at(&paths->folders, paths->folder_numbers[row]);
}

/* As snprintf. An absolute path gets no prefix. */
size_t pf_paths_print(const pf_paths *paths, size_t row, const char *prefix, char *buffer,
                      size_t size);

uint64_t pf_paths_digest(const pf_paths *paths, uint64_t digest);

/* Gives back spare room, and returns the bytes that remain in use. */
size_t pf_paths_trim(pf_paths *paths);

void pf_paths_free(pf_paths *paths);
