#include "workers/base/simd.h"

#include <string.h>

static const char *const names[PF_SIMD_COUNT] = {"scalar", "avx2", "avx512", "neon"};

bool pf_simd_supported(pf_simd level)
{
    switch (level) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2: /* every CPU with these has F16C, which older compilers cannot ask about */
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    case PF_SIMD_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
               __builtin_cpu_supports("avx512vbmi2");
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
#endif
    case PF_SIMD_SCALAR:
        return true;
    default:
        return false;
    }
}

pf_simd pf_simd_best(void)
{
    int level = PF_SIMD_COUNT - 1;
    while (!pf_simd_supported((pf_simd)level))
        level--;
    return (pf_simd)level;
}

const char *pf_simd_name(pf_simd level)
{
    return names[level];
}

bool pf_simd_choose(const char *name, pf_simd *level, pinfeed_error *err)
{
    *level = pf_simd_best();
    if (!name)
        return true;
    for (int known = 0; known < PF_SIMD_COUNT; known++) {
        if (strcmp(name, names[known]) != 0)
            continue;
        if (!pf_simd_supported((pf_simd)known))
            return pf_fail(err, PINFEED_ERROR_USAGE, "simd: this CPU cannot run %s; its best is %s",
                           name, names[*level]);
        *level = (pf_simd)known;
        return true;
    }
    return pf_fail(err, PINFEED_ERROR_USAGE, "simd: \"%s\" is not scalar, avx2, avx512 or neon",
                   name);
}
