/* The WebP format. libwebp gets the first frame's chunks alone, and its alpha only if that is
 * wanted. It always decodes all of that: told to crop, it would miss damage below the crop, and
 * smooth the chroma differently at its edges. */
#include "workers/codec/exif.h"
#include "workers/codec/format.h"

#ifdef HAVE_LIBWEBP
#include <webp/decode.h>

enum { RIFF_HEAD = 12, CHUNK_HEAD = 8, CANVAS_SIZE = 10, FRAME_HEAD = 16 };

typedef struct outline {
    int width, height; /* of the canvas, which an animation's frame may not fill */
    int orientation;
    pf_rect frame;
    pf_bytes colours; /* a whole VP8 or VP8L chunk */
    pf_bytes alpha;   /* an ALPH chunk, which comes before a VP8 one */
    bool lossless, has_alpha;
} outline;

static bool check_status(VP8StatusCode status, pinfeed_error *err)
{
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return pf_fail_memory(err);
    return status == VP8_STATUS_OK ||
           pf_fail(err, PINFEED_ERROR_DATA, "the WebP file's image data is damaged");
}

/* The first whole chunk of that name, or nothing. */
static pf_bytes find_chunk(pf_bytes chunks, const char *name)
{
    while (chunks.size >= CHUNK_HEAD) {
        size_t size = pf_add(CHUNK_HEAD, pf_little_endian(chunks.data + 4, 4));
        if (size > chunks.size)
            break;
        size = PF_MIN(pf_align(size, 2), chunks.size);
        if (pf_bytes_match(chunks, 0, name, 4))
            return (pf_bytes){chunks.data, size};
        chunks = pf_bytes_from(chunks, size);
    }
    return (pf_bytes){0};
}

static bool read_frame(pf_bytes chunks, outline *file, pinfeed_error *err)
{
    pf_bytes animated = find_chunk(chunks, "ANMF");
    if (animated.size >= CHUNK_HEAD + FRAME_HEAD) {
        file->frame.x = 2 * (int)pf_little_endian(animated.data + CHUNK_HEAD, 3);
        file->frame.y = 2 * (int)pf_little_endian(animated.data + CHUNK_HEAD + 3, 3);
        chunks = pf_bytes_from(animated, CHUNK_HEAD + FRAME_HEAD);
    }
    file->colours = find_chunk(chunks, "VP8 ");
    if (!file->colours.size)
        file->colours = find_chunk(chunks, "VP8L");
    if (!file->colours.size)
        return pf_fail(err, PINFEED_ERROR_DATA, "the WebP file has no image data");

    enum { LOSSY = 1 };
    WebPBitstreamFeatures features;
    if (!check_status(WebPGetFeatures(file->colours.data, file->colours.size, &features), err))
        return false;
    file->width = file->frame.width = features.width;
    file->height = file->frame.height = features.height;
    file->lossless = features.format != LOSSY;
    if (!file->lossless)
        file->alpha = find_chunk((pf_bytes){chunks.data, file->colours.data - chunks.data}, "ALPH");
    file->has_alpha = features.has_alpha || file->alpha.size > 0;
    return true;
}

static bool read_outline(pf_bytes bytes, outline *file, pinfeed_error *err)
{
    *file = (outline){.orientation = 1};
    size_t size = pf_add(CHUNK_HEAD, pf_little_endian(bytes.data + 4, 4));
    if (size > bytes.size || size < RIFF_HEAD)
        return pf_fail(err, PINFEED_ERROR_DATA, "the WebP file is truncated");
    pf_bytes chunks = {bytes.data + RIFF_HEAD, size - RIFF_HEAD};
    if (!read_frame(chunks, file, err))
        return false;

    pf_bytes canvas = find_chunk(chunks, "VP8X");
    if (canvas.size >= CHUNK_HEAD + CANVAS_SIZE) {
        file->width = 1 + (int)pf_little_endian(canvas.data + CHUNK_HEAD + 4, 3);
        file->height = 1 + (int)pf_little_endian(canvas.data + CHUNK_HEAD + 7, 3);
    }
    pf_bytes exif = find_chunk(chunks, "EXIF");
    if (exif.size)
        file->orientation = pf_exif_orientation(pf_bytes_from(exif, CHUNK_HEAD));
    if (file->frame.x + file->frame.width > file->width ||
        file->frame.y + file->frame.height > file->height)
        return pf_fail(err, PINFEED_ERROR_DATA, "the WebP file's image is outside its canvas");
    return pf_check_sides(file->width, file->height, err);
}

/* What libwebp is given. */
static pf_bytes coded_frame(const outline *file, int channels)
{
    if (channels == 3 || !file->alpha.size)
        return file->colours;
    return (pf_bytes){file->alpha.data, file->colours.data + file->colours.size - file->alpha.data};
}

/* Lossy images take a few rows. Lossless ones, and a lossy one's alpha, take 4 bytes a pixel, up to
 * 3/4 more for their transforms, and tables for each group of prefix codes. Only decoding tells how
 * many groups there are; an encoder starts one only where it pays for its bytes. */
static size_t library_bound(const outline *file, int channels)
{
    enum { GROUP_SIZE = 21 * 1024, BYTES_A_GROUP = 512, MOST_GROUPS = 2600 };
    size_t rows = 128 * PF_KIB + 160 * (size_t)file->frame.width;
    if (!file->lossless && channels == 3)
        return rows;
    size_t coded = file->lossless ? file->colours.size : file->alpha.size;
    size_t groups = PF_MIN(16 + coded / BYTES_A_GROUP, MOST_GROUPS);
    return rows + (file->lossless ? 5 : 6) * pf_rect_area(file->frame) + groups * GROUP_SIZE;
}

static size_t canvas_size(const outline *file, int channels)
{
    return pf_padded_rows((size_t)channels * file->width, file->height);
}

static bool decode_frame(const outline *file, int channels, uint8_t *canvas, pinfeed_error *err)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "libwebp is not the version that pinfeed was built with");
    size_t size = canvas_size(file, channels);
    if (file->frame.width < file->width || file->frame.height < file->height)
        memset(canvas, 0, size);
    size_t start = channels * ((size_t)file->frame.y * file->width + file->frame.x);
    config.output.colorspace = channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){canvas + start, channels * file->width, size - start};
    pf_bytes frame = coded_frame(file, channels);
    return check_status(WebPDecode(frame.data, frame.size, &config), err);
}

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "RIFF", 4) && pf_bytes_match(file, 8, "WEBP", 4);
}

static bool probe(pf_bytes bytes, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    outline file;
    if (!read_outline(bytes, &file, err))
        return false;
    *header = (pf_header){
        .width = file.width,
        .height = file.height,
        .channels = 3,
        .orientation = file.orientation,
        .max_shrink = 1,
        .has_alpha = file.has_alpha,
        .colour = file.has_alpha ? "rgba" : "rgb",
        .depth = 8,
    };
    return true;
}

static size_t scratch(const pf_decode_job *job)
{
    outline file;
    if (!read_outline(job->file, &file, NULL))
        return 0;
    return pf_add(pf_arena_cost(canvas_size(&file, job->channels)),
                  pf_arena_cost(library_bound(&file, job->channels)));
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    (void)simd;
    outline file;
    if (!read_outline(job->file, &file, job->err))
        return;
    int channels = job->channels;
    uint8_t *canvas = pf_take_scratch(job, canvas_size(&file, channels));
    job->ok = canvas && pf_make_room_for_library(job, library_bound(&file, channels)) &&
              decode_frame(&file, channels, canvas, job->err);
    if (job->ok)
        job->pixels = pf_image_crop(
            pf_dense_image(canvas, file.width, file.height, channels, PINFEED_U8), job->region);
}

const pf_codec pf_webp_codec = {recognises, probe, scratch, decode};
#endif
