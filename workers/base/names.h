/* File names: which ones count, how they sort, and a compact list of them. */
#pragma once

#include "workers/base/error.h"

bool pf_name_is_hidden(const char *name);

/* Whether a walk could find this path: it is not too long, and no part of it is empty or hidden. */
bool pf_path_is_listed(const char *path);

/* What follows the last slash, or all of it. */
const char *pf_path_last_name(const char *path);

/* The last name from its first dot on, as ".csv.gz"; or "". */
const char *pf_path_ending(const char *path);

/* How much of the first `length` bytes of `path`, in whole folders, `other` starts with too. */
size_t pf_path_shared_folders(const char *path, size_t length, const char *other);

/* Orders names as Python orders them: by code point, where a byte that is not valid UTF-8 stands
 * for U+DC00 plus its value. */
int pf_name_compare(const char *a, const char *b);

/* Starts zeroed. Adding a name may move the others. */
typedef struct pf_names {
    char *text;
    size_t *starts;
    size_t count, text_size;
    size_t capacity, text_capacity;
} pf_names;

static inline const char *pf_names_at(const pf_names *names, size_t number)
{
    return names->text + names->starts[number];
}

bool pf_names_add(pf_names *names, const char *name, pinfeed_error *err);

/* Sorts those from number `first` on. */
void pf_names_sort(pf_names *names, size_t first);

/* Gives back spare room, and returns the bytes that remain in use. */
size_t pf_names_trim(pf_names *names);

void pf_names_free(pf_names *names);
