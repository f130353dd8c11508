#!/bin/bash
# The commands on the driver double, which aborts at any breach of CUDA's rules.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
[[ -e $builddir/tests/double/.libs/libcuda.so.1 ]] || skip "it was built without CUDA"
export LD_LIBRARY_PATH=$builddir/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PINFEED_DOUBLE_DEVICES=3
unset CUDA_VISIBLE_DEVICES
draw shapes 4
options=(shapes --transform 'RandomResizedCrop(32), Normalize(imagenet)' --batch 9 --threads 2)

# The default finds the GPU, and both forms of output say that it is not a real one.
exits 0 pinfeed bench "${options[@]}" --json
same "$(value device) $(value simulated) $(value samples) $(<err)" "cuda true 20 "
taken="$(value pinned_bytes) $(value device_bytes)"
exits 0 pinfeed plan "${options[@]}" --json
same "$(value pinned_bytes) $(value device_bytes) $(<err)" "$taken "
exits 0 pinfeed bench "${options[@]}" --device cuda:2,0
has out "to cuda:2,0" "The GPU is simulated"
same "$(grep samples/s out | grep -vc simulated)" 0

# The last batch leaves one of the three GPUs with nothing.
exits 0 pinfeed dump "${options[@]}" --device cpu --out host
for device in cuda cuda:0,1,2; do
    exits 0 pinfeed dump "${options[@]}" --device "$device" --out pinned
    diff -r host pinned || fail "$device changed the dump"
done

# What the GPUs decode is copied back. Every fourth file is a PNG.
for decode in device auto; do
    exits 0 pinfeed dump "${options[@]}" --device cuda:0,1,2 --decode "$decode" --out decoded
    diff -r host decoded || fail "--decode $decode changed the dump"
done
exits 0 pinfeed bench "${options[@]}" --decode device --json
holds "$(value device_decoded) >= 15 && $(value device_decoded) < $(value images_decoded)"
exits 0 pinfeed bench "${options[@]}" --decode device --device cpu
has err "warning: images are decoded on the host"
refuses 1 "3" bench "${options[@]}" --device cuda:3

# A batch takes a quarter of a second on this link, and a millisecond to make.
PINFEED_DOUBLE_LINK=1e5 exits 0 pinfeed bench "${options[@]}" --epochs 4 --json
same "$(value bottleneck)" link
has out '"advice": "The bottleneck is the link'
exits 0 pinfeed bench "${options[@]}" --step-ms 400 --json
same "$(value bottleneck)" trainer
