/* Masks from a folder, for any source of image files. */
#pragma once

#include "lib/source/source.h"

#define PF_MASK_FIELD                                                                              \
    {                                                                                              \
        .name = "mask", .kind = PF_FIELD_MASK, .shape = { PINFEED_I64 }                            \
    }

/* The images with the masks that the options ask for, or as they are if those ask for none. It
 * takes over the caller's reference even if it fails, and passes NULL on. */
pinfeed_source *pf_source_with_masks(pinfeed_source *images, const pinfeed_source_options *options,
                                     pinfeed_error *err);

/* For a source that has masks, as the last step of making it. */
void pf_warn_of_jpeg_masks(pinfeed_source *source);

/* Puts the sample's mask's path before the message. */
void pf_blame_mask(const pinfeed_source *source, int64_t index, pinfeed_error *err);

static inline bool pf_source_has_masks(const pinfeed_source *source)
{
    return source->fields[source->field_count - 1].kind == PF_FIELD_MASK;
}
