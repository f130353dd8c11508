#include "workers/codec/progressive/ac_loop.h"

static bool decode_first(const pf_band *band, pf_strip *strips, int count)
{
    return pf_ac_decode(band, strips, count, (pf_ac_kind){.refines = false});
}

static bool refine(const pf_band *band, pf_strip *strips, int count)
{
    return pf_ac_decode(band, strips, count, (pf_ac_kind){.refines = true});
}

pf_ac_loops pf_ac_loops_for(pf_simd simd)
{
#if defined(__x86_64__)
    /* Before Zen 3, AMD's pdep takes several cycles for each bit of its mask. */
    bool slow_pdep = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");
    if (simd != PF_SIMD_SCALAR)
        return (pf_ac_loops){pf_strips_first_avx2,
                             slow_pdep ? pf_strips_refine_avx2 : pf_strips_refine_pdep};
#else
    (void)simd;
#endif
    return (pf_ac_loops){decode_first, refine};
}
