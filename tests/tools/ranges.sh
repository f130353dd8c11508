#!/bin/bash
# A profiler sees an NVTX range for each step of each sample and batch.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
profiler=$builddir/tests/tools/.libs/profiler.so
[[ -e $profiler ]] || skip "this build has no NVTX"
draw set 4

LD_LIBRARY_PATH=$builddir/tests/double/.libs NVTX_INJECTION64_PATH=$profiler \
    exits 0 pinfeed bench set --batch 5 --device cuda --transform 'CenterCrop(8)'
has err "pinfeed read in pinfeed sample"
for range in "decode in pinfeed sample:20" "sample in top:20" "copy in top:4" "wait in top:4"; do
    holds "$(grep -c "^pinfeed ${range%:*}$" err) >= ${range#*:}"
done
