#include "workers/codec/jpeg/segments.h"

#include <string.h>

#include "workers/codec/format.h"

enum {
    SOF_BASELINE = 0xc0,
    SOF_EXTENDED = 0xc1,
    SOF_PROGRESSIVE = 0xc2,
    DHT = 0xc4,
    SOI = 0xd8,
    EOI = 0xd9,
    SOS = 0xda,
    DQT = 0xdb,
    DRI = 0xdd,
    APP_JFIF = 0xe0,
    APP_ADOBE = 0xee,
    APP_LAST = 0xef,
    COMMENT = 0xfe,
};

static bool note_quants(pf_segments *seen, pf_bytes body)
{
    while (body.size > 0) {
        int wide = body.data[0] >> 4;
        int slot = body.data[0] & 15;
        size_t size = wide ? 129 : 65;
        if (wide > 1 || slot >= PF_TABLE_SLOTS || size > body.size)
            return false;
        seen->quants[slot] = body.data;
        body = pf_bytes_from(body, size);
    }
    return true;
}

static bool note_codes(pf_segments *seen, pf_bytes body)
{
    while (body.size > 16) {
        int is_ac = body.data[0] >> 4;
        int slot = body.data[0] & 15;
        size_t symbols = 0;
        for (int length = 1; length <= 16; length++)
            symbols += body.data[length];
        if (is_ac > 1 || slot >= PF_TABLE_SLOTS || symbols > 256 || 17 + symbols > body.size)
            return false;
        seen->codes[is_ac][slot] = body.data + 1;
        body = pf_bytes_from(body, 17 + symbols);
    }
    return body.size == 0;
}

static bool note_segment(pf_segments *seen, int marker, pf_bytes body)
{
    switch (marker) {
    case SOF_BASELINE:
    case SOF_EXTENDED:
    case SOF_PROGRESSIVE:
        if (seen->frame.data)
            return false;
        seen->frame = body;
        seen->progressive = marker == SOF_PROGRESSIVE;
        return true;
    case DQT:
        return note_quants(seen, body);
    case DHT:
        return note_codes(seen, body);
    case DRI:
        if (body.size != 2)
            return false;
        seen->interval = (int)pf_big_endian16(body.data);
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

bool pf_segments_start(pf_segments *seen, pf_bytes file)
{
    if (file.size < 2 || file.data[0] != 0xff || file.data[1] != SOI)
        return false;
    *seen = (pf_segments){.rest = pf_bytes_from(file, 2)};
    return pf_segments_read_on(seen) && !seen->has_ended;
}

bool pf_segments_read_on(pf_segments *seen)
{
    pf_bytes *rest = &seen->rest;
    while (rest->size >= 2 && rest->data[0] == 0xff) {
        int marker = rest->data[1];
        if (marker == 0xff) { /* a fill byte */
            *rest = pf_bytes_from(*rest, 1);
            continue;
        }
        if (marker == EOI) {
            seen->has_ended = true;
            return true;
        }
        size_t length = rest->size < 4 ? 0 : pf_big_endian16(rest->data + 2);
        if (length < 2 || 2 + length > rest->size)
            return false;
        pf_bytes body = {rest->data + 4, length - 2};
        *rest = pf_bytes_from(*rest, 2 + length);
        if (marker == SOS) {
            seen->scan = body;
            return true;
        }
        if (!note_segment(seen, marker, body))
            return false;
    }
    return false;
}
