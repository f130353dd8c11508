#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 4
run=(bench shapes --transform 'RandomResizedCrop(16)' --batch 8 --threads 2)

exits 0 pinfeed "${run[@]}" --device cpu --epochs 4 --batches 7 --json
same "$(wc -l <out) $(<err)" "1 "
same "$(value epoch_samples) $(value samples) $(value batches)" "[20, 20, 8] 48 7"
same "$(value device) $(value threads) $(value simulated)" "cpu 2 false"
read -r -a rates < <(value samples_per_second | tr -d '[],')
read -r -a times < <(value epoch_seconds | tr -d '[],')
same "${#rates[@]}" 3
holds "(${rates[2]} * ${times[2]} - 8) ^ 2 < 1e-12"
holds "$(value seconds) >= $(value open_seconds) + ${times[0]} + ${times[1]} + ${times[2]}"
holds "$(value elapsed_seconds) >= ${times[0]} + ${times[1]} + ${times[2]}"
holds "$(value peak_resident_bytes) > 2 ^ 20 && $(value seek_cache_bytes) > 0"

exits 0 pinfeed "${run[@]}" --device cpu --epochs 2 --seek-cache 0 --json
same "$(value seek_cache_bytes) $(value seek_hits)" "0 0"

# A step is that of a whole batch, however many pieces it comes in.
exits 0 pinfeed "${run[@]}" --device cpu --step-ms 30 --micro-batch 3 --json
same "$(value batches)" 3
holds "$(value seconds) >= 0.09"

exits 0 pinfeed "${run[@]}" --device cpu --epoch 5 --epochs 2
has out "epoch 5 " "epoch 6 " "total " "samples/s"
[[ $(tail -n 1 out) == "The bottleneck is "*"; try "*. ]] || fail "it does not end with the sentence"

# With every GPU hidden, the default falls back and says so, and asking for one fails.
export CUDA_VISIBLE_DEVICES=
exits 0 pinfeed "${run[@]}" --json
same "$(value device)" cpu
has err "pinfeed: warning:"
exits 1 pinfeed "${run[@]}" --device cuda
grep -qE 'CUDA|NVIDIA' err || fail "it does not say what is missing"

# Images of mixed sizes get the usual recipe, and those of one size none.
exits 0 pinfeed bench shapes --device cpu --json
has err "the usual training recipe: RandomResizedCrop(224)"
mkdir alike && cp "$(find shapes -name '*.png' | head -n 1)" alike/1.png && cp alike/{1,2}.png
exits 0 pinfeed bench alike --device cpu --json
lacks err recipe

# A terminal gets a progress bar, which is wiped at the end.
if script --quiet --command true /dev/null </dev/null; then
    command=$(printf '%q ' "$builddir/pinfeed" "${run[@]}" --device cpu --json)
    SHELL=$BASH exits 0 script --quiet --return --command "$command" /dev/null </dev/null
    has out "0 of 3 batches" $'\r\e[K{'
fi
