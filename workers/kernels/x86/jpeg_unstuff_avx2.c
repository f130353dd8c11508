#include <immintrin.h>

#include "workers/kernels/jpeg_unstuff.h"

size_t pf_unstuff_avx2(const uint8_t **in, const uint8_t *end, uint8_t *out)
{
    const uint8_t *from = *in;
    size_t count = 0;
    while (end - from > 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)from);
        _mm256_storeu_si256((__m256i *)(out + count), bytes);
        unsigned escapes =
            (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-1)));
        size_t copied = 32;
        if (escapes) {
            copied = (size_t)__builtin_ctz(escapes) + 1;
            if (from[copied] != 0)
                break;
            from++;
        }
        from += copied;
        count += copied;
    }
    *in = from;
    return count + pf_unstuff_scalar(in, end, out + count);
}
