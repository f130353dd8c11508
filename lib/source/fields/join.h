/* Giving a source of images the fields and the pairs that its options ask for. */
#pragma once

#include "lib/source/fields/requests.h"

/* What a request has not been given is looked for beside the images, or in its folder. `path` is
 * the one that the images were opened from. It takes over the caller's reference even if it fails,
 * and passes NULL on. */
pinfeed_source *pf_source_with_fields(pinfeed_source *images, pf_requests *requests,
                                      const char *path, const pinfeed_source_options *options,
                                      pinfeed_error *err);

/* The same for a kind of source that has no columns of its own. */
pinfeed_source *pf_source_with_sidecars(pinfeed_source *images, const char *path,
                                        const pinfeed_source_options *options, pinfeed_error *err);
