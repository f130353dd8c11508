/* What loops.h needs of an instruction set, beyond C's operators. The file that includes this
 * sets LANES first, and then defines these functions. No address need be aligned. */
#pragma once

#include "workers/kernels/floats/floats.h"
#include "workers/kernels/inline.h"

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));

PF_INLINE floats repeat(float value);
PF_INLINE floats fused(floats a, floats b, floats c); /* a * b + c */
PF_INLINE floats reversed(floats values);
PF_INLINE void transpose(floats square[LANES]);

/* The value at each of LANES offsets, and the one after it. */
PF_INLINE void gather_pairs(floats to[2], const float *from, const int32_t *offsets);

/* Of u8, u16, i16 or f32. */
PF_INLINE floats widen(const uint8_t *from, pinfeed_dtype dtype);

/* Stores `size` bytes of each lane, whose other bytes are zero. Streaming needs alignment. */
PF_INLINE void narrow(void *to, ints lanes, size_t size, bool stream);
PF_INLINE void narrow_to_f16(void *to, floats values, bool stream);
