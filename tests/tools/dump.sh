#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 2
fixed=(--device cpu --transform 'CenterCrop((4, 6))')
random=(--device cpu --shuffle --epochs 2 --transform
    'RandomResizedCrop(16), RandomHorizontalFlip(), Normalize(imagenet)')

# The files, and the lines that describe them.
exits 0 pinfeed dump shapes --out new/folder "${fixed[@]}" --batch 4 --json
same "$(value samples) $(value batches) $(<err)" "10 3 "
cd new/folder
same "$(find . -type f | sort | xargs)" "./image.npy ./index.npy ./label.npy ./samples.jsonl"
has image.npy "'descr': '|u1'" "(10, 3, 4, 6)"
same "$(wc -c <image.npy)" $((128 + 10 * 3 * 4 * 6))
same "$(numbers d8 label.npy)" "0 0 1 1 2 2 3 3 4 4"
same "$(numbers d8 index.npy)" "0 1 2 3 4 5 6 7 8 9"
same "$(value batch samples.jsonl)" "0 0 0 0 1 1 1 1 2 2"
sed -n 6p samples.jsonl | grep -qxE '\{"epoch": 0, "batch": 1, "position": 5, "index": 5, '`
    `'"padded": false, "replaced": false, "path": "shapes/ring/0001.png", '`
    `'"crop": \[[0-9]+, [0-9]+, 6, 4\], "flip": false, "flip_vertical": false, '`
    `'"warped": false\}' ||
    fail "a wrong line: $(sed -n 6p samples.jsonl)"
touch plain
same "$(stat -c %a image.npy)" "$(stat -c %a plain)"
cd "$work"

exits 0 pinfeed dump shapes --out a --dtype bf16 --layout nhwc --channels 1 --device cpu \
    --transform 'CenterCrop((4, 6)), RandomVerticalFlip(p=1), ToTensor()'
has a/image.npy "'<u2'" "(10, 4, 6, 1)"
lacks a/samples.jsonl '"flip_vertical": false'

# When it stops.
exits 0 pinfeed dump shapes --out a "${fixed[@]}" --batch 4 --drop-last --epoch 7 --epochs 9 \
    --batches 3 --micro-batch 3
same "$(value epoch a/samples.jsonl)" "7 7 7 7 7 7 7 7 8 8 8 8"

# The bytes depend on the seed, and on none of the resources.
exits 0 pinfeed dump shapes --out a "${random[@]}" --threads 1
same "$(numbers d8 a/index.npy)" "$(value index a/samples.jsonl)"
has a/samples.jsonl '"flip": true' '"flip": false'
for options in "--threads 7 --batch 3" "--simd scalar --io pread" "--seek-cache 0 --slots 2" \
    "--cache 1M --memory 256M"; do
    read -r -a words <<<"$options"
    exits 0 pinfeed dump shapes --out b "${random[@]}" "${words[@]}"
    cmp a/image.npy b/image.npy || fail "$options changed the bytes"
done
exits 0 pinfeed dump shapes --out b "${random[@]}" --seed 1
! cmp -s a/image.npy b/image.npy || fail "the seed changed nothing"

# Names stay text.
mkdir -p odd/class
cp shapes/ring/0000.jpg odd/class/$'"é\n\e\xff.jpg'
exits 0 pinfeed dump odd --out $'odd\e' "${fixed[@]}"
has $'odd\e/samples.jsonl' '"path": "odd/class/\"é\u000a\u001b\udcff.jpg"'
has out 'odd\x1b/image.npy'

# Arrays and windows.
printf '%s\n' 1,10 2,20 3,30 4,40 5,50 >x.csv
printf '%s\n' 0 1 0 1 1 >y.csv
exits 0 pinfeed dump x.csv --labels y.csv --out rows --device cpu --dtype f64
same "$(numbers f8 rows/x.npy)" "1 10 2 20 3 30 4 40 5 50"
has rows/y.npy "(5,"
lacks rows/samples.jsonl crop
exits 0 pinfeed dump rows/x.npy --window 2 --horizon 2 --out windows --device cpu
same "$(numbers f4 windows/x.npy) / $(numbers f4 windows/y.npy)" "1 10 2 20 2 20 3 30 / 4 40 5 50"
refuses 1 "would replace an input" dump rows/x.npy --out rows --device cpu
has rows/x.npy "'<f8'"

# A dump that fails leaves the one before it whole, and nothing else.
cp -r a before
with_little_room() {
    (ulimit -f 8 && pinfeed "$@")
}
exits 1 with_little_room dump shapes --out a "${random[@]}" --seed 2
has err "cannot write a/image.npy: File too large"
diff -r before a
refuses 1 "x.csv" dump shapes --out x.csv/a "${fixed[@]}"
mkdir -p blocked/label.npy
refuses 1 "blocked/label.npy: Is a directory" dump shapes --out blocked "${fixed[@]}"
same "$(ls -A blocked)" label.npy
