/* What a loader's samples look like, and where each field lies in a slot.
 *
 * A slot has one part for each device. In a part the fields stand in reverse order, so the first
 * and largest comes last, and a short batch is a shorter copy. A device slot holds a copy of the
 * part and then, if the GPU converts the images, their converted form. */
#pragma once

#include "lib/config/settings.h"
#include "lib/cuda/device.h"
#include "lib/sample/mix.h"
#include "workers/transform/recipe.h"

typedef struct pf_place {
    pinfeed_tensor tensor; /* as delivered in a full part, with no data */
    pf_shape shape;        /* of one delivered sample */
    size_t staged_offset, staged_sample_bytes;
} pf_place;

typedef struct pf_mask_layout {
    int field; /* 0 if there are no masks */
    pinfeed_dtype dtype;
    int64_t fill;
} pf_mask_layout;

typedef struct pf_layout {
    pf_recipe *recipe;        /* NULL if the source writes the first field itself */
    int decoded_channels;     /* what the recipe takes */
    pf_conversion conversion; /* the images' size and type; the map is set if `convertible` */
    bool convertible;         /* a GPU could do the recipe's last step */
    bool device_converts;
    pf_mask_layout mask;
    int parts;
    int field_count; /* the source's, those of mixing, and `index` */
    pf_place *fields;
    pf_mix_fields mix;
} pf_layout;

/* The room that a slot of so many samples takes. SIZE_MAX on overflow. */
typedef struct pf_extent {
    size_t part_bytes;
    size_t device_bytes;
} pf_extent;

/* If the recipe does not fix the images' size, this reads the source's first image. */
bool pf_layout_init(pf_layout *layout, const pinfeed_source *source, const pf_settings *settings,
                    pf_warnings *warnings, pinfeed_error *err);
void pf_layout_destroy(pf_layout *layout);

pf_extent pf_layout_measure(const pf_layout *layout, int64_t rows);

/* Sets the fields' offsets and tensors, once `device_converts` is settled. */
void pf_layout_arrange(pf_layout *layout, int64_t rows);

size_t pf_layout_staged_sample_bytes(const pf_layout *layout);
size_t pf_layout_delivered_sample_bytes(const pf_layout *layout);

/* How much of a part is in use when it has `rows` samples: as staged, and as delivered. */
size_t pf_layout_staged_bytes(const pf_layout *layout, int64_t rows);
size_t pf_layout_delivered_bytes(const pf_layout *layout, int64_t rows);
