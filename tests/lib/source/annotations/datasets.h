/* Annotated datasets in the test's own folder, which is made the current one. Opening reads no
 * image, so those are empty files, and each is taken to be 100 wide and 50 high. */
#pragma once

#include "tests/lib/source/trees.h"

#define BOXES(path, ...)                                                                           \
    (&(pinfeed_source_options){sizeof(pinfeed_source_options), .boxes = path, __VA_ARGS__})

void put_images(const char *const *paths);
void put_text(const char *path, const char *text);

/* JSON is easier to read in C with ' in place of ". */
void put_json(const char *path, const char *text);

pinfeed_source *open_annotated(const char *path, const pinfeed_source_options *options);

/* Each sample as "a.jpg: 0 cat 1 2 3 4, 1 dog! 5 6 7 8 (6 7 2)\n", with its objects' labels, names,
 * crowd flags, corners and keypoints; or as "a.jpg: " and its error. It lasts until the next call.
 */
const char *objects_text(const pinfeed_source *source);

/* Opens it, and compares that text with `wanted`. */
void assert_objects(const char *path, const pinfeed_source_options *options, const char *wanted);

/* It opens, and that text has each of the parts. */
void assert_bad_sample(const char *path, const pinfeed_source_options *options,
                       const char *const *parts);

void assert_open_fails(const char *path, const pinfeed_source_options *options,
                       const char *const *parts);
