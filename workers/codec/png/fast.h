/* The common kinds of PNG, with pixels of 1 to 4 whole bytes and not interlaced, through libdeflate
 * and our own unfiltering. Results are as from pf_libpng_decode. */
#pragma once

#include "workers/codec/png/chunks.h"

/* 0 if the file is not of such a kind. */
size_t pf_png_fast_scratch(const pf_decode_job *job, const pf_png_outline *outline);

/* Takes flawless files only. If it returns false, the job is as it was, and libpng must take it. */
bool pf_png_fast_decode(pf_decode_job *job, const pf_png_outline *outline, pf_simd simd);
