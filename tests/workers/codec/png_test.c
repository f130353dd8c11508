#include <criterion/criterion.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/image_files.h"
#include "tests/workers/codec/expect.h"

/* After the image data: its last chunk's CRC, and IEND. */
enum { TRAILER_SIZE = 16, CHUNK_OVERHEAD = 12 };

static const test_png_kind photo = {.width = 40, .height = 30, .colour_type = 2, .depth = 8};
static const test_png_kind indexed = {.width = 40, .height = 30, .colour_type = 3, .depth = 8};

static size_t find_chunk(test_blob file, const char *type)
{
    const uint8_t *found = memmem(file.data, file.size, type, 4);
    cr_assert(found);
    return (size_t)(found - file.data) - 4;
}

static void put32(uint8_t *out, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        out[i] = (uint8_t)(value >> (24 - 8 * i));
}

/* Gives the first chunk of this type, which is under 64 KiB, another payload. */
static void replace_payload(test_blob *file, const char *type, const void *payload, size_t size)
{
    size_t at = find_chunk(*file, type);
    splice_bytes(file, at + 8, file->data[at + 2] << 8 | file->data[at + 3], payload, size);
    put32(file->data + at, size);
    put32(file->data + at + 8 + size, libdeflate_crc32(0, file->data + at + 4, 4 + size));
}

static void replace_scanlines(test_blob *file, const uint8_t *scanlines, size_t size)
{
    uint8_t deflated[256];
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(6);
    replace_payload(file, "IDAT", deflated,
                    libdeflate_zlib_compress(deflater, scanlines, size, deflated, sizeof deflated));
    libdeflate_free_compressor(deflater);
}

Test(png, every_kind_gives_its_pixels_on_both_paths)
{
    pf_random random = {1};
    for (int seed = 0; seed < 500; seed++) {
        test_png_kind kind = test_draw_png_kind(&random, seed % 4 ? 90 : 10);
        test_blob rgb;
        test_blob file = test_make_png(kind, seed, &rgb);
        cr_assert_eq(outcome_of(file, seed), SOUND, "seed %d", seed);

        pinfeed_error err;
        pf_decode_job job = test_job(file, (pf_probe_options){.ignore_exif = true}, &err);
        test_decode(&job, seed % 2 ? pf_simd_best() : PF_SIMD_SCALAR);
        pf_image expected = pf_image_packed(rgb.data, kind.width, kind.height, 3, 3 * kind.width);
        cr_assert(test_same_pixels(job.pixels, expected), "seed %d", seed);
        test_release(&job);

        bool was_fast;
        const char *broken = test_check_png_paths(&job, seed, &was_fast);
        cr_assert_null(broken, "seed %d: %s", seed, broken);
        bool is_grey = kind.colour_type == 0 || kind.colour_type == 4;
        bool is_common = (kind.depth == 8 || (kind.depth == 16 && is_grey)) && !kind.interlaced;
        cr_assert(was_fast == is_common || (is_common && kind.transparent), "seed %d", seed);
        free(rgb.data);
        free(file.data);
    }
}

Test(png, truncation_fails_every_region_unless_the_image_data_is_whole)
{
    pf_random random = {2};
    for (int seed = 0; seed < 12; seed++) {
        test_blob file = test_make_png(test_draw_png_kind(&random, 24), seed, NULL);
        for (size_t lost = 1; lost + 8 <= file.size; lost += 1 + lost / 32) {
            test_blob cut = test_blob_copy(file.data, file.size - lost);
            if (lost <= TRAILER_SIZE)
                expect_same_image(cut, file);
            else
                expect_refusal(cut, "truncated");
            free(cut.data);
        }
        free(file.data);
    }
}

Test(png, damaged_image_data_is_never_sound_and_different)
{
    pf_random random = {3};
    int refused = 0;
    for (int seed = 0; seed < 200; seed++) {
        test_png_kind kind = test_draw_png_kind(&random, 40);
        test_blob clean = test_make_png(kind, seed, NULL);
        test_blob file = test_blob_copy(clean.data, clean.size);
        size_t data = find_chunk(file, "IDAT");
        file.data[data + pf_random_below(&random, file.size - data)] ^= 1 << seed % 8;
        outcome result = outcome_of(file, seed);
        if (result == SOUND)
            expect_same_image(file, clean);
        refused += result == REFUSED;
        free(clean.data);
        free(file.data);
    }
    cr_expect_gt(refused, 100);
}

Test(png, a_changed_pixel_is_refused_even_if_the_checksum_comes_after_the_last_row)
{
    /* A stored block with one grey pixel of 7, and then its Adler-32 in a chunk of its own. */
    test_blob file = test_make_png((test_png_kind){1, 1, .depth = 8}, 0, NULL);
    replace_payload(&file, "IDAT", "\0\x09\0\x08", 4);
    uint8_t rows[CHUNK_OVERHEAD + 9] = "\0\0\0\x09IDAT\x78\x01\x01\x02\0\xfd\xff\0\x07";
    put32(rows + 8 + 9, libdeflate_crc32(0, rows + 4, 4 + 9));
    size_t at = find_chunk(file, "IDAT");
    splice_bytes(&file, at, 0, rows, sizeof rows);
    cr_expect_eq(outcome_of(file, 0), SOUND);
    file.data[at + 8 + 8]++;
    expect_refusal(file, "fails its checksum");
    free(file.data);
}

/* zlib refuses the length code 286. Most releases of libdeflate take it for 285, a run of 258. */
Test(png, a_reserved_deflate_code_is_refused_or_read_as_the_checksum_says)
{
    uint8_t stream[] = {0x78, 0x01, 0x63, 0x60, 0x1f, 0x03, 0x00, 0x99, 0xdb, 0x07, 0x16};
    uint8_t sevens[3 * 259];
    memset(sevens, 7, sizeof sevens);
    test_blob file = test_make_png((test_png_kind){259, 1, .depth = 8}, 0, NULL);
    replace_payload(&file, "IDAT", stream, sizeof stream);
    pinfeed_error err;
    bool was_fast;
    pf_decode_job job = test_job(file, (pf_probe_options){0}, &err);
    cr_expect_null(test_check_png_paths(&job, 0, &was_fast));
    if (was_fast)
        expect_pixels(file, sevens, sizeof sevens, 0);
    else
        expect_refusal(file, "PNG");
    stream[sizeof stream - 1]++;
    replace_payload(&file, "IDAT", stream, sizeof stream);
    expect_refusal(file, "PNG");
    free(file.data);
}

Test(png, the_last_row_can_fail_the_first)
{
    test_blob file = test_make_png((test_png_kind){1, 3, .depth = 8}, 0, NULL);
    replace_scanlines(&file, (uint8_t[]){0, 7, 0, 7, 5, 7}, 6);
    expect_refusal(file, "filter");
    replace_scanlines(&file, (uint8_t[]){0, 7, 0, 7, 0}, 5);
    expect_refusal(file, "Not enough image data");
    replace_scanlines(&file, (uint8_t[]){0, 7, 0, 7, 0, 7, 0}, 7);
    cr_expect_eq(outcome_of(file, 0), DAMAGED);
    free(file.data);
}

Test(png, harmless_oddities_change_nothing)
{
    for (int interlaced = 0; interlaced < 2; interlaced++) {
        test_png_kind kind = photo;
        kind.interlaced = interlaced;
        test_blob clean = test_make_png(kind, 0, NULL);
        test_blob odd = test_make_png(kind, 0, NULL);
        odd.data[odd.size - TRAILER_SIZE] ^= 1;
        splice_bytes(&odd, odd.size, 0, "junk", 4);
        splice_bytes(&odd, find_chunk(odd, "IDAT"), 0, "\0\0\0\0IDAT....", CHUNK_OVERHEAD);
        splice_bytes(&odd, find_chunk(odd, "IDAT"), 0, "\0\0\0\1iCCP?....", CHUNK_OVERHEAD + 1);
        splice_bytes(&odd, find_chunk(odd, "IDAT"), 0, "\0\0\0\1WHAT?....", CHUNK_OVERHEAD + 1);
        expect_same_image(odd, clean);
        free(clean.data);
        free(odd.data);
    }
}

Test(png, an_index_past_the_palette_is_black)
{
    test_blob file = test_make_png((test_png_kind){2, 1, .colour_type = 3, .depth = 8}, 0, NULL);
    replace_payload(&file, "PLTE", "abc", 3);
    replace_scanlines(&file, (uint8_t[]){0, 0, 200}, 3);
    pf_decode_job job = test_job(file, (pf_probe_options){0}, NULL);
    test_decode(&job, pf_simd_best());
    cr_assert(job.ok);
    cr_expect_arr_eq(job.pixels.data, "abc\0\0\0", 6);
    test_release(&job);
    free(file.data);
}

Test(png, broken_headers_are_explained)
{
    static const struct {
        uint8_t header[13];
        const char *cause;
    } headers[] = {
        {{0, 0, 0, 0, 0, 0, 0, 1, 8, 2}, "width or height is 0"},
        {{0, 0, 0xfd, 0xe8, 0, 0, 0xfd, 0xe8, 8, 2}, "65000 x 65000, over the limit"},
        {{0xff, 0, 0, 0, 0, 0, 0, 1, 8, 2}, "limit of 1000000 a side"},
        {{0, 0, 0, 1, 0, 0, 0, 1, 4, 2}, "no colour type 2 of 4 bits"},
        {{0, 0, 0, 1, 0, 0, 0, 1, 8, 2, 0, 0, 2}, "interlace method"},
        {{0, 0, 0, 1, 0, 0, 0, 1, 8, 3}, "no palette"},
    };
    test_blob file = test_make_png(photo, 0, NULL);
    file.data[find_chunk(file, "IHDR") + 11]--;
    expect_refusal(file, "checksum");
    for (size_t i = 0; i < PF_COUNT(headers); i++) {
        replace_payload(&file, "IHDR", headers[i].header, sizeof headers[i].header);
        expect_refusal(file, headers[i].cause);
    }
    free(file.data);

    file = test_make_png(indexed, 0, NULL);
    file.data[find_chunk(file, "PLTE") + 8]++;
    expect_refusal(file, "palette (PLTE) is damaged");
    free(file.data);
}
