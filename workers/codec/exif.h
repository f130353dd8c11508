/* The one tag that we read from EXIF. */
#pragma once

#include "workers/codec/codec.h"

/* Whether the bytes start with the name that EXIF goes by in a JPEG. */
bool pf_exif_is_named(pf_bytes bytes);

/* 1 to 8, with or without that name in front. Broken EXIF is no error: it gives 1. */
int pf_exif_orientation(pf_bytes exif);
