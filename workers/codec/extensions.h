/* The extensions of image files, in any case of their letters. The content picks the decoder, so
 * these only decide which files count. */
#pragma once

#include "workers/codec/codec.h"

/* Those that make a file a sample of a folder or a tar: ImageFolder's, in its order. */
// clang-format off
#define PF_LISTED_EXTENSIONS(X)                                                \
    X(".jpg", ".JPG", JPEG) X(".jpeg", ".JPEG", JPEG) X(".png", ".PNG", PNG)   \
    X(".ppm", ".PPM", PNM)  X(".bmp", ".BMP", BMP)    X(".pgm", ".PGM", PNM)   \
    X(".tif", ".TIF", TIFF) X(".tiff", ".TIFF", TIFF) X(".webp", ".WEBP", WEBP)
// clang-format on

/* The same as text for a message. */
#define PF_SPACED_EXTENSION(lower, upper, format) " " lower
#define PF_IMAGE_EXTENSIONS (&PF_LISTED_EXTENSIONS(PF_SPACED_EXTENSION)[1])

enum { PF_EXTENSION_SIZE = sizeof ".jpeg" };

bool pf_name_is_image(const char *name);

/* The format that a name promises, listed or not; PF_FORMAT_COUNT if none. */
pf_format pf_format_of_name(const char *name);

/* The listed ones in lower case, and then in upper case; NULL after the last. */
const char *pf_extension_at(size_t number);
