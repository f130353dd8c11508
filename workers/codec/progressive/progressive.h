/* Our own decoder for progressive JPEG. It reads the codes and draws the pixels with the parts of
 * the baseline decoder. */
#pragma once

#include "workers/codec/baseline/visit.h"

extern const pf_jpeg_decoder pf_progressive_decoder;
