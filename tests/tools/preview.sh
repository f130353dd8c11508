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

# at PNG X Y: that pixel's levels. A sheet's first tile starts at 4, 4.
at() {
    pixels "$1" >levels
    local width first
    width=$(grep -aoE "shape': \(1, [0-9]+, [0-9]+" read/out/image.npy | grep -oE '[0-9]+$')
    first=$((3 * ($3 * width + $2) + 1))
    tr ' ' '\n' <levels | sed -n "$first,+2p" | xargs
}

# Views stand side by side, each with its own Normalize undone.
mkdir grey
printf 'P5 1 1 255 \144' >grey/a.pgm
exits 0 pinfeed preview grey --out views.png --view 'a=Resize(96), Normalize(imagenet)' \
    --view 'b=Resize(8), RandomInvert(1), Normalize([0.1], [3])'
same "$(at views.png 99 4), $(at views.png 102 4), $(at views.png 102 12)" \
    "100 100 100, 155 155 155, 32 32 32"
exits 0 pinfeed preview grey --out bucket.png --buckets 2x100
same "$(at bucket.png 103 5)" "100 100 100"

# A pair stands beside its image, and a text below them, on as many lines as it needs.
mkdir large
printf 'P5 2 2 255 \11\11\11\11' >large/a.pgm
echo -n 'a "grey" square' >grey/a.txt
exits 0 pinfeed preview grey --out short.png --transform 'Resize(96)' --pair big=large \
    --field caption=txt --json
has out '"caption": "a \"grey\" square"'
same "$(at short.png 99 99), $(at short.png 293 195)" "100 100 100, 9 9 9"
for last in one other; do
    echo "$(printf 'word %.0s' {1..9})$last" >grey/a.txt
    exits 0 pinfeed preview grey --out $last.png --transform 'Resize(96)' --field caption=txt
done
! cmp -s one.png other.png || fail "the caption's end is not on the sheet"

# Boxes and labelled points are drawn where the recipe has moved them.
echo '{"images": [{"id": 1, "file_name": "a.pgm"}], "categories": [{"id": 1, "name": "dot"}],
       "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0.25, 0.25, 0.5, 0.25],
                        "keypoints": [0.5, 0.75, 2, 0, 0, 0]}]}' >objects.json
exits 0 pinfeed preview grey --out boxes.png --boxes objects.json \
    --transform 'Resize(96), RandomVerticalFlip(1)'
red='255 64 64' plain='100 100 100'
same "$(at boxes.png 28 52), $(at boxes.png 75 75), $(at boxes.png 29 53)" "$red, $red, $plain"
same "$(at boxes.png 52 27), $(at boxes.png 4 4)" "$red, $plain"

# A deep image is stretched, and any of its bands may be shown.
mkdir deep
printf 'P6 2 1 65535 \0\1\0\50\0\7\0\3\0\12\0\7' >deep/a.ppm
exits 0 pinfeed preview deep --out deep.png --transform 'ToTensor()'
has out "Band 1 is stretched from 1 to 3" "Band 2 is stretched from 10 to 40"
same "$(at deep.png 4 4), $(at deep.png 99 4)" "0 255 0, 255 0 0"
exits 0 pinfeed preview deep --out deep.png --transform 'Normalize([0.5], [0.5])' --bands 2 --json
same "$(value band) $(at deep.png 4 4)" "2 255 255 255"
refuses 2 "one band or three" preview deep --out none.png --bands 1,2
refuses 1 "give --channels" preview deep --out none.png --bands 4

refuses 2 "needs --out" preview shapes
refuses 2 "cannot end in .jpg" preview shapes --out shapes/circle/0000.jpg
refuses 2 "leaves no batch" preview shapes --out none.png --drop-last
refuses 1 "missing/sheet.png" preview shapes --out missing/sheet.png
printf '1,2\n3,4\n' >table.csv
refuses 2 "only images can be previewed" preview table.csv --out none.png
same "$(find . -name none.png -o -name '.pinfeed-*')" ""
