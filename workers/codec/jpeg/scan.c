#include "workers/codec/jpeg/scan.h"

#include <string.h>

#include "workers/codec/format.h"
#include "workers/kernels/jpeg_unstuff.h"

enum { FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9 };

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

/* Consumes the marker that comes next, and any fill bytes before it. */
static bool take_marker(pf_bytes *rest, int expected)
{
    size_t at = 0;
    while (at < rest->size && rest->data[at] == 0xff)
        at++;
    if (at == rest->size || rest->data[at] != expected)
        return false;
    *rest = pf_bytes_from(*rest, at + 1);
    return true;
}

bool pf_scan_copy(pf_bytes *rest, int intervals, pf_simd simd, uint8_t *data, uint32_t *restarts)
{
    pf_unstuff *unstuff = pf_unstuff_for(simd);
    for (int i = 0; i < intervals; i++) {
        if (i > 0 && !take_marker(rest, FIRST_RESTART + (i - 1) % 8))
            return false;
        const uint8_t *in = rest->data;
        size_t copied = unstuff(&in, in + rest->size, data + restarts[i] / 8);
        *rest = pf_bytes_from(*rest, (size_t)(in - rest->data));
        restarts[i + 1] = restarts[i] + (uint32_t)copied * 8;
    }
    return true;
}

bool pf_scan_read(const pf_frame *frame, pf_simd simd, pf_arena *scratch, pf_scan *scan)
{
    uint8_t *data = pf_arena_take(scratch, frame->scan.size + PF_SCAN_SLACK);
    uint32_t *restarts = pf_arena_take(scratch, restarts_size(frame));
    if (!data || !restarts)
        return false;
    pf_bytes rest = frame->scan;
    int count = interval_count(frame);
    restarts[0] = 0;
    if (!pf_scan_copy(&rest, count, simd, data, restarts) || !take_marker(&rest, END_OF_IMAGE))
        return false;
    memset(data + restarts[count] / 8, 0, PF_SCAN_SLACK);
    *scan = (pf_scan){data, restarts[count], restarts};
    return true;
}
