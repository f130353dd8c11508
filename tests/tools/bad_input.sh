#!/bin/bash
# Each fault gives an error that names it, and the right exit status.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
draw good 2
small=(--device cpu --transform 'CenterCrop(2)')

mkdir empty
for command in bench plan "dump --out result" "index --out result"; do
    read -r -a words <<<"$command"
    refuses 1 "missing: " "${words[@]}" missing
    has err "No such file"
    refuses 1 "empty" "${words[@]}" empty
    [[ ! -e result ]] || fail "$command left a result"
done

# spoil NAME: makes a copy of the set in which the sample ring/NAME is standard input.
spoil() {
    rm -rf bad
    cp -r good bad
    cat >"bad/ring/$1"
}

# refuses_sample NAME CAUSE [OPTIONS...]
refuses_sample() {
    refuses 1 "bad/ring/$1" dump bad --out result "${small[@]}" "${@:3}"
    has err "$2"
    same "$(ls -A result 2>/dev/null)" ""
    refuses 1 "bad/ring/$1" bench bad --json --io pread "${small[@]}" "${@:3}"
}

# The crop lies well before the cut, and must not hide it.
for name in 0000.jpg 0001.png; do
    head -c -40 "good/ring/$name" | spoil "$name"
    refuses_sample "$name" "truncated"
done
spoil 0000.jpg </dev/null
refuses_sample 0000.jpg "empty"
echo "These are not pixels." | spoil $'new\nline\xff.jpg'
refuses_sample 'new\x0aline\xff.jpg' "image"

if ((EUID != 0)); then
    spoil 0000.jpg <good/ring/0000.jpg
    chmod 000 bad/ring/0000.jpg
    refuses_sample 0000.jpg "Permission denied"
fi

refuses 1 "good/circle/0000.jpg" bench good "${small[@]}" --max-pixels 1000
has err "1000 pixels" "--max-pixels"
refuses 1 "good/circle/0001.png" dump good --out unmade --device cpu # sizes differ, and there is no recipe

cp -r good holed
mkdir holed/oval
refuses 1 "oval" bench holed "${small[@]}"
has err "--allow-empty-classes"
exits 0 pinfeed bench holed "${small[@]}" --allow-empty-classes

refuses 2 "RandomResizedCrop" bench good --transform 'RandomResizeCrop(8)'
has err "column 1"
refuses 2 "column" bench good --transform 'Resize(8'
refuses 2 "column" plan good --transform 'CenterCrop(-8)'
refuses 2 "window" bench good "${small[@]}" --window 3
refuses 1 "--memory" bench good "${small[@]}" --memory 1K
refuses 1 "missing.index" bench good "${small[@]}" --index missing.index

# A name cannot turn the terminal's text round, whether the command or the library prints it.
turn=$'\xe2\x80\xae'
mkdir -p "turned/a${turn}b"
echo text >"turned/a${turn}b/gpj.${turn}exe.jpg"
draw drawn 1
cp drawn/ring/0000.jpg "turned/a${turn}b"
for command in "check turned" "check turned --json" "bench turned --transform CenterCrop(4)" \
    "bench turned --transform CenterCrop(4) --on-error skip" "bench turned --transform $turn" \
    "index turned --out $turn" "dump drawn --transform CenterCrop(4) --out d$turn" "plan $turn.csv" \
    "preview turned --batch 1 --out $turn.png --json" "bench --$turn" "$turn"; do
    read -r -a words <<<"$command"
    pinfeed "${words[@]}" >out 2>&1 || true
    lacks out "$turn"
    grep -qF -e '\xe2\x80\xae' -e '\u202e' out || fail "'$command' does not show the character"
done
