/* Which file in a folder of masks, or of pairs, belongs to each image. It has its image's relative
 * path and stem, so all that is kept of it is one byte for its extension. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"

enum { PF_NOT_AN_IMAGE = UINT8_MAX };

typedef struct pf_mask_pairs {
    bool are_masks;
    pf_names neighbours; /* the suffixes of all the masks and pairs that lie among the images */
    pf_store *root;      /* the folder of masks */
    char *prefix;        /* its path as it was given, ending in a slash */
    char *suffix;
    size_t skipped; /* the length of folders that start every image's name, and no mask's */
    size_t cut;     /* likewise, of what ends every image's stem */
    pf_names extensions;
    uint8_t *extension_of; /* for each sample; PF_NOT_AN_IMAGE if it is itself a mask */
} pf_mask_pairs;

/* Fails unless every image has exactly one. `pairs` starts zeroed but for its first two members,
 * and must be freed either way. */
bool pf_mask_pairs_find(pf_mask_pairs *pairs, const pinfeed_source *images, const char *folder,
                        const char *suffix, pf_warnings *warnings, pinfeed_error *err);
void pf_mask_pairs_free(pf_mask_pairs *pairs);

/* Writes `prefix` and the mask's path from the root, as snprintf would. */
size_t pf_mask_pairs_path(const pf_mask_pairs *pairs, const pinfeed_source *images, int64_t index,
                          const char *prefix, char *buffer, size_t size);
