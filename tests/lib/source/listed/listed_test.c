/* Sources from the caller's own paths and labels. */
#include <limits.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/size.h"

TestSuite(listed, .timeout = 300);

#define LIST(...) (&(pinfeed_image_list){.size = sizeof(pinfeed_image_list), __VA_ARGS__})

enum { COUNT = 6 };

Test(listed, a_folders_files_give_the_folders_batches)
{
    pinfeed_source *folder = must_open_folder(test_folder("photos", COUNT, 2, 30, 50));
    static char texts[COUNT][PATH_MAX];
    const char *paths[COUNT];
    int64_t labels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        pinfeed_source_sample_path(folder, i, texts[i], PATH_MAX);
        paths[i] = texts[i];
        labels[i] = pinfeed_source_sample_label(folder, i);
    }
    pinfeed_source *listed = pinfeed_source_images(LIST(COUNT, paths, labels), NULL);
    cr_assert_not_null(listed);
    texts[0][0] = '\0'; /* they were copied */
    labels[0] = 1;
    cr_expect_eq(pinfeed_source_class_count(listed), 2);
    const pinfeed_config *config = CONFIG(.transform = TRAINING_RECIPE, .shuffle = true);
    cr_expect_eq(digest_run(listed, config, 2), digest_run(folder, config, 2));
    pinfeed_source_close(listed);
    pinfeed_source_close(folder);
}

Test(listed, a_bad_list_is_refused)
{
    const char *const paths[] = {"a.jpg", "b.jpg", NULL};
    const struct {
        const pinfeed_image_list *list;
        const char *words;
    } cases[] = {
        {NULL, "at least one path"},
        {LIST(3, paths), "paths[2] is empty"},
        {LIST(2, paths, (int64_t[]){0, -2}), "b.jpg has the label -2"},
        {LIST(2, paths, (int64_t[]){2, 0}, 2), "classes run from 0 to 1"},
        {LIST(2, paths, (int64_t[]){0, 0}, 3, paths), "class_names[2] is empty"},
        {LIST(2, paths, (int64_t[]){0, 0}, 0, paths), "class_count"},
        {LIST(2, paths, NULL, 2), "no labels"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_expect_null(pinfeed_source_images(cases[i].list, &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
}
