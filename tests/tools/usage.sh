#!/bin/bash
# Help, the version, and the spelling of options.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw shapes 2

exits 0 pinfeed --version
same "$(<out)" "pinfeed $(sed -n 's/^Version: //p' "$builddir/pinfeed.pc")"
exits 2 pinfeed
has err "Usage: pinfeed COMMAND"
exits 0 pinfeed --help
commands=$(sed -n 's/^  \([a-z0-9]*\) .*/\1/p' out)
has out "  bench " "  dump " "  plan " "  index "

# The manual has every option that the help has.
for command in $commands; do
    exits 0 pinfeed "$command" --no-such-option --help
    has out "Usage: pinfeed $command"
    pinfeed help "$command" | cmp - out
    [[ $command == h2d ]] && continue
    while read -r option; do
        grep -qE -- "\`${option}[ \`]" "$srcdir/docs/command-line.md" || fail "the manual lacks $option"
    done < <(grep -oE -- '^  --[a-z-]+' out)
done

refuses 2 "the nearest is bench" bnech shapes
refuses 2 "the nearest is --version" --verison
for pair in --thraeds=2:threads --batch-size:batch --batchs:batch --drop_last:drop-last \
    -shuffle:shuffle --step:step-ms --num-threads:threads --pixels:max-pixels \
    --num_workers:threads; do
    refuses 2 "the nearest is --${pair#*:}" bench shapes "${pair%:*}"
done
refuses 2 "check has no option --shuffle" check shapes --shuffle
lacks err nearest
refuses 2 'no option --\x1b[2J\xff' bench shapes $'--\e[2J\xff'

refuses 2 "needs a SOURCE" bench --json
refuses 2 "one SOURCE" bench shapes more
refuses 2 "a quoted pattern" bench train-{0..2}.tar
refuses 2 "--max-bad-share needs --on-error" bench shapes --max-bad-share 5%
refuses 2 "dump needs --out" dump shapes
refuses 2 "index needs --out" index shapes
refuses 2 "--batch needs a value" bench shapes --batch
refuses 2 "--transform needs a value" bench shapes --transform --json
refuses 2 "--shuffle takes no value" bench shapes --shuffle=no
for bad in batch=0 batch=1,2 epochs=0 epoch=-1 seed=x threads=0 memory=0 memory=1X cache=-1 \
    dtype=f8 layout=chw channels=x exif=maybe io=aio simd=mmx step-ms=-1 device= window=0 \
    on-error=ignore max-bad-share=5 max-bad-share=101% max-bad-share=-0.1 \
    max-depth=-1 max-scans=0 max-file-bytes=0; do
    refuses 2 "--${bad%=*} needs" bench shapes "--$bad"
done
refuses 2 "tpu" bench shapes --device tpu --transform 'Resize((8, 8))'

# Both spellings, in any place; the last one counts; and -- ends the options.
mv shapes ./-shapes
exits 0 pinfeed bench --batch 9 --transform='Resize(size=(8, 8))' --batch=3 --json -- -shapes
same "$(value batch_size)" 3

to_full_disk() {
    pinfeed "$@" >/dev/full
}
exits 1 to_full_disk --help
has err "cannot write to standard output: No space left"
exits 1 to_full_disk bench ./-shapes --transform 'Resize((8, 8))'
has err "cannot write to standard output"

draw long 1
long=$(printf 'CenterCrop(4)%70000s' '')
refuses 2 "(max_recipe_bytes is --max-recipe-bytes)" bench long --transform "$long"
exits 0 pinfeed bench long --transform "$long" --max-recipe-bytes 70013 --device cpu
