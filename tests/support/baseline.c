#include "tests/support/baseline.h"

#include <endian.h>
#include <libdeflate.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "tests/support/decoding.h"
#include "workers/codec/baseline/baseline.h"
#include "workers/codec/progressive/progressive.h"
#include "workers/codec/progressive/script.h"

static pf_bytes bytes_of(test_blob blob)
{
    return (pf_bytes){blob.data, blob.size};
}

test_jpeg_kind test_draw_ordinary(pf_random *random, int most_side)
{
    test_jpeg_kind kind = {.colours = pf_random_below(random, 5) ? TEST_YCBCR : TEST_GREY};
    kind.width = 1 + (int)pf_random_below(random, most_side);
    kind.height = 1 + (int)pf_random_below(random, most_side);
    kind.sampling_x = 1 + (int)pf_random_below(random, 2);
    kind.sampling_y = 1 + (int)pf_random_below(random, 2);
    kind.quality = pf_random_below(random, 4) ? 1 + (int)pf_random_below(random, 100) : 100;
    if (pf_random_below(random, 3) == 0)
        kind.restart_interval =
            1 + (int)pf_random_below(random, pf_random_below(random, 2) ? 4 : 200);
    kind.optimised = pf_random_below(random, 2);
    return kind;
}

const pf_jpeg_decoder *test_decoder_for(pf_bytes file, pf_frame *frame)
{
    if (pf_frame_parse(file, frame))
        return &pf_baseline_decoder;
    return pf_script_read_frame(file, frame) ? &pf_progressive_decoder : NULL;
}

bool test_visit(pf_visit *visit, pf_simd simd)
{
    const pf_jpeg_decoder *decoder = test_decoder_for(visit->file, &(pf_frame){0});
    *visit = (pf_visit){visit->file, visit->shrink, visit->region, visit->table, visit->record};
    if (!decoder)
        return false;
    size_t size = decoder->scratch(visit);
    visit->scratch = (pf_arena){aligned_alloc(PF_ARENA_ALIGN, size), size};
    if (!visit->scratch.next)
        abort();
    memset(visit->scratch.next, (uint8_t)pf_mix(size), size);
    return decoder->decode(visit, simd);
}

void test_visit_release(pf_visit *visit)
{
    free(visit->scratch.next);
}

test_blob test_baseline_table(test_blob file)
{
    pf_visit visit = {bytes_of(file), .shrink = 1, .record = true};
    test_visit(&visit, pf_simd_best());
    test_blob table = {0};
    if (visit.new_table.size > 0)
        table = test_blob_copy(visit.new_table.data, visit.new_table.size);
    test_visit_release(&visit);
    return table;
}

void test_baseline_reseal(test_blob table, test_blob file)
{
    uint32_t sum = libdeflate_crc32(0, file.data, file.size);
    sum = htole32(libdeflate_crc32(sum, table.data + sizeof sum, table.size - sizeof sum));
    memcpy(table.data, &sum, sizeof sum);
}

/* ---- libjpeg-turbo as the oracle ---- */

static void give_up(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static void give_up_on_warning(j_common_ptr jpeg, int level)
{
    if (level < 0)
        give_up(jpeg);
}

static bool read_strictly(j_decompress_ptr jpeg, int shrink, uint8_t **pixels)
{
    if (setjmp(*(jmp_buf *)jpeg->client_data))
        return false;
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_denom = shrink;
    jpeg_start_decompress(jpeg);
    size_t stride = (size_t)jpeg->output_width * jpeg->output_components;
    *pixels = malloc(stride * jpeg->output_height);
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){*pixels + jpeg->output_scanline * stride}, 1);
    return jpeg_finish_decompress(jpeg);
}

/* The whole image, from malloc. It has no data if libjpeg-turbo has any complaint. */
static pf_image flawless_image(test_blob file, int shrink)
{
    jmp_buf on_complaint;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors),
                                          .client_data = &on_complaint};
    errors.error_exit = give_up;
    errors.emit_message = give_up_on_warning;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    uint8_t *pixels = NULL;
    pf_image image = {0};
    if (read_strictly(&jpeg, shrink, &pixels))
        image = pf_image_packed(pixels, (int)jpeg.output_width, (int)jpeg.output_height,
                                jpeg.output_components, jpeg.output_width * jpeg.output_components);
    else
        free(pixels);
    jpeg_destroy_decompress(&jpeg);
    return image;
}

/* ---- The checks ---- */

static pf_simd any_simd(pf_random *random)
{
    for (;;) {
        pf_simd level = (pf_simd)pf_random_below(random, PF_SIMD_COUNT);
        if (pf_simd_supported(level))
            return level;
    }
}

static bool has_pixels(const pf_visit *visit, pf_image packed)
{
    pf_image got = visit->pixels;
    if (!visit->prefers_planes || got.pixel_stride == packed.pixel_stride)
        return test_same_pixels(got, packed);
    bool same = got.width == packed.width && got.height == packed.height && got.channels == 3;
    for (int y = 0; same && y < got.height; y++) {
        for (int i = 0; i < 3 * got.width; i++)
            same &= got.data[i % 3 * got.channel_stride + y * got.row_stride + i / 3] ==
                    packed.data[y * packed.row_stride + i];
    }
    return same;
}

static const char *judge(const pf_visit *visit, bool done, pf_image whole, test_blob table)
{
    if (!done)
        return visit->new_table.size > 0 ? "a file that was handed over got a table" : NULL;
    if (!whole.data)
        return "it took a file that libjpeg-turbo complains of";
    if (visit->region.width > 0 && !has_pixels(visit, pf_image_crop(whole, visit->region)))
        return "its pixels differ from libjpeg-turbo's";

    bool has_table = table.size > 0 && visit->table.data == table.data;
    if (visit->used_table != has_table)
        return "it used a wrong table, or ignored the right one";
    size_t expected_size = visit->record && !has_table ? table.size : 0;
    if (visit->new_table.size != expected_size ||
        (expected_size > 0 && memcmp(visit->new_table.data, table.data, table.size) != 0))
        return "its table depends on the visit";
    return NULL;
}

const char *test_check_baseline(test_blob file, int shrink, uint64_t seed, int regions,
                                bool *all_done)
{
    pf_frame frame;
    *all_done = test_decoder_for(bytes_of(file), &frame);
    if (!*all_done)
        return NULL;
    pf_random random = {pf_mix(seed)};
    pf_rect all = {0, 0, pf_shrunk(frame.width, shrink), pf_shrunk(frame.height, shrink)};
    pf_image whole = flawless_image(file, shrink);
    test_blob table = test_baseline_table(file);

    const char *broken = NULL;
    if (table.size * 100 > file.size * 3)
        broken = "the table is over 3% of the file";
    if (table.size > 0 && !whole.data)
        broken = "a file that libjpeg-turbo complains of got a table";
    for (int i = 0; i <= regions && !broken; i++) {
        pf_visit visit = {bytes_of(file), shrink, all, .record = pf_random_below(&random, 2)};
        visit.prefers_planes = (seed + (uint64_t)i) % 4 >= 2;
        if (i > 0)
            visit.region = test_draw_region(&random, all.width, all.height);
        if ((seed + (uint64_t)i) % 2)
            visit.table = bytes_of(table);
        bool done = test_visit(&visit, any_simd(&random));
        broken = judge(&visit, done, whole, table);
        *all_done &= done;
        test_visit_release(&visit);
    }
    free(table.data);
    free((void *)whole.data);
    return broken;
}

static test_blob altered(test_blob table, pf_random *random)
{
    test_blob copy = test_blob_copy(table.data, table.size);
    uint8_t *byte = &copy.data[pf_random_below(random, copy.size)];
    switch (pf_random_below(random, 4)) {
    case 0:
        copy.size = 4 + pf_random_below(random, copy.size - 4);
        break;
    case 1:
        *byte ^= 1 << pf_random_below(random, 8);
        break;
    default:
        for (; byte < copy.data + copy.size; byte += 1 + pf_random_below(random, 16))
            *byte ^= 1 + pf_random_below(random, 255);
    }
    return copy;
}

const char *test_check_altered_table(test_blob file, uint64_t seed)
{
    pf_frame frame;
    if (!test_decoder_for(bytes_of(file), &frame))
        return NULL;
    test_blob table = test_baseline_table(file);
    if (table.size == 0)
        return NULL;
    pf_random random = {pf_mix(seed)};
    pf_image whole = flawless_image(file, 1);
    test_blob wrong = altered(table, &random);
    pf_visit visit = {bytes_of(file), 1, test_draw_region(&random, frame.width, frame.height),
                      bytes_of(wrong), .record = true};
    bool done = test_visit(&visit, any_simd(&random));
    const char *broken = judge(&visit, done, whole, table);
    test_visit_release(&visit);

    test_baseline_reseal(wrong, file);
    test_visit(&visit, any_simd(&random));
    test_visit_release(&visit);
    free(wrong.data);
    free(table.data);
    free((void *)whole.data);
    return broken;
}
