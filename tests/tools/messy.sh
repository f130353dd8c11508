#!/bin/bash
# Folders as people have them.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw clean 6
recipe=(--device cpu --shuffle --batch 4 --epochs 2 --transform 'RandomResizedCrop(16)')

# The odd names keep the order of the clean ones.
cp -r clean messy
mkdir -p elsewhere messy/{__MACOSX/ring,.ipynb_checkpoints,ring/.ipynb_checkpoints,ring/more/still}
mv messy/circle elsewhere
ln -s ../elsewhere/circle messy/circle
cd messy/ring
mv 0000.jpg '0 with spaces.JPG'
mv 0001.png '1 café.PNG'
mv 0002.jpg $'2\nline.Jpeg'
mv 0003.jpg ../../elsewhere/photo
ln -s ../../elsewhere/photo $'3\xff\xfe.jpg'
mv 0004.jpg more/4.png
mv 0005.png more/still/5.jpg
for junk in {.,..}/{.DS_Store,Thumbs.db,._0000.jpg,.ipynb_checkpoints/0.jpg} ../__MACOSX/ring/._0.jpg; do
    echo junk >"$junk"
done
ln -s nowhere dangling.jpg
ln -s loop.jpg loop.jpg
ln -s .. more/back
mkfifo pipe.jpg
cd "$work"

exits 0 pinfeed dump clean --out expected "${recipe[@]}"
exits 0 pinfeed index messy --out messy.index
for options in --threads=1 --threads=7 --index=messy.index; do
    exits 0 pinfeed dump messy --out got "${recipe[@]}" "$options"
    has err "warning: messy: left out" "ring/pipe.jpg (a FIFO)" "ring/dangling.jpg" "and 1 more"
    for field in image label index; do
        cmp "expected/$field.npy" "got/$field.npy"
    done
done
refuses 1 "messy/ring/more/still: " bench messy "${recipe[@]}" --max-depth 1
has err "--max-depth"
refuses 1 "messy/ring/more: " index messy --out other.index --max-depth 0

# A flat folder has no labels.
small=(--device cpu --transform 'CenterCrop(4)')
exits 0 pinfeed dump clean/ring --out flat "${small[@]}"
same "$(cd flat && echo *)" "image.npy index.npy samples.jsonl"
has flat/samples.jsonl '"path": "clean/ring/0005.png"'
exits 0 pinfeed index clean/ring --out flat.index
exits 0 pinfeed dump clean/ring --out indexed "${small[@]}" --index flat.index
same "$(<err)" ""
diff -r flat indexed

# A validation set that lacks classes.
mkdir -p data/val/ring
cp -r clean data/train
cp clean/ring/0000.jpg data/val/ring
refuses 1 "such as data/train" bench data "${small[@]}"
exits 0 pinfeed dump data/val --out val "${small[@]}" --classes data/train
same "$(numbers d8 val/label.npy)" 2
printf 'oval\r\nring\r\n' >classes.txt
exits 0 pinfeed dump data/val --out val "${small[@]}" --classes classes.txt
same "$(numbers d8 val/label.npy)" 1
refuses 1 "data/train/circle: this class is not in" bench data/train --classes classes.txt
refuses 1 "missing.txt" bench data/val --classes missing.txt
refuses 2 "classes" bench val/label.npy --classes classes.txt
