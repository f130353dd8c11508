/* On arrays and BMP files, whose every value a test can choose. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/array_files.h"
#include "tests/workers/codec/expect.h"
#include "workers/codec/values.h"

static test_blob make_array(const char *type, const char *shape, const void *values, size_t size)
{
    char header[128];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", type,
             shape);
    test_blob made = test_npy(1, header, values, size);
    test_blob file = test_blob_copy(made.data, made.size);
    free(made.data);
    return file;
}

/* The channels of the pixel at (x, 0), or the error. */
static const char *pixel_of(test_blob file, int x, int channels, bool deep)
{
    static pinfeed_error err;
    pf_decode_job job = test_job(file, (pf_probe_options){0}, &err);
    if (!job.ok)
        return err.message;
    job.region = (pf_rect){x, 0, 1, 1};
    job.channels = channels;
    job.deep = deep;
    test_decode(&job, pf_simd_best());
    for (int c = 0, used = 0; job.ok && c < channels; c++)
        used += snprintf(
            err.message + used, sizeof err.message - used, c ? " %g" : "%g",
            pf_value_at(job.pixels.data + c * job.pixels.channel_stride, job.pixels.dtype));
    test_release(&job);
    return err.message;
}

#define expect_pixel(text, ...)                                                                    \
    cr_expect_str_eq(pixel_of(__VA_ARGS__), text, "%s", pixel_of(__VA_ARGS__))
#define expect_error(text, ...)                                                                    \
    cr_expect(strstr(pixel_of(__VA_ARGS__), text), "%s", pixel_of(__VA_ARGS__))

Test(loss, one_bright_value_anywhere_decides_for_every_region)
{
    enum { WIDTH = 1500, HEIGHT = 1500 }; /* more than one strip */
    uint16_t *values = calloc(WIDTH * HEIGHT, sizeof *values);
    test_blob file = make_array("<u2", "1500, 1500", values, WIDTH * HEIGHT * sizeof *values);
    free(values);
    values = (uint16_t *)(file.data + file.size) - WIDTH * HEIGHT;
    expect_pixel("0", file, 0, 1, false);
    values[0] = 4095;
    expect_refusal(file, "highest value is 4095 of 65535");
    expect_error("such as --range 0:4095", file, 0, 1, false);
    expect_pixel("4095", file, 0, 1, true);
    for (int at = 1; at < WIDTH * HEIGHT; at += WIDTH * HEIGHT - 2) {
        values[at] = 4096;
        expect_pixel("15 15 15", file, 0, 3, false);
        values[at] = 0;
    }
    free(file.data);
}

Test(loss, signed_and_real_values_have_no_top_bits)
{
    test_blob files[] = {make_array("<f8", "1, 2", (double[]){0, -300}, 16),
                         make_array(">i2", "1, 2", "\0\0\xfe\xd4", 4)};
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        expect_refusal(files[i], "--range LOW:HIGH");
        expect_pixel("-300 -300 -300", files[i], 1, 3, true);
        expect_error("has 1 band, which cannot be delivered as 4", files[i], 1, 4, true);
        free(files[i].data);
    }
}

Test(loss, bands_fit_only_as_many_channels)
{
    static const uint16_t values[12] = {0x1000, 0x2000, 0x3000, 0x4000, 0x5000, 0x6000, 0x7000};
    test_blob rgb = make_array("<u2", "2, 2, 3", values, sizeof values);
    expect_pixel("4096 8192 12288 65535", rgb, 0, 4, true);
    expect_pixel("16 32 48 255", rgb, 0, 4, false);
    expect_pixel("7434", rgb, 0, 1, true);
    expect_error("(--channels 3)", rgb, 0, 2, true);
    test_blob planes = make_array("<u2", "2, 2, 2", values, 16);
    expect_pixel("48 64", planes, 1, 2, false);
    expect_error("has 2 bands", planes, 0, 3, true);
    expect_error("has 2 bands", planes, 0, 1, true);
    test_blob first = make_array("<u2", "3, 2, 2", values, sizeof values);
    expect_pixel("8192 24576 0", first, 1, 3, true);
    test_blob batch = make_array("<u2", "1, 2, 2, 3", values, sizeof values);
    expect_error("shape is [1, 2, 2, 3]", batch, 0, 3, true);
    free(rgb.data);
    free(planes.data);
    free(first.data);
    free(batch.data);
}

Test(loss, content_that_is_only_in_alpha_needs_a_fourth_channel)
{
    enum { PIXELS = 54 };
    uint8_t bmp[PIXELS + 12] = {
        'B', 'M', [10] = PIXELS, [14] = 40, [18] = 3, [22] = 1, [26] = 1, [28] = 32};
    test_blob file = test_blob_copy(bmp, sizeof bmp);
    expect_pixel("0 0 0 255", file, 0, 4, false); /* the spare byte is not in use */
    expect_pixel("0 0 0", file, 0, 3, false);
    file.data[PIXELS + 7] = 200;
    expect_refusal(file, "content only in its alpha; set channels to 4 (--channels 4)");
    expect_pixel("0 0 0 200", file, 1, 4, false);
    file.data[PIXELS + 8] = 1;
    expect_pixel("0 0 0", file, 0, 3, false);
    free(file.data);
}
