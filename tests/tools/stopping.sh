#!/bin/bash
# What a run leaves when a signal ends it, at every step of naming its files.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
is_sanitized && skip "a sanitizer must be the first library to load"
find_program
cp "$builddir/tests/tools/.libs/stop_at.so" . # LD_PRELOAD cannot name a path with a space
draw shapes 2 masks
run=(dump shapes --device cpu --threads 1 --shuffle --transform 'Resize((4, 4))')
exits 0 pinfeed "${run[@]}" --masks masks --out old --save-state old/state
new=("${run[@]}" --seed 1 --out result --save-state result/state)
exits 0 pinfeed "${new[@]}"
mv result new

start_from_old() {
    rm -rf result
    cp -a old result
}

# stopped SIGNAL STEP ARGUMENTS...: false if the run has fewer steps.
stopped() {
    local status=0
    env LD_PRELOAD="$work/stop_at.so" STOP_SIGNAL="$(kill -l "$1")" STOP_AT="$2" "$program" "${@:3}" \
        >out 2>err || status=$?
    ((status == 0 || status == 128 + $(kill -l "$1"))) || fail "step $2 exited with $status"
    ((status != 0))
}

# has_only_files_of DUMP: as far as the dump's own go.
has_only_files_of() {
    local file
    for file in result/*.*; do
        [[ ! -e $file ]] || cmp -s "$file" "$1/${file#*/}" || return
    done
}

check_each_step() {
    local signal step
    for signal in TERM INT USR1; do
        # A signal that the shell ignores, as in the background, is not the program's to catch.
        [[ $(trap -p "$signal") == '' ]] || continue
        for ((step = 1; ; step++)); do
            start_from_old
            stopped "$signal" $step "${new[@]}" || break
            diff -r result old >out || diff -r result new >out || fail "$signal at step $step"
        done
        holds "$step > 4"
    done

    for ((step = 1; ; step++)); do
        start_from_old
        stopped KILL $step "${new[@]}" || break
        has_only_files_of old || has_only_files_of new || fail "a mixture after step $step"
        cmp -s result/state old/state || diff -r -x '.*' result new || fail "the state came early"
        find result -name '.pinfeed-*' -empty -exec touch -d '2 minutes ago' {} +
        exits 0 pinfeed "${new[@]}"
        diff -r result new
    done
    holds "$step > 4"
}
check_each_step
STOP_HIDDEN=1 check_each_step

# start_endless_dump: returns once it has written something.
start_endless_dump() {
    start_from_old
    LD_PRELOAD=$work/stop_at.so "$program" "${new[@]}" --epochs 1000000000 &
    until [[ $(find /proc/$!/fd -lname '*/result/*' -exec find -L {} -size +0 \; 2>err) ]]; do
        sleep 0.02
        kill -0 $!
    done
}
start_endless_dump
kill -KILL $!
exits 137 wait $!
diff -r result old

STOP_HIDDEN=1 start_endless_dump
same "$(find result -name '.pinfeed-*' | wc -l)" 5
exits 0 pinfeed bench shapes --device cpu --transform 'CenterCrop(4)' --save-state result/other
same "$(find result -name '.pinfeed-*' | wc -l)" 5 # a run that lives keeps its own
rm result/other
kill -TERM $!
exits 143 wait $!
diff -r result old

# The other commands: a kill before the first name leaves nothing, and the next run tidies up after
# a later one.
for command in "index shapes --out single/file" "preview shapes --out single/file" \
    "bench shapes --device cpu --transform CenterCrop(4) --save-state single/file"; do
    read -r -a words <<<"$command"
    rm -rf single && mkdir single
    stopped KILL 1 "${words[@]}"
    same "$(ls -A single)" ""
    stopped KILL 2 "${words[@]}"
    exits 0 pinfeed "${words[@]}"
    same "$(ls -A single)" file
done
