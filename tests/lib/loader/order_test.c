/* Orders that the caller lists, and repeated augmentation. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

TestSuite(listed_order, .timeout = 300);

enum { COUNT = 20, MOST = 50 };

static pinfeed_loader *open_numbered(const pinfeed_config *config, sample_hook *hook)
{
    pinfeed_source *source = numbered_source(COUNT, 4, hook);
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_source_close(source);
    return loader;
}

static void must_set(pinfeed_loader *loader, int64_t epoch, const int64_t *indices, int64_t count)
{
    pinfeed_error err;
    cr_assert_eq(pinfeed_set_order(loader, epoch, indices, count, &err), PINFEED_OK, "%s",
                 err.message);
}

/* The rest of the epoch. Returns how many samples that was. */
static int64_t drain(pinfeed_loader *loader, int64_t indices[static MOST])
{
    int64_t count = 0;
    pinfeed_status status;
    for (pinfeed_batch *batch; (status = pinfeed_next(loader, NULL, &batch, NULL)) == PINFEED_OK;) {
        const pinfeed_tensor *index = pinfeed_field(batch, "index");
        cr_assert(is_numbered_right(batch) && count + index->shape[0] <= MOST);
        memcpy(indices + count, index->data, index->bytes);
        count += index->shape[0];
        pinfeed_release(batch, NULL);
    }
    cr_assert_eq(status, PINFEED_END);
    return count;
}

static void expect_epoch(pinfeed_loader *loader, const int64_t *indices, int64_t count)
{
    int64_t got[MOST];
    cr_assert_eq(drain(loader, got), count);
    cr_expect_arr_eq(got, indices, (size_t)count * sizeof *got);
}

Test(listed_order, any_list_comes_as_given_whatever_was_prefetched)
{
    pf_random random = {17};
    for (int batch_size = 1; batch_size < MOST; batch_size += 11) {
        pinfeed_loader *loader = open_numbered(
            CONFIG(.batch_size = batch_size, .shuffle = true, .threads = 3, .max_order = MOST),
            NULL);
        for (int round = 0; round < 30; round++) {
            int64_t list[MOST], count = 1 + (int64_t)pf_random_below(&random, MOST);
            for (int64_t i = 0; i < count; i++)
                list[i] = (int64_t)pf_random_below(&random, COUNT);
            must_set(loader, round / 2, list, count);
            cr_expect_eq(pinfeed_describe(loader)->samples_per_epoch, count);
            cr_expect_eq(pinfeed_describe(loader)->batches_per_epoch, pf_div_up(count, batch_size));
            expect_epoch(loader, list, count);
            cr_expect_eq(pinfeed_get_epoch(loader), round / 2 + 1);
            expect_epoch(loader, list, count);
            pinfeed_release(must_get(loader), NULL);
        }
        pinfeed_close(loader);
    }
}

static atomic_bool passed_epoch_7;

static bool note_epoch(pinfeed_sample *sample)
{
    if (sample->epoch > 7)
        passed_epoch_7 = true;
    return true;
}

Test(listed_order, the_next_epoch_is_not_prefetched)
{
    pinfeed_loader *loader = open_numbered(
        CONFIG(.batch_size = 1, .slots = 4, .threads = 2, .max_order = 2), note_epoch);
    must_set(loader, 7, (int64_t[]){1, 2}, 2);
    pinfeed_release(must_get(loader), NULL);
    pinfeed_release(must_get(loader), NULL);
    usleep(50000);
    pinfeed_close(loader);
    cr_expect_not(passed_epoch_7);
}

Test(listed_order, null_brings_back_the_configs_order)
{
    pinfeed_loader *loader = open_numbered(CONFIG(.shuffle = true, .max_order = 2), NULL);
    int64_t own[MOST];
    drain(loader, own);
    must_set(loader, 5, (int64_t[]){3, 3}, 2);
    must_set(loader, 0, NULL, 0);
    expect_epoch(loader, own, COUNT);
    pinfeed_close(loader);
}

Test(listed_order, it_is_dealt_to_the_ranks_and_a_held_batch_keeps_its_marks)
{
    pinfeed_loader *loader = open_numbered(CONFIG(.rank = 1, .world = 2, .max_order = 9), NULL);
    must_set(loader, 0, (int64_t[]){9, 8, 7, 6, 5}, 5);
    expect_epoch(loader, (int64_t[]){8, 6, 9}, 3);
    pinfeed_batch *held = must_get(loader);
    must_set(loader, 0, (int64_t[9]){0}, 9);
    for (int row = 0; row < 3; row++) {
        pinfeed_sample_info info = {sizeof info};
        cr_assert(pinfeed_describe_sample(held, row, &info));
        cr_expect_eq(info.padded, row == 2);
    }
    pinfeed_release(held, NULL);
    pinfeed_close(loader);
}

Test(listed_order, a_state_resumes_only_with_its_list)
{
    const int64_t list[] = {4, 4, 19, 0, 7}, other[] = {4, 4, 19, 7, 0};
    pinfeed_loader *loader = open_numbered(CONFIG(.batch_size = 2, .max_order = 5), NULL);
    must_set(loader, 3, list, 5);
    pinfeed_release(must_get(loader), NULL);
    pinfeed_state state;
    pinfeed_get_state(loader, &state);

    pinfeed_error err;
    must_set(loader, 0, other, 5);
    cr_expect_eq(pinfeed_set_state(loader, &state, &err), PINFEED_ERROR_DATA);
    expect_error(&err, PINFEED_ERROR_DATA, "another list");
    must_set(loader, 0, list, 5);
    cr_assert_eq(pinfeed_set_state(loader, &state, &err), PINFEED_OK);
    cr_expect_eq(pinfeed_get_epoch(loader), 3);
    expect_epoch(loader, list + 2, 3);
    pinfeed_close(loader);
}

static bool fail_sample_0(pinfeed_sample *sample)
{
    return sample->index != 0;
}

Test(listed_order, a_replacement_comes_from_the_list)
{
    pinfeed_loader *loader = open_numbered(
        CONFIG(.on_error = PINFEED_REPLACE, .max_bad_share = 1, .max_order = 4), fail_sample_0);
    must_set(loader, 0, (int64_t[]){0, 7, 0, 7}, 4);
    expect_epoch(loader, (int64_t[]){7, 7, 7, 7}, 4);
    pinfeed_close(loader);
}

Test(listed_order, a_bad_list_is_refused_and_changes_nothing)
{
    const struct {
        int64_t epoch, indices[4], count;
        const char *words;
    } cases[] = {
        {0, {1, COUNT}, 2, "indices[1] is 20"}, {0, {-1, 1}, 2, "indices[0] is -1"},
        {0, {0}, 4, "max_order is 3"},          {0, {0}, 0, "at least one"},
        {0, {0}, 1, "drop_last leaves no"},     {-1, {0}, 2, "epoch: -1"},
    };
    pinfeed_loader *loader =
        open_numbered(CONFIG(.batch_size = 2, .drop_last = true, .max_order = 3), NULL);
    must_set(loader, 0, (int64_t[]){5, 6, 7}, 3);
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_expect_eq(
            pinfeed_set_order(loader, cases[i].epoch, cases[i].indices, cases[i].count, &err),
            PINFEED_ERROR_USAGE);
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
        expect_epoch(loader, (int64_t[]){5, 6}, 2);
    }
    pinfeed_close(loader);
}

Test(listed_order, repeats_are_neighbours_in_the_shuffled_order_over_all_ranks)
{
    pinfeed_loader *plain = open_numbered(CONFIG(.shuffle = true, .epoch = 2), NULL);
    int64_t shuffled[MOST] = {0};
    drain(plain, shuffled);
    pinfeed_state state;
    pinfeed_get_state(plain, &state);
    pinfeed_close(plain);
    for (int rank = 0; rank < 2; rank++) {
        pinfeed_loader *loader = open_numbered(
            CONFIG(.shuffle = true, .epoch = 2, .repeats = 3, .rank = rank, .world = 2), NULL);
        int64_t wanted[COUNT / 2];
        for (int row = 0; row < COUNT / 2; row++)
            wanted[row] = shuffled[(2 * row + rank) / 3];
        expect_epoch(loader, wanted, COUNT / 2);
        pinfeed_error err;
        cr_expect_eq(pinfeed_set_state(loader, &state, &err), PINFEED_ERROR_DATA);
        expect_error(&err, PINFEED_ERROR_DATA, "repeats");
        pinfeed_close(loader);
    }
}

Test(listed_order, repeats_need_a_random_order)
{
    pinfeed_source *source = numbered_source(COUNT, 4, NULL);
    pinfeed_error err;
    cr_expect_null(pinfeed_open(source, CONFIG(.repeats = 3), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "turn shuffle on");
    pinfeed_source_close(source);
}
