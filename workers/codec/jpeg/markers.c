#include "workers/codec/jpeg/markers.h"

#include "workers/codec/exif.h"
#include "workers/codec/format.h"

enum {
    END_OF_FILE = 0,
    SOF0 = 0xc0, /* the frame headers run to SOF15, with DHT, JPG and DAC among them */
    DHT = 0xc4,
    JPG = 0xc8,
    DAC = 0xcc,
    SOF15 = 0xcf,
    RST0 = 0xd0,
    RST7 = 0xd7,
    SOI = 0xd8,
    EOI = 0xd9,
    SOS = 0xda,
    DHP = 0xde,
    APP1 = 0xe1,
    SOF_LS = 0xf7,
};

/* The low bits of a frame header's marker. */
enum { PROCESS_MASK = 3, PROGRESSIVE = 2, LOSSLESS = 3, HIERARCHICAL = 4 };

enum { MAX_SIDE = 65500, MAX_SAMPLING = 4 };

/* Moves past the next marker. Scan data, with its restart markers, is skipped as stray bytes are.
 */
static int next_marker(pf_bytes *rest)
{
    for (;;) {
        const uint8_t *found = rest->size < 2 ? NULL : memchr(rest->data, 0xff, rest->size - 1);
        if (!found)
            return END_OF_FILE;
        int marker = found[1];
        *rest = pf_bytes_from(*rest, (size_t)(found - rest->data) + (marker == 0xff ? 1 : 2));
        if (marker != 0 && marker != 0xff && (marker < RST0 || marker > RST7))
            return marker;
    }
}

/* The same, and past the marker's payload too, if it has one. */
static int next_segment(pf_bytes *rest, pf_bytes *payload)
{
    int marker = next_marker(rest);
    *payload = (pf_bytes){rest->data, 0};
    if (marker < SOF0 || marker == SOI || marker == EOI)
        return marker;
    size_t length = PF_MAX(pf_big_endian16(rest->data), 2);
    if (length > rest->size)
        return END_OF_FILE;
    *payload = (pf_bytes){rest->data + 2, length - 2};
    *rest = pf_bytes_from(*rest, length);
    return marker;
}

static bool is_frame(int marker)
{
    return marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != JPG && marker != DAC;
}

static bool refuse(const char *kind, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "this is %s, which cannot be decoded; convert it to ordinary JPEG or PNG", kind);
}

static bool broken(const char *cause, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "broken JPEG: %s", cause);
}

static bool read_sampling(pf_bytes components, pf_jpeg_outline *outline, pinfeed_error *err)
{
    if (components.size != 3 * (size_t)outline->components)
        return broken("the frame header has the wrong length", err);
    for (int i = 0; i < outline->components; i++) {
        int x = components.data[3 * i + 1] >> 4;
        int y = components.data[3 * i + 1] & 15;
        if (x < 1 || x > MAX_SAMPLING || y < 1 || y > MAX_SAMPLING)
            return broken("a sampling factor is not from 1 to 4", err);
        outline->sampling[i].x = x;
        outline->sampling[i].y = y;
        outline->max_sampling.x = PF_MAX(outline->max_sampling.x, x);
        outline->max_sampling.y = PF_MAX(outline->max_sampling.y, y);
    }
    return true;
}

static bool read_frame(int marker, pf_bytes frame, pf_jpeg_outline *outline, pinfeed_error *err)
{
    enum { FIXED_SIZE = 6 };
    if (marker & HIERARCHICAL)
        return refuse("a hierarchical JPEG", err);
    if ((marker & PROCESS_MASK) == LOSSLESS)
        return refuse("a lossless JPEG", err);
    if (outline->components > 0)
        return broken("it has two frame headers", err);
    if (frame.size < FIXED_SIZE)
        return broken("the frame header has the wrong length", err);
    if (frame.data[0] == 12)
        return refuse("a 12-bit JPEG", err);
    if (frame.data[0] != 8)
        return broken("its samples have neither 8 nor 12 bits", err);

    outline->height = (int)pf_big_endian16(frame.data + 1);
    outline->width = (int)pf_big_endian16(frame.data + 3);
    outline->components = frame.data[5];
    outline->multi_scan = (marker & PROCESS_MASK) == PROGRESSIVE;
    if (outline->height == 0)
        return refuse("a JPEG with no height in its header (DNL)", err);
    if (outline->width == 0)
        return broken("its width is 0", err);
    if (outline->width > MAX_SIDE || outline->height > MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "the JPEG is %d x %d, over the limit of %d a side",
                       outline->width, outline->height, MAX_SIDE);
    if (outline->components != 1 && outline->components != 3 && outline->components != 4)
        return pf_fail(err, PINFEED_ERROR_DATA, "the JPEG has %d components, not 1, 3 or 4",
                       outline->components);
    return read_sampling(pf_bytes_from(frame, FIXED_SIZE), outline, err);
}

static bool read_first_scan(pf_bytes scan, pf_jpeg_outline *outline, pinfeed_error *err)
{
    if (outline->components == 0 || scan.size == 0)
        return broken("its first scan has no header, or no frame header before it", err);
    outline->multi_scan |= scan.data[0] < outline->components;
    outline->orientation = PF_MAX(outline->orientation, 1);
    return true;
}

bool pf_jpeg_read_outline(pf_bytes file, pf_jpeg_outline *outline, pinfeed_error *err)
{
    *outline = (pf_jpeg_outline){.body = file};
    for (;;) {
        pf_bytes payload;
        int marker = next_segment(&outline->body, &payload);
        switch (marker) {
        case END_OF_FILE:
            pf_jpeg_set_truncated(err);
            return false;
        case EOI:
            return broken("it ends before its first scan", err);
        case DHP:
            return refuse("a hierarchical JPEG", err);
        case SOF_LS:
            return refuse("a JPEG-LS image", err);
        case SOS:
            return read_first_scan(payload, outline, err);
        case APP1:
            if (outline->orientation == 0 && pf_exif_is_named(payload))
                outline->orientation = pf_exif_orientation(payload);
            break;
        default:
            if (is_frame(marker) && !read_frame(marker, payload, outline, err))
                return false;
        }
    }
}

bool pf_jpeg_check_scans(const pf_jpeg_outline *outline, int max_scans, pinfeed_error *err)
{
    pf_bytes rest = outline->body;
    for (int scans = 1; scans <= max_scans;) {
        pf_bytes payload;
        int marker = next_segment(&rest, &payload);
        if (marker == EOI)
            return true;
        if (marker == END_OF_FILE) {
            pf_jpeg_set_truncated(err);
            return false;
        }
        scans += marker == SOS;
    }
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the JPEG is over the limit of %d scans; raise max_scans to allow it",
                   max_scans);
}

bool pf_jpeg_ends_plainly(const pf_jpeg_outline *outline)
{
    pf_bytes rest = outline->body;
    return next_marker(&rest) == EOI;
}

void pf_jpeg_set_truncated(pinfeed_error *err)
{
    pf_error_set(err, PINFEED_ERROR_DATA, "the JPEG file is truncated");
}
