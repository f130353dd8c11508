/* The transforms that a recipe can name. */
#pragma once

#include "workers/transform/transform.h"

/* Lists that end with NULL, and then NULL. */
extern const pf_transform *const *const pf_catalog[];

/* The caller's own come first, so that no later release takes a name from them. An unknown name
 * gives NULL, and an error that has the nearest one. The scanner stands after the name. */
const pf_transform *pf_find_transform(const pf_recipe *recipe, const pf_scanner *scanner,
                                      pf_text name);
