/* Resizing a padded image without making its canvas. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "tests/workers/transform/harness.h"

TestSuite(canvas, .timeout = 300);

Test(canvas, gives_the_bytes_of_one_that_is_made)
{
    static const char *const filters[] = {"nearest", "bilinear", "bicubic", "lanczos", "box"};
    static const char *const sizes[] = {"(20, 31)", "(150, 90)", "(9, 200)"};
    int spared = 0;
    for (uint64_t key = 0; key < 150; key++) {
        char texts[2][400];
        for (int made = 0; made < 2; made++) /* a stage in between stands in the way */
            snprintf(
                texts[made], sizeof *texts,
                "RandomZoomOut((250, 3, 99), p=1), RandomHorizontalFlip(), RandomVerticalFlip(), "
                "RandomSolarize(256, %d), RandomResizedCrop(%s, (0.4, 1), interpolation=%s), "
                "RandomHorizontalFlip(), RandomCrop((8, 30)), RandomVerticalFlip(), Resize(11)",
                made, sizes[key % 3], filters[key % 5]);
        cr_expect(same_bytes(apply_text(texts[0], key, 45, 38), apply_text(texts[1], key, 45, 38)),
                  "%s, key %d", texts[0], (int)key);
        *strstr(texts[0], "RandomCrop((8") = *strstr(texts[1], "RandomCrop((8") = '\0';
        cr_expect(same_bytes(apply_text(texts[0], key, 45, 38), apply_text(texts[1], key, 45, 38)),
                  "%s, key %d", texts[0], (int)key);
        spared += draw_text(texts[0], key, 45, 38, 1).stage_count == 3;
    }
    cr_expect_gt(spared, 75);
}

Test(canvas, a_zoomed_out_photo_takes_about_its_own_memory)
{
    pf_recipe *recipe = must_parse("RandomZoomOut(0, (4, 4), 1), Resize((300, 300))", RGB_OPTIONS);
    pf_draw draw = must_draw(recipe, 0, 8000, 6000, 1);
    cr_expect_lt(pf_recipe_scratch(recipe, &draw), 3 * 8000 * 6000 * 3);
    pf_recipe_free(recipe);
}
