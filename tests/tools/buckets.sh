#!/bin/bash
# Buckets and views on the command line.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
mkdir grey
printf 'P5 3 1 255 \1\2\3' >grey/a.pgm
printf 'P5 1 2 255 \4\5' >grey/b.pgm
printf 'P5 3 1 255 \6\7\10' >grey/c.pgm
usual=(grey --channels 1 --device cpu)

# In a dump, zeros bring the buckets that have samples to one size.
exits 0 pinfeed dump "${usual[@]}" --out padded --buckets 1x3,2x1,9x9 --json
same "$(value batches)" 2
has padded/image.npy "'shape': (3, 1, 2, 3)"
same "$(numbers u1 padded/image.npy)" "1 2 3 0 0 0 6 7 8 0 0 0 4 0 0 5 0 0"
same "$(value bucket padded/samples.jsonl)" "[1, 3] [1, 3] [2, 1]"
exits 0 pinfeed dump "${usual[@]}" --out padded --buckets 1x3,2x1 --batches 1 --save-state state
exits 0 pinfeed dump "${usual[@]}" --out padded --buckets 1x3,2x1 --resume state
same "$(numbers d8 padded/index.npy)" 1
exits 0 pinfeed plan "${usual[@]}" --buckets 64
has out buckets
refuses 2 "has no Bucket()" bench "${usual[@]}" --buckets 64 --transform 'Resize(8)'
refuses 2 "--buckets" bench "${usual[@]}" --transform 'Bucket()'

rm grey/b.pgm
exits 0 pinfeed dump "${usual[@]}" --out views --view plain= --view 'flipped=RandomHorizontalFlip(p=1)'
same "$(numbers u1 views/plain.npy)" "1 2 3 6 7 8"
same "$(numbers u1 views/flipped.npy)" "3 2 1 8 7 6"
refuses 2 "a name and a recipe" bench grey --view 'Resize(size=8)'
refuses 2 "leave out --transform" bench grey --view 'a=Resize(8)' --transform 'ToTensor()'
refuses 2 'would be called "a"' bench grey --view a= --view a=
refuses 2 "b: transform" bench grey --view a= --view b=Crop
