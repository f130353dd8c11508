#!/bin/bash
# The manual's commands run, its options are the command's, and its links lead somewhere.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
pages=("$srcdir"/*.md "$srcdir"/docs/*.md)
mkdir data
for folder in photos flowers data/train data/val; do draw "$folder" 2; done
for photo in photos/*/*; do echo "a shape" >"${photo%.*}.txt"; done

# A command whose files we have not made must at least get as far as missing them.
count=0
while IFS= read -r command; do
    [[ $command != *://* ]] || continue # tests/remote has servers for those
    status=0
    (eval "$command") >out 2>err </dev/null || status=$?
    ((status == 0)) || { ((status == 1)) && grep -qiE 'no such|is missing|without CUDA' err; } ||
        fail "'$command' exited with $status"
    count=$((count + 1))
done < <(awk '/^```/ { fenced = !fenced }
              /^ *pinfeed [a-z]+ / && (fenced || /^    /) { inside = 1 }
              inside { inside = sub(/\\$/, ""); printf "%s%s", $0, inside ? "" : "\n" }' "${pages[@]}")
holds "$count > 10"

options() {
    grep -oE -- '--[a-z][a-z-]+' | sort -u
}
for command in bench dump plan check index preview; do pinfeed "$command" --help; done | options >real
options <"$srcdir/docs/command-line.md" | grep -vxE -- '--(help|version)' >documented
diff real documented || fail "docs/command-line.md does not have the command's options"

anchors() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}
for page in "${pages[@]}"; do
    while IFS='#' read -r file anchor; do
        target=${page%/*}/${file:-${page##*/}}
        [[ -e $target ]] || fail "$page links to $file"
        [[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors "$target") ||
            fail "$page links to $file#$anchor"
    done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^..//; s/.$//')
done
