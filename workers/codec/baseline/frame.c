#include "workers/codec/baseline/frame.h"

#include <string.h>

enum {
    SOF_BASELINE = 0xc0,
    SOF_EXTENDED = 0xc1,
    DHT = 0xc4,
    SOI = 0xd8,
    SOS = 0xda,
    DQT = 0xdb,
    DRI = 0xdd,
    APP_JFIF = 0xe0,
    APP_ADOBE = 0xee,
    APP_LAST = 0xef,
    COMMENT = 0xfe,
};

enum {
    TABLE_SLOTS = 4,
    LONGEST_SIDE = 65500, /* libjpeg-turbo's limit */
    ADOBE_YCBCR = 1,
};

/* What the segments before the scan have said so far. */
typedef struct segments {
    pf_bytes frame;
    const uint8_t *quants[TABLE_SLOTS];
    const uint8_t *codes[2][TABLE_SLOTS]; /* DC, then AC */
    int interval;
    bool jfif, adobe;
    int adobe_transform;
} segments;

static int read_u16(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

static pf_bytes after(pf_bytes bytes, size_t count)
{
    return (pf_bytes){bytes.data + count, bytes.size - count};
}

static bool note_quants(segments *seen, pf_bytes body)
{
    while (body.size > 0) {
        int wide = body.data[0] >> 4;
        int slot = body.data[0] & 15;
        size_t size = wide ? 129 : 65;
        if (wide > 1 || slot >= TABLE_SLOTS || size > body.size)
            return false;
        seen->quants[slot] = body.data;
        body = after(body, size);
    }
    return true;
}

static bool note_codes(segments *seen, pf_bytes body)
{
    while (body.size > 16) {
        int is_ac = body.data[0] >> 4;
        int slot = body.data[0] & 15;
        size_t symbols = 0;
        for (int length = 1; length <= 16; length++)
            symbols += body.data[length];
        if (is_ac > 1 || slot >= TABLE_SLOTS || symbols > 256 || 17 + symbols > body.size)
            return false;
        seen->codes[is_ac][slot] = body.data + 1;
        body = after(body, 17 + symbols);
    }
    return body.size == 0;
}

static bool note_segment(segments *seen, int marker, pf_bytes body)
{
    switch (marker) {
    case SOF_BASELINE:
    case SOF_EXTENDED:
        if (seen->frame.data)
            return false;
        seen->frame = body;
        return true;
    case DQT:
        return note_quants(seen, body);
    case DHT:
        return note_codes(seen, body);
    case DRI:
        if (body.size != 2)
            return false;
        seen->interval = read_u16(body.data);
        return true;
    case APP_JFIF:
        if (body.size < 14 || memcmp(body.data, "JFIF", 5) != 0)
            return true;
        seen->jfif = true;
        return body.data[5] == 1; /* the major version */
    case APP_ADOBE:
        if (body.size >= 12 && memcmp(body.data, "Adobe", 5) == 0) {
            seen->adobe = true;
            seen->adobe_transform = body.data[11];
        }
        return true;
    default:
        return (marker > APP_JFIF && marker <= APP_LAST) || marker == COMMENT;
    }
}

/* Three components are described by `specs`, three bytes each: name, sampling and quant slot. */
static bool is_ordinary_color(const segments *seen, const uint8_t *specs)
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

static bool read_geometry(const segments *seen, pf_frame *frame)
{
    const uint8_t *body = seen->frame.data;
    if (seen->frame.size < 9 || body[0] != 8 || seen->frame.size != 6 + 3 * (size_t)body[5])
        return false;
    frame->height = read_u16(body + 1);
    frame->width = read_u16(body + 3);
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
    return true;
}

/* The scan must hold every component, in the frame's order, and all of their coefficients. */
static bool read_components(const segments *seen, pf_bytes body, pf_frame *frame)
{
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
        if (in_scan[0] != in_frame[0] || (dc | ac | quant) >= TABLE_SLOTS)
            return false;
        pf_component component = {seen->codes[0][dc], seen->codes[1][ac], seen->quants[quant]};
        if (!component.dc_code || !component.ac_code || !component.quant)
            return false;
        frame->components[i] = component;
    }
    return true;
}

/* Positions in the scan must fit 31 bits, and a block takes at least two. */
static bool scan_size_is_plausible(const pf_frame *frame)
{
    return frame->scan.size < 255 * PF_MIB &&
           frame->scan.size * 4 >= (size_t)frame->mcu_count * frame->mcu_blocks;
}

bool pf_frame_parse(pf_bytes file, pf_frame *frame)
{
    if (file.size < 2 || file.data[0] != 0xff || file.data[1] != SOI)
        return false;
    segments seen = {0};
    pf_bytes rest = after(file, 2);
    while (rest.size >= 4 && rest.data[0] == 0xff) {
        int marker = rest.data[1];
        if (marker == 0xff) { /* a fill byte */
            rest = after(rest, 1);
            continue;
        }
        size_t length = (size_t)read_u16(rest.data + 2);
        if (length < 2 || 2 + length > rest.size)
            return false;
        pf_bytes body = {rest.data + 4, length - 2};
        rest = after(rest, 2 + length);
        if (marker == SOS) {
            frame->scan = rest;
            return read_geometry(&seen, frame) && read_components(&seen, body, frame) &&
                   scan_size_is_plausible(frame);
        }
        if (!note_segment(&seen, marker, body))
            return false;
    }
    return false;
}

int pf_frame_quant_step(const pf_component *component, int index)
{
    const uint8_t *steps = component->quant + 1;
    return component->quant[0] >> 4 ? read_u16(steps + 2 * index) : steps[index];
}
