#include "workers/arrays/recast.h"

#include <string.h>

#include "workers/base/size.h"
#include "workers/base/tensor.h"
#include "workers/kernels/inline.h"

enum {
    CHUNK = 512, /* elements at a time, so that each stage finds the last one's result in L1 */

    SHORTEST_STREAM = 1024, /* bytes; below this, the partial cache lines at the ends dominate */
};

/* Inlined with a constant size, the copy and the swap are one instruction each. */
PF_INLINE void pack_sized(uint8_t *out, const pf_line *line, size_t size, bool swapped)
{
    const pf_line in = *line;
    for (int64_t at = 0; at < in.length; at++) {
        uint64_t element = 0;
        memcpy(&element, in.data + at * in.step.from, size);
        if (swapped)
            element = __builtin_bswap64(element) >> (64 - 8 * size);
        memcpy(out + (size_t)at * size, &element, size);
    }
}

/* Closes the gaps between a line's elements, and puts them in the host's byte order. */
static void pack(uint8_t *out, const pf_line *line, size_t size, bool swapped)
{
    if (size == 1)
        pack_sized(out, line, 1, false);
    else if (size == 2)
        pack_sized(out, line, 2, swapped);
    else if (size == 4)
        pack_sized(out, line, 4, swapped);
    else if (swapped)
        pack_sized(out, line, 8, true);
    else
        pack_sized(out, line, 8, false);
}

static void convert_chunk(const pf_recast *how, const pf_line *line, void *out)
{
    _Alignas(PF_CACHE_LINE) uint8_t packed[CHUNK * sizeof(double)];
    _Alignas(PF_CACHE_LINE) double values[CHUNK];
    size_t count = (size_t)line->length;
    size_t size = pinfeed_dtype_size(how->from);
    bool recast = how->from != how->to;
    bool adjusted = how->spreads || how->replace_nan;

    const void *in = line->data;
    if (!recast && !adjusted) {
        pack(out, line, size, how->swapped);
        return;
    }
    if (how->swapped || line->step.from != (int64_t)size) {
        pack(packed, line, size, how->swapped);
        in = packed;
    }
    if (!adjusted && !pf_dtype_is_float(how->from) && !pf_dtype_is_float(how->to)) {
        pf_cast_integers(out, how->to, in, how->from, count);
        return;
    }
    if (adjusted || how->from != PINFEED_F64) {
        how->kernels->widen(values, in, how->from, count);
        in = values;
    }
    if (how->spreads)
        how->kernels->scale(values, how->offsets + line->cell, how->spreads + line->cell,
                            (size_t)line->step.cell, count);
    if (how->replace_nan)
        how->kernels->replace_nan(values, how->nan_value, count);
    how->kernels->narrow(out, how->to, in, count);
}

void pf_recast_copy(const pf_recast *how, void *out, const void *in, size_t size)
{
    if (how->cold && size >= SHORTEST_STREAM)
        how->kernels->stream(out, in, size);
    else
        memcpy(out, in, size);
}

void pf_recast_line(const pf_recast *how, const pf_line *line, void *out)
{
    size_t size = pinfeed_dtype_size(how->to);
    size_t bytes = (size_t)line->length * size;
    bool dense = line->step.from == (int64_t)pinfeed_dtype_size(how->from);
    if (dense && pf_recast_is_copy(how)) {
        pf_recast_copy(how, out, line->data, bytes);
        return;
    }
    bool streams = how->cold && bytes >= SHORTEST_STREAM;
    for (int64_t done = 0; done < line->length;) {
        uint8_t *to = (uint8_t *)out + (size_t)done * size;
        /* Ending a chunk with a cache line lets the next ones be streamed whole. */
        int64_t most = CHUNK - (streams ? (int64_t)((uintptr_t)to % PF_CACHE_LINE / size) : 0);
        pf_line part = pf_line_part(line, done, PF_MIN(most, line->length - done));
        if (streams) {
            _Alignas(PF_CACHE_LINE) uint8_t converted[CHUNK * sizeof(double)];
            convert_chunk(how, &part, converted);
            if (dense) /* reading goes on while the stores drain */
                pf_prefetch(part.data + part.length * part.step.from,
                            (size_t)(part.length * part.step.from));
            how->kernels->stream(to, converted, (size_t)part.length * size);
        } else {
            convert_chunk(how, &part, to);
        }
        done += part.length;
    }
}
