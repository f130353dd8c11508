/* The BMP format: its plain rows, and its run lengths. */
#include "workers/codec/bmp_header.h"
#include "workers/codec/format.h"

/* The number of an image's row among the file's, and the other way round. */
static int flip(const pf_bmp_outline *outline, int row)
{
    return outline->top_down ? row : outline->height - 1 - row;
}

static void put_index(const pf_bmp_outline *outline, unsigned index, uint8_t *out, size_t at)
{
    if (outline->grey)
        out[at] = outline->palette[index][0];
    else
        memcpy(out + 3 * at, outline->palette[index], 3);
}

/* ---- Plain rows ---- */

static size_t row_bytes(const pf_bmp_outline *outline)
{
    return ((size_t)outline->width * outline->bits + 7) / 8;
}

static size_t row_stride(const pf_bmp_outline *outline)
{
    return pf_align(row_bytes(outline), 4);
}

/* The last row need not have its padding. */
static bool has_all_rows(const pf_bmp_outline *outline)
{
    return row_stride(outline) * (outline->height - 1) + row_bytes(outline) <= outline->data.size;
}

/* The top bits of a mask, at most 8, and the level that each of their values stands for. */
typedef struct bit_field {
    int shift;
    unsigned most;
    uint8_t levels[256];
} bit_field;

static void read_bit_field(uint32_t mask, bit_field *field)
{
    *field = (bit_field){0};
    if (!mask)
        return;
    field->shift = __builtin_ctz(mask) + PF_MAX(__builtin_popcount(mask) - 8, 0);
    field->most = mask >> field->shift;
    for (unsigned value = 1; value <= field->most; value++)
        field->levels[value] = (uint8_t)(value * 255 / field->most);
}

static void convert_direct(const uint8_t *in, int step, const bit_field *fields, int channels,
                           int count, uint8_t *out)
{
    for (int x = 0; x < count; x++, in += step) {
        uint64_t pixel =
            pf_little_endian(in, 4); /* the file is padded, and no mask reaches there */
        for (int c = 0; c < channels; c++)
            *out++ = fields[c].levels[pixel >> fields[c].shift & fields[c].most];
    }
}

/* The byte of a 32-bit pixel that its colours leave over, or 0. */
static uint32_t alpha_mask(const pf_bmp_outline *outline)
{
    uint32_t left = ~(outline->masks[0] | outline->masks[1] | outline->masks[2]);
    return outline->bits == 32 && (left == 0xff000000 || left == 0xff) ? left : 0;
}

/* A program that has no use for that byte leaves it zero, and means the image to be opaque. */
static void read_alpha_field(const pf_bmp_outline *outline, bit_field *field)
{
    uint32_t mask = alpha_mask(outline);
    read_bit_field(mask, field);
    size_t size = row_bytes(outline) * outline->height;
    for (size_t at = mask == 0xff ? 0 : 3; at < size; at += 4)
        if (outline->data.data[at])
            return;
    field->levels[0] = UINT8_MAX;
}

static bool is_plain_bgr(const pf_bmp_outline *outline)
{
    return outline->masks[0] == 0xff0000 && outline->masks[1] == 0xff00 &&
           outline->masks[2] == 0xff;
}

/* Writes each pixel as one word, whose spare byte the next overwrites, or the padding takes. */
static void convert_bgr(const uint8_t *in, int step, int count, uint8_t *out)
{
    for (int x = 0; x < count; x++, in += step, out += 3) {
        uint32_t word;
        memcpy(&word, in, 4);
        word = __builtin_bswap32(word) >> 8;
        memcpy(out, &word, 4);
    }
}

static void decode_rows(const pf_bmp_outline *outline, const pf_decode_job *job, uint8_t *out)
{
    bit_field fields[4];
    for (int c = 0; c < 3; c++)
        read_bit_field(outline->masks[c], &fields[c]);
    if (job->alpha)
        read_alpha_field(outline, &fields[3]);
    pf_rect region = job->region;
    int step = outline->bits / 8;
    for (int y = 0; y < region.height; y++, out += job->pixels.row_stride) {
        const uint8_t *row = outline->data.data + flip(outline, region.y + y) * row_stride(outline);
        if (is_plain_bgr(outline) && !job->alpha)
            convert_bgr(row + region.x * step, step, region.width, out);
        else if (outline->bits > 8)
            convert_direct(row + region.x * step, step, fields, job->channels, region.width, out);
        else
            for (int x = 0; x < region.width; x++)
                put_index(outline, pf_packed_sample(row, region.x + x, outline->bits), out, x);
    }
}

/* ---- Run lengths ---- */

enum { END_OF_ROW, END_OF_IMAGE, JUMP };

typedef struct pen {
    const pf_bmp_outline *outline;
    pf_rect region;
    uint8_t *out;
    int x, row; /* in the file's order */
} pen;

/* What would pass the end of the row is dropped. */
static void advance(pen *p, int count)
{
    p->x = PF_MIN(p->x + count, p->outline->width);
}

/* A run repeats the one or two indices in its first byte. */
static void draw(pen *p, const uint8_t *indices, int count, bool is_run)
{
    pf_rect region = p->region;
    int y = flip(p->outline, p->row) - region.y;
    int bits = p->outline->bits;
    int end = y >= 0 && y < region.height ? PF_MIN(p->x + count, region.x + region.width) : 0;
    for (int x = PF_MAX(p->x, region.x); x < end; x++) {
        int i = is_run ? (x - p->x) % (8 / bits) : x - p->x;
        put_index(p->outline, pf_packed_sample(indices, i, bits), p->out,
                  (size_t)y * region.width + (x - region.x));
    }
    advance(p, count);
}

static bool is_finished(const pen *p)
{
    int last = p->outline->height - 1;
    return p->row > last || (p->row == last && p->x == p->outline->width);
}

/* Reads all of the data, whatever the region. Returns false if it is cut short. */
static bool decode_runs(const pf_bmp_outline *outline, pf_rect region, uint8_t *out)
{
    for (size_t i = 0; i < (size_t)region.width * region.height; i++)
        put_index(outline, 0, out, i); /* for the pixels that are jumped over */

    pen p = {outline, region, out};
    for (size_t at = 0; !is_finished(&p);) {
        if (at + 2 > outline->data.size)
            return false;
        const uint8_t *code = outline->data.data + at;
        at += 2;
        if (code[0] > 0) {
            draw(&p, code + 1, code[0], true);
        } else if (code[1] == END_OF_ROW) {
            p.x = 0;
            p.row++;
        } else if (code[1] == END_OF_IMAGE) {
            break;
        } else {
            size_t size = code[1] == JUMP ? 2 : (code[1] * outline->bits + 7) / 8;
            if (at + size > outline->data.size)
                return false;
            at += pf_align(size, 2);
            if (code[1] == JUMP) {
                advance(&p, code[2]);
                p.row += code[3];
            } else {
                draw(&p, code + 2, code[1], false);
            }
        }
    }
    return true;
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "BM", 2);
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    pf_bmp_outline outline;
    if (!pf_bmp_read_outline(file, &outline, err))
        return false;
    int channels = outline.grey ? 1 : 3;
    *header = (pf_header){
        .width = outline.width,
        .height = outline.height,
        .channels = channels,
        .orientation = 1,
        .max_shrink = 1,
        .indexed = outline.bits <= 8,
        .has_alpha = alpha_mask(&outline) != 0,
        .colour =
            outline.bits <= 8 && !outline.grey ? "palette" : pf_colour_name(channels, outline.bits),
        .depth = outline.bits <= 8 ? outline.bits : __builtin_popcount(outline.masks[0]),
    };
    return pf_check_pixels(header, options, err) &&
           (outline.run_lengths || has_all_rows(&outline) || pf_bmp_fail_truncated(err));
}

static void keep_indices(pf_bmp_outline *outline)
{
    outline->grey = true;
    for (size_t i = 0; i < PF_COUNT(outline->palette); i++)
        outline->palette[i][0] = (uint8_t)i;
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    (void)simd;
    pf_bmp_outline outline;
    uint8_t *out = pf_take_region(job);
    if (!out || !pf_bmp_read_outline(job->file, &outline, job->err))
        return;
    if (job->raw)
        keep_indices(&outline);
    if (outline.run_lengths) {
        job->ok = decode_runs(&outline, job->region, out) || pf_bmp_fail_truncated(job->err);
    } else {
        decode_rows(&outline, job, out);
        job->ok = true;
    }
}

const pf_codec pf_bmp_codec = {recognises, probe, pf_region_cost, decode};
