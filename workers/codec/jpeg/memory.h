/* libjpeg's memory, taken from an arena. */
#pragma once

#include <stdio.h>

#include <jpeglib.h>

#include "workers/codec/jpeg/markers.h"

/* Makes a decoder that was just created take all further memory from `arena`. It uses the decoder's
 * client_data. */
void pf_jpeg_use_arena(j_decompress_ptr decoder, pf_arena *arena);

/* The most that libjpeg takes for such a file. */
size_t pf_jpeg_memory_bound(const pf_jpeg_outline *outline, int shrink);
