#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 4
mkdir more
cp -r shapes/ring more/ring
cp -r shapes/ring more/aa
small=(--device cpu --transform 'CenterCrop(4)')

# The class `aa` sorts first, and moves the others up.
exits 0 pinfeed dump shapes --concat more --out joined "${small[@]}"
same "$(numbers d8 joined/label.npy | cut -d ' ' -f 1,9,20,21,25)" "1 3 5 0 3"

# A stratified split shares no file, whatever the loaders' seeds.
exits 0 pinfeed dump shapes --split 0:75% --stratify --seed 1 --out train "${small[@]}"
exits 0 pinfeed dump shapes --split 0.75:1 --stratify --seed 2 --out val "${small[@]}"
same "$(numbers d8 val/label.npy)" "0 1 2 3 4"
same "$(value path <(cat train/samples.jsonl val/samples.jsonl) | xargs -n1 | sort | xargs)" \
    "$(find shapes -type f | sort | xargs)"
exits 0 pinfeed dump shapes --split 0.75:1 --stratify --split-seed 1 --out other "${small[@]}"
[[ $(value path other/samples.jsonl) != "$(value path val/samples.jsonl)" ]] || fail "one split"

# `aa` has a seventh of the files, and `ring` two; each gets a sixth of the draws.
exits 0 pinfeed dump shapes --concat more --balance --epoch-samples 3000 --out even "${small[@]}"
rings=$(grep -c /ring/ even/samples.jsonl)
holds "$rings > 420 && $rings < 580"

# Each part has its own labels, and may have its own root.
printf '%s\n' 1,2 3,4 >x.csv
printf '%s\n' 0 1 >first.csv
printf '%s\n' 2 3 >second.csv
for flag in --labels --targets; do
    exits 0 pinfeed dump x.csv $flag first.csv --concat x.csv $flag second.csv --out "y$flag"
    refuses 2 "give $flag once for each source" bench x.csv --concat x.csv $flag first.csv
done
same "$(numbers d8 y--labels/y.npy) / $(numbers f4 y--targets/y.npy)" "0 1 2 3 / 0 1 2 3"
echo 0000.jpg >list.txt
exits 0 pinfeed dump list.txt --root shapes/ring --concat list.txt --root shapes/cross --out roots \
    "${small[@]}"
same "$(value path roots/samples.jsonl)" "shapes/ring/0000.jpg shapes/cross/0000.jpg"
exits 0 pinfeed dump list.txt --concat list.txt --root shapes/ring --out roots "${small[@]}"
same "$(value path roots/samples.jsonl)" "shapes/ring/0000.jpg shapes/ring/0000.jpg"

# Validation keeps training's labels, and windows are split by time.
mkdir -p set/val
cp -r shapes set/train
cp -r shapes/ring set/val
exits 0 pinfeed dump set/val --out kept "${small[@]}"
exits 0 pinfeed dump set/val --classes own --out own "${small[@]}"
same "$(numbers d8 kept/label.npy) / $(numbers d8 own/label.npy)" "2 2 2 2 / 0 0 0 0"
seq 12 >series.csv
exits 0 pinfeed dump series.csv --window 2 --split 0.8:1 --out late
same "$(numbers f4 late/y.npy)" "11 12"

refuses 2 "two rising shares" bench shapes --split 0.8
refuses 2 "--split-by needs --split" bench shapes --split-by sample
refuses 2 "--stratify needs --split" bench shapes --stratify
refuses 2 "once for each source" bench shapes --concat more --masks masks
refuses 1 "missing: " bench shapes --concat missing
