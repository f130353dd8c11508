/* A source made of others. It only maps its own numbers to theirs, and passes each operation on. */
#pragma once

#include "lib/source/source.h"

typedef struct pf_part {
    pinfeed_source *source;
    int64_t first;   /* its sample 0, among all the parts' samples */
    int64_t *labels; /* what each of its classes becomes; NULL if they stay */
} pf_part;

typedef struct pf_composite {
    pinfeed_source base;
    pf_source_ops ops;
    int64_t *chosen; /* which of all the parts' samples it has; NULL for each in turn */
    pf_field *fields;
    const char **class_names; /* merged; they point into the parts */
    int part_count;
    pf_part *parts;
} pf_composite;

/* All the samples of sources that have the same fields, with the first one's classes. */
pf_composite *pf_composite_create(pinfeed_source *const *sources, int count, pinfeed_error *err);

/* The same within a larger struct, which is zeroed. Once it has succeeded, the struct's `destroy`
 * must end with pf_composite_destroy, which frees it. */
bool pf_composite_init(pf_composite *self, pinfeed_source *const *sources, int count,
                       pinfeed_error *err);
void pf_composite_destroy(pinfeed_source *source);

/* A source of `count` of another's samples. It takes over `chosen`, even if it fails. */
pinfeed_source *pf_composite_choose(pinfeed_source *source, int64_t *chosen, int64_t count,
                                    pinfeed_error *err);
