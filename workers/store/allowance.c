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
