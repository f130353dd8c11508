#!/bin/bash
# Masks from the command line, on the driver double, and in the example that learns from them.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

segment() {
    "$builddir/examples/segment" "$@"
}

# The distinct values in a dump's masks, for a type of od's.
values() {
    numbers "$1" "$2/mask.npy" | tr ' ' '\n' | sort -nu | xargs
}

draw images 2 masks
padded=(--transform 'Resize((12, 12)), CenterCrop(14), ToTensor()' --batch 4)
options=(images --masks masks "${padded[@]}")

exits 0 pinfeed dump "${options[@]}" --device cpu --out plain
has plain/mask.npy "'<i8'" "(10, 14, 14)"
same "$(values d8 plain)" "0 1 255"
exits 0 pinfeed dump "${options[@]}" --device cpu --out mapped --mask-dtype i32 --mask-fill -100 \
    --mask-map '#000000=7, #e67814=300'
same "$(values d4 mapped)" "-100 7 300"
lacks err warning

# With --masks forgotten.
exits 0 pinfeed dump images "${padded[@]}" --device cpu --out mapped --mask-fill 0
has err "--mask-fill does nothing"
same "$(echo mapped/*)" "mapped/image.npy mapped/index.npy mapped/label.npy mapped/samples.jsonl"

refuses 2 '"1:1"' dump "${options[@]}" --device cpu --out no --mask-map 1:1
refuses 2 mask_fill dump "${options[@]}" --device cpu --out no --mask-dtype u8 --mask-fill 256
refuses 2 upright_masks dump "${options[@]}" --device cpu --out no --upright-masks --exif ignore
refuses 1 "not in mask_map" dump "${options[@]}" --device cpu --out no --mask-map 0=0
has err images/circle/0000.jpg masks/circle/0000.png

exits 0 pinfeed check images --masks masks --against images
exits 1 pinfeed check images --masks masks --mask-map 0=0
has out images/circle/0000.jpg masks/circle/0000.png "not in mask_map"

cp -r images both
for mask in masks/*/*; do
    name=${mask#masks/}
    cp "$mask" "both/${name%.png}_mask.png"
done
exits 0 pinfeed dump both --masks both --mask-suffix _mask "${padded[@]}" --device cpu --out beside
for field in image label mask index; do
    cmp "plain/$field.npy" "beside/$field.npy" || fail "masks beside their images changed $field"
done

for prefix in "" "$PWD/"; do
    (echo path && for image in images/*/*; do echo "$prefix$image"; done) >list.csv
    exits 0 pinfeed dump list.csv --masks masks "${padded[@]}" --device cpu --out listed
    cmp plain/mask.npy listed/mask.npy || fail "a manifest changed the masks"
done

exits 0 pinfeed index images --out images.index
exits 0 pinfeed dump "${options[@]}" --index images.index --device cpu --out indexed
diff -r plain indexed || fail "an index changed the dump"

if [[ -e $builddir/tests/double/.libs/libcuda.so.1 ]]; then
    LD_LIBRARY_PATH=$builddir/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        PINFEED_DOUBLE_DEVICES=2 exits 0 pinfeed dump "${options[@]}" --device cuda:0,1 --out pinned
    diff -r plain pinned || fail "the GPUs changed the dump"
fi

# Arrays of one height and width: the second must be said to move, or not to.
exits 0 pinfeed dump images --transform 'Resize((6, 9))' --channels 1 --device cpu --out grey
arrays=(grey/image.npy --targets grey/image.npy --transform 'RandomHorizontalFlip(1)' --device cpu)
refuses 2 "give its kind in outputs" dump "${arrays[@]}" --out no
refuses 2 "such as y=mask" dump "${arrays[@]}" --out no --outputs y
exits 0 pinfeed dump "${arrays[@]}" --out moved --outputs y=mask
same "$(numbers u1 moved/y.npy)" "$(numbers u1 moved/x.npy)"
exits 0 pinfeed dump "${arrays[@]}" --out still --outputs y=array
same "$(numbers u1 still/y.npy)" "$(numbers u1 grey/image.npy)"
! cmp -s moved/y.npy still/y.npy || fail "the images were not flipped"

exits 2 segment images
exits 1 segment images masks '*=255'
has err "give classes with a mask_map"
rm masks/ring/0001.png
exits 1 segment images masks
has err "images/ring/0001.png: has no mask masks/ring/0001.*"

draw many 20 their-masks
exits 0 segment many their-masks
holds "$(tail -n 1 out | sed 's/.*mean IoU *\([0-9.]*\)%$/\1/') >= 90" # all ground scores 38
