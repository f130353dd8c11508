#!/bin/bash
# pinfeed h2d: with no GPU, and on the driver double.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

refuses 2 "--methods needs" h2d --methods fast
refuses 2 "--sizes needs" h2d --sizes 0
refuses 2 "--json and --csv" h2d --json --csv

# This hides any real GPU.
CUDA_VISIBLE_DEVICES='' exits 1 pinfeed h2d
grep -qE 'driver is not installed|finds no GPU|without CUDA|stub' err || fail "it names no cause"

[[ -e $builddir/tests/double/.libs/libcuda.so.1 ]] || skip "this build has no CUDA"
export LD_LIBRARY_PATH=$builddir/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PINFEED_DOUBLE_DEVICES=2 PINFEED_DOUBLE_LINK=2e8

PINFEED_DOUBLE_DEVICES=0 refuses 1 "finds no GPU" h2d
refuses 1 "no GPU 2" h2d --device cuda:2
refuses 2 "device" h2d --device cpu
PINFEED_DOUBLE_MEMORY=4e6 refuses 1 "no room" h2d --sizes 4K,8M --methods pinned --json

exits 0 pinfeed h2d --sizes 4K,64K --repeats 1
has out "figures are simulated" "GPU 0: Simulated GPU" "GPU 1: " "All 2 GPUs together" " ####"
for method in pageable pinned registered huge-pages ring ring-busy; do
    same "$(grep -cE "^${method}[ *]" out)" 6
done

exits 0 pinfeed h2d --json --device cuda:1 --methods pinned --sizes 4M
same "$(value simulated) $(value devices) $(value bytes) $(value link_share)" "true [1] 4194304 null"
holds "$(value bytes_per_second) > 0.95 * 2e8 && $(value bytes_per_second) < 1.05 * 2e8"

exits 0 pinfeed h2d --csv --methods pinned --sizes 4K --repeats 1
same "$(cut -d, -f1-3,10 out | xargs)" \
    "device,method,bytes,simulated 0,pinned,4096,true 1,pinned,4096,true all,pinned,4096,true"
