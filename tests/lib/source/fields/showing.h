/* Datasets of one-pixel images, and their fields as text. */
#pragma once

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/files.h"

#define PIXEL "P5 1 1 255\nA"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT_OF(...) ((int)(sizeof LIST(__VA_ARGS__) / sizeof(char *)) - 1)
#define FIELDS(...) .fields = LIST(__VA_ARGS__), .field_count = COUNT_OF(__VA_ARGS__)
#define PAIRS(...) .pairs = LIST(__VA_ARGS__), .pair_count = COUNT_OF(__VA_ARGS__)
#define WITH(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

/* Writes each "name=text" under test_path(root), which it returns. A name alone is an image. */
const char *write_files(const char *root, const char *const *files);

/* A manifest beside the images a.pgm, b.pgm and c.pgm. */
const char *write_manifest(const char *name, const char *text);

pinfeed_source *open_with(const char *path, const pinfeed_source_options *options);

/* The field's type, its shape and each sample's values are as in "f32[2] 1 2|3 4" or "text a|b". */
void expect_field(pinfeed_source *source, const char *name, const char *expected);

/* Opening fails with each of `words`. */
void expect_refusal(const char *path, const pinfeed_source_options *options,
                    const char *const *words);
