/* Masks or pairs from a folder: a leaf that is joined to any source of image files. */
#pragma once

#include "lib/source/source.h"

static inline pf_field pf_mask_field(const pf_mask_map *map)
{
    return (pf_field){"mask", PF_FIELD_MASK, {PINFEED_I64}, .map = map};
}

/* `path` is what the images were opened from. */

/* The images with the masks that they list or that the options ask for, or else as they are. It
 * takes over the caller's reference even if it fails, and passes NULL on. */
pinfeed_source *pf_source_with_masks(pinfeed_source *images, const char *path,
                                     const pinfeed_source_options *options, pinfeed_error *err);

/* A new reference to the images with a pair each, from a folder that a star and a suffix may
 * follow. */
pinfeed_source *pf_source_with_pair(pinfeed_source *images, const char *path, const char *name,
                                    const char *from, const pinfeed_source_options *options,
                                    pinfeed_error *err);

/* The table for one sample of a field of masks, or NULL. */
const pf_mask_map *pf_mask_map_at(const pinfeed_source *source, int field, int64_t index);

/* Puts that mask's path before the message. */
void pf_blame_mask(const pinfeed_source *source, int field, int64_t index, pinfeed_error *err);
