#!/bin/bash
# A slow disk, decode and trainer are arranged in turn, and bench must name each. The slow stage
# takes tens of times as long as the rest, so that a busy machine changes nothing.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
is_sanitized && skip "a sanitizer must be the first library to load"
draw shapes 4

# blames NAME WORDS OPTIONS...
blames() {
    exits 0 pinfeed bench --json --device cpu --threads 2 "${@:3}"
    same "$(value bottleneck)" "$1"
    has out "\"advice\": \"The bottleneck is $2"
}

small=(--transform 'RandomResizedCrop(8)')
cp "$builddir/tests/tools/.libs/slow_disk.so" . # LD_PRELOAD cannot name a path with a space
LD_PRELOAD=$work/slow_disk.so blames disk "the disk" shapes "${small[@]}" --io pread --epochs 2
blames trainer "the trainer" shapes "${small[@]}" --batch 4 --step-ms 200
blames cpu "transforming" shapes --batch 2 --epochs 2 --simd scalar \
    --transform 'Resize((1200, 1200), interpolation=bicubic), Resize((8, 8))'

mkdir -p large/class
"$builddir/tests/tools/slow_photo" >large/class/photo.jpg
blames cpu "decoding" large --transform 'CenterCrop(8)' --epochs 8
