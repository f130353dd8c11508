/* Our own decoder for progressive JPEG. */
#pragma once

#include "workers/codec/jpeg/visit.h"

extern const pf_jpeg_decoder pf_progressive_decoder;
