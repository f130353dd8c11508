/* From the annotations' categories to the source's classes. */
#pragma once

#include "lib/source/annotations/leaf.h"

/* Adds the categories' names in the order of their ids, or if they have none, of their names. */
bool pf_own_classes(pf_annotations *annotations, pf_names *classes);

/* Gives the leaf its classes: those that the option `classes` lists, or else those of the training
 * split beside it, or else its own. An object of any other class spoils its image. */
bool pf_number_objects(pf_objects_leaf *leaf, const pinfeed_source_options *options,
                       pinfeed_error *err);
