#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 3
recipe=(--device cpu --shuffle --batch 4 --transform 'RandomResizedCrop(16)')
exits 0 pinfeed dump shapes --out folder "${recipe[@]}"

gives_the_folder() {
    rm -rf listed
    exits 0 pinfeed dump "$@" --out listed "${recipe[@]}"
    cmp folder/image.npy listed/image.npy
    cmp folder/label.npy listed/label.npy
}

(cd shapes && printf '%s\n' */*) >paths
awk -F/ '{ print $0, $1 }' paths >list.txt
gives_the_folder list.txt --root shapes
has listed/samples.jsonl '"shapes/ring/0000.jpg"'
awk -F/ -v root="$PWD/shapes/" '{ print root $0 "\t" $1 }' paths | gzip >absolute.tsv.gz
gives_the_folder absolute.tsv.gz
awk -F/ '{ printf "{\"file\": \"shapes/%s\", \"label\": \"%s\"}\n", $0, $1 }' paths >list.jsonl
gives_the_folder list.jsonl

exits 0 pinfeed check list.jsonl
exits 0 pinfeed index list.jsonl --out list.index
gives_the_folder list.jsonl --index list.index
exits 0 pinfeed bench list.jsonl "${recipe[@]}" --index list.index --json
holds "$(value seek_hits) > 0"

# As a spreadsheet on Windows saves it.
awk -F/ 'BEGIN { printf "Shapes;\r\n;\r\nBild;Form\r\n" } { printf "\"shapes\\%s\\%s\";%s\r\n", $1, $2, $1 }' paths |
    iconv -t UTF-16 >sheet.csv
refuses 1 --encoding bench sheet.csv "${recipe[@]}"
refuses 1 'which column holds the labels' bench sheet.csv --encoding utf-16 "${recipe[@]}"
has err --label-columns
gives_the_folder sheet.csv --encoding utf-16 --path-column Bild --label-columns Form

printf 'path,u,v\nring/0000.jpg,1,0.5\nring/0002.jpg,-2,4\n' >shapes/points.csv
exits 0 pinfeed dump shapes/points.csv --label-columns u,v --out points --device cpu --transform 'CenterCrop(8)'
same "$(numbers f4 points/label.npy)" "1 0.5 -2 4"
has points/label.npy "(2, 2)"

refuses 1 "set root" bench list.txt "${recipe[@]}"
refuses 1 "missing.csv: cannot open" bench missing.csv --root shapes "${recipe[@]}"
refuses 2 "is for a manifest" bench shapes --path-column path "${recipe[@]}"

# A missing file is a bad sample like any other.
rm shapes/ring/0000.jpg
refuses 1 shapes/ring/0000.jpg bench list.jsonl "${recipe[@]}"
exits 0 pinfeed bench list.jsonl "${recipe[@]}" --on-error skip --json
same "$(value samples)" 14
