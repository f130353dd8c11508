#include "tests/support/photos.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <png.h>

#include "workers/base/image.h"
#include "workers/base/random.h"

test_blob test_pixels(int width, int height, uint64_t seed)
{
    size_t size = (size_t)width * height * 3;
    test_blob pixels = {calloc(size + PF_PADDING, 1), size};
    if (!pixels.data)
        abort();
    pf_random random = {pf_mix(seed)};
    for (int channel = 0; channel < 3; channel++) {
        int slope_x = (int)pf_random_below(&random, 12);
        int slope_y = (int)pf_random_below(&random, 12);
        int tile = 5 + (int)pf_random_below(&random, 30);
        uint8_t *out = pixels.data + channel;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++, out += 3) {
                int ramp = abs((x * slope_x + y * slope_y) / 4 % 320 - 160);
                int edge = (x / tile + y / tile) % 2 * 70;
                *out = (uint8_t)(ramp + edge + (int)pf_random_below(&random, 24));
            }
        }
    }
    return pixels;
}

test_blob test_jpeg(int width, int height, uint64_t seed)
{
    test_blob pixels = test_pixels(width, height, seed);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = (JDIMENSION)width;
    jpeg.image_height = (JDIMENSION)height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 90, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){pixels.data + (size_t)y * width * 3}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);

    test_blob file = test_blob_copy(data, size);
    free(data);
    free(pixels.data);
    return file;
}

test_blob test_png(int width, int height, uint64_t seed)
{
    test_blob pixels = test_pixels(width, height, seed);
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)width,
        .height = (png_uint_32)height,
        .format = PNG_FORMAT_RGB,
    };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    void *data = malloc(size);
    if (!data || !png_image_write_to_memory(&png, data, &size, 0, pixels.data, 0, NULL))
        abort();

    test_blob file = test_blob_copy(data, size);
    free(data);
    free(pixels.data);
    return file;
}

const char *test_folder(const char *name, int count, int classes, int least_side, int most_side)
{
    uint64_t sides = (uint64_t)most_side - least_side + 1;
    pf_random random = {(uint64_t)count};
    for (int i = 0; i < count; i++) {
        int width = least_side + (int)pf_random_below(&random, sides);
        int height = least_side + (int)pf_random_below(&random, sides);
        int is_png = i % 5 == 4;
        test_blob file = (is_png ? test_png : test_jpeg)(width, height, (uint64_t)i);
        const char *path =
            test_path("%s/class%03d/%06d.%s", name, i * classes / count, i, is_png ? "png" : "jpg");
        test_write(path, file.data, file.size);
        free(file.data);
    }
    return test_path("%s", name);
}
