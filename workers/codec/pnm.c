/* Netpbm's formats: PBM, PGM and PPM, as text (P1 to P3) or in binary (P4 to P6). */
#include <math.h>

#include "workers/codec/format.h"
#include "workers/codec/values.h"

enum { END = -1, MAX_MAXVAL = 65535 };

typedef struct outline {
    const char *name;
    int width, height, channels;
    int maxval;
    bool text, bitmap;
    pf_bytes rest; /* what has not been read */
} outline;

static bool fail_truncated(const outline *file, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "the %s file is truncated", file->name);
}

/* ---- Text ---- */

static bool is_blank(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* A comment counts for nothing, its line end included, so it may stand even within a number. */
static int next_character(pf_bytes *rest)
{
    for (bool in_comment = false; rest->size > 0;) {
        int c = rest->data[0];
        *rest = pf_bytes_from(*rest, 1);
        if (!in_comment && c != '#')
            return c;
        in_comment = c != '\n' && c != '\r';
    }
    return END;
}

/* Takes the blank that ends the number too, but a `digit` needs none. Saturates at INT32_MAX. */
static bool read_number(outline *file, bool digit, int *number, pinfeed_error *err)
{
    int c = next_character(&file->rest);
    while (is_blank(c))
        c = next_character(&file->rest);
    if (c == END)
        return fail_truncated(file, err);
    for (*number = 0; c != END && !is_blank(c); c = digit ? END : next_character(&file->rest)) {
        if (c < '0' || c > '9')
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the %s file has the byte 0x%02x where a digit belongs", file->name, c);
        *number = (int)PF_MIN((int64_t)*number * 10 + (c - '0'), INT32_MAX);
    }
    return true;
}

static bool read_outline(pf_bytes bytes, outline *file, pinfeed_error *err)
{
    static const char *const names[] = {"PBM", "PGM", "PPM"};
    int kind = bytes.data[1] - '1';
    *file = (outline){
        .name = names[kind % 3],
        .channels = kind % 3 == 2 ? 3 : 1,
        .maxval = 1,
        .text = kind < 3,
        .bitmap = kind % 3 == 0,
        .rest = pf_bytes_from(bytes, 2),
    };
    if (!read_number(file, false, &file->width, err) ||
        !read_number(file, false, &file->height, err) ||
        (!file->bitmap && !read_number(file, false, &file->maxval, err)))
        return false;
    if (file->maxval < 1 || file->maxval > MAX_MAXVAL)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the %s file's maxval is %d, but must be from 1 to %d", file->name,
                       file->maxval, MAX_MAXVAL);
    return pf_check_sides(file->width, file->height, err);
}

/* ---- Samples ---- */

/* For text, the least that a row can take. */
static size_t row_bytes(const outline *file)
{
    size_t samples = (size_t)file->width * file->channels;
    if (file->text)
        return samples;
    return file->bitmap ? (samples + 7) / 8 : samples * (file->maxval > 255 ? 2 : 1);
}

/* What samples of up to 8 bits become, rounded as Pillow does. */
static void fill_levels(const outline *file, bool raw, uint8_t *levels)
{
    for (int value = 0; value <= PF_MIN(file->maxval, UINT8_MAX); value++) {
        double share = (double)(file->bitmap ? 1 - value : value) / file->maxval;
        levels[value] = (uint8_t)(raw && !file->bitmap ? value : lrint(share * 255));
    }
}

/* Returns where the next sample goes. */
static uint8_t *put_sample(const outline *file, const uint8_t *levels, uint16_t value, uint8_t *out)
{
    if (file->maxval > 255)
        return mempcpy(out, &value, sizeof value);
    *out = levels[value];
    return out + 1;
}

/* Reads every sample, whatever the region. */
static bool decode_text(outline *file, const uint8_t *levels, pf_rect region, uint8_t *out,
                        pinfeed_error *err)
{
    int first = region.x * file->channels;
    int end = first + region.width * file->channels;
    for (int y = 0; y < file->height; y++) {
        bool wanted = y >= region.y && y < region.y + region.height;
        for (int i = 0; i < file->width * file->channels; i++) {
            int value;
            if (!read_number(file, file->bitmap, &value, err))
                return false;
            if (value > file->maxval)
                return pf_fail(err, PINFEED_ERROR_DATA,
                               "the %s file has a sample of %d, over its maxval of %d", file->name,
                               value, file->maxval);
            if (wanted && i >= first && i < end)
                out = put_sample(file, levels, (uint16_t)value, out);
        }
    }
    return true;
}

static unsigned binary_sample(const outline *file, const uint8_t *row, size_t index)
{
    if (file->bitmap)
        return pf_packed_sample(row, index, 1);
    unsigned value = file->maxval > 255 ? pf_big_endian16(row + 2 * index) : row[index];
    return PF_MIN(value, (unsigned)file->maxval);
}

static void decode_binary(const outline *file, const uint8_t *levels, pf_rect region, uint8_t *out,
                          pf_simd simd)
{
    size_t first = (size_t)region.x * file->channels;
    size_t count = (size_t)region.width * file->channels;
    ptrdiff_t size = file->maxval > 255 ? 2 : 1;
    bool is_full = file->maxval == UINT8_MAX || file->maxval == UINT16_MAX;
    for (int y = 0; y < region.height; y++, out += count * size) {
        const uint8_t *row = file->rest.data + (region.y + y) * row_bytes(file);
        if (is_full)
            pf_copy_values((pf_values){row + first * size, size,
                                       size == 2 ? PINFEED_U16 : PINFEED_U8,
                                       size == 2 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__},
                           count, out, size, simd);
        else
            for (size_t i = 0; i < count; i++)
                put_sample(file, levels, (uint16_t)binary_sample(file, row, first + i),
                           out + i * size);
    }
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    const uint8_t *start = file.data;
    return file.size > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (is_blank(start[2]) || start[2] == '#');
}

static bool probe(pf_bytes bytes, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    outline file;
    if (!read_outline(bytes, &file, err))
        return false;
    int depth = 32 - __builtin_clz(file.maxval);
    *header = (pf_header){
        .width = file.width,
        .height = file.height,
        .channels = file.channels,
        .orientation = 1,
        .max_shrink = 1,
        .colour = pf_colour_name(file.channels, depth),
        .depth = depth,
        .stored = depth > 8 ? PINFEED_U16 : PINFEED_U8,
        .white = file.maxval,
    };
    return pf_check_pixels(header, options, err) &&
           (row_bytes(&file) * file.height <= file.rest.size || fail_truncated(&file, err));
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    outline file;
    uint8_t *out = pf_take_region(job);
    if (!out || !read_outline(job->file, &file, job->err))
        return;
    uint8_t levels[UINT8_MAX + 1];
    fill_levels(&file, job->raw, levels);
    if (file.text) {
        job->ok = decode_text(&file, levels, job->region, out, job->err);
    } else {
        decode_binary(&file, levels, job->region, out, simd);
        job->ok = true;
    }
}

const pf_codec pf_pnm_codec = {recognises, probe, pf_region_cost, decode};
