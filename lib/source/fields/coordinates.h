/* What the name of a column or a key says of coordinates. */
#pragma once

#include "lib/source/fields/requests.h"

/* Whether one of its runs of letters is among the `words`, in any case. */
bool pf_name_has_word(pf_cell name, const char *words);

/* As pf_field's `like_coordinates`. */
const char *pf_named_like_coordinates(pf_cell name);

/* Of the columns that are declared to be of `type`: fails if the name belies its place, from 0. */
bool pf_check_coordinate_name(pf_field_type type, pf_cell name, size_t place, pinfeed_error *err);
