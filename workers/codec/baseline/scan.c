#include "workers/codec/baseline/scan.h"

#include <string.h>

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

/* Copies coded bytes up to the next marker, which it consumes and returns. */
static int copy_interval(const uint8_t **from, const uint8_t *end, uint8_t **to)
{
    const uint8_t *in = *from;
    for (;;) {
        const uint8_t *escape = memchr(in, 0xff, (size_t)(end - in));
        if (!escape || escape + 1 == end)
            return NO_MARKER;
        memcpy(*to, in, (size_t)(escape + 1 - in));
        *to += escape - in;
        in = escape + 1;
        if (*in != 0)
            break;
        ++*to;
        in++;
    }
    while (in + 1 < end && *in == 0xff) /* fill bytes */
        in++;
    *from = in + 1;
    return *in;
}

bool pf_scan_read(const pf_frame *frame, pf_arena *scratch, pf_scan *scan)
{
    uint8_t *data = pf_arena_take(scratch, frame->scan.size + PF_SCAN_SLACK);
    uint32_t *restarts = pf_arena_take(scratch, restarts_size(frame));
    const uint8_t *in = frame->scan.data;
    uint8_t *out = data;
    int count = interval_count(frame);

    restarts[0] = 0;
    for (int i = 0; i < count; i++) {
        int expected = i + 1 < count ? FIRST_RESTART + i % 8 : END_OF_IMAGE;
        if (copy_interval(&in, frame->scan.data + frame->scan.size, &out) != expected)
            return false;
        restarts[i + 1] = (uint32_t)(out - data) * 8;
    }
    memset(out, 0, PF_SCAN_SLACK);
    *scan = (pf_scan){data, restarts[count], restarts};
    return true;
}
