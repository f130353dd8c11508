/* The same loops, with BMI2's shifts. */
#include "workers/codec/baseline/lanes_loop.h"

void pf_lanes_skim_avx2(pf_lanes *lanes)
{
    pf_run_lanes(lanes, false);
}

void pf_lanes_decode_avx2(pf_lanes *lanes)
{
    pf_run_lanes(lanes, true);
}
