#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 4
recipe=(--device cpu --shuffle --transform 'RandomResizedCrop(16)')

exits 0 pinfeed index shapes --out shapes.index --threads 2 --json
same "$(value files) $(value index_bytes)" "20 $(wc -c <shapes.index)"
same "$(value file_bytes)" "$(cat shapes/*/* | wc -c)"
holds "$(value tables) > 0"

# The tables serve the first epoch, even after a move, and change no byte.
exits 0 pinfeed dump shapes --out plain "${recipe[@]}"
mv shapes moved
exits 0 pinfeed dump moved --out indexed "${recipe[@]}" --index shapes.index
cmp plain/image.npy indexed/image.npy
exits 0 pinfeed bench moved "${recipe[@]}" --index shapes.index --batch 2 --batches 1 --json
holds "$(value seek_hits) > 0"

# The library's warnings reach the user.
cp moved/ring/0000.jpg moved/ring/new.jpg
exits 0 pinfeed bench moved "${recipe[@]}" --index shapes.index --json
same "$(value samples)" 21
has err "pinfeed: warning:" shapes.index

head -c -1 shapes.index >cut.index
refuses 1 "cut.index" bench moved "${recipe[@]}" --index cut.index
refuses 1 "missing/a.index" index moved --out missing/a.index

mkdir full
with_little_room() {
    (ulimit -f 1 && pinfeed "$@")
}
exits 1 with_little_room index moved --out full/a.index
has err "full/a.index" "File too large"
same "$(ls -A full)" ""
