#!/bin/bash
# No kernel runs out of registers on the usual GPUs.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the kernels of a PTX file that spill. The other arguments are for ptxas.
spilling() {
    "${PTXAS:?}" -v -o "$scratch/cubin" "$@" 2>&1 | awk '
        /Function properties for/ { name = $NF }
        /bytes spill stores/ { seen = 1; if ($5 || $9) print name ":" $0 }
        END { if (!seen) print "ptxas reported on no kernel" }'
}

for ptx in ${PTX_FILES:?}; do
    for gpu in sm_75 sm_80 sm_90; do
        "$PTXAS" --help | grep "'$gpu'" >/dev/null || continue # newer than this toolkit
        found=$(spilling "${builddir:?}/$ptx" -arch "$gpu")
        [[ -z $found ]] || {
            echo "$ptx spills on $gpu: $found"
            exit 1
        }
    done
done
