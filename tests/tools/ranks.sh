#!/bin/bash
# Ranks, --save-state, --resume and --launcher.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 5
run=(shapes --device cpu --threads 1 --shuffle --transform 'RandomResizedCrop(4)')

# rows FOLDER...: the epoch, position and pixels of each sample that is not padding, in order.
rows() {
    local folder
    for folder; do
        paste <(awk -F '[ ,]' '{ print $2, $8, $14 }' "$folder/samples.jsonl") \
            <(od -An -v -j128 -w48 -tx1 "$folder/image.npy")
    done | grep -v true | sort -k1,1n -k2,2n
}

exits 0 pinfeed dump "${run[@]}" --out whole --epochs 2 --json
fingerprint=$(value fingerprint)
same "$(rows whole | wc -l)" 50

# Four ranks stop, and three go on.
for rank in 0 1 2 3; do
    exits 0 pinfeed dump "${run[@]}" --out first$rank --rank $rank --world 4 --batch 2 --batches 1 \
        --save-state first$rank/state --json
    same "$(value rank) $(value world) $(value fingerprint)" "$rank 4 $fingerprint"
    cmp first0/state first$rank/state
done
for rank in 0 1 2; do
    RANK=$rank WORLD_SIZE=3 exits 0 pinfeed dump "${run[@]}" --out second$rank --launcher \
        --batch 5 --epochs 2 --resume first3/state
done
same "$(rows first? second?)" "$(rows whole)"
same "$(grep '"padded": true' second2/samples.jsonl | value position -)" "25 26"

# A rank with no samples.
exits 0 pinfeed dump "${run[@]}" --out none --rank 30 --world 31 --tail exact --epochs 2
has none/image.npy "(0, 3, 4, 4)"
exits 0 pinfeed bench "${run[@]}" --rank 30 --world 31 --tail exact
has out "Rank 30 of 31: 0 samples"

# One file for both, and the epochs' numbers.
exits 0 pinfeed bench "${run[@]}" --epoch 6 --save-state state
exits 0 pinfeed bench "${run[@]}" --resume state --save-state state --batch 10 --batches 1
has out "epoch 7"
exits 0 pinfeed bench "${run[@]}" --resume state --epochs 2 --json
same "$(value epoch_samples)" "[15, 25]"

refuses 2 "outside a world of 2" bench "${run[@]}" --rank 2 --world 2
refuses 2 "use replace" bench "${run[@]}" --world 2 --on-error skip
RANK=x WORLD_SIZE=2 refuses 2 'RANK is "x"' plan "${run[@]}" --launcher
refuses 1 "state: the state is from another run: its seed was 0, not 1" bench "${run[@]}" \
    --resume state --seed 1
refuses 1 "cannot read missing" bench "${run[@]}" --resume missing
refuses 1 "cannot read shapes" bench "${run[@]}" --resume shapes
refuses 1 "too long" bench "${run[@]}" --resume whole/image.npy
head -c 100 state >short
refuses 1 "short: cut short" bench "${run[@]}" --resume short
refuses 1 "missing/state" bench "${run[@]}" --save-state missing/state
refuses 1 "would replace an input" bench whole/label.npy --device cpu --save-state whole/label.npy
mkfifo pipe
refuses 1 "not a regular file" bench "${run[@]}" --save-state pipe

# A run that fails leaves the state as it was.
cp state before
truncate -s 100 shapes/*/*
refuses 1 shapes/ dump "${run[@]}" --out failed --resume state --save-state state
cmp state before
same "$(find . -name '.pinfeed-*')" ""
