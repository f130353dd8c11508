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

# The manual's project. The installation is not where it was configured to be.
build_with_cmake() {
    awk '/^```/ { inside = /cmake/; next } inside' "$srcdir/docs/cpp.md" >CMakeLists.txt
    rm -rf cmake
    exits 0 cmake -S . -B cmake -DCMAKE_PREFIX_PATH="${includedir%/*}"
    MAKEFLAGS='' exits 0 cmake --build cmake
    exits 0 cmake/train shapes 1

    sed -i 's/(pinfeed REQUIRED/(pinfeed 99 REQUIRED/' CMakeLists.txt
    exits 1 cmake cmake
    has err "version: $(pkg-config --modversion pinfeed)"
}

# The README's loop, as it stands.
build_as_cxx20() {
    {
        printf '%s\n' '#include <pinfeed.h>' 'static int steps; static pinfeed_stream stream;' \
            'static int fail(const pinfeed_error *) { return 1; }' \
            'static void train_step(const void *, const void *, void *) { steps++; }' 'int main() {'
        awk '/^```/ { if (inside) exit; inside = /```c$/; next } inside' "$srcdir/README.md" |
            sed 's/"cuda"/"cpu"/; s/"[a-z_]*photos"/"shapes"/; s/epoch < [0-9]*/epoch < 2/'
        echo 'return steps != 2; }'
    } >loop.cpp
    exits 0 "${cxx[@]}" -std=c++20 -Wall -pedantic-errors -Werror -I"$includedir" -o loop loop.cpp \
        -L"$libdir" -lpinfeed
    exits 0 ./loop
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
    build_as_cxx20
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
    if command -v cmake >/dev/null; then build_with_cmake; fi
fi
