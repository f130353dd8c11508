/* Small files that go with images, in a folder or in a tar. */
#pragma once

#include "lib/source/fields/requests.h"
#include "workers/store/allowance.h"

/* Gives the request its files: those beside the images, or in the folder that it names, that have
 * an image's stem. The caller keeps `images` open for as long as those. */
bool pf_sidecars_find(pf_request *request, const pinfeed_source *images, pinfeed_error *err);

/* Gives the request its cells from its files: each one's text, or the value of a key in it. */
bool pf_sidecars_read(pf_request *request, const char *encoding, pf_allowance *allowance,
                      pinfeed_error *err);
