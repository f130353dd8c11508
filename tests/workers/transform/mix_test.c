#include "workers/transform/mix.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/guarded.h"
#include "tests/workers/transform/harness.h"

static float value_at(const void *data, size_t at, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_F32)
        return ((const float *)data)[at];
    uint16_t half = ((const uint16_t *)data)[at];
    return dtype == PINFEED_F16 ? pf_from_f16(half) : pf_from_bf16(half);
}

static bool in_box(const pf_mix_batch *batch, pf_rect box, size_t at)
{
    size_t pixel = batch->layout == PINFEED_NHWC ? at / batch->channels : at;
    int x = (int)(pixel % batch->width) - box.x;
    int y = (int)(pixel / batch->width % batch->height) - box.y;
    return x >= 0 && x < box.width && y >= 0 && y < box.height;
}

/* Out of place, and a value at a time. */
static void mix_plainly(const pf_batch_mix *mix, const pf_mix_batch *batch, const uint8_t *from,
                        uint8_t *to, size_t images)
{
    size_t values = (size_t)batch->width * batch->height * batch->channels;
    size_t size = pinfeed_dtype_size(batch->dtype);
    pf_mix_draw drawn = {0};
    const pf_mix_draw *draw = &drawn;
    for (size_t at = 0; at < images * values; at++) {
        size_t row = at / values;
        bool mirrored = pf_recipe_mixes_mirrored(mix->recipe);
        size_t other =
            (mirrored ? images - 1 - row : (row + images - 1) % images) * values + at % values;
        if (at % values == 0)
            drawn = pf_mix_of_row(mix, (int64_t)row);
        if (draw->kind == PF_MIX_BLEND)
            pf_store_float(to, at,
                           value_at(from, other, batch->dtype) * (float)(1 - draw->weight) +
                               value_at(from, at, batch->dtype) * (float)draw->weight,
                           batch->dtype);
        else
            memcpy(to + at * size, from + (in_box(batch, draw->box, at) ? other : at) * size, size);
    }
}

static void check_batch(pf_batch_mix mix, pf_mix_batch batch, pf_random *random)
{
    size_t values = (size_t)batch.width * batch.height * batch.channels;
    size_t bytes = values * pinfeed_dtype_size(batch.dtype), images = 0;
    for (int i = 0; i < batch.part_count; i++)
        images += batch.parts[i].count = (int64_t)pf_random_below(random, 3);
    uint8_t *from = guarded_alloc(images * bytes, 1), *expected = guarded_alloc(images * bytes, 2);
    for (size_t at = 0; batch.dtype != PINFEED_U8 && at < images * values; at++)
        pf_store_float(from, at, (float)pf_random_unit(random) - 0.5F, batch.dtype);
    mix.rows = (int64_t)images;
    mix_plainly(&mix, &batch, from, expected, images);

    for (size_t i = 0, at = 0; i < (size_t)batch.part_count; i++) {
        size_t size = batch.parts[i].count * bytes;
        batch.parts[i].data = memcpy(guarded_alloc(size, 0), from + at, size);
        at += size;
    }
    pf_mix_rows(&mix, &batch, pf_simd_best());
    for (size_t i = 0, at = 0; i < (size_t)batch.part_count; i++) {
        size_t size = batch.parts[i].count * bytes;
        cr_assert(memcmp(batch.parts[i].data, expected + at, size) == 0);
        guarded_free(batch.parts[i].data, size);
        at += size;
    }
    guarded_free(from, images * bytes);
    guarded_free(expected, images * bytes);
}

/* The larger sizes take several pieces: of many rows, and of a part of one. */
static void check_recipe(const char *text)
{
    static const int sizes[][2] = {{1, 1}, {7, 5}, {33, 20}, {150, 130}, {9000, 3}};
    static const pinfeed_dtype dtypes[] = {PINFEED_F32, PINFEED_F16, PINFEED_BF16, PINFEED_U8};
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    for (uint64_t key = 0; key < 200; key++) {
        pf_random random = {pf_mix(key)};
        const int *size = sizes[key % PF_COUNT(sizes)];
        pf_batch_mix mix = {recipe, key, size[0], size[1]};
        bool blends = pf_recipe_dtype(recipe) != PINFEED_U8;
        pf_mix_batch batch = {size[0], size[1], pf_random_below(&random, 3) ? 3 : 1};
        batch.dtype = dtypes[pf_random_below(&random, blends ? 3 : 4)];
        batch.layout = (pinfeed_layout)pf_random_below(&random, 2);
        batch.part_count = 1 + (int)pf_random_below(&random, 3);
        check_batch(mix, batch, &random);
    }
    pf_recipe_free(recipe);
}

Test(mix, equals_a_plain_roll_for_any_shape_type_and_parts)
{
    check_recipe("RandomChoice([MixUp(), CutMix()], [2, 1])");
    check_recipe("CutMix()");
}

Test(mix, equals_a_plain_mirror_with_a_draw_for_each_row)
{
    check_recipe("Mixup(1, 1, prob=0.8, mode=elem)");
    check_recipe("Mixup(0, 1, mode=pair)");
}

Test(mix, draws_each_way_and_weighs_a_cut_by_its_area)
{
    pf_recipe *recipe = must_parse("RandomApply([Pad(1)]), RandomChoice([Pad(1), Identity()]), "
                                   "RandomApply([RandomChoice([MixUp(), CutMix()])], 2/3)",
                                   RGB_OPTIONS);
    int counts[3] = {0};
    for (uint64_t key = 0; key < 3000; key++) {
        pf_mix_draw draw = pf_recipe_draw_mix(recipe, key, 16, 8);
        pf_rect box = draw.box;
        counts[draw.kind]++;
        cr_assert(box.x >= 0 && box.y >= 0 && box.x + box.width <= 16 && box.y + box.height <= 8);
        if (draw.kind != PF_MIX_BLEND)
            cr_assert_eq(draw.weight, 1 - box.width * box.height / 128.0);
    }
    for (int kind = 0; kind < 3; kind++)
        cr_expect(abs(counts[kind] - 1000) < 130, "%d", counts[kind]);
    pf_recipe_free(recipe);
}
