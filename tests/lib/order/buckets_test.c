/* The list of buckets, and how their batches are dealt, without a loader. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/order/bucket_batching.h"
#include "tests/lib/expect.h"

TestSuite(bucket_order, .timeout = 300);

static const char *listed(const char *text)
{
    static char all[4096];
    pinfeed_error err;
    pf_buckets *buckets = pf_buckets_parse(text, &err);
    cr_assert(buckets, "%s", err.message);
    for (int i = 0, at = 0; i < buckets->count; i++)
        at += sprintf(all + at, "%s%dx%d", i ? " " : "", buckets->list[i].height,
                      buckets->list[i].width);
    pf_buckets_free(buckets);
    return all;
}

Test(bucket_order, a_side_of_512_gives_kohyas_sizes)
{
    cr_expect_str_eq(listed("512"),
                     "1024x256 960x256 896x256 832x256 768x320 704x320 640x384 576x448 512x512 "
                     "448x576 384x640 320x704 320x768 256x832 256x896 256x960 256x1024");
    cr_expect_str_eq(listed(" 64 x 32, 32X64,64x32 "), "64x32 32x64");
}

Test(bucket_order, every_side_gives_its_square_and_nothing_larger)
{
    for (int side = 8; side <= 4096; side += side < 600 ? 1 : 23) {
        char text[16];
        sprintf(text, "%d", side);
        pf_buckets *buckets = pf_buckets_parse(text, NULL);
        cr_assert(buckets && buckets->count > 8, "%d", side);
        for (const pinfeed_bucket *each = buckets->list; each < buckets->list + buckets->count;
             each++)
            cr_assert_leq(each->width * each->height, side * side);
        const pinfeed_bucket *square =
            &buckets->list[pf_buckets_nearest(buckets, (pf_size){9999, 9999})];
        cr_assert(square->width == side && square->height == side, "%d", side);
        pf_buckets_free(buckets);
    }
}

Test(bucket_order, a_wrong_list_is_refused)
{
    static const char *const cases[][2] = {
        {"", "not a side"},         {"big", "not a side"},
        {"512,768", "not a side"},  {"64x", "not a side"},
        {"64x0", "not a side"},     {"64x64,", "not a side"},
        {"-64", "not a side"},      {"64x64;32x32", "not a side"},
        {"64x64,32", "not a side"}, {"4", "from 8 to 4096"},
        {"5000", "from 8 to 4096"}, {"1x99999999999999999999", "65535 at most"},
    };
    pinfeed_error err;
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        cr_assert_null(pf_buckets_parse(cases[i][0], &err), "%s", cases[i][0]);
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i][1]);
    }
    char many[4096] = "1x1";
    for (int i = 2; i <= PF_MOST_BUCKETS + 1; i++)
        sprintf(many + strlen(many), ",1x%d", i);
    cr_assert_null(pf_buckets_parse(many, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "there may be 256");
}

Test(bucket_order, an_image_takes_the_bucket_that_cuts_least_and_enlarges_least)
{
    pf_buckets *buckets = pf_buckets_parse("64x64,32x32,128x128,32x128,128x32", NULL);
    static const int cases[][3] = {{100, 100, 0}, {64, 64, 0},   {63, 63, 1},   {9, 9, 1},
                                   {900, 900, 2}, {199, 100, 0}, {201, 100, 3}, {100, 201, 4}};
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        cr_expect_eq(pf_buckets_nearest(buckets, (pf_size){cases[i][0], cases[i][1]}), cases[i][2],
                     "case %zu", i);
    pf_buckets_free(buckets);
}

enum { MOST_SAMPLES = 400, MOST_RANKS = 9 };

typedef struct dealing {
    pf_buckets *buckets;
    pf_size sizes[MOST_SAMPLES];
    int count;
    pinfeed_config config;
    int visits[MOST_SAMPLES], padding;
} dealing;

static void draw_dealing(dealing *self, pf_random *random)
{
    *self = (dealing){pf_buckets_parse("32", NULL)};
    self->count = 1 + (int)pf_random_below(random, 1 + pf_random_below(random, MOST_SAMPLES));
    for (int i = 0; i < self->count; i++)
        self->sizes[i] = (pf_size){20 + (int)pf_random_below(random, 40), 40};
    self->config = (pinfeed_config){
        .batch_size = 1 + (int64_t)pf_random_below(random, 12),
        .micro_batch = (int64_t)pf_random_below(random, 5),
        .seed = pf_random_bits(random),
        .shuffle = pf_random_below(random, 4) > 0,
        .world = 1 + (int)pf_random_below(random, MOST_RANKS),
    };
    cr_assert(pf_buckets_fill(self->buckets, self->sizes, self->count, &self->config, NULL));
}

static pf_batching batching_of(const dealing *self, int rank)
{
    pinfeed_config config = self->config;
    config.rank = rank;
    pf_batching batching;
    cr_assert(pf_batching_init(&batching, &config, self->count, NULL) &&
              pf_batching_use_buckets(&batching, self->buckets, &(pf_warnings){0}, NULL));
    return batching;
}

static void visit(dealing *self, const pf_batching *batching, const pf_span *span)
{
    cr_assert(span->count > 0 && span->batch_count <= batching->batch_size);
    for (int64_t row = 0; row < span->count; row++) {
        int64_t position = pf_span_position(batching, span, row), index = position % self->count;
        pf_buckets_map(self->buckets, span->bucket, span->start.epoch, &index, 1);
        if (pf_buckets_nearest(self->buckets, self->sizes[index]) != span->bucket)
            cr_assert_fail("a sample is in another's batch");
        *(position < self->count ? &self->visits[index] : &self->padding) += 1;
    }
}

/* Takes up to `steps` batches from `from`, saving and restoring its place after each slot. */
static int64_t run_rank(dealing *self, int rank, pf_progress *from, int64_t steps)
{
    pf_batching batching = batching_of(self, rank);
    pf_epoch_cursor cursor = {from->epoch};
    int64_t taken = 0;
    cr_assert(!from->buckets.batches || pf_cursor_at(&batching, *from, &cursor, NULL));
    while (taken < steps && !pf_cursor_is_at_end(&batching, cursor)) {
        pf_span span = pf_span_at(&batching, cursor);
        visit(self, &batching, &span);
        taken += pf_span_is_last(&span);
        *from = pf_progress_at(&batching, pf_span_end(&batching, &span));
        cr_assert(pf_cursor_at(&batching, *from, &cursor, NULL));
    }
    return taken;
}

/* All the ranks must take as many steps, and end in the same state. */
static pf_progress run_ranks(dealing *self, pf_progress from, int64_t steps)
{
    pf_progress first = from;
    int64_t taken = run_rank(self, 0, &first, steps);
    for (int rank = 1; rank < self->config.world; rank++) {
        pf_progress own = from;
        cr_assert_eq(run_rank(self, rank, &own, steps), taken);
        cr_assert_arr_eq(&own, &first, sizeof own);
    }
    return first;
}

static void expect_visits(const dealing *self, int least, int most)
{
    for (int i = 0; i < self->count; i++) {
        if (self->visits[i] < least || self->visits[i] > most)
            cr_assert_fail("sample %d of %d came %d times", i, self->count, self->visits[i]);
    }
}

Test(bucket_order, each_sample_comes_once_in_equal_steps_though_the_ranks_change)
{
    static dealing self;
    pf_random random = {1};
    for (int round = 0; round < 150; round++) {
        draw_dealing(&self, &random);
        pf_progress saved = run_ranks(&self, (pf_progress){round}, round % 5);
        int earlier_padding = self.padding;
        self.config.world = 1 + (int)pf_random_below(&random, MOST_RANKS);
        run_ranks(&self, saved, INT64_MAX);
        expect_visits(&self, 1, 1);
        cr_assert_lt(self.padding - earlier_padding, self.config.world);
        pf_buckets_free(self.buckets);
    }
}

Test(bucket_order, a_short_last_step_is_split_and_not_padded)
{
    static dealing self = {.count = 24, .config = {.batch_size = 8, .world = 2, .shuffle = true}};
    self.buckets = pf_buckets_parse("8x8", NULL);
    for (int i = 0; i < self.count; i++)
        self.sizes[i] = (pf_size){8, 8};
    cr_assert(pf_buckets_fill(self.buckets, self.sizes, self.count, &self.config, NULL));
    run_ranks(&self, (pf_progress){0}, INT64_MAX);
    expect_visits(&self, 1, 1);
    cr_expect_eq(self.padding, 0);
    pf_buckets_free(self.buckets);
}

Test(bucket_order, the_other_tails_repeat_nothing)
{
    static dealing self;
    pf_random random = {2};
    for (int round = 0; round < 100; round++) {
        draw_dealing(&self, &random);
        bool exact = round % 2;
        self.config.tail = exact ? PINFEED_TAIL_EXACT : PINFEED_TAIL_DROP;
        for (int rank = 0; rank < self.config.world; rank++) {
            pf_batching batching = batching_of(&self, rank), first = batching_of(&self, 0);
            int64_t steps = run_rank(&self, rank, &(pf_progress){round}, INT64_MAX);
            cr_assert_eq(steps, pf_batches_per_epoch(exact ? &batching : &first));
            cr_assert_eq(steps == 0, batching.epoch_length == 0);
        }
        expect_visits(&self, exact, 1);
        cr_assert_eq(self.padding, 0);
        pf_buckets_free(self.buckets);
    }
}
