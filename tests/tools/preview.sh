#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 2
mv shapes/ring $'shapes/r\xc3\xafng "\xff'
recipe='RandomResizedCrop((1, 96)), RandomHorizontalFlip()'

# pixels PNG: its levels, row after row.
pixels() {
    rm -rf read && mkdir read && cp "$1" read
    exits 0 pinfeed dump read --out read/out --layout nhwc --device cpu
    numbers u1 read/out/image.npy
}

exits 0 pinfeed preview shapes --out plain.png --transform "$recipe" --batch 6 --json
has out '{"index": 0, "caption": "circle"}' '"caption": "r'$'\xc3\xaf''ng \"\udcff"'

# The sheet has the loader's pixels, whatever is done to them afterwards.
exits 0 pinfeed dump shapes --out loaded --transform "$recipe" --batch 6 --batches 1 --layout nhwc \
    --device cpu
pixels plain.png >levels
while read -r row; do
    has levels "$row"
done < <(numbers u1 loaded/image.npy | xargs -n $((96 * 3)))
exits 0 pinfeed preview shapes --out normal.png --transform "$recipe, Normalize(imagenet)" --batch 6 \
    --dtype bf16 --micro-batch 2 --device cuda
cmp plain.png normal.png || fail "normalising changed the sheet"

# Captions are drawn.
cp -r shapes renamed
mv renamed/circle renamed/circle2
exits 0 pinfeed preview renamed --out renamed.png --transform "$recipe" --batch 6
! cmp -s plain.png renamed.png || fail "the caption is not on the sheet"

exits 0 pinfeed preview shapes --out mixed.png --transform "$recipe, CutMix(num_classes=5)" --json
has out '{"index": 2, "caption": "cross + circle"}'

draw again 2 masks
exits 0 pinfeed preview again --out bare.png
exits 0 pinfeed preview again --masks masks --out masked.png
! cmp -s bare.png masked.png || fail "the masks are not on the sheet"

refuses 2 "needs --out" preview shapes
refuses 2 "cannot end in .jpg" preview shapes --out shapes/circle/0000.jpg
refuses 2 "leaves no batch" preview shapes --out none.png --drop-last
refuses 1 "missing/sheet.png" preview shapes --out missing/sheet.png
printf '1,2\n3,4\n' >table.csv
refuses 2 "only images can be previewed" preview table.csv --out none.png
same "$(find . -name none.png -o -name '.pinfeed-*')" ""
