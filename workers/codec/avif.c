/* The AVIF format: a file's first frame. libavif decodes and converts all of it, since chroma is
 * smoothed differently at the edges of a part. */
#include "workers/codec/format.h"

#ifdef HAVE_LIBAVIF
#include <avif/avif.h>
#include <errno.h>

#include "workers/codec/values.h"

/* AV1 codes whole blocks, and a grid's cells may overhang the image. */
enum { OVERHANG = 128 };

static bool check_result(const avifDecoder *decoder, avifResult result, pinfeed_error *err)
{
    if (result == AVIF_RESULT_OK)
        return true;
    if (result == AVIF_RESULT_OUT_OF_MEMORY || errno == ENOMEM)
        return pf_fail_memory(err);
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "this libavif has no AV1 decoder; install one that was built with dav1d");
    bool has_cause = result == AVIF_RESULT_BMFF_PARSE_FAILED && *decoder->diag.error;
    return pf_fail(err, PINFEED_ERROR_DATA, "the AVIF file is truncated or damaged: %s",
                   has_cause ? decoder->diag.error : avifResultToString(result));
}

/* A frame of more than `most_pixels` is refused, whatever size the container gives it. */
static avifDecoder *open_decoder(pf_bytes file, size_t most_pixels, pinfeed_error *err)
{
    errno = 0;
    avifDecoder *decoder = avifDecoderCreate();
    if (!decoder) {
        pf_error_set_memory(err);
        return NULL;
    }
    decoder->maxThreads = 1;
    decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* old encoders break those rules harmlessly */
    decoder->imageSizeLimit = (uint32_t)PF_MIN(most_pixels, AVIF_DEFAULT_IMAGE_SIZE_LIMIT);
    avifResult result = avifDecoderSetIOMemory(decoder, file.data, file.size);
    if (check_result(decoder, result == AVIF_RESULT_OK ? avifDecoderParse(decoder) : result, err))
        return decoder;
    avifDecoderDestroy(decoder);
    return NULL;
}

/* EXIF's number for the container's turn and mirror, which are what counts in this format. */
static int orientation_of(const avifImage *image)
{
    static const int orientations[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
#if AVIF_VERSION_MAJOR >= 1
    int axis = image->imir.axis;
#else
    int axis = image->imir.mode;
#endif
    int turns = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle % 4 : 0;
    return orientations[turns][image->transformFlags & AVIF_TRANSFORM_IMIR ? 1 + axis % 2 : 0];
}

static size_t coded_pixels(const pf_header *header)
{
    return (size_t)(header->width + OVERHANG) * (size_t)(header->height + OVERHANG);
}

/* The frame's planes three times over: as decoded, with film grain, and joined from a grid's cells.
 * A decoder's own tables and rows come on top. */
static size_t library_bound(pf_bytes file, const pf_header *header, avifPixelFormat planes)
{
    size_t halves = planes == AVIF_PIXEL_FORMAT_YUV444 ? 6 : 4;
    size_t frame = coded_pixels(header) * (halves + 2 * header->has_alpha) / 2;
    return 3 * frame * (header->depth > 8 ? 2 : 1) + 2 * file.size + 4 * PF_MIB +
           PF_KIB * header->width;
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 4, "ftypavi", 7) ||
           avifPeekCompatibleFileType(&(avifROData){file.data, file.size});
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    avifDecoder *decoder = open_decoder(file, SIZE_MAX, err);
    if (!decoder)
        return false;
    const avifImage *image = decoder->image;
    int channels = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
    int depth = (int)PF_CLAMP(image->depth, 8, 12);
    *header = (pf_header){
        .width = (int)image->width,
        .height = (int)image->height,
        .channels = channels,
        .orientation = orientation_of(image),
        .max_shrink = 1,
        .has_alpha = decoder->alphaPresent,
        .colour = pf_colour_name(channels + (decoder->alphaPresent != 0), depth),
        .depth = depth,
        .stored = depth > 8 ? PINFEED_U16 : PINFEED_U8,
    };
    header->library_bytes = library_bound(file, header, image->yuvFormat);
    avifDecoderDestroy(decoder);
    return pf_check_sides(header->width, header->height, err);
}

/* Asked for no alpha, libavif would blend the colours with black. */
static pf_image canvas_at(uint8_t *memory, const pf_header *header)
{
    return pf_dense_image(memory, header->width, header->height, 3 + header->has_alpha,
                          header->dtype);
}

static size_t canvas_size(const pf_header *header)
{
    return (size_t)canvas_at(NULL, header).row_stride * header->height;
}

static size_t scratch(const pf_decode_job *job)
{
    return pf_region_cost(job) + pf_arena_cost(canvas_size(&job->header)) +
           pf_arena_cost(job->header.library_bytes);
}

static bool decode_frame(avifDecoder *decoder, const pf_decode_job *job, uint8_t *canvas)
{
    const pf_header *header = &job->header;
    if (!check_result(decoder, avifDecoderNextImage(decoder), job->err))
        return false;
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, decoder->image);
    if ((int)rgb.width != header->width || (int)rgb.height != header->height)
        return pf_fail(job->err, PINFEED_ERROR_DATA,
                       "the AVIF file is damaged: its frame is not of the size that it declares");
    rgb.depth = header->depth;
    rgb.format = header->has_alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = canvas;
    rgb.rowBytes = (uint32_t)canvas_at(canvas, header).row_stride;
    return check_result(decoder, avifImageYUVToRGB(decoder->image, &rgb), job->err);
}

static void copy_region(const pf_decode_job *job, pf_image region, uint8_t *out, pf_simd simd)
{
    ptrdiff_t size = region.channel_stride;
    ptrdiff_t channel_step = job->channels == 2 ? 3 * size : size; /* from grey to alpha */
    for (int y = 0; y < region.height; y++, out += job->pixels.row_stride) {
        pf_values row = {region.data + y * region.row_stride, region.pixel_stride, region.dtype};
        pf_copy_pixels(row, channel_step, job->channels, region.width, out,
                       job->pixels.pixel_stride, simd);
    }
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    uint8_t *out = pf_take_region(job);
    uint8_t *canvas = pf_take_scratch(job, canvas_size(&job->header));
    if (!out || !canvas || !pf_make_room_for_library(job, job->header.library_bytes))
        return;
    avifDecoder *decoder = open_decoder(job->file, coded_pixels(&job->header), job->err);
    if (!decoder)
        return;
    job->ok = decode_frame(decoder, job, canvas);
    avifDecoderDestroy(decoder);
    if (job->ok)
        copy_region(job, pf_image_crop(canvas_at(canvas, &job->header), job->region), out, simd);
}

const pf_codec pf_avif_codec = {recognises, probe, scratch, decode};
#endif
