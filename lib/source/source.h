/* What a loader sees of a source. Each kind of source embeds a pinfeed_source as its first member.
 * A leaf has samples of its own. A composed source only resolves each field of a sample to a leaf.
 * Workers call the operations at the same time, so a source never changes once made. */
#pragma once

#include <stdatomic.h>

#include "workers/base/arena.h"
#include "workers/base/error.h"
#include "workers/base/image.h"
#include "workers/base/random.h"
#include "workers/base/rope.h"
#include "workers/base/simd.h"
#include "workers/base/tensor.h"
#include "workers/store/reader.h"

typedef enum pf_field_kind {
    PF_FIELD_VALUES,  /* written by `fill` */
    PF_FIELD_PIXELS,  /* images of one size: from `image` with a recipe, else by `fill` */
    PF_FIELD_FILES,   /* encoded images in files, from `locate` */
    PF_FIELD_ENCODED, /* encoded images in memory, from `image` */
    PF_FIELD_MASK,    /* encoded masks in files, from `locate` */
    PF_FIELD_PAIR,    /* encoded images in files that go with the first ones, from `locate` */
    PF_FIELD_TEXT,    /* rows of UTF-8 and zeros, by `fill`; the next field has their lengths */
    PF_FIELD_OBJECTS, /* boxes with their classes and keypoints; see annotations/objects.h */
} pf_field_kind;

typedef struct pf_mask_map pf_mask_map;

typedef struct pf_field {
    const char *name;
    pf_field_kind kind;
    pf_shape shape;              /* of a sample as `fill` writes it by default */
    bool castable;               /* `fill` can write it as any other type */
    int width, height, channels; /* of PF_FIELD_PIXELS */
    size_t image_scratch;   /* what `image` needs for those, beyond the source's scratch_bytes */
    const pf_mask_map *map; /* of a leaf's PF_FIELD_MASK, or NULL */
    bool joined;            /* in a composed source, another leaf's fields may begin here */
    const struct pf_array_table *table; /* that its values come from, or NULL */
    const char *beyond_f32; /* the error for a value that is known not to fit, or NULL */
    uint64_t digest;        /* of values that the source's identity leaves out, or 0 */

    /* The names of its classes, or if it has an axis, of its tags. NULL for the source's label. */
    struct pf_vocabulary *vocabulary;

    pinfeed_kind coordinates;     /* points, boxes or array, if its values were declared so */
    const char *like_coordinates; /* otherwise why they seem so, as "is named..."; or NULL */
    int most_objects, keypoints;  /* of PF_FIELD_OBJECTS: in a sample, and in each object */
} pf_field;

static inline bool pf_field_is_in_files(const pf_field *field)
{
    return field->kind == PF_FIELD_FILES || field->kind == PF_FIELD_MASK ||
           field->kind == PF_FIELD_PAIR;
}

/* Where one field of a batch goes. */
typedef struct pf_column {
    uint8_t *data; /* of row 0; NULL if the loader writes the field itself */
    size_t sample_bytes;
    pinfeed_dtype dtype;
} pf_column;

/* Consecutive rows of a batch, or one slice of a single huge row. */
typedef struct pf_run {
    const pf_column *columns; /* one for each field */
    int64_t first_row, count;
    const int64_t *indices; /* of the `count` samples */
    int slice, slices;      /* each slice writes its own share of the row; 0 of 1 is all of it */
    int64_t epoch, first_position;
    int64_t position_step; /* from one row to the next: the number of ranks */
    uint64_t epoch_key;
    pf_simd simd;
    bool cold;        /* too large for the caches to keep: stores may bypass them, if fenced */
    pf_arena scratch; /* at least the source's scratch_bytes; lasts until the sample is done */
    const atomic_bool *dropped; /* set once nobody wants these rows; may be NULL */
    const pf_field *fields; /* for a joined leaf: what its own have become in the whole source */
} pf_run;

/* A slow source asks this before each sample, and if so returns as if it had done the rest. */
static inline bool pf_run_is_dropped(const pf_run *run)
{
    return run->dropped && atomic_load_explicit(run->dropped, memory_order_relaxed);
}

static inline void *pf_run_target(const pf_run *run, int field, int64_t sample)
{
    const pf_column *column = &run->columns[field];
    return column->data + (size_t)(run->first_row + sample) * column->sample_bytes;
}

/* The sample's random key. The recipe draws from its subkey 0; a callback gets subkey 1. */
static inline uint64_t pf_run_key(const pf_run *run, int64_t sample)
{
    return pf_subkey(run->epoch_key, (uint64_t)(run->first_position + sample * run->position_step));
}

/* One sample's image, by the kind of its field. */
typedef struct pf_image_ref {
    pf_image pixels;     /* PF_FIELD_PIXELS: the caller's memory or the run's scratch */
    const uint8_t *data; /* PF_FIELD_ENCODED: copied before the source is next called on this */
    size_t size;         /* thread, so it needs no padding */
} pf_image_ref;

/* One field of one sample. */
typedef struct pf_origin {
    const pinfeed_source *source;
    int field;
    int64_t index;
    const int64_t *labels; /* what each of its classes has become on the way; NULL if they stay */
} pf_origin;

/* On failure an operation names the file or the field, and sets err->index if a sample is to blame.
 * Those that a kind of source has no use for are NULL. */
typedef struct pf_source_ops {
    /* All that a composed source has, besides `destroy`: one step towards the leaf. */
    void (*resolve)(pf_origin *at);

    /* Writes every field of the run whose column has data. */
    bool (*fill)(const pinfeed_source *source, const pf_run *run, pinfeed_error *err);

    /* For PF_FIELD_PIXELS and PF_FIELD_ENCODED, after `fill`, for each sample of the run in turn.
     * It may write the sample's other fields too, and may reuse the scratch for each sample. */
    bool (*image)(const pinfeed_source *source, const pf_run *run, int64_t sample,
                  pf_image_ref *image, pinfeed_error *err);

    /* After `image`, on the same thread: what the recipe made of it. */
    bool (*drawn)(const pinfeed_source *source, const pf_run *run, int64_t sample,
                  const pinfeed_geometry *geometry, pinfeed_error *err);

    /* For a source that `streams`, after a batch's reads: fails if a file of its has changed. */
    bool (*check)(const pinfeed_source *source, pinfeed_error *err);

    /* As pinfeed_source_sample_label. A source that has it delivers it in `label_field`. */
    int64_t (*label)(const pinfeed_source *source, int64_t index);

    /* For a field of files: one's path for people, as pinfeed_source_sample_path writes it, and
     * where its bytes are. False if the path is too long. */
    size_t (*path)(pf_origin file, char *buffer, size_t size);
    bool (*locate)(pf_origin file, pf_location *location);

    /* The path of a sample's image within the dataset. */
    size_t (*name)(const pinfeed_source *source, int64_t index, char *buffer, size_t size);

    /* As pinfeed_source_scaling. */
    const pinfeed_scaling *(*scaling)(const pinfeed_source *source, const char *field);

    /* Frees the source and all that it points to, but for `index`. */
    void (*destroy)(pinfeed_source *source);
} pf_source_ops;

struct pinfeed_source {
    const pf_source_ops *ops;
    atomic_int references;
    int64_t count; /* at least 1 */

    int field_count;
    const pf_field *fields; /* none is called "index" */
    int64_t class_count;
    const char *const *class_names; /* NULL if they have none; see pinfeed_source_class_name */
    const int64_t *class_ids;       /* what the annotations call each class, or NULL */
    int label_field; /* the field that holds one i64 class for each sample, or 0 if none does */

    /* A digest of which samples there are, in which order and with which labels, but not of where
     * the dataset is mounted. Resume states hold it, so it must never change. */
    uint64_t identity;
    unsigned corrections; /* the pf_correction bits of its own and of its parts */

    /* The index file that it was opened with, and what a new one would list. Each may be NULL. */
    struct pf_index *index;
    const struct pf_listing *listing;
    const struct pf_shards *shards;

    /* Its images' sizes, upright and as stored, once a loader with buckets has measured them. This
     * is all that ever changes: whoever finds one NULL may publish it. */
    _Atomic(struct pf_size *) sizes[2];

    size_t resident_bytes; /* what it keeps in memory, for the plan */
    size_t scratch_bytes;  /* what a run needs, however many samples it has */
    bool sliceable;        /* `fill` can write a row in slices */
    bool streams;          /* `fill` or `image` reads files that stay open */
    bool remote;           /* reading it takes requests to a server */
    bool slow;             /* a sample's cost is not known from its size, so runs are kept short */
    pf_warnings warnings;

    /* Of a composed source */
    pf_rope *merged_classes; /* sorted names, if its leaves' differ; they overrule `class_names` */
    uint64_t parts_meaning;
    bool parts_know_labels;

    pinfeed_source *next_unused; /* once it has no reference */
};

/* Starts a zeroed source with one reference. */
void pf_source_init(pinfeed_source *source, const pf_source_ops *ops);
pinfeed_source *pf_source_retain(pinfeed_source *source);

/* Gives up a reference, and lists the source in `unused` if that was the last. Accepts NULL. */
void pf_source_drop(pinfeed_source *source, pinfeed_source **unused);

/* The leaf that has this field of the sample, with its own numbers for both. */
static inline pf_origin pf_resolve(const pinfeed_source *source, int field, int64_t index)
{
    pf_origin at = {source, field, index};
    while (at.source->ops->resolve)
        at.source->ops->resolve(&at);
    return at;
}

/* The first field of that kind, or -1. */
int pf_source_find(const pinfeed_source *source, pf_field_kind kind);

static inline bool pf_source_has_files(const pinfeed_source *source)
{
    return pf_source_find(source, PF_FIELD_FILES) >= 0;
}

/* Whether pinfeed_source_sample_label can tell each sample's class. */
static inline bool pf_source_knows_labels(const pinfeed_source *source)
{
    return source->ops->resolve ? source->parts_know_labels : source->ops->label != NULL;
}

/* What a label of the leaf that `source` has resolved to is in `source`. */
int64_t pf_source_renumber(const pinfeed_source *source, const pf_origin *leaf, int64_t label);

/* A digest of the tables and statistics that its values go through, which `identity` leaves out; 0
 * if there are none. */
uint64_t pf_source_meaning(const pinfeed_source *source);

/* The leaves' operations, for any source that has such files. */
size_t pf_source_name(const pinfeed_source *source, int64_t index, char *buffer, size_t size);
size_t pf_source_path(const pinfeed_source *source, int field, int64_t index, char *buffer,
                      size_t size);

/* Fills `location` and returns it, or NULL if the path is too long, as the reader takes it. */
const pf_location *pf_source_locate_field(const pinfeed_source *source, int field, int64_t index,
                                          pf_location *location);

/* The same for the sample's image. */
const pf_location *pf_source_locate(const pinfeed_source *source, int64_t index,
                                    pf_location *location);
