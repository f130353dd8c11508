/* PNG through libpng, which takes every kind, and has the last word on a doubtful file. Indexed
 * pixels are left as indices: libpng's palette code for NEON is unsafe before 1.6.56. */
#pragma once

#include "workers/codec/png/chunks.h"

size_t pf_libpng_scratch(const pf_decode_job *job, const pf_png_outline *outline);
void pf_libpng_decode(pf_decode_job *job, const pf_png_outline *outline);
