/* A held-out split numbers a field's names and tags as the training split beside it does. */
#pragma once

#include "lib/source/fields/requests.h"

/* Gives the request that split's classes, if `images`, from `path`, has such a sibling. */
bool pf_classes_of_training(pf_request *request, const pinfeed_source *images, const char *path,
                            const pinfeed_source_options *options, pinfeed_error *err);
