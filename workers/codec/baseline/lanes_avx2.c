/* The same loops, with BMI2's shifts. */
#include "workers/codec/baseline/lanes_loop.h"
#include "workers/codec/baseline/skim_loop.h"

void pf_lanes_run_avx2(pf_lanes *lanes)
{
    pf_run_lanes(lanes);
}

void pf_skimmer_run_avx2(pf_skimmer *skimmer)
{
    pf_run_skimmer(skimmer);
}
