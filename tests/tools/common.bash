# shellcheck shell=bash
# What the shell tests share. Each runs in a folder of its own, which is removed at the end.
set -euo pipefail
: "${srcdir:?} ${builddir:?}"
export LC_ALL=C

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

pinfeed() {
    "$builddir/pinfeed" "$@"
}

fail() {
    echo "FAILED at ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*"
    tail -n 40 out err 2>/dev/null
    exit 1
}

skip() {
    echo "SKIPPED: $*"
    exit 77
}

is_sanitized() {
    grep -q '^CFLAGS = .*-fsanitize' "$builddir/Makefile"
}

# Sets $program to the real one, for libtool's script would get what is meant for that.
find_program() {
    export LD_LIBRARY_PATH=$builddir/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    program=$builddir/.libs/pinfeed
    [[ -x $program ]] || program=$builddir/pinfeed
}

# draw FOLDER N: five classes of N images; the second of each is a PNG.
draw() {
    "$builddir/examples/draw_shapes" "$@" >/dev/null
}

# exits STATUS COMMAND...: leaves what the command printed in the files out and err.
exits() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    ((status == expected)) || fail "'$*' exited with $status, not $expected"
    if grep -qE 'Sanitizer|runtime error' err; then
        fail "'$*' upset a sanitizer"
    fi
}

# has FILE TEXT...
has() {
    local file=$1 text
    for text in "${@:2}"; do
        grep -qaF -- "$text" "$file" || fail "$file lacks: $text"
    done
}

lacks() {
    ! grep -qaF -- "$2" "$1" || fail "$1 has: $2"
}

# refuses STATUS TEXT ARGUMENTS...: pinfeed fails, says TEXT, and gives no result.
refuses() {
    exits "$1" pinfeed "${@:3}"
    has err "$2"
    ! grep -qE '^\{|^total' out || fail "'${*:3}' failed, yet gave a result"
}

same() {
    [[ $1 == "$2" ]] || fail "'$1' is not '$2'"
}

# holds CONDITION, in awk's arithmetic.
holds() {
    awk "BEGIN { exit !($1) }" || fail "this is false: $1"
}

# value KEY [FILE]: from each line of JSON, the first number, flat list or plain string at KEY.
value() {
    awk -v key="\"$1\": " '(at = index($0, key)) {
        rest = substr($0, at + length(key))
        match(rest, /^(\[[^]]*\]|"[^"]*"|[^,}]*)/)
        print substr(rest, 1, RLENGTH)
    }' "${2:-out}" | tr -d '"' | paste -sd ' '
}

# numbers TYPE FILE: the contents of a .npy file, for a type of od's such as d8.
numbers() {
    od -An -v -j $((10 + $(od -An -j8 -N2 -tu2 "$2"))) -t "$1" "$2" | xargs
}
