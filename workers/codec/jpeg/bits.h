/* The bit reader. A window is one register of upcoming bits, the next one on top. Its lowest set
 * bit is a marker, so using bits is a single shift and their count can be read off later. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t pf_window;

enum { PF_WINDOW_BITS = 57 }; /* how many can be used before opening another */

static inline pf_window pf_window_open(const uint8_t *data, uint32_t position)
{
    uint64_t word;
    memcpy(&word, data + position / 8, sizeof word);
    return be64toh(word) << position % 8 | 1;
}

/* The next `count` bits, from 1 to PF_WINDOW_BITS. */
static inline uint64_t pf_window_peek(pf_window window, unsigned count)
{
    return window >> (-count & 63);
}

static inline pf_window pf_window_skip(pf_window window, unsigned count)
{
    return window << count;
}

/* The bits skipped since it was opened. */
static inline uint32_t pf_window_used(pf_window window)
{
    return (uint32_t)__builtin_ctzll(window);
}
