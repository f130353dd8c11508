#!/bin/bash
# The example trainer learns, from each kind of folder that it takes.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

train() {
    "$builddir/examples/train" "$@"
}

held_out_accuracy() {
    tail -n 1 out | sed 's/.*held-out accuracy *\([0-9.]*\)%$/\1/'
}

draw few 10
mkdir split
cp -r few split/train
cp -r few split/val
exits 0 train split 2
same "$(grep -c 'loss .* accuracy' out)" 2
mv split/val/ring split/val/rings
exits 1 train split
has err 'its class "rings" is not in split/train'
exits 1 train few/ring
has err "no labels"
exits 1 train missing
has err "missing: "
exits 2 train few 0

exits 2 "$srcdir/quickstart"
has err "./quickstart demo"
exits 1 "$srcdir/quickstart" demo missing
has err "missing is not a folder"

is_sanitized && exit 0 # the rest is the same code, for many times as long

draw "the shapes"
exits 0 train "the shapes"
holds "$(held_out_accuracy) >= 90"

if [[ -n ${PINFEED_TEST_DATA-} ]]; then
    exits 0 train "$PINFEED_TEST_DATA/flowers"
    holds "$(held_out_accuracy) > 25" # chance is 20
fi
