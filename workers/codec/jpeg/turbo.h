/* JPEG through libjpeg-turbo, which takes every kind, and has the last word on a doubtful file. */
#pragma once

#include "workers/codec/jpeg/markers.h"

size_t pf_jpeg_turbo_scratch(const pf_decode_job *job, const pf_jpeg_outline *outline);
void pf_jpeg_turbo_decode(pf_decode_job *job, const pf_jpeg_outline *outline);
