#include "tests/support/masks.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/support/decoding.h"
#include "workers/codec/format.h"

enum { MOST_PIXELS = 1 << 15, HEADER_ROOM = 64, BLOCK = 5 };

test_blob test_make_mask(int width, int height, int channels, int maxval, const uint16_t *samples)
{
    size_t count = (size_t)width * height * channels;
    char *text = malloc(HEADER_ROOM + 2 * count);
    if (!text)
        abort();
    char *end = text + snprintf(text, HEADER_ROOM, "P%d %d %d %d\n", channels == 3 ? 6 : 5, width,
                                height, maxval);
    for (size_t i = 0; i < count; i++) {
        if (maxval > 255)
            *end++ = (char)(samples[i] >> 8);
        *end++ = (char)samples[i];
    }
    test_blob file = test_blob_copy(text, (size_t)(end - text));
    free(text);
    return file;
}

void test_write_mask(const char *path, int width, int height, int classes, uint64_t seed)
{
    uint16_t *values = calloc((size_t)width * height, sizeof *values);
    if (!values)
        abort();
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            values[y * width + x] = pf_subkey(seed, y / BLOCK * width + x / BLOCK) % classes;
    test_blob file = test_make_mask(width, height, 1, PF_MAX(classes - 1, 255), values);
    test_write(path, file.data, file.size);
    free(file.data);
    free(values);
}

static int32_t *classes_of(const pf_mask_plane *plane)
{
    const pf_image *values = &plane->values;
    int32_t *classes = calloc((size_t)values->width * values->height, sizeof *classes);
    if (!classes)
        abort();
    for (int y = 0; y < values->height; y++) {
        const void *row = values->data + y * values->row_stride;
        for (int x = 0; x < values->width; x++) {
            int value =
                values->pixel_stride == 2 ? ((const uint16_t *)row)[x] : ((const uint8_t *)row)[x];
            classes[y * values->width + x] = plane->classes ? plane->classes[value] : value;
        }
    }
    return classes;
}

int32_t *test_decode_mask(pf_mask_job *job, pinfeed_error *err)
{
    if (!pf_mask_probe(job, &(pf_probe_options){.max_pixels = MOST_PIXELS}, err))
        return NULL;
    pf_decode_job room = {0};
    test_reserve(&room, pf_mask_decode_scratch(job));
    bool ok = pf_mask_decode(job, room.scratch, PF_SIMD_SCALAR, err);
    int32_t *classes = ok ? classes_of(&job->plane) : NULL;
    test_release(&room);
    return classes;
}

static bool goes_by_colour(const pf_mask_job *job)
{
    const pf_header *header = &job->pixels.header;
    return !job->pixels.raw ||
           (!header->indexed && header->depth == 8 && header->format != PF_FORMAT_PNM);
}

static const char *compare_with_image(test_blob file, const pf_mask_job *job,
                                      const int32_t *classes)
{
    pinfeed_error err;
    pf_decode_job image = test_job(file, (pf_probe_options){.ignore_exif = true}, &err);
    if (!image.ok)
        return "a mask's header is an image's too";
    test_decode(&image, PF_SIMD_SCALAR);
    const char *broken = image.ok ? NULL : "a mask is an image too";
    for (int y = 0; !broken && goes_by_colour(job) && y < image.pixels.height; y++) {
        for (int x = 0; x < image.pixels.width; x++) {
            const uint8_t *pixel = image.pixels.data + y * image.pixels.row_stride + 3 * x;
            uint32_t colour = pf_big_endian16(pixel) << 8 | pixel[2];
            int32_t expected = job->map ? job->map->of_code[pf_mask_map_code(job->map, colour)]
                               : pf_colour_is_grey(colour) ? pixel[0]
                                                           : PF_NO_CLASS;
            if (classes[y * image.pixels.width + x] != expected)
                broken = "a pixel has its colour's class";
        }
    }
    test_release(&image);
    return broken;
}

const char *test_check_mask(test_blob file, const pf_mask_map *map, pinfeed_dtype dtype)
{
    pinfeed_error err = {0};
    pf_mask_job job = {{file.data, file.size}, map, dtype};
    int32_t *classes = test_decode_mask(&job, &err);
    if (!classes)
        return err.status < 0 && *err.message ? NULL : "a refusal has a cause";
    const char *broken = compare_with_image(file, &job, classes);
    for (int i = 0; i < job.plane.values.width * job.plane.values.height; i++) {
        if (classes[i] == PF_NO_CLASS || (dtype == PINFEED_U8 && classes[i] != (uint8_t)classes[i]))
            broken = "every value has a class that fits";
    }
    free(classes);
    return broken;
}
