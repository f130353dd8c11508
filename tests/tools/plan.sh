#!/bin/bash
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 20
export CUDA_VISIBLE_DEVICES=
plan=(plan shapes --transform 'RandomResizedCrop(224), Normalize(imagenet)' --threads 2)
image_bytes=$((3 * 224 * 224 * 4))

# The sum of the items of the kinds that match a pattern.
sum_of() {
    grep -oE "\"kind\": \"($1)\", \"bytes\": [0-9]+" out | awk '{ sum += $4 } END { printf "%.0f", sum }'
}

exits 0 pinfeed "${plan[@]}" --device cuda --batch 16 --json
same "$(value pinned_bytes) $(value device_bytes)" "$(sum_of pinned) $(sum_of device)"
same "$(value host_bytes)" "$(sum_of 'host|pinned')"
holds "$(value pinned_bytes) < $(value host_bytes_at_open) && $(value host_bytes_at_open) < $(value host_bytes)"
holds "$(value device_bytes) >= 2 * 16 * $image_bytes && $(value pinned_bytes) > 0"
holds "int($(value dataset_bytes) / $image_bytes) == 100"
device_bytes=$(value device_bytes)

exits 0 pinfeed "${plan[@]}" --device cuda --batch 16 --device-slots 3 --json
holds "$(value device_bytes) > $device_bytes"
exits 0 pinfeed "${plan[@]}" --device cuda --batch 16 --manual-copy --json
same "$(value device_bytes)" 0

exits 0 pinfeed "${plan[@]}" --json
same "$(value device_bytes) $(value pinned_bytes)" "0 0"
has err "--device cuda plans for one"

exits 0 pinfeed "${plan[@]}" --device cuda
has out "ring" "Pinned" "Whole dataset" "Not counted: the CUDA context, the model"

# A table has a row for each pair, and each row is that pair's own plan.
exits 0 pinfeed "${plan[@]}" --device cuda --batch 8,16,32 --dtype f16,f32
same "$(awk '$2 ~ /^f[0-9]+$/ { print $1 "/" $2 }' out | xargs)" \
    "8/f16 8/f32 16/f16 16/f32 32/f16 32/f32"
exits 0 pinfeed "${plan[@]}" --device cuda --batch 8,16 --dtype f16,f32 --json
grep -o '"batch_size": 16, "dtype": "f32".*' out >row
same "$(value device_bytes row)" "$device_bytes"

# What cannot work is marked in a table, and fails alone.
exits 0 pinfeed "${plan[@]}" --device cuda --dtype u8,f32
has out "u8 cannot hold" f32
exits 0 pinfeed "${plan[@]}" --device cuda --batch 100,2 --device-memory 8M --json
same "$(value batch_size)" 2
has out '"batch_size": 100, "dtype": null, "error": '
refuses 1 "--device-memory" "${plan[@]}" --device cuda --batch 100 --device-memory 8M
refuses 2 "--dtype needs" "${plan[@]}" --dtype f16,f17
