#include "tests/support/decoding.h"

#include <endian.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>
#include <libdeflate.h>

#include "tests/support/guarded.h"
#include "workers/codec/png/fast.h"
#include "workers/codec/png/libpng.h"

pf_decode_job test_job(test_blob file, pf_probe_options options, pinfeed_error *err)
{
    pf_decode_job job = {.file = {file.data, file.size}, .shrink = 1, .channels = 3, .err = err};
    job.ok = pf_probe(job.file, &options, &job.header, err);
    job.region = (pf_rect){0, 0, job.header.width, job.header.height};
    return job;
}

void test_reserve(pf_decode_job *job, size_t size)
{
    size = pf_arena_cost(size);
    job->scratch = (pf_arena){guarded_alloc(size, size), size};
}

void test_release(pf_decode_job *job)
{
    guarded_free(job->scratch.next, job->scratch.left);
}

void test_decode(pf_decode_job *job, pf_simd simd)
{
    test_reserve(job, pf_decode_scratch(job));
    pf_decode(job, simd);
}

static void draw_span(pf_random *random, int side, int *start, int *length)
{
    *length = 1 + (int)pf_random_below(random, pf_random_below(random, 3) ? side : PF_MIN(side, 4));
    int room = side - *length;
    int drawn = (int)pf_random_below(random, room + 1 + room / 2) - room / 4;
    *start = PF_CLAMP(drawn, 0, room);
}

pf_rect test_draw_region(pf_random *random, int width, int height)
{
    pf_rect region;
    draw_span(random, width, &region.x, &region.width);
    draw_span(random, height, &region.y, &region.height);
    return region;
}

static pf_simd draw_simd(pf_random *random)
{
    pf_simd level = (pf_simd)pf_random_below(random, PF_SIMD_COUNT);
    return pf_simd_supported(level) ? level : pf_simd_best();
}

bool test_same_pixels(pf_image a, pf_image b)
{
    if (a.width != b.width || a.height != b.height || a.channels != b.channels ||
        a.pixel_stride != b.pixel_stride)
        return false;
    for (int y = 0; y < a.height; y++)
        if (memcmp(a.data + y * a.row_stride, b.data + y * b.row_stride,
                   (size_t)a.width * a.pixel_stride) != 0)
            return false;
    return true;
}

/* ---- libjpeg as the oracle ---- */

static void escape(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static void keep_quiet(j_common_ptr jpeg)
{
    (void)jpeg;
}

static bool read_plainly(j_decompress_ptr jpeg, int shrink, test_blob *rgb)
{
    if (setjmp(*(jmp_buf *)jpeg->client_data))
        return false;
    jpeg_read_header(jpeg, TRUE);
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_RGB;
    jpeg->scale_denom = shrink;
    jpeg_start_decompress(jpeg);
    size_t width = jpeg->output_width;
    JSAMPARRAY row = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * width, 1);
    rgb->size = 3 * width * jpeg->output_height;
    rgb->data = malloc(rgb->size);
    for (uint8_t *out = rgb->data; jpeg->output_scanline < jpeg->output_height; out += 3 * width) {
        jpeg_read_scanlines(jpeg, row, 1);
        memcpy(out, *row, 3 * width);
        for (size_t i = 0; jpeg->num_components == 4 && i < 3 * width; i++) {
            const uint8_t *inks = *row + i / 3 * 4;
            out[i] = (uint8_t)((2 * inks[i % 3] * inks[3] + 255) / 510);
        }
    }
    return true;
}

test_blob test_plain_libjpeg(test_blob file, int shrink)
{
    jmp_buf on_error;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &on_error};
    errors.error_exit = escape;
    errors.output_message = keep_quiet;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    test_blob rgb = {0};
    if (!read_plainly(&jpeg, shrink, &rgb)) {
        free(rgb.data);
        rgb = (test_blob){0};
    }
    jpeg_destroy_decompress(&jpeg);
    return rgb;
}

/* ---- The checks ---- */

static const char *check_against_libjpeg(const pf_decode_job *whole)
{
    if (whole->header.format != PF_FORMAT_JPEG || whole->header.orientation != 1 || !whole->ok)
        return NULL;
    test_blob file = {(uint8_t *)whole->file.data, whole->file.size};
    test_blob rgb = test_plain_libjpeg(file, whole->shrink);
    pf_rect size = whole->region;
    bool same = rgb.size == 3 * (size_t)size.width * size.height &&
                test_same_pixels(whole->pixels, pf_image_packed(rgb.data, size.width, size.height,
                                                                3, 3 * size.width));
    free(rgb.data);
    return same ? NULL : "the whole image differs from libjpeg's";
}

static bool is_luma_of(pf_image grey, pf_image rgb)
{
    if (grey.width != rgb.width || grey.height != rgb.height || grey.channels != 1)
        return false;
    for (int y = 0; y < rgb.height; y++) {
        const uint8_t *pixel = rgb.data + y * rgb.row_stride;
        for (int x = 0; x < rgb.width; x++, pixel += 3)
            if (grey.data[y * grey.row_stride + x] != pf_luma(pixel[0], pixel[1], pixel[2]))
                return false;
    }
    return true;
}

static const char *compare_to_whole(const pf_decode_job *part, const pf_decode_job *whole)
{
    if (part->ok != whole->ok)
        return "failure depends on the region";
    if (!part->ok)
        return part->err->status == PINFEED_ERROR_DATA ? NULL : "the scratch is too small";
    if (part->damaged && !whole->damaged)
        return "the whole image missed damage";
    if (part->damaged && part->new_table.size > 0)
        return "a damaged file got a seek table";
    if (part->region.width == 0)
        return part->damaged == whole->damaged ? NULL : "an empty region missed damage";
    pf_image expected = pf_image_crop(whole->pixels, part->region);
    bool same = part->channels == whole->channels ? test_same_pixels(part->pixels, expected)
                                                  : is_luma_of(part->pixels, expected);
    return same ? NULL : "a region differs from the whole image";
}

static const char *check_region(const pf_decode_job *whole, pf_bytes table, pf_random *random)
{
    pf_decode_job part = *whole;
    part.region = test_draw_region(random, whole->region.width, whole->region.height);
    if (pf_random_below(random, 10) == 0)
        part.region = (pf_rect){0};
    bool may_be_grey = whole->channels == 3 && !whole->deep && !whole->header.multiband;
    if (pf_random_below(random, 4) == 0 && may_be_grey)
        part.channels = 1;
    part.record = pf_random_below(random, 2);
    /* This sends libjpeg-turbo the files that it would otherwise get only when damaged. */
    part.header.seekable &= pf_random_below(random, 3) > 0;
    if (pf_random_below(random, 2))
        part.table = table;
    test_decode(&part, draw_simd(random));
    const char *broken = compare_to_whole(&part, whole);
    test_release(&part);
    return broken;
}

const char *test_check_regions(const pf_decode_job *probed, uint64_t seed, int regions)
{
    pf_random random = {pf_mix(seed)};
    pf_decode_job whole = *probed;
    int shrink = pf_random_below(&random, 2) ? 1 : 2 << pf_random_below(&random, 3);
    whole.shrink = PF_MIN(shrink, whole.header.max_shrink);
    whole.region.width = pf_shrunk(whole.header.width, whole.shrink);
    whole.region.height = pf_shrunk(whole.header.height, whole.shrink);
    whole.record = true;
    test_decode(&whole, draw_simd(&random));

    const char *broken = check_against_libjpeg(&whole);
    test_blob table = {0};
    if (whole.new_table.size > 0)
        table = test_blob_copy(whole.new_table.data, whole.new_table.size);
    for (int i = 0; i < regions && !broken; i++)
        broken = check_region(&whole, (pf_bytes){table.data, table.size}, &random);
    free(table.data);
    test_release(&whole);
    return broken;
}

/* The image data as one chunk, deflated anew; empty unless it inflates and passes its checksum. */
static test_blob deflate_again(const pf_png_outline *outline)
{
    size_t size = (1 + pf_png_row_bytes(outline)) * (size_t)outline->height;
    size_t room = libdeflate_zlib_compress_bound(NULL, size);
    uint8_t *joined = malloc(outline->deflated_size + size);
    test_blob chunk = {malloc(8 + room + PF_PNG_CRC_SIZE)};
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    if (!joined || !chunk.data || !inflater || !deflater)
        abort();
    uint8_t *scanlines = joined;
    for (pf_bytes chunks = outline->data; chunks.size > 0;) {
        pf_bytes payload = pf_png_next_payload(&chunks);
        scanlines = mempcpy(scanlines, payload.data, payload.size);
    }
    if (libdeflate_zlib_decompress(inflater, joined, outline->deflated_size, scanlines, size,
                                   NULL) == LIBDEFLATE_SUCCESS) {
        size_t length = libdeflate_zlib_compress(deflater, scanlines, size, chunk.data + 8, room);
        uint8_t *type = mempcpy(chunk.data, &(uint32_t){htobe32(length)}, 4);
        uint8_t *crc = (uint8_t *)mempcpy(type, "IDAT", 4) + length;
        memcpy(crc, &(uint32_t){htobe32(libdeflate_crc32(0, type, 4 + length))}, PF_PNG_CRC_SIZE);
        chunk.size = 8 + length + PF_PNG_CRC_SIZE;
    }
    libdeflate_free_compressor(deflater);
    libdeflate_free_decompressor(inflater);
    free(joined);
    return chunk;
}

/* libdeflate reads a few deflate codes that zlib refuses. If the checksum vouches for what they
 * give, libpng gets to judge the same scanlines in a stream without them. */
static void retry_with_plain_codes(pf_decode_job *oracle, pf_png_outline outline)
{
    test_blob chunk = deflate_again(&outline);
    if (chunk.size) {
        outline.data = (pf_bytes){chunk.data, chunk.size};
        outline.deflated_size = chunk.size - 8 - PF_PNG_CRC_SIZE;
        oracle->ok = oracle->damaged = false;
        pf_libpng_decode(oracle, &outline);
    }
    free(chunk.data);
}

const char *test_check_png_paths(const pf_decode_job *probed, uint64_t seed, bool *was_fast)
{
    pf_png_outline outline;
    if (!pf_png_read_outline(probed->file, &outline, NULL))
        return "a file that passed its probe has no outline";
    pf_random random = {pf_mix(seed)};
    pf_decode_job fast = *probed;
    fast.ok = false;
    fast.alpha = probed->header.has_alpha && seed % 2;
    fast.region = test_draw_region(&random, outline.width, outline.height);
    pf_decode_job oracle = fast;

    test_reserve(&fast, pf_png_fast_scratch(&fast, &outline));
    test_reserve(&oracle, pf_libpng_scratch(&oracle, &outline));
    *was_fast = pf_png_fast_decode(&fast, &outline, draw_simd(&random));
    pf_libpng_decode(&oracle, &outline);
    if (*was_fast && (!oracle.ok || oracle.damaged))
        retry_with_plain_codes(&oracle, outline);

    const char *broken = NULL;
    if (!oracle.ok && oracle.err->status != PINFEED_ERROR_DATA)
        broken = "libpng's scratch is too small";
    else if (*was_fast && (!oracle.ok || oracle.damaged))
        broken = "the fast path took a file that libpng faults";
    else if (*was_fast && !test_same_pixels(fast.pixels, oracle.pixels))
        broken = "the fast path differs from libpng";
    test_release(&fast);
    test_release(&oracle);
    return broken;
}
