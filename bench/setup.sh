# shellcheck shell=bash
# Sourced by bench/run and tests/oracle/run: a Python environment outside the checkout, and a build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pinfeed-bench
python=$cache/venv/bin/python

# install_requirements FILE: does nothing if that list has been installed before.
install_requirements() {
    local stamp
    stamp=$cache/venv/installed-$(cksum <"$1" | tr ' ' -)
    [ -e "$stamp" ] && return
    echo "Installing from PyPI into $cache/venv: $(grep -v '^#' "$1" | xargs)" >&2
    [ -x "$python" ] || python3 -m venv "$cache/venv"
    "$python" -m pip install --quiet --disable-pip-version-check -r "$1" >&2
    touch "$stamp"
}

# build_pinfeed [TARGET...]: builds in $PINFEED_BUILD, and exports the command and the library.
# shellcheck disable=SC2120 # the targets are optional
build_pinfeed() {
    build=$(realpath -m "${PINFEED_BUILD:-$root/build}")
    [ -x "$root/configure" ] || (cd "$root" && autoreconf --install) >&2
    mkdir -p "$build"
    [ -e "$build/Makefile" ] || (cd "$build" && "$root/configure") >&2
    make -s -C "$build" -j"$(nproc)" pinfeed "$@" >&2

    # The real programs: libtool's wrapper scripts would add their own start-up to each timing.
    export PINFEED=$build/.libs/pinfeed
    export PINFEED_LIBRARY=$build/.libs/libpinfeed.so
    export LD_LIBRARY_PATH=$build/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# install_package: after build_pinfeed, puts the Python package in the build folder, for $python.
install_package() {
    rm -rf "$build/site-packages"
    PINFEED_BUILD=$build "$python" -m pip install --quiet --disable-pip-version-check --no-deps \
        --target "$build/site-packages" "$root" >&2
    export PYTHONPATH=$build/site-packages
}
