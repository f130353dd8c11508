# shellcheck shell=bash
# Sourced by .ci/python and tests/slurm/run: the packages of environment.yml, outside the checkout.

# cpu_environment: installs them unless that list has been installed before, and prints its python.
cpu_environment() {
    local list prefix
    list=$(dirname "${BASH_SOURCE[0]}")/environment.yml
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/pinfeed-cpu-$(cksum <"$list" | tr ' ' -)
    if [[ ! -e $prefix/installed ]]; then
        echo "Installing PyTorch's CPU build with micromamba into $prefix" >&2
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --file "$list" >&2 || return
        touch "$prefix/installed"
    fi
    echo "$prefix/bin/python"
}
