#!/bin/bash
# After `make install`, C and C++ programs outside the tree build with pkg-config, and run.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
is_sanitized && skip "a sanitized library needs its runtime in the user's program"
draw shapes 2

read -r -a cc < <(sed -n 's/^CC = //p' "$builddir/Makefile")
read -r -a cxx < <(sed -n 's/^CXX = //p' "$builddir/Makefile")
command -v "${cxx[0]}" >/dev/null || skip "there is no C++ compiler"

# DESTDIR keeps every file in our folder, whatever directories were configured.
MAKEFLAGS='' exits 0 make -C "$builddir" install DESTDIR="$work/root"
libdir=$(dirname "$(dirname "$(find "$work/root" -name pinfeed.pc)")")
export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
includedir=$work/root$(pkg-config --variable=includedir pinfeed)

# build_and_run PKG_CONFIG_OPTIONS...
build_and_run() {
    local flags strict=(-Wall -Wextra -pedantic-errors -Werror)
    read -r -a flags < <(pkg-config --define-variable=libdir="$libdir" \
        --define-variable=includedir="$includedir" --cflags --libs "$@" pinfeed)
    exits 0 "${cc[@]}" -std=c99 "${strict[@]}" -o c_user user.c "${flags[@]}"
    exits 0 "${cxx[@]}" -std=c++11 "${strict[@]}" -o cxx_user user.cpp "${flags[@]}"
    exits 0 "${cc[@]}" -o train train.c "${flags[@]}" -lm
    same "$(./c_user shapes) $(./cxx_user shapes)" "20 20"
    exits 0 ./train shapes 1
}

# The manual's project, which finds the library under the prefix that its .pc file names.
build_with_cmake() {
    awk '/^```/ { inside = /cmake/; next } inside' "$srcdir/docs/getting-started.md" >CMakeLists.txt
    mkdir moved
    sed "s|^prefix=|&$work/root|" "$PKG_CONFIG_PATH/pinfeed.pc" >moved/pinfeed.pc
    PKG_CONFIG_PATH=$work/moved exits 0 cmake -S . -B cmake
    MAKEFLAGS='' exits 0 cmake --build cmake
    exits 0 cmake/train shapes 1
}

cp "$srcdir/tests/tools/installed.c" user.c
cp user.c user.cpp
cp "$srcdir"/examples/{train.c,perceptron.h} .

exits 0 "$(find root -type f -name pinfeed)" bench shapes --transform 'CenterCrop(8)'
same "$(find root -name 'libcuda*')" ""
has "$(find root -name pinfeed.1)" .SH '\-\-shuffle'
has "$(find root -name pinfeed.3)" .SH 'pinfeed_next('

if [[ -e $libdir/libpinfeed.so ]]; then
    build_and_run
    if command -v cmake >/dev/null; then build_with_cmake; fi
    # It exports what the headers declare, and nothing else.
    nm -D --defined-only "$libdir/libpinfeed.so" | awk '$2 != "A" { print $3 }' | sed 's/@.*//' |
        sort >exported
    cat "$includedir"/*.h | tr '\n' ' ' | grep -oE 'PINFEED_API [a-z_0-9 *]*\(' |
        grep -oE 'pinfeed_[a-z_0-9]*\($' | tr -d '(' | sort >declared
    has exported pinfeed_open
    diff declared exported || fail "the exported symbols are not the declared ones"
    rm "$libdir"/libpinfeed.so*
fi
if [[ -e $libdir/libpinfeed.a ]]; then
    build_and_run --static
fi
