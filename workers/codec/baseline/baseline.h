/* Our own decoder for baseline JPEG. */
#pragma once

#include "workers/codec/jpeg/visit.h"

extern const pf_jpeg_decoder pf_baseline_decoder;
