#!/bin/bash
# With no GPU, the report is a skip and the CUDA examples say what they need.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
export CUDA_VISIBLE_DEVICES=''

exits 77 "$srcdir/tests/gpu-report" "$builddir"
has out "SKIP  everything" "this is not a pass"
lacks out PASS

[[ -e $builddir/examples/train_cuda ]] || skip "this build has no CUDA"
for example in train_cuda manual_copy streamed_vs_resident; do
    exits 1 "$builddir/examples/$example" photos
    has err "needs an NVIDIA GPU"
done

# A GPU that is there and does not work is a failure.
export LD_LIBRARY_PATH=$builddir/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
PINFEED_DOUBLE_FAIL=1 PINFEED_DOUBLE_FAIL_IN=cuMemAlloc exits 1 "$srcdir/tests/gpu-report" "$builddir"
has out "FAIL  opening the GPUs" cuMemAlloc
