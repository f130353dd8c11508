/* The same loops, with BMI2's shifts and with vectors. */
#include "workers/codec/progressive/ac_loop.h"

bool pf_strips_first_avx2(const pf_band *band, pf_strip *strips, int count)
{
    return pf_ac_decode(band, strips, count, (pf_ac_kind){.refines = false});
}

bool pf_strips_refine_avx2(const pf_band *band, pf_strip *strips, int count)
{
    return pf_ac_decode(band, strips, count, (pf_ac_kind){.refines = true});
}

bool pf_strips_refine_pdep(const pf_band *band, pf_strip *strips, int count)
{
    return pf_ac_decode(band, strips, count, (pf_ac_kind){.refines = true, .pdep = true});
}
