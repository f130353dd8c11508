/* Draws a small labelled set of JPEG and PNG files, for trying pinfeed without a dataset.
 *
 *     draw_shapes FOLDER [IMAGES_PER_CLASS [MASK_FOLDER]]
 *
 * Each image is one light shape on a dark, grainy ground. Colour, size and place are random, so
 * only the outline tells the class. Every run draws the same pictures. A mask is a palette PNG
 * whose indices are 0 for the ground and 1 for the shape.
 */
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <jpeglib.h>
#include <png.h>

enum { LEAST_SIDE = 64, MOST_SIDE = 96, PNG_EVERY = 4 };

typedef enum shape { CIRCLE, CROSS, RING, SQUARE, TRIANGLE, SHAPE_COUNT } shape;

static const char *const shape_names[] = {"circle", "cross", "ring", "square", "triangle"};

typedef struct picture {
    int width, height;
    uint8_t rgb[MOST_SIDE * MOST_SIDE * 3];
    uint8_t mask[MOST_SIDE * MOST_SIDE];
} picture;

/* Knuth's 64-bit congruential generator; rand() differs from one C library to the next. */
static double uniform(double least, double most)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return least + (most - least) * (double)(state >> 11) * 0x1p-53;
}

/* Each shape lies within the square from (-1, -1) to (1, 1). */
static bool covers(shape kind, double x, double y)
{
    double radius = sqrt(x * x + y * y);
    bool in_square = fabs(x) < 1 && fabs(y) < 1;
    switch (kind) {
    case CIRCLE:
        return radius < 1;
    case CROSS:
        return in_square && (fabs(x) < 0.3 || fabs(y) < 0.3);
    case RING:
        return radius < 1 && radius > 0.6;
    case TRIANGLE:
        return in_square && 2 * fabs(x) < y + 1;
    default:
        return in_square;
    }
}

static void draw(picture *image, shape kind)
{
    image->width = (int)uniform(LEAST_SIDE, MOST_SIDE);
    image->height = (int)uniform(LEAST_SIDE, MOST_SIDE);
    double side = fmin(image->width, image->height);
    double size = side * uniform(0.28, 0.36);
    double centre_x = image->width / 2.0 + side * uniform(-0.06, 0.06);
    double centre_y = image->height / 2.0 + side * uniform(-0.06, 0.06);
    double ground[3], ink[3];
    for (int c = 0; c < 3; c++) {
        ground[c] = uniform(15, 90);
        ink[c] = uniform(130, 240);
    }

    uint8_t *out = image->rgb;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++) {
            bool inside = covers(kind, (x - centre_x) / size, (y - centre_y) / size);
            image->mask[y * image->width + x] = inside;
            double grain = uniform(-12, 12);
            for (int c = 0; c < 3; c++)
                *out++ = (uint8_t)((inside ? ink[c] : ground[c]) + grain);
        }
    }
}

static _Noreturn void fail(const char *path)
{
    fprintf(stderr, "draw_shapes: cannot write %s: %s\n", path, strerror(errno));
    exit(1);
}

/* If a write fails, libjpeg says so and exits. */
static void write_jpeg(FILE *file, picture *image)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = (JDIMENSION)image->width;
    jpeg.image_height = (JDIMENSION)image->height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < image->height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image->rgb + y * image->width * 3}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static bool write_png(FILE *file, const picture *image)
{
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)image->width,
        .height = (png_uint_32)image->height,
        .format = PNG_FORMAT_RGB,
        .flags = PNG_IMAGE_FLAG_FAST,
    };
    return png_image_write_to_stdio(&png, file, 0, image->rgb, 0, NULL);
}

static void save_mask(const char *path, const picture *image)
{
    static const uint8_t palette[][3] = {{0, 0, 0}, {230, 120, 20}};
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)image->width,
        .height = (png_uint_32)image->height,
        .format = PNG_FORMAT_RGB_COLORMAP,
        .colormap_entries = 2,
    };
    if (!png_image_write_to_file(&png, path, 0, image->mask, 0, palette))
        fail(path);
}

static void make_folder(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        fail(path);
}

static void draw_class(const char *folder, const char *masks, shape kind, long count)
{
    char path[8192];
    snprintf(path, sizeof path, "%s/%s", folder, shape_names[kind]);
    make_folder(path);
    if (masks) {
        snprintf(path, sizeof path, "%s/%s", masks, shape_names[kind]);
        make_folder(path);
    }
    for (long number = 0; number < count; number++) {
        picture image;
        draw(&image, kind);

        bool is_png = number % PNG_EVERY == 1;
        snprintf(path, sizeof path, "%s/%s/%04ld.%s", folder, shape_names[kind], number,
                 is_png ? "png" : "jpg");
        FILE *file = fopen(path, "wb");
        if (!file || (is_png && !write_png(file, &image)))
            fail(path);
        if (!is_png)
            write_jpeg(file, &image);
        if (fclose(file) != 0)
            fail(path);
        if (masks) {
            snprintf(path, sizeof path, "%s/%s/%04ld.png", masks, shape_names[kind], number);
            save_mask(path, &image);
        }
    }
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    long count = argc >= 3 ? strtol(argv[2], &rest, 10) : 300;
    if (argc < 2 || argc > 4 || argv[1][0] == '-' || count < 1 || (rest && *rest)) {
        fputs("Usage: draw_shapes FOLDER [IMAGES_PER_CLASS [MASK_FOLDER]]\n", stderr);
        return 2;
    }
    const char *masks = argc == 4 ? argv[3] : NULL;
    make_folder(argv[1]);
    if (masks)
        make_folder(masks);
    for (shape kind = 0; kind < SHAPE_COUNT; kind++)
        draw_class(argv[1], masks, kind, count);
    printf("Drew %ld images of each of %d shapes in %s\n", count, SHAPE_COUNT, argv[1]);
    return 0;
}
