#include "workers/codec/jpeg/frame.h"

#include <string.h>

#include "workers/codec/format.h"

enum {
    LONGEST_SIDE = 65500, /* libjpeg-turbo's limit */
    ADOBE_YCBCR = 1,
};

/* Three components are described by `specs`, three bytes each: name, sampling and quant slot. */
static bool is_ordinary_color(const pf_segments *seen, const uint8_t *specs)
{
    if (specs[0] == specs[3] || specs[0] == specs[6] || specs[3] == specs[6])
        return false;
    if (specs[4] != 0x11 || specs[7] != 0x11)
        return false;
    if (seen->jfif)
        return true;
    if (seen->adobe)
        return seen->adobe_transform == ADOBE_YCBCR;
    return !(specs[0] == 'R' && specs[3] == 'G' && specs[6] == 'B');
}

bool pf_frame_read_geometry(const pf_segments *seen, pf_frame *frame)
{
    const uint8_t *body = seen->frame.data;
    if (seen->frame.size < 9 || body[0] != 8 || seen->frame.size != 6 + 3 * (size_t)body[5])
        return false;
    frame->height = (int)pf_big_endian16(body + 1);
    frame->width = (int)pf_big_endian16(body + 3);
    frame->component_count = body[5];
    if (PF_MIN(frame->width, frame->height) < 1 ||
        PF_MAX(frame->width, frame->height) > LONGEST_SIDE)
        return false;

    int across = body[7] >> 4;
    int down = body[7] & 15;
    if (PF_MIN(across, down) < 1 || PF_MAX(across, down) > 2)
        return false;
    if (frame->component_count == 1)
        across = down = 1; /* a lone component is coded block by block, whatever it declares */
    else if (frame->component_count != 3 || !is_ordinary_color(seen, body + 6))
        return false;

    frame->luma_across = across;
    frame->luma_down = down;
    frame->mcu_blocks = across * down + frame->component_count - 1;
    frame->mcu_columns = pf_shrunk(frame->width, 8 * across);
    frame->mcu_count = frame->mcu_columns * pf_shrunk(frame->height, 8 * down);
    frame->interval = seen->interval ? PF_MIN(seen->interval, frame->mcu_count) : frame->mcu_count;
    frame->scan = seen->rest;
    return frame->scan.size < 255 * PF_MIB; /* positions must fit 31 bits */
}

/* The scan must hold every component, in the frame's order, and all of their coefficients. */
static bool read_components(const pf_segments *seen, pf_frame *frame)
{
    pf_bytes body = seen->scan;
    int count = frame->component_count;
    if (body.size != 4 + 2 * (size_t)count || body.data[0] != count ||
        memcmp(body.data + body.size - 3, (uint8_t[]){0, 63, 0}, 3) != 0)
        return false;
    for (int i = 0; i < count; i++) {
        const uint8_t *in_frame = seen->frame.data + 6 + 3 * i;
        const uint8_t *in_scan = body.data + 1 + 2 * i;
        int dc = in_scan[1] >> 4;
        int ac = in_scan[1] & 15;
        int quant = in_frame[2];
        if (in_scan[0] != in_frame[0] || (dc | ac | quant) >= PF_TABLE_SLOTS)
            return false;
        pf_component component = {seen->codes[0][dc], seen->codes[1][ac], seen->quants[quant]};
        if (!component.dc_code || !component.ac_code || !component.quant)
            return false;
        frame->components[i] = component;
    }
    return true;
}

/* A block takes at least two bits. */
static bool scan_size_is_plausible(const pf_frame *frame)
{
    return frame->scan.size * 4 >= (size_t)frame->mcu_count * frame->mcu_blocks;
}

bool pf_frame_parse(pf_bytes file, pf_frame *frame)
{
    pf_segments seen;
    return pf_segments_start(&seen, file) && !seen.progressive &&
           pf_frame_read_geometry(&seen, frame) && read_components(&seen, frame) &&
           scan_size_is_plausible(frame);
}

int pf_frame_quant_step(const pf_component *component, int index)
{
    const uint8_t *steps = component->quant + 1;
    return component->quant[0] >> 4 ? (int)pf_big_endian16(steps + 2 * index) : steps[index];
}
