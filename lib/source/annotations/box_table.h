/* A table with a row for each box. A row whose box is blank stands for an image with no object. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/formats/annotations/annotations.h"

/* It takes the options of tables, and those that name the columns of paths and of labels. It may
 * change `file`. */
bool pf_box_table_read(pf_annotations *annotations, pf_storage *file,
                       const pinfeed_source_options *options, pf_warnings *warnings);
