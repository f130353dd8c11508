#include "workers/codec/baseline/scan.h"

#include <string.h>

#include "workers/kernels/jpeg_unstuff.h"

enum { FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9, NO_MARKER = -1 };

static int interval_count(const pf_frame *frame)
{
    return (int)pf_div_up(frame->mcu_count, frame->interval);
}

static size_t restarts_size(const pf_frame *frame)
{
    return ((size_t)interval_count(frame) + 1) * sizeof(uint32_t);
}

size_t pf_scan_scratch(const pf_frame *frame)
{
    return pf_arena_cost(frame->scan.size + PF_SCAN_SLACK) + pf_arena_cost(restarts_size(frame));
}

/* Consumes the marker at `*in`, and any fill bytes before it. */
static int take_marker(const uint8_t **in, const uint8_t *end)
{
    while (*in < end && **in == 0xff)
        ++*in;
    return *in < end ? *(*in)++ : NO_MARKER;
}

bool pf_scan_read(const pf_frame *frame, pf_simd simd, pf_arena *scratch, pf_scan *scan)
{
    uint8_t *data = pf_arena_take(scratch, frame->scan.size + PF_SCAN_SLACK);
    uint32_t *restarts = pf_arena_take(scratch, restarts_size(frame));
    if (!data || !restarts)
        return false;
    const uint8_t *in = frame->scan.data;
    const uint8_t *end = in + frame->scan.size;
    uint8_t *out = data;
    pf_unstuff *unstuff = pf_unstuff_for(simd);
    int count = interval_count(frame);

    restarts[0] = 0;
    for (int i = 0; i < count; i++) {
        int expected = i + 1 < count ? FIRST_RESTART + i % 8 : END_OF_IMAGE;
        out += unstuff(&in, end, out);
        if (take_marker(&in, end) != expected)
            return false;
        restarts[i + 1] = (uint32_t)(out - data) * 8;
    }
    memset(out, 0, PF_SCAN_SLACK);
    *scan = (pf_scan){data, restarts[count], restarts};
    return true;
}
