#pragma once

/* For a kernel's parts: each use becomes a copy of its own, with its constant arguments folded in
 * and its vectors kept in registers. */
#define PF_INLINE static inline __attribute__((always_inline))
