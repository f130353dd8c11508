/* An array: bytes, and a view of them. */
#pragma once

#include <stdatomic.h>

#include "workers/arrays/storage.h"
#include "workers/arrays/view.h"
#include "workers/base/names.h"
#include "workers/base/size.h"

struct pinfeed_array {
    atomic_int references;
    pinfeed_array_info info;
    pf_storage bytes;
    pf_array_view view;

    /* Of one that came from a file */
    char *name;   /* "FILE" or "FILE:MEMBER" */
    char *labels; /* the name of the array that goes with this one, if there is one */
    struct pf_array_table *table; /* if it was text, whose type says nothing about its numbers */
    uint64_t origin;  /* equal if the same rows are read again, however the path is spelt */
    bool is_held_out; /* its name or its rows say that it is for validation or a test */
    int64_t class_count;
    char **class_names;
    pf_warnings warnings;
};

/* An array with one reference and no contents. */
pinfeed_array *pf_array_new(pinfeed_error *err);
pinfeed_array *pf_array_retain(pinfeed_array *array);

/* Replaces the names of its classes by copies of these. */
bool pf_array_name_classes(pinfeed_array *array, const pf_names *names, pinfeed_error *err);

/* Shows the view to the caller, once it is final. */
void pf_array_publish(pinfeed_array *array);

/* Arrays up to this size are faster to load than to read sample by sample. */
#define PF_ARRAY_LOAD_LIMIT (256 * PF_MIB)

typedef struct pf_array_request {
    const char *path;
    bool wants_labels; /* of a file with several arrays, if the path names none */
    uint64_t load_limit;
    const pinfeed_source_options *options; /* or NULL */
    pf_allowance *allowance; /* shared with the source's other arrays; NULL for one of its own */
} pf_array_request;

pinfeed_array *pf_array_read(pf_array_request request, pinfeed_error *err);

/* True for anything but a folder that is not one of the datasets in array_folder.c. */
bool pf_array_is_at(const char *path);

/* Ends `path` at the last colon that follows the name of something real, and gives what was behind
 * that colon. A file whose own name has one is left alone. */
const char *pf_array_cut_member(char *path, pf_stat *found);

/* ---- Between array_file.c and array_folder.c ---- */

typedef struct pf_array_place {
    const char *path;
    const char *member; /* or NULL */
    bool wants_labels;
    uint64_t load_limit;
    const pinfeed_source_options *options;
    pf_allowance *allowance;
} pf_array_place;

/* Each fills the array, and leaves naming it in an error to the caller. */
bool pf_array_read_file(pinfeed_array *array, pf_array_place place, pinfeed_error *err);
bool pf_array_read_folder(pinfeed_array *array, pf_array_place place, pinfeed_error *err);

/* For an array whose bytes are CIFAR's records. Class names are looked for in `folder`. */
bool pf_array_read_cifar(pinfeed_array *array, pf_array_place place, const char *folder,
                         pinfeed_error *err);

/* Sets `name` to "path:member". */
bool pf_array_name(char **name, const char *path, const char *member, pinfeed_error *err);
