/* Seeded stand-ins for photos: gradients, edges and grain. */
#pragma once

#include "tests/support/files.h"

/* Packed RGB. */
test_blob test_pixels(int width, int height, uint64_t seed);

/* Those pixels as a baseline 4:2:0 JPEG, and as a PNG. */
test_blob test_jpeg(int width, int height, uint64_t seed);
test_blob test_png(int width, int height, uint64_t seed);

/* Makes the ImageFolder test_path(name), and returns its path. Sample i is in class
 * i * classes / count, and is drawn from seed i; every fifth is a PNG. Sides run from `least_side`
 * to `most_side`. */
const char *test_folder(const char *name, int count, int classes, int least_side, int most_side);
