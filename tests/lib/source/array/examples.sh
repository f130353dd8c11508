#!/bin/bash
# The examples on arrays learn.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"

beats_the_last_value() {
    local model last
    read -r model last < <(sed -n 's/^test .*error \([0-9.]*\) .*: \([0-9.]*\))$/\1 \2/p' out)
    holds "$model < $last / 4"
}

exits 0 "$builddir/examples/forecast"
beats_the_last_value

awk 'BEGIN { print "date,a,b"; for (t = 0; t < 2000; t++) print t "," sin(t / 3) "," (t % 97 ? cos(t / 5) : "") }' >series.csv
exits 0 "$builddir/examples/forecast" series.csv
beats_the_last_value
has err '"date"'

head -n 40 series.csv >short.csv
exits 1 "$builddir/examples/forecast" short.csv
has err short.csv "needs 54 steps" "has 39"
exits 1 "$builddir/examples/fashion_mnist" missing
has err "missing/train-images"

is_sanitized && exit 0 # the rest is the same code, for many times as long
[[ -d /usr/share/datasets/fashion-mnist ]] || skip "Fashion-MNIST needs Debian's dataset-fashion-mnist"
exits 0 "$builddir/examples/fashion_mnist"
holds "$(tail -n 1 out | sed 's/.*test accuracy \([0-9.]*\)%$/\1/') >= 80"
