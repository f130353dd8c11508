#include <immintrin.h>

#include "workers/kernels/jpeg_unstuff.h"

size_t pf_unstuff_avx512(const uint8_t **in, const uint8_t *end, uint8_t *out)
{
    const uint8_t *from = *in;
    size_t count = 0;
    uint64_t starts_stuffed = 0;
    for (; end - from > 64; from += 64) {
        __m512i bytes = _mm512_loadu_si512(from);
        __m512i following = _mm512_loadu_si512(from + 1);
        uint64_t escapes = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(-1));
        if (_mm512_mask_test_epi8_mask(escapes, following, following))
            break;
        uint64_t kept = ~(escapes << 1 | starts_stuffed);
        _mm512_storeu_si512(out + count, _mm512_mask_compress_epi8(bytes, kept, bytes));
        count += (size_t)__builtin_popcountll(kept);
        starts_stuffed = escapes >> 63;
    }
    *in = from + starts_stuffed;
    return count + pf_unstuff_scalar(in, end, out + count);
}
