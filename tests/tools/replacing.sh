#!/bin/bash
# A command replaces its own earlier results, and nothing else.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
mkdir here && cd here
draw shapes 2 masks
small=(--device cpu --threads 1 --transform 'Resize((4, 4))')
printf '%s\n' a,b 1,10 2,20 3,30 4,40 >table.csv
exits 0 pinfeed dump table.csv --out rows --device cpu

files() {
    find . ! -type d ! -name out ! -name err -printf '%p %i %s %T@\n' | sort
}

# spares STATUS TEXT ARGUMENTS...: pinfeed refuses, and no file comes, goes or changes.
spares() {
    local before
    before=$(files)
    refuses "$@"
    same "$(files)" "$before"
}

# ---- States ----

head -c 256 /dev/zero >model.pt
tar cf shard-0.tar shapes/ring
cp shard-0.tar shard-1.tar
ln -s model.pt latest.pt
ln -s nowhere dangling
spares 1 "model.pt exists and is not a saved state; choose another --save-state, or delete it" \
    bench shapes "${small[@]}" --save-state model.pt
spares 1 "not a saved state" dump shapes "${small[@]}" --out rows --save-state latest.pt
spares 1 "not a saved state" preview shapes --out sheet.png --save-state masks/ring/0000.png
spares 1 "not a saved state" bench 'shard-{0..1}.tar' "${small[@]}" --save-state shard-1.tar
spares 1 "would replace an input" bench table.csv:a --device cpu --save-state table.csv
spares 1 "not a regular file" bench shapes "${small[@]}" --save-state dangling
spares 1 "two results" dump shapes "${small[@]}" --out masks --save-state masks/../masks/label.npy
spares 1 "two results" preview shapes --out sheet.png --save-state sheet.png
rm model.pt
exits 0 pinfeed bench shapes "${small[@]}" --save-state model.pt
cp model.pt first

# A link stays one. A checkpoint that only starts with a state is not one.
exits 0 pinfeed bench shapes "${small[@]}" --resume latest.pt --save-state latest.pt
same "$(readlink latest.pt)" model.pt
! cmp -s model.pt first || fail "the state has not moved on"
echo weights >>model.pt
spares 1 "not a saved state" bench shapes "${small[@]}" --save-state model.pt

mkfifo pipe
exits 1 timeout 60 "$builddir/pinfeed" bench shapes "${small[@]}" --resume pipe
has err "cannot read pipe: it is not a regular file"

# An empty file, as from mktemp, has nothing to lose; unless it is a sample.
touch empty shapes/ring/empty.jpg
exits 0 pinfeed bench shapes "${small[@]}" --on-error skip --save-state empty
spares 1 "an input" bench shapes "${small[@]}" --on-error skip --save-state shapes/ring/empty.jpg
spares 2 "an input" index shapes --out shapes/ring/empty.jpg
rm shapes/ring/empty.jpg

# ---- Indexes ----

exits 0 pinfeed index shapes --out shapes.index
exits 0 pinfeed index shapes --out shapes.index
spares 2 "not an index" index shapes --out shapes/ring/0000.jpg
spares 2 "not an index" index shapes --out latest.pt
spares 1 "would replace an input" bench shapes "${small[@]}" --index shapes.index \
    --save-state shapes.index

# ---- Sheets ----

exits 0 pinfeed preview shapes --out sheet.png --batch 1 --transform 'Resize((1, 1))'
exits 0 pinfeed preview shapes --out sheet.png --shuffle
exits 0 pinfeed preview shapes --out sheet.png --split 0:0.5
cp shapes/ring/0001.png photo.png
spares 1 "photo.png exists and is not an earlier preview" preview shapes --out photo.png
spares 1 "would replace an input" preview shapes --out shapes/ring/0001.png
spares 1 "masks/ring/0000.png" preview shapes --masks masks --out masks/ring/0000.png
for inside in shapes shapes/ring masks/ring; do
    spares 1 "would become one of the dataset's images" preview shapes --masks masks \
        --out $inside/sheet.png
done
exits 0 pinfeed preview shapes --out shapes/.sheet.png

# Even a sheet stays once it is a sample: by any name, in any part, and on either side of a split.
printf '%s\n' photo.png sheet.png >list.txt
echo photo.png >photo.txt
spares 1 "would replace an input" preview photo.txt --concat list.txt --out sheet.png
spares 1 "would replace an input" preview list.txt --split 0:0.5 --out sheet.png
spares 1 "would replace an input" preview list.txt --split 0.5:1 --out sheet.png
ln -s ../../sheet.png shapes/ring/link.png
spares 1 "would replace an input" preview shapes --out sheet.png
rm shapes/ring/link.png

# ---- Dumps ----

mkdir listed
echo '{"path": "../photo.png"}' >listed/samples.jsonl
spares 1 "would replace an input" dump listed/samples.jsonl --out listed "${small[@]}"
spares 1 "listed/samples.jsonl exists and is not part of an earlier dump" dump shapes --out listed \
    "${small[@]}"
mkdir mine
cp -p rows/x.npy mine/label.npy
spares 1 "mine/label.npy exists and is not part" dump shapes --out mine "${small[@]}"
spares 1 "would replace an input" dump table.csv --labels rows/index.npy --out rows --device cpu

# What the new dump lacks goes with the earlier one. The user's own arrays stay, whatever their rows.
exits 0 pinfeed dump shapes --masks masks --out again "${small[@]}"
spares 1 "again/image.npy would replace an input" dump again/image.npy --out again --device cpu
cp again/label.npy again/y.npy
cp -p again/label.npy again/kept.npy
exits 0 pinfeed dump shapes --out again "${small[@]}"
same "$(cd again && echo *)" "image.npy index.npy kept.npy label.npy samples.jsonl y.npy"
cat again/index.npy >again/label.npy
spares 1 "again/label.npy exists and is not part" dump shapes --out again "${small[@]}"
rm again/label.npy
exits 0 pinfeed dump shapes --out again "${small[@]}"

# as_released FOLDER: as 0.1.0 wrote it, with no ranks in the list and times that are only close.
as_released() {
    sed -i 's/, "rank": [0-9]*, "world": [0-9]*//' "$1/samples.jsonl"
    touch -d @1700000000.123456789 "$1/samples.jsonl"
    touch -d @1700000000.127456789 "$1"/*.npy
}
exits 0 pinfeed dump shapes --masks masks --out released "${small[@]}"
as_released released
exits 0 pinfeed dump shapes --out released "${small[@]}"
same "$(cd released && echo *)" "image.npy index.npy label.npy samples.jsonl"
as_released released
touch released/label.npy
spares 1 "released/label.npy exists and is not part" dump shapes --out released "${small[@]}"

# ---- Ranks ----

rank() {
    exits "$1" pinfeed dump shapes "${small[@]}" --world 3 --rank "${@:2}"
}
for age in as_released :; do
    rm -rf shared
    rank 0 1 --out shared
    $age shared
    before=$(files)
    rank 1 0 --out shared
    has err "shared holds the dump of rank 1, and this is rank 0; give each rank an --out of its own"
    rank 1 2 --out shared
    same "$(files)" "$before"
    spares 1 "rank 1" dump shapes "${small[@]}" --out shared
    rank 0 1 --out shared --seed 1
done
rank 0 0 --out own
rank 0 2 --out single --batch 1 --batches 1
rank 1 0 --out single

# Of ranks that run side by side, one gets the folder and the others say so.
for number in 0 1 2; do
    pinfeed dump shapes "${small[@]}" --world 3 --rank $number --out race --epochs 20 \
        >"said$number" 2>&1 &
done
wait
same "$(cat said? | grep -c 'holds the dump of rank')" 2
winner=$(head -n 1 race/samples.jsonl | value rank -)
rank 0 "$winner" --out alone --epochs 20
diff -r race alone
