/* Pascal VOC's XML, one file for each image. No entity is expanded, and no other file is read. */
#pragma once

#include "workers/formats/annotations/annotations.h"

/* With `is_utf8`, the text is that, whichever encoding it declares. */
bool pf_voc_read(pf_annotations *annotations, uint32_t image, pf_cell text, bool is_utf8);
