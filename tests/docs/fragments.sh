#!/bin/bash
# Every block of C in the manual compiles against the header, as the body of a function.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

read -r -a cc < <(sed -n 's/^CC = //p' "$builddir/Makefile")
compile() {
    "${cc[@]}" -std=gnu11 -fsyntax-only -Wall -Wno-unused -Wno-return-type -Werror \
        -Wno-error=unused-result -I"$srcdir/include" -include "$srcdir/tests/docs/context.h" "$@"
}
compile -x c - <<<'void outer(void) { void inner(void) {} }' 2>/dev/null ||
    skip "some fragments define functions, and only GCC lets those nest"

awk '/^```c$/ { printf "int fragment_%d(void) {\n#line %d \"%s\"\n", ++count, FNR + 1, FILENAME
                inside = 1; next }
     /^```/ && inside { print "}"; inside = 0 }
     inside { if (/^static [^=]*\)$/) sub(/^static /, ""); print }' \
    "$srcdir/README.md" "$srcdir"/docs/*.md >fragments.c
holds "$(grep -c '^int fragment_' fragments.c) > 10"
exits 0 compile fragments.c
