/* What a state holds, and which ones are refused. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/loader/state.h"
#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"

TestSuite(state, .timeout = 300);

static pinfeed_state state_after(pinfeed_source *source, const pinfeed_config *config, int batches)
{
    pinfeed_loader *loader = must_open(source, config);
    while (batches-- > 0)
        pinfeed_release(must_get(loader), NULL);
    pinfeed_state state;
    pinfeed_get_state(loader, &state);
    pinfeed_close(loader);
    return state;
}

static pinfeed_loader *resume(pinfeed_source *source, const pinfeed_config *config,
                              const pinfeed_state *state)
{
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_error err;
    cr_assert_eq(pinfeed_set_state(loader, state, &err), PINFEED_OK, "%s", err.message);
    return loader;
}

static void expect_refusal(pinfeed_loader *loader, const pinfeed_state *state, const char *words)
{
    pinfeed_state before, after;
    pinfeed_error err;
    pinfeed_get_state(loader, &before);
    cr_assert_eq(pinfeed_set_state(loader, state, &err), PINFEED_ERROR_DATA, "%s", words);
    expect_error(&err, PINFEED_ERROR_DATA, words);
    pinfeed_get_state(loader, &after);
    cr_expect_arr_eq(&before, &after, sizeof after);
}

/* Users have files like this one. If the test fails, mend the library, and not these numbers. */
Test(state, one_from_release_0_1_goes_on_with_the_same_samples)
{
    static const uint64_t words[32] = {
        0x0045544154534650, 1, 0x27203a91dfc658d2, 300, 12345, 1, 0, 300, 3, 72, 32, 8,
        [31] = 0x2c0de269,
    };
    pinfeed_state golden;
    for (size_t at = 0; at < sizeof golden.bytes; at++)
        golden.bytes[at] = (unsigned char)(words[at / 8] >> at % 8 * 8);
    pinfeed_source *source = must_open_folder(test_folder("photos", 300, 3, 8, 8));
    pinfeed_config config = *CONFIG(.shuffle = true, .seed = 12345, .epoch = 3, .world = 4,
                                    .batch_size = 8, .micro_batch = 2);
    pinfeed_state today = state_after(source, &config, 9);
    cr_expect_arr_eq(&today, &golden, sizeof golden);

    pinfeed_loader *loader =
        resume(source, CONFIG(.shuffle = true, .seed = 12345, .batch_size = 4), &golden);
    cr_expect_eq(pinfeed_get_epoch(loader), 3);
    pinfeed_batch *batch = must_get(loader);
    const int64_t indices[] = {50, 203, 83, 120};
    cr_expect_arr_eq(pinfeed_field(batch, "index")->data, indices, sizeof indices);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(state, one_of_another_run_is_refused_with_what_differs)
{
    pinfeed_source *photos = must_open_folder(test_folder("photos", 6, 2, 8, 8));
    pinfeed_source *more = must_open_folder(test_folder("more", 7, 2, 8, 8));
    pinfeed_source *relabelled = must_open_folder(test_folder("relabelled", 6, 3, 8, 8));
    const struct {
        pinfeed_source *source;
        const pinfeed_config *config;
        const char *words;
    } cases[] = {
        {more, CONFIG(.shuffle = true, .seed = 2), "had 7 samples, not 6; its seed was 2, not 0"},
        {relabelled, CONFIG(.shuffle = true), "as many samples, but other"},
        {photos, CONFIG(), "it had shuffle off"},
        {photos, CONFIG(.shuffle = true, .shuffle_block = 2), "shuffle_block"},
        {photos, CONFIG(.balance = true, .epoch_samples = 9), "epoch_samples was 9, not 6"},
    };
    pinfeed_loader *loader = must_open(photos, CONFIG(.shuffle = true));
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_state state = state_after(cases[i].source, cases[i].config, 0);
        expect_refusal(loader, &state, cases[i].words);
    }
    pinfeed_close(loader);

    pinfeed_source *moved = must_open_folder(test_folder("elsewhere/copy", 6, 2, 8, 8));
    pinfeed_state state = state_after(photos, CONFIG(), 0);
    pinfeed_close(resume(moved, CONFIG(.transform = "CenterCrop(4)"), &state));
    pinfeed_source_close(moved);
    pinfeed_source_close(photos);
    pinfeed_source_close(more);
    pinfeed_source_close(relabelled);
}

static pinfeed_source *concat_with_class(const char *name)
{
    test_blob photo = test_jpeg(8, 8, 0);
    test_write(test_path("first/m/1.jpg"), photo.data, photo.size);
    test_write(test_path("with-%s/m/1.jpg", name), photo.data, photo.size);
    free(photo.data);
    char list[32];
    int length = snprintf(list, sizeof list, "path,label\nm/1.jpg,%s\n", name);
    test_write(test_path("with-%s/list.csv", name), list, (size_t)length);
    pinfeed_source *parts[] = {
        must_open_folder(test_path("first")),
        pinfeed_source_open(test_path("with-%s/list.csv", name), NULL, NULL)};
    pinfeed_source *whole = pinfeed_source_concat(parts, 2, NULL);
    pinfeed_source_close(parts[0]);
    pinfeed_source_close(parts[1]);
    return whole;
}

Test(state, one_is_refused_if_a_renamed_class_has_moved_a_concatenation_s_labels)
{
    pinfeed_source *before = concat_with_class("z"), *after = concat_with_class("a");
    pinfeed_state state = state_after(before, CONFIG(), 0);
    pinfeed_close(resume(before, CONFIG(), &state));
    pinfeed_loader *loader = must_open(after, CONFIG());
    expect_refusal(loader, &state, "concatenated sources had other classes");
    pinfeed_close(loader);
    pinfeed_source_close(before);
    pinfeed_source_close(after);
}

Test(state, a_damaged_one_is_refused)
{
    pinfeed_source *source = numbered_source(100, 3, NULL);
    const pinfeed_state good = state_after(source, CONFIG(.batch_size = 10), 2);
    pinfeed_loader *loader = must_open(source, CONFIG());
    for (size_t at = 0; at < sizeof good.bytes; at++) {
        pinfeed_state state = good;
        state.bytes[at] ^= 1 << at % 8;
        expect_refusal(loader, &state, at < 8 ? "not a state" : "checksum");
    }
    const struct {
        int at, value;
        const char *words;
    } sealed[] = {
        {8, 2, "format 2"},         {71, 0x80, "out of range"}, {72, 101, "out of range"},
        {87, 0x80, "out of range"}, {88, 1, "out of range"},
    };
    for (size_t i = 0; i < PF_COUNT(sealed); i++) {
        pinfeed_state state = good;
        state.bytes[sealed[i].at] = (unsigned char)sealed[i].value;
        pf_state_seal(&state);
        expect_refusal(loader, &state, sealed[i].words);
    }
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static bool fail_first_six(pinfeed_sample *sample)
{
    return sample->index >= 6 || pinfeed_sample_fail(sample, "bad on purpose");
}

static int64_t next_position(pinfeed_loader *loader)
{
    pinfeed_batch *batch = must_get(loader);
    pinfeed_sample_info sample = {.size = sizeof sample};
    cr_assert(pinfeed_describe_sample(batch, 0, &sample) && is_numbered_right(batch));
    pinfeed_release(batch, NULL);
    return sample.position;
}

Test(state, skipped_samples_count_as_passed)
{
    pinfeed_source *source = numbered_source(40, 3, fail_first_six);
    pinfeed_state state = state_after(source, CONFIG(.batch_size = 4, .on_error = PINFEED_SKIP), 1);
    pinfeed_loader *loader = resume(source, CONFIG(), &state);
    cr_expect_eq(next_position(loader), 8);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(state, ten_billion_samples_take_no_more_than_a_million)
{
    pinfeed_source *huge = numbered_source(10000000000, 3, NULL);
    pinfeed_source *small = numbered_source(1000000, 3, NULL);
    pinfeed_state late =
        state_after(huge, CONFIG(.shuffle = true, .world = 1000000000, .batch_size = 9), 1);
    const pinfeed_config *config = CONFIG(.shuffle = true, .rank = 999, .world = 1000);
    pinfeed_loader *resumed = resume(huge, config, &late), *usual = must_open(small, config);
    cr_expect_eq(next_position(resumed), 9000000999);
    cr_expect_eq(must_get_stats(resumed).host_bytes, must_get_stats(usual).host_bytes);
    pinfeed_close(resumed);
    pinfeed_close(usual);
    pinfeed_source_close(huge);
    pinfeed_source_close(small);
}
