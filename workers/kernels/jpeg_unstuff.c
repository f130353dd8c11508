#include "workers/kernels/jpeg_unstuff.h"

#include <string.h>

size_t pf_unstuff_scalar(const uint8_t **in, const uint8_t *end, uint8_t *out)
{
    const uint8_t *from = *in;
    size_t count = 0;
    for (;;) {
        const uint8_t *escape = memchr(from, 0xff, (size_t)(end - from));
        size_t plain = (size_t)((escape ? escape : end) - from);
        memcpy(out + count, from, plain);
        from += plain;
        count += plain;
        if (end - from < 2 || from[1] != 0)
            break;
        out[count++] = 0xff;
        from += 2;
    }
    *in = from;
    return count;
}

pf_unstuff *pf_unstuff_for(pf_simd level)
{
    static pf_unstuff *const kernels[PF_SIMD_COUNT] = {
        [PF_SIMD_SCALAR] = pf_unstuff_scalar,
#if defined(__x86_64__)
        [PF_SIMD_AVX2] = pf_unstuff_avx2,
        [PF_SIMD_AVX512] = pf_unstuff_avx512,
#elif defined(__aarch64__)
        [PF_SIMD_NEON] = pf_unstuff_neon,
#endif
    };
    return kernels[level];
}
