#!/bin/bash
# Each policy for bad samples.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw good 6
small=(--device cpu --transform 'CenterCrop(4)')

# Samples 12 to 14 are bad: a whole batch of three.
cp -r good bad
: >bad/ring/0000.jpg
head -c -40 good/ring/0001.png >bad/ring/0001.png
echo '<html>Not found</html>' >bad/ring/0002.jpg
cp -r good without
rm without/ring/000[012].*

refuses 1 "bad/ring/0000.jpg" dump bad --out failed "${small[@]}" --on-error fail
same "$(ls -A failed)" ""

exits 0 pinfeed dump without --out expected "${small[@]}"
exits 0 pinfeed dump bad --out skipped "${small[@]}" --on-error skip --batch 3 --json
same "$(value samples) $(value batches) $(value skipped) $(value replaced)" "27 9 3 0"
has err "skipped bad/ring/0000.jpg: " "skipped bad/ring/0001.png: " "skipped 3 bad samples in all"
cmp expected/image.npy skipped/image.npy
cmp expected/label.npy skipped/label.npy

# A replacement has its own pixels, label and index.
exits 0 pinfeed dump good --out whole "${small[@]}"
exits 0 pinfeed dump bad --out replaced "${small[@]}" --on-error replace --batch 3 --json
same "$(value samples) $(value batches) $(value skipped) $(value replaced)" "30 10 0 3"
same "$(grep -F '"replaced": true' replaced/samples.jsonl | value position -)" "12 13 14"
read -r -a indices <<<"$(numbers d8 replaced/index.npy)"
read -r -a labels <<<"$(numbers d8 replaced/label.npy)"
for row in "${!indices[@]}"; do
    index=${indices[row]}
    holds "${labels[row]} == int($index / 6) && ($index < 12 || $index > 14)"
    cmp -n 48 -i $((128 + 48 * row)):$((128 + 48 * index)) replaced/image.npy whole/image.npy
done

# Neither threads nor caches change anything.
random=(--device cpu --shuffle --epochs 3 --batch 4 --transform 'RandomResizedCrop(16)')
for policy in skip replace; do
    exits 0 pinfeed dump bad --out a "${random[@]}" --on-error $policy --threads 1 --seek-cache 0
    same "$(wc -l <err)" 4
    has err "9 bad samples in all"
    mv err first-err
    for options in "--threads 7 --seek-cache 0" "--threads 1 --cache 8M" "--threads 7 --cache 8M"; do
        read -r -a words <<<"$options"
        exits 0 pinfeed dump bad --out b "${random[@]}" --on-error $policy "${words[@]}"
        diff -r a b
        diff first-err err
    done
done

exits 0 pinfeed bench bad "${small[@]}" --on-error skip --epochs 2
has out "6 skipped, 0 replaced"
exits 0 pinfeed bench bad "${small[@]}" --on-error replace --max-bad-share 10% --json
same "$(value samples) $(value skipped) $(value replaced)" "30 0 3"
for share in 0 0.09; do
    refuses 1 "--max-bad-share" dump bad --out failed "${small[@]}" --on-error skip --max-bad-share $share
    same "$(ls -A failed)" ""
done

# A long list is cut short, and a folder that is mostly bad does not pass.
cp -r good worse
for file in worse/{cross,ring,square,triangle}/*; do
    : >"$file"
done
refuses 1 "--max-bad-share" bench worse "${small[@]}" --on-error skip
exits 0 pinfeed bench worse "${small[@]}" --on-error skip --max-bad-share 1
same "$(wc -l <err)" 21
has err "24 bad samples in all; 'pinfeed check'"

refuses 1 "--max-file-bytes" bench good "${small[@]}" --max-file-bytes 100
"$builddir/tests/tools/slow_photo" >good/circle/scans.jpg
refuses 1 "--max-scans" bench good "${small[@]}" --max-scans 2
rm good/circle/scans.jpg
