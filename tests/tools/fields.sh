#!/bin/bash
# Fields and pairs from the command line, and on the driver double.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

draw images 2
cp -r images targets
for image in images/*/*; do
    printf '"a", \\ \033[2J\r\n\xe2\x80\xae%s\r\n' "${image##*/}" >"${image%.*}.txt"
done
first=$(find targets -name '*.jpg' | sort | head -n 1)
options=(images --field caption=txt --pair target=targets --batch 4
    --transform 'RandomResizedCrop(12), RandomHorizontalFlip(), Normalize(imagenet)')

exits 0 pinfeed dump "${options[@]}" --device cpu --out host
cmp host/image.npy host/target.npy || fail "the same files came out differently"
has host/samples.jsonl '"text": {"caption": "\"a\", \\ \u001b[2J\u000a\u202e'"${first##*/}"'"}'
same "$(wc -l <host/samples.jsonl)" 10
refuses 1 '\x1b[2J' dump images --field caption=txt:f32 --out none
lacks err $'\033'

exits 0 pinfeed check images --field caption=txt --pair target=targets
cp "$first" kept.jpg
printf 'P5 1 1 255\nA' >"$first"
exits 1 pinfeed check images --pair target=targets
has out "its pair $first" "is 1 x 1 pixels"
mv kept.jpg "$first"

[[ -e $builddir/tests/double/.libs/libcuda.so.1 ]] || exit 0
for decode in host device; do
    LD_LIBRARY_PATH=$builddir/tests/double/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        exits 0 pinfeed dump "${options[@]}" --device cuda --decode "$decode" --out "on_$decode"
    diff -r host "on_$decode" || fail "a GPU with --decode $decode gives other bytes"
done
