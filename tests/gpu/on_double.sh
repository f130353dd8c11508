#!/bin/bash
# The tests that a real GPU can run too, on the double under each schedule.
set -eu
export LD_LIBRARY_PATH="${builddir:?}/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PINFEED_DOUBLE_DEVICES=2 PINFEED_DOUBLE_PAGEABLE=0 PINFEED_DOUBLE_WAIT_ALL=0

# Without a driver the suite would skip every test, and so pass.
"$builddir/pinfeed" h2d --methods pinned --sizes 4K | grep simulated

for schedule in late eager random; do
    PINFEED_DOUBLE_SCHEDULE=$schedule "$builddir/tests/gpu-suite"
done
