/* What colour_loops.h needs of an instruction set, beyond C's operators. The file that includes
 * this sets VECTOR_BYTES first, and then defines these functions and `struct table`. */
#pragma once

#include "workers/kernels/colour.h"
#include "workers/kernels/inline.h"

typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t longs __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

/* Half 0 or 1 of the lanes, widened with zeros. Which lanes those are is the instruction set's
 * choice: narrowing puts them back. It takes its lanes as signed, and saturates. */
PF_INLINE words to_words(bytes levels, int half);
PF_INLINE ints to_ints(words levels, int half);
PF_INLINE bytes narrow_words(words first, words second);
PF_INLINE words narrow_ints(ints first, ints second);

/* These make the halves the first and the last lanes: before widening, and after narrowing. */
PF_INLINE bytes deal(bytes levels);
PF_INLINE bytes collect(bytes levels);

PF_INLINE bytes lesser(bytes a, bytes b);
PF_INLINE bytes greater(bytes a, bytes b);
PF_INLINE longs sum_eights(bytes levels);

/* (a * b) >> 16, unsigned. */
PF_INLINE words multiply_high(words a, uint16_t b);
/* (a * b + 0x4000) >> 15, signed. */
PF_INLINE words multiply_rounded(words a, int16_t b);
/* (a * a_weight + b * b_weight + 0x8000) >> 16, signed. */
PF_INLINE words weigh(words a, int16_t a_weight, words b, int16_t b_weight);

typedef struct table table;
PF_INLINE void load_table(table *to, const uint8_t entries[256]);
PF_INLINE bytes entries_at(const table *from, bytes levels);
