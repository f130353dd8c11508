/* Runs recipes with an inaccessible page after the pixels, the scratch and the output. */
#pragma once

#include "tests/support/files.h"
#include "workers/transform/recipe.h"

#define RGB_OPTIONS ((pf_recipe_options){.channels = 3, .simd = pf_simd_best()})

/* These fail the test on an error. */
pf_recipe *must_parse(const char *text, pf_recipe_options options);
pf_draw must_draw(const pf_recipe *recipe, uint64_t key, int width, int height, int max_shrink);

/* Parses for RGB, and draws. */
pf_draw draw_text(const char *text, uint64_t key, int width, int height, int max_shrink);

typedef enum arrangement {
    PACKED,
    PLANAR,
    WITH_ALPHA,
    TRANSPOSED,
    BACKWARDS, /* every stride is negative */
    ARRANGEMENTS
} arrangement;

/* Applies the draw to a copy of its region of `whole`, arranged as asked. `out` gives the flags. */
test_blob apply_guarded(const pf_recipe *recipe, const pf_draw *draw, int channels,
                        const pf_image *whole, arrangement kind, pf_destination out);

/* What an RGB recipe makes of test_pixels(width, height, key). */
test_blob apply_text(const char *text, uint64_t key, int width, int height);

/* Frees both. */
bool same_bytes(test_blob a, test_blob b);
