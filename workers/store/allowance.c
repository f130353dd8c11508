#include "workers/store/allowance.h"

#include "workers/base/size.h"

size_t pf_allowance_left(const pf_allowance *allowance)
{
    if (!pf_allowance_is_limited(allowance))
        return SIZE_MAX;
    size_t taken = allowance->taken;
    return (size_t)allowance->limit - PF_MIN(taken, (size_t)allowance->limit);
}

bool pf_allowance_fits(const pf_allowance *allowance, size_t bytes, pinfeed_error *err)
{
    if (bytes <= pf_allowance_left(allowance))
        return true;
    size_t need = pf_add(allowance->taken, bytes);
    return pf_fail(err, PINFEED_ERROR_MEMORY,
                   "opening it takes at least %zu MiB, and the budget is %.5g MiB; raise `memory`",
                   pf_align(need, PF_MIB) / PF_MIB, (double)allowance->limit / (double)PF_MIB);
}

bool pf_allowance_take(pf_allowance *allowance, size_t bytes, pinfeed_error *err)
{
    if (!pf_allowance_fits(allowance, bytes, err))
        return false;
    if (allowance)
        allowance->taken += bytes;
    return true;
}

void pf_allowance_give_back(pf_allowance *allowance, size_t bytes)
{
    if (allowance)
        allowance->taken -= bytes;
}

size_t pf_allowance_most_inflated(const pf_allowance *allowance, size_t stored)
{
    enum { USUAL_GIB = 8, ALWAYS_ALLOWED_RATIO = 32 };
    return pf_allowance_is_limited(allowance)
               ? pf_allowance_left(allowance)
               : PF_MAX(USUAL_GIB * PF_GIB, pf_mul(stored, ALWAYS_ALLOWED_RATIO));
}

bool pf_allowance_fits_inflated(const pf_allowance *allowance, size_t stored, bool unread,
                                size_t size, pinfeed_error *err)
{
    if (pf_allowance_is_limited(allowance))
        return pf_allowance_fits(allowance, pf_add(unread ? stored : 0, size), err) ||
               pf_fail_in(err, "it is compressed, so it cannot be read in place");
    size_t most = pf_allowance_most_inflated(allowance, stored);
    return size <= most ||
           pf_fail(err, PINFEED_ERROR_MEMORY,
                   "it inflates to at least %zu MiB, over the limit of %zu MiB; set `memory` above "
                   "that to allow it, or store it uncompressed",
                   pf_align(size, PF_MIB) / PF_MIB, most / PF_MIB);
}
