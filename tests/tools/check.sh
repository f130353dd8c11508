#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw set 4

exits 0 pinfeed check set
has out "Checked 20 files" "5, with 4 good files each" "JPEG (15), PNG (5)" "8-bit rgb (20)" \
    "0 bad, 0 damaged, 0 misnamed, 0 rotated; 0 groups of duplicates."
same "$(<err)" ""

# The statistics are those of the pixels that a loader delivers, and can be pasted into a recipe.
mkdir one
cp set/ring/0000.jpg one
exits 0 pinfeed check one --json
has out '"classes": [], "imbalance": null' '"distinct": 1'
read -r mean _ _ std _ <<<"$(value mean) $(value std)"
recipe=$(value normalize)
exits 0 pinfeed dump one --out pixels --device cpu
read -r expected_mean expected_std < <(od -An -v -j128 -tu1 -w1 pixels/image.npy |
    head -n $((($(wc -c <pixels/image.npy) - 128) / 3)) |
    awk '{ a += $1 / 255; b += ($1 / 255)^2 } END { print a / NR, sqrt(b / NR - (a / NR)^2) }')
holds "(${mean//[[,]/} - $expected_mean)^2 + (${std//[[,]/} - $expected_std)^2 < 1e-10"
exits 0 pinfeed bench one --device cpu --transform "ToTensor(), $recipe"

# npy FILE TYPE SHAPE BYTES
npy() {
    mkdir -p "${1%/*}"
    printf "\x93NUMPY\1\0\x76\0%-117s\n$4" "{'descr': '$2', 'fortran_order': False, 'shape': ($3)}" >"$1"
}

# Deep values are reported as they are stored, and the recipe is in the units that are delivered.
npy dim/a.npy '>u2' '1, 2' '\0\144\1\54'
exits 0 pinfeed check dim
has out "16-bit grey (1)" "100 to 300, as stored" "mean=[0.0030518, " "std=[0.0015259, " \
    "dim/a.npy: u16 from 100 to 300" "1 unfit for u8"
exits 1 pinfeed bench dim --device cpu --transform ''
has err "dim/a.npy" "--range 0:4095" "--dtype f32"
exits 0 pinfeed bench dim --device cpu --transform '' --range 0:4095
exits 0 pinfeed bench dim --device cpu --transform '' --dtype f32
exits 0 pinfeed check dim --channels 1 --range 100:500 --json
has out '"flattened": []' '"least": 100, "most": 300, "channels": 1, "mean": [0.25], "std": [0.25]'
exits 0 pinfeed dump dim --out unit --device cpu --channels 1 --range 100:500 --transform "$(value normalize)"
read -r low high < <(od -An -j128 -tf4 unit/image.npy)
holds "($low + 1)^2 + ($high - 1)^2 < 1e-12"
exits 2 pinfeed check dim --range 5:1

npy holes/a.npy '>f4' '1, 3' '\xc0\0\0\0\x7f\xc0\0\0\x40\xc0\0\0' # -2, NaN and 6
exits 0 pinfeed check holes --channels 1
has out "32-bit float grey (1)" "-2 to 6" "Normalize(mean=[2], std=[4])"

# Bands need not be stated, and the file that has others than most is the bad one.
npy bands/a.npy '|u1' '2, 2' abcd
npy bands/b.npy '|u1' '2, 2, 2' abcdefgh
npy bands/c.npy '|u1' '2, 2, 2' hgfedcba
exits 1 pinfeed check bands
has out "8-bit 2-band (2)" "with --channels 2" "Bad files: 1" "bands/a.npy: the image has 1 band"

# One of each finding.
mkdir -p set/oval val/ring
echo '<!DOCTYPE html><html></html>' >set/ring/$'page\e\xff.jpg'
head -c -40 set/ring/0000.jpg >set/ring/cut.jpg
mv set/cross/0001.png set/cross/0001.JPEG
cp set/ring/0002.jpg set/ring/copy.jpg
cp set/circle/0003.jpg set/square/copy.jpg
cp set/triangle/0000.jpg val/ring/leak.jpg
cat set/triangle/0002.jpg - <<<"another file" >val/ring/other.jpg
{
    printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0'
    tail -c +3 set/cross/0000.jpg
} >set/cross/turned.jpg
{
    head -c -200 set/cross/0002.jpg
    printf '\xff\xd9'
} >set/cross/holed.jpg
before=$(find set val -printf '%p %T@ %s\n')

exits 1 pinfeed check set --against val
has out "Bad files: 2" 'set/ring/page\x1b\xff.jpg: ' HTML "set/ring/cut.jpg: " truncated \
    "set/cross/0001.JPEG: PNG" "set/cross/turned.jpg: turned clockwise" "set/cross/holed.jpg" \
    "set/ring/0002.jpg = set/ring/copy.jpg" "set/triangle/0000.jpg = val/ring/leak.jpg" \
    "1 with no good file" "2 bad, 1 damaged, 1 misnamed, 1 rotated; 2 groups of duplicates, 1 leak."
exits 1 pinfeed check set --against val --json --threads 1
same "$(value files) $(value good)" "26 24"
has out '"damaged": [{"path": "set/cross/holed.jpg"}]' '{"name": "cross", "count": 6}' \
    '{"paths": ["set/circle/0003.jpg", "set/square/copy.jpg"], "between_classes": true}' \
    '{"paths": ["set/ring/0002.jpg", "set/ring/copy.jpg"], "between_classes": false}' \
    '"leaks": [{"paths": ["set/triangle/0000.jpg"], "against": ["val/ring/leak.jpg"]}]'
sed 's/"seconds": [^,]*//' out >one-thread
exits 1 pinfeed check set --against val --json --threads 7
sed 's/"seconds": [^,]*//' out | cmp - one-thread
same "$(find set val -printf '%p %T@ %s\n')" "$before"

# Files that end in their own CRC-32 all have the same one, and are still not duplicates.
mkdir twins
for name in a b; do
    cat one/0000.jpg - <<<"$name" >body
    gzip <body | tail -c 8 >trailer
    cat body <(head -c 4 trailer) >"twins/$name.jpg"
done
cmp <(gzip <twins/a.jpg | tail -c 8) <(gzip <twins/b.jpg | tail -c 8)
cp twins/b.jpg twins/c.jpg
exits 0 pinfeed check twins --json
has out '"duplicates": [{"paths": ["twins/b.jpg", "twins/c.jpg"], '

# The second source's classes play no part, so they need not agree with the first's.
mkdir pair
draw pair/train 1
cp -r pair/train pair/val
mv pair/val/ring pair/val/Ring
exits 0 pinfeed check pair/train --against pair/val
has out "5 leaks"

# The output follows the files, and not the size of a label.
printf '%s\n' path,label one/0000.jpg,3 twins/a.jpg,16000000 >far.csv
exits 0 pinfeed check far.csv --label-columns label:i64 --json
holds "$(wc -c <out) < 2000"
has out '"classes": [{"name": "3", "count": 1}, {"name": "16000000", "count": 1}], "imbalance": null'
same "$(value empty_classes)" 15999999
exits 0 pinfeed check far.csv --label-columns label:i64
has out "16,000,001, imbalanced: 15,999,999 with no good file" "1  16000000"
printf '%s\n' path,label one/0000.jpg,0 twins/a.jpg,2 >near.csv
exits 0 pinfeed check near.csv --label-columns label:i64 --json
has out '"count": 1}, {"name": "1", "count": 0}, {"name": "2", "count": 1}]'

exits 1 pinfeed check one --max-file-bytes 100 --json
has out '"good": 0' '"mean": null' max_file_bytes
exits 1 pinfeed check one --max-pixels 100
refuses 1 "missing" check set --against missing
refuses 2 "only image files" check pixels/image.npy
