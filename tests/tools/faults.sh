#!/bin/bash
# Files that go bad during a run, a disk that fails, and too few descriptors.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
is_sanitized && skip "a sanitizer must be the first library to load"
draw good 6
small=(--device cpu --transform 'CenterCrop(4)')

find_program
cp "$builddir/tests/tools/.libs/bad_disk.so" . # LD_PRELOAD cannot name a path with a space

# on_bad_disk FILE COMMAND ARGUMENTS...: see bad_disk.c. It works on a fresh copy of the set.
on_bad_disk() {
    rm -rf set result
    cp -r good set
    env LD_PRELOAD="$work/bad_disk.so" BAD_DISK_FILE="$1" \
        ${2:+"BAD_DISK_COMMAND=$2"} "$program" "${@:3}"
}

# meets CAUSE FILE COMMAND: the last sample goes bad once the run is under way.
last=set/triangle/0005.png
meets() {
    local run=(on_bad_disk "$2" "$3" dump set --out result "${small[@]}" --io pread --batch 2
        --slots 2 --json)
    exits 1 "${run[@]}"
    has err "$last: " "$1"
    same "$(ls -A result)" ""
    exits 0 "${run[@]}" --on-error skip
    same "$(value samples) $(value skipped)" "29 1"
    exits 0 "${run[@]}" --on-error replace
    same "$(value samples) $(value replaced)" "30 1"
}
early=set/circle/0003.jpg
meets "No such file" $early "rm $last"
meets "HTML" $early "echo '<html>Not found</html>' >page && mv page $last"
meets "truncated" $early "truncate -s 200 $last"
meets "shrank" $last "truncate -s 200 $last"
meets "Input/output error" $last ""
exits 1 on_bad_disk $last "" check set
has out "$last: cannot read: Input/output error"

# A leak that can no longer be confirmed does not pass for no leak.
mkdir val
cp good/circle/0003.jpg val/leak.jpg
exits 1 on_bad_disk val/leak.jpg "rm $early" check set --against val
has err "$early" "No such file"
lacks out "0 leaks"

# With too few descriptors, a command gives its whole result or none.
with_descriptors() {
    (ulimit -n "$1" && exec "$program" "${@:2}")
}
least=4
until with_descriptors $least --version >out 2>err; do # some may have been inherited
    holds "$((++least)) < 64"
done
exits 0 pinfeed dump good --out whole "${small[@]}"
exits 0 pinfeed index good --out whole.index
for command in "dump good --out few/result --device cpu --transform CenterCrop(4)" \
    "index good --out few/index" "check good"; do
    read -r -a words <<<"$command"
    for ((most = least; ; most++)); do
        rm -rf few
        mkdir few
        with_descriptors $most "${words[@]}" --threads 2 >out 2>err && break
        has err "Too many open files"
        same "$(find few -type f)" ""
        holds "$most < 64"
    done
    [[ ${words[0]} == check ]] || holds "$most > $least" # check can do with one at a time
    case ${words[0]} in
    dump) diff -r whole few/result ;;
    index) cmp whole.index few/index ;;
    check) has out "0 bad" ;;
    esac
done
