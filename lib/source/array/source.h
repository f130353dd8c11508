/* The source over arrays. Rows are windows of one step, so there is one kind of sample: in each
 * field a box, which moves along the array's axis by a fixed distance from one sample to the next.
 */
#pragma once

#include "lib/source/array/array.h"
#include "lib/source/source.h"
#include "workers/arrays/recast.h"

typedef struct pf_array_field {
    pinfeed_array *array;
    char *name;
    int axis;
    pf_box box;     /* of one sample, simplified */
    int64_t origin; /* of sample 0 in the array's bytes */
    int64_t pitch;  /* bytes from one sample to the next */
    int64_t elements;
    pf_recast recast; /* a run supplies the type and the kernels */

    pinfeed_array_field request; /* what it was made from, but for its scaling */
    bool is_fitted;
    pinfeed_scaling scaling; /* its `spread` is NULL unless the field is scaled */
    double *statistics;      /* the memory of both lists */
    double *unrolled;        /* or NULL: both again, with an entry for each element of a sample */
    int64_t cell_steps[PINFEED_MAX_DIMS];
} pf_array_field;

/* Steps from `begin` up to, not including, `end`. */
typedef struct pf_steps {
    int64_t begin, end;
} pf_steps;

/* The options with their defaults filled in, and what follows from them. */
typedef struct pf_cutting {
    int64_t window, horizon, target_steps, stride;
    pf_steps range;
    int64_t lead; /* from a window's first step to its target */
    int64_t first_target, count;
    pf_steps fitted; /* its end is 0 unless the options state it */
} pf_cutting;

typedef struct pf_array_source {
    pinfeed_source base;
    pf_field *fields;
    pf_array_field *arrays; /* one for each of `fields` */
    pf_image image;         /* the strides and the type of a PF_FIELD_PIXELS */
    bool copies_image;      /* into the run's scratch, as the array's bytes will not do */
    pf_cutting cut;
    bool fits_itself; /* some statistics come from its own samples, and nobody asked for that */
    bool is_refitted; /* by a split, whose other shares have the same statistics */
} pf_array_source;

/* The steps that statistics are fitted to. */
typedef struct pf_fitting {
    const pf_steps *stretches;
    size_t count;   /* 0 if nobody knows which they should be */
    bool is_stated; /* they are not simply the source's own */
} pf_fitting;

/* Where a sample lies among its array's steps. */
typedef struct pf_timing {
    int64_t begin, first_target, end;
} pf_timing;

/* Sources have steps in common only if their lines are equal, and their arrays overlap there. */
typedef struct pf_timeline {
    uint64_t line;
    pf_steps array; /* where its array's steps lie on the line */
} pf_timeline;

/* ---- source.c ---- */

/* NULL for a source of any other kind. */
const pf_array_source *pf_as_arrays(const pinfeed_source *source);

pf_timing pf_array_timing(const pf_array_source *self, int64_t index);
pf_timeline pf_array_timeline(const pf_array_source *self);

/* The same samples, with the statistics that were fitted made anew. */
pinfeed_source *pf_array_refit(const pf_array_source *self, pf_fitting fitting, pinfeed_error *err);

/* ---- options.c ---- */

/* Copies and checks the caller's fields, and counts their axes from the front. */
bool pf_array_read_fields(pinfeed_array_field *fields, const pinfeed_array_field *theirs, int count,
                          pinfeed_error *err);

bool pf_array_read_options(pf_cutting *cut, const pinfeed_array_options *theirs,
                           const pinfeed_array_field *first, pinfeed_error *err);

/* Names the field's file in the error, or else the field. Returns false. */
bool pf_array_fail_in_field(const pinfeed_array_field *field, pinfeed_error *err);

/* ---- fill.c ---- */

bool pf_array_fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err);
bool pf_array_image(const pinfeed_source *source, const pf_run *run, int64_t sample,
                    pf_image_ref *image, pinfeed_error *err);
bool pf_array_check(const pinfeed_source *source, pinfeed_error *err);
int64_t pf_array_label(const pinfeed_source *source, int64_t index);

/* The stored bytes of the element at this place, which a caller's strides can make negative. */
bool pf_array_read_element(const pf_array_field *field, int64_t at, void *out, pinfeed_error *err);

/* ---- statistics.c ---- */

/* Copies the caller's statistics into the field, or fits them. */
bool pf_array_scale(pf_array_field *field, const pinfeed_scaling *wanted, pf_fitting fitting,
                    pinfeed_error *err);

/* Once the field has its box: makes scaling faster if a sample is many short lines, such as a
 * window over a few columns with statistics of their own. */
bool pf_array_unroll_statistics(pf_array_field *field, pinfeed_error *err);

/* One more than the largest value, or -1 if some value cannot be a class number. */
bool pf_array_count_classes(const pinfeed_array *array, bool allow_nan, int64_t *count,
                            pinfeed_error *err);
