/* Finding the training split that lies beside a held-out one, and reading its classes. */
#pragma once

#include <limits.h>

#include "lib/source/source.h"
#include "lib/source/splits/words.h"
#include "workers/base/names.h"

typedef struct pf_sibling {
    const char *path;
    pf_kinship kinship;
    pf_split held_out;       /* what the source itself is named like */
    const pf_names *classes; /* at least one */
} pf_sibling;

typedef bool pf_sibling_fn(void *user, const pf_sibling *sibling, pinfeed_error *err);

/* Calls `visit` for each of the nearest training splits that have classes, if `path`, from which
 * the source was opened, is named like a held-out split. */
bool pf_visit_siblings(const pinfeed_source *source, const char *path,
                       const pinfeed_source_options *options, pf_sibling_fn *visit, void *user,
                       pinfeed_error *err);

/* Adds the classes of the dataset at `path`, or none if there is no such dataset. */
typedef bool pf_sibling_reader(void *user, const char *path, pf_names *classes, pinfeed_error *err);

/* The same for other classes than the label's. */
bool pf_visit_siblings_by(const pinfeed_source *source, const char *path, pf_sibling_reader *read,
                          pf_sibling_fn *visit, void *user, pinfeed_error *err);
