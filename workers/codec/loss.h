/* Refusing a job whose result would silently lack what the file holds. No verdict depends on the
 * job's region. */
#pragma once

#include "workers/codec/codec.h"

/* What the header shows: bands that do not fit the channels, and values that have no scale. */
bool pf_check_header_loss(const pf_decode_job *job, pinfeed_error *err);

/* What only the pixels show: values too low for 8 bits, and content that is only in alpha. It takes
 * a job that has been decoded, and leaves it so, or failed. */
void pf_check_pixel_loss(pf_decode_job *job, pf_simd simd);

/* What that needs, in place of the job's own scratch. */
size_t pf_pixel_loss_scratch(const pf_decode_job *job);
