#!/bin/bash
# The MPI example, killed in the middle of an epoch, ends with the weights of an unbroken run.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

example=$builddir/examples/train_mpi
[[ -x $example && $(command -v mpirun) ]] || skip "no MPI"
cp "$builddir/tests/tools/.libs/preempt.so" . # LD_PRELOAD cannot name a path with a space

# MPI keeps memory until exit. Its ranks talk through shared memory, and may outnumber the cores.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0:verify_asan_link_order=0
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0
export TMPDIR=$work

# train RANKS CHECKPOINT
train() {
    timeout 300 mpirun -n "$1" env LD_PRELOAD="$work/preempt.so" "$example" shapes "$2" 2 </dev/null
}

draw shapes 65 # 260 to train on: 22 batches on 3 ranks, with one sample of padding
exits 0 train 3 unbroken
has out "epoch  1   held-out images 65 " "epoch  2   held-out images 65 "
ending=$(tail -n 1 out)

# Checkpoints follow batches 10, 20 and the last. The fifth is lost, and ten batches with it.
if PREEMPT_FILE=killed PREEMPT_AT=5 train 3 killed >out 2>err; then
    fail "it was not killed"
fi
same "$(od -An -j64 -N16 -td8 killed | xargs)" "1 120" # the state's epoch and position
cp killed shrunk

exits 0 train 3 killed
same "$(<out)" "$ending"
cmp killed unbroken

exits 0 train 2 shrunk
has out "epoch  2   held-out images 65 "
cmp -n 256 shrunk unbroken
