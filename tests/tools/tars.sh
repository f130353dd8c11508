#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 4
recipe=(--device cpu --shuffle --batch 2 --transform 'RandomResizedCrop(16)')

# The same images as a manifest, as a shard for each class in three formats, and as a tree.
mkdir keys shards
formats=(ustar gnu posix)
label=0
for class in shapes/*; do
    for image in "$class"/*; do
        key=keys/$label-${image##*/}
        cp "$image" "$key"
        echo "$label" >"${key%.*}.cls"
        echo "$image $label" >>list.txt
    done
    (cd keys && tar -cf "../shards/s-0$label.tar" --format "${formats[label % 3]}" "$label"-*)
    label=$((label + 1))
done
tar -cf tree.tar shapes
pattern='shards/s-{00..04}.tar'

exits 0 pinfeed dump shapes --out expected "${recipe[@]}"
gives_the_same() {
    rm -rf got
    exits 0 pinfeed dump "$@" --out got "${recipe[@]}"
    lacks err warning
    for field in image label index; do
        cmp "expected/$field.npy" "got/$field.npy"
    done
}
for source in list.txt tree.tar shards 'shards/s-*.tar' "$pattern"; do
    gives_the_same "$source"
    exits 0 pinfeed index "$source" --out saved.index --json
    same "$(value files) $(value file_bytes)" "20 $(cat shapes/*/* | wc -c)"
    gives_the_same "$source" --index saved.index --io pread
    exits 0 pinfeed bench "$source" "${recipe[@]}" --index saved.index --seek-cache 0 --json
    holds "$(value seek_hits) > 0" # with no cache, they can only be the index's
    exits 0 pinfeed check "$source"
    has out "with 4 good files each"
done
has got/samples.jsonl '"path": "shards/s-00.tar:0-0000.jpg"'

# An index that was written for other shards is not believed.
tar -cf shards/s-04.tar -C keys 4-0002.jpg 4-0002.cls
exits 0 pinfeed bench shards "${recipe[@]}" --index saved.index --json
same "$(value samples)" 17
has err "0 added, 3 removed"

# Copies are found inside tars, and across kinds of source.
exits 0 pinfeed check list.txt --root . --against shards --json
has out shards/s-04.tar:4-0002.jpg

refuses 1 "shards/s-05.tar: this shard is missing" bench 'shards/s-{00..05}.tar' "${recipe[@]}"
head -c 3072 tree.tar >cut.tar
refuses 1 "cut.tar: the tar is truncated" bench cut.tar "${recipe[@]}"
gzip tree.tar
refuses 1 "gunzip" bench tree.tar.gz "${recipe[@]}"
refuses 2 "window" bench shards --window 2
