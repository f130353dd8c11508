/* COCO's JSON. It is parsed as it is read, so its polygons take no memory. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/formats/annotations/annotations.h"

/* `file` is UTF-8. */
bool pf_coco_read(pf_annotations *annotations, const pf_storage *file);

/* Only its categories, for which a part of a large file is usually enough. */
bool pf_coco_read_categories(pf_annotations *annotations, const pf_storage *file);
