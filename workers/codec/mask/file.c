#include "workers/codec/mask/file.h"

#include "workers/codec/format.h"
#include "workers/codec/upright.h"

/* ---- Probing ---- */

/* Tools store a mask of 0 and 255 in one bit, and a table for those levels must still fit it. */
static bool goes_by_colour(const pf_mask_map *map, int depth)
{
    return map && (map->names_colours || (depth == 1 && map->names_white && !map->names_one));
}

bool pf_mask_probe(pf_mask_job *job, const pf_probe_options *options, pinfeed_error *err)
{
    pf_header header;
    if (!pf_probe(job->file, options, &header, err))
        return false;
    if (header.format == PF_FORMAT_JPEG && !job->map)
        return pf_fail(err, PINFEED_ERROR_USAGE, PF_JPEG_MASK_PROBLEM);
    bool by_colour = goes_by_colour(job->map, header.depth);
    bool deep = header.depth > 8 || header.dtype != PINFEED_U8;
    if (header.multiband)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "has %d bands or pages, and a mask has one; save its classes as one",
                       header.channels);
    if (header.format == PF_FORMAT_AVIF && !job->map)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "is an AVIF image, whose compression may alter values; save it as a PNG");
    if (deep && header.channels == 3 && (!by_colour || !header.white))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "has colours of %d bits; save it as grey, or list its colours in mask_map",
                       header.depth);

    bool raw = header.channels == 1 ? deep || !by_colour : header.indexed && !by_colour;
    bool transposed = pf_orientation_transposes(header.orientation);
    int width = transposed ? header.height : header.width;
    int height = transposed ? header.width : header.height;
    job->plane = (pf_mask_plane){{NULL, width, height}, .orientation = header.orientation};

    header.width = width;
    header.height = height;
    header.orientation = 1;
    header.has_alpha &= !(raw && header.indexed); /* one index has one alpha */
    if (raw)
        header.channels = 1;
    job->pixels = (pf_decode_job){
        .file = job->file,
        .header = header,
        .shrink = 1,
        .region = {0, 0, width, height},
        .channels = header.channels,
        .deep = raw,
        .raw = raw,
    };
    return true;
}

static bool is_bilevel(const pf_decode_job *pixels)
{
    return pixels->raw && pixels->header.depth == 1 && !pixels->header.indexed;
}

/* The bytes of a value, where the decoder's pixels are not the values yet; otherwise 0. */
static int converted_size(const pf_mask_job *job)
{
    if (job->pixels.channels == 3)
        return job->map ? 2 : 1;
    if (job->pixels.header.dtype == PINFEED_F32)
        return 2;
    return is_bilevel(&job->pixels) ? 1 : 0;
}

static size_t converted_bytes(const pf_mask_job *job)
{
    pf_rect whole = job->pixels.region;
    return (size_t)whole.width * (size_t)whole.height * (size_t)converted_size(job);
}

static pf_decode_job alpha_job(const pf_mask_job *job)
{
    pf_decode_job alpha = job->pixels;
    alpha.raw = false;
    alpha.deep = true;
    alpha.channels++;
    return alpha;
}

size_t pf_mask_decode_scratch(const pf_mask_job *job)
{
    pf_decode_job alpha = alpha_job(job);
    size_t for_alpha = alpha.header.has_alpha ? pf_unchecked_scratch(&alpha) : 0;
    size_t for_pixels = pf_unchecked_scratch(&job->pixels);
    return pf_add(pf_arena_cost(converted_bytes(job)), PF_MAX(for_alpha, for_pixels));
}

/* ---- From pixels to values ---- */

static uint32_t colour_at(const uint8_t *row, ptrdiff_t x)
{
    return pf_big_endian32(row + 3 * x) >> 8; /* the pixels are padded */
}

static void take_bits(const pf_image *pixels, uint8_t *out)
{
    for (int y = 0; y < pixels->height; y++) {
        const uint8_t *row = pixels->data + y * pixels->row_stride;
        for (int x = 0; x < pixels->width; x++)
            *out++ = row[x] != 0;
    }
}

/* A signed byte counts as an unsigned one, so that -1 is 255. */
static bool take_whole_numbers(const pf_decode_job *job, uint16_t *out, pinfeed_error *err)
{
    const pf_image *pixels = &job->pixels;
    for (int y = 0; y < pixels->height; y++) {
        const float *row = (const float *)(pixels->data + y * pixels->row_stride);
        for (int x = 0; x < pixels->width; x++, out++) {
            float value = row[x] < 0 && job->header.stored == PINFEED_I8 ? row[x] + 256 : row[x];
            *out = value >= 0 && value <= UINT16_MAX ? (uint16_t)value : 0;
            if ((float)*out != value)
                return pf_fail(err, PINFEED_ERROR_DATA,
                               "has the value %.10g, but values must be whole and from 0 to 65535",
                               (double)value);
        }
    }
    return true;
}

static bool take_greys(const pf_image *pixels, uint8_t *out, pinfeed_error *err)
{
    for (int y = 0; y < pixels->height; y++) {
        const uint8_t *row = pixels->data + y * pixels->row_stride;
        for (int x = 0; x < pixels->width; x++) {
            uint32_t colour = colour_at(row, x);
            if (!pf_colour_is_grey(colour))
                return pf_fail(err, PINFEED_ERROR_DATA,
                               "has the colour #%06x at (%d, %d); give each colour a class in "
                               "mask_map, as in #%06x=1",
                               colour, x, y, colour);
            *out++ = (uint8_t)colour;
        }
    }
    return true;
}

/* Masks are made of long runs, so a colour is looked up only where it changes. */
static bool take_codes(const pf_image *pixels, const pf_mask_map *map, uint16_t *out,
                       pinfeed_error *err)
{
    uint32_t last = UINT32_MAX;
    unsigned code = 0;
    for (int y = 0; y < pixels->height; y++) {
        const uint8_t *row = pixels->data + y * pixels->row_stride;
        for (int x = 0; x < pixels->width; x++) {
            uint32_t colour = colour_at(row, x);
            if (colour != last) {
                last = colour;
                code = pf_mask_map_code(map, colour);
                if (map->of_code[code] == PF_NO_CLASS)
                    return pf_fail(err, PINFEED_ERROR_DATA,
                                   "has the colour #%06x at (%d, %d), which is not in mask_map",
                                   colour, x, y);
            }
            *out++ = (uint16_t)code;
        }
    }
    return true;
}

static bool take_values(pf_mask_job *job, void *converted, pinfeed_error *err)
{
    const pf_image *pixels = &job->pixels.pixels;
    pf_mask_plane *plane = &job->plane;
    int size = converted_size(job);
    plane->values = size ? pf_image_packed(converted, pixels->width, pixels->height, size,
                                           (ptrdiff_t)pixels->width * size)
                         : *pixels;
    plane->values.channels = 1;
    plane->values.padded = false;
    plane->damaged = job->pixels.damaged;
    bool in_colour = job->pixels.channels == 3;
    if (job->map)
        plane->classes = in_colour ? job->map->of_code : job->map->of_value;

    if (in_colour)
        return job->map ? take_codes(pixels, job->map, converted, err)
                        : take_greys(pixels, converted, err);
    if (pixels->dtype == PINFEED_F32)
        return take_whole_numbers(&job->pixels, converted, err);
    if (size)
        take_bits(pixels, converted);
    return true;
}

/* ---- Checking ---- */

static bool check_value(const pf_mask_job *job, int x, int y, pinfeed_error *err)
{
    const pf_mask_plane *plane = &job->plane;
    const uint8_t *at = pf_image_crop(plane->values, (pf_rect){x, y, 1, 1}).data;
    uint16_t value = *at;
    if (plane->values.pixel_stride == sizeof value)
        memcpy(&value, at, sizeof value);
    int32_t class = plane->classes ? plane->classes[value] : value;
    if (class == PF_NO_CLASS)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "has the value %d at (%d, %d), which is not in mask_map", value, x, y);
    if (job->dtype == PINFEED_U8 && (class < 0 || class > UINT8_MAX))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "has the class %d at (%d, %d), which does not fit u8; set mask_dtype to i32 "
                       "or i64",
                       class, x, y);
    return true;
}

/* A stretch that is the same as the one above it has been checked already, and most are. */
static bool check_values(const pf_mask_job *job, pinfeed_error *err)
{
    enum { STRETCH = 16 }; /* bytes */
    const pf_image *values = &job->plane.values;
    int size = (int)values->pixel_stride;
    if (!job->map && (size == 1 || job->dtype != PINFEED_U8))
        return true;
    int step = STRETCH / size;
    for (int y = 0; y < values->height; y++) {
        const uint8_t *at = values->data + y * values->row_stride;
        for (int x = 0; x < values->width; x += step, at += STRETCH) {
            int end = PF_MIN(x + step, values->width);
            if (y > 0 && end == x + step && memcmp(at, at - values->row_stride, STRETCH) == 0)
                continue;
            for (int each = x; each < end; each++) {
                if (!check_value(job, each, y, err))
                    return false;
            }
        }
    }
    return true;
}

static bool is_blank(const pf_image *pixels)
{
    size_t size = (size_t)pixels->pixel_stride;
    for (int y = 0; y < pixels->height; y++) {
        const uint8_t *at = pixels->data + y * pixels->row_stride;
        for (int x = 0; x < pixels->width; x++, at += pixels->pixel_stride) {
            if (at[0] != pixels->data[0] || (size > 1 && memcmp(at, pixels->data, size) != 0))
                return false;
        }
    }
    return true;
}

/* A mask of one colour whose alpha shows a shape would pass for an empty one. To take the alpha is
 * no remedy: an opaque mask could then be empty or full. */
static bool check_alpha(pf_mask_job *job, pf_simd simd, pinfeed_error *err)
{
    pf_decode_job *colours = &job->pixels;
    if (!colours->header.has_alpha || !is_blank(&colours->pixels))
        return true;
    pf_decode_job alpha = alpha_job(job);
    pf_decode_unchecked(&alpha, simd);
    if (!alpha.ok)
        return false;
    if (is_blank(&alpha.pixels)) {
        pf_decode_unchecked(colours, simd); /* the alpha took their place */
        return colours->ok;
    }
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "has one colour, and its shape only in its alpha; save the alpha as a grey "
                   "image, as Pillow's getchannel(\"A\") gives it");
}

bool pf_mask_decode(pf_mask_job *job, pf_arena scratch, pf_simd simd, pinfeed_error *err)
{
    void *converted = pf_arena_take(&scratch, converted_bytes(job));
    if (!converted)
        return pf_fail_memory(err);
    job->pixels.scratch = scratch;
    job->pixels.err = err;
    pf_decode_unchecked(&job->pixels, simd);
    return job->pixels.ok && check_alpha(job, simd, err) && take_values(job, converted, err) &&
           check_values(job, err);
}
