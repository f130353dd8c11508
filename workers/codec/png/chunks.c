#include "workers/codec/png/chunks.h"

#include <libdeflate.h>

#include "workers/codec/exif.h"
#include "workers/codec/format.h"
#include "workers/codec/values.h"

enum {
    TYPE_AT = 4,
    PAYLOAD_AT = 8,
    IHDR_SIZE = 13,
    MAX_COLOURS = 256,
    INDEXED_COLOUR = 3,
};

/* By colour type. `depths` is a set, each being a power of two. */
static const struct {
    int samples, depths;
} colour_types[] = {
    [0] = {1, 1 | 2 | 4 | 8 | 16},
    [2] = {3, 8 | 16},
    [INDEXED_COLOUR] = {1, 1 | 2 | 4 | 8},
    [4] = {2, 8 | 16},
    [6] = {4, 8 | 16},
};

static bool broken(const char *cause, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "broken PNG: %s", cause);
}

static bool truncated(pinfeed_error *err)
{
    pf_png_set_truncated(err);
    return false;
}

static bool is(pf_bytes chunk, const char *type)
{
    return pf_bytes_match(chunk, TYPE_AT, type, 4);
}

static bool has_payload(pf_bytes chunks)
{
    return chunks.size >= PAYLOAD_AT && pf_big_endian32(chunks.data) <= chunks.size - PAYLOAD_AT;
}

static pf_bytes payload_of(pf_bytes chunk)
{
    return (pf_bytes){chunk.data + PAYLOAD_AT, pf_big_endian32(chunk.data)};
}

static pf_bytes next_chunk(pf_bytes *chunks)
{
    size_t size = PAYLOAD_AT + payload_of(*chunks).size + PF_PNG_CRC_SIZE;
    pf_bytes chunk = {chunks->data, PF_MIN(size, chunks->size)};
    *chunks = pf_bytes_from(*chunks, chunk.size);
    return chunk;
}

pf_bytes pf_png_next_payload(pf_bytes *chunks)
{
    return payload_of(next_chunk(chunks));
}

/* Of a chunk that another follows. */
static bool crc_matches(pf_bytes chunk)
{
    size_t end = chunk.size - PF_PNG_CRC_SIZE;
    return libdeflate_crc32(0, chunk.data + TYPE_AT, end - TYPE_AT) ==
           pf_big_endian32(chunk.data + end);
}

static bool read_header(pf_bytes chunk, pf_png_outline *outline, pinfeed_error *err)
{
    if (!is(chunk, "IHDR") || payload_of(chunk).size != IHDR_SIZE)
        return broken("it does not start with a header (IHDR)", err);
    if (!crc_matches(chunk))
        return broken("its header (IHDR) fails its checksum", err);

    const uint8_t *header = payload_of(chunk).data;
    uint32_t width = pf_big_endian32(header);
    uint32_t height = pf_big_endian32(header + 4);
    int depth = header[8];
    size_t type = header[9];
    if (width == 0 || height == 0)
        return broken("its width or height is 0", err);
    if (width > PF_PNG_MAX_SIDE || height > PF_PNG_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "the PNG is %u x %u, over the limit of %d a side",
                       width, height, PF_PNG_MAX_SIDE);
    if (type >= PF_COUNT(colour_types) || !(depth & colour_types[type].depths) ||
        (depth & (depth - 1)))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "broken PNG: there is no colour type %zu of %d bits", type, depth);
    if (header[10] != 0 || header[11] != 0 || header[12] > 1)
        return broken("its compression, filter or interlace method is unknown", err);

    outline->width = (int)width;
    outline->height = (int)height;
    outline->depth = depth;
    outline->samples = colour_types[type].samples;
    outline->indexed = type == INDEXED_COLOUR;
    outline->interlaced = header[12];
    return true;
}

static bool check_palette(pf_bytes chunk, pinfeed_error *err)
{
    if (chunk.size == 0)
        return broken("it has no palette (PLTE)", err);
    size_t size = payload_of(chunk).size;
    if (size == 0 || size % 3 != 0 || size / 3 > MAX_COLOURS || !crc_matches(chunk))
        return broken("its palette (PLTE) is damaged", err);
    return true;
}

/* tRNS holds an alpha for each of a palette's first colours, or else the one transparent colour. */
static bool transparency_suits(pf_bytes chunk, const pf_png_outline *outline)
{
    size_t size = payload_of(chunk).size;
    return outline->indexed ? size <= MAX_COLOURS
                            : outline->samples % 2 && size == 2 * (size_t)outline->samples;
}

/* As in Pillow, whatever follows the image data may be missing, and the data's own CRCs are not
 * checked here: the deflate stream has a checksum too. */
static bool find_chunks(pf_bytes rest, pf_png_outline *outline, pinfeed_error *err)
{
    pf_bytes *data = &outline->data;
    while (has_payload(rest) && !is(rest, "IEND")) {
        pf_bytes chunk = next_chunk(&rest);
        if (is(chunk, "IDAT") && !data->data)
            data->data = chunk.data;
        if (is(chunk, "IDAT") && chunk.data == data->data + data->size) {
            data->size += chunk.size;
            outline->deflated_size += payload_of(chunk).size;
        } else if (is(chunk, "PLTE") && !data->data) {
            outline->palette = chunk;
        } else if (is(chunk, "tRNS") && !data->data && transparency_suits(chunk, outline)) {
            outline->transparency = chunk;
        } else if (is(chunk, "eXIf")) {
            outline->orientation = pf_exif_orientation(payload_of(chunk));
        }
    }
    if (!data->data && is(rest, "IEND"))
        return broken("it has no image data (IDAT)", err);
    if (!data->data || (is(rest, "IDAT") && rest.data == data->data + data->size))
        return truncated(err);
    return true;
}

bool pf_png_check_data(const pf_png_outline *outline, pinfeed_error *err)
{
    for (pf_bytes rest = outline->data; rest.size > 0;) {
        pf_bytes chunk = next_chunk(&rest);
        bool whole = chunk.size == PAYLOAD_AT + payload_of(chunk).size + PF_PNG_CRC_SIZE;
        if (whole && !crc_matches(chunk))
            return broken("its image data (IDAT) fails its checksum", err);
    }
    return true;
}

bool pf_png_read_outline(pf_bytes file, pf_png_outline *outline, pinfeed_error *err)
{
    *outline = (pf_png_outline){.orientation = 1};
    pf_bytes rest = pf_bytes_from(file, PF_PNG_SIGNATURE_SIZE);
    if (!has_payload(rest))
        return truncated(err);
    pf_bytes header = next_chunk(&rest);
    outline->head = (pf_bytes){file.data, file.size - rest.size};
    if (rest.size == 0)
        return truncated(err);
    if (!read_header(header, outline, err) || !find_chunks(rest, outline, err))
        return false;
    if (outline->indexed)
        return check_palette(outline->palette, err);
    outline->palette.size = 0;
    return true;
}

void pf_png_apply_palette(const pf_png_outline *outline, pf_decode_job *job, uint8_t *memory)
{
    pf_bytes colours = payload_of(outline->palette);
    pf_bytes alphas =
        outline->transparency.size ? payload_of(outline->transparency) : (pf_bytes){0};
    pf_palette palette = {0};
    for (size_t i = 0; i < MAX_COLOURS; i++) {
        if (3 * i < colours.size)
            memcpy(palette.colours[i], colours.data + 3 * i, 3);
        palette.colours[i][3] = i < alphas.size ? alphas.data[i] : UINT8_MAX;
    }

    pf_image indices = job->pixels;
    job->pixels = pf_dense_image(memory, indices.width, indices.height, job->channels, PINFEED_U8);
    for (int y = 0; y < indices.height; y++)
        pf_look_up(&palette, indices.data + y * indices.row_stride, indices.width, job->channels,
                   memory + y * job->pixels.row_stride);
}

void pf_png_set_truncated(pinfeed_error *err)
{
    pf_error_set(err, PINFEED_ERROR_DATA, "the PNG file is truncated");
}
