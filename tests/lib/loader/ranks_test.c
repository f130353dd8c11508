/* Ranks that run in step, stop and resume, against one rank that runs straight through. */
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

TestSuite(ranks, .timeout = 300);

enum { MOST_RANKS = 64, LONGEST = 400 };

/* What was delivered at each position of one epoch. */
typedef struct ledger {
    int64_t length, delivered, padded;
    int64_t indices[LONGEST + MOST_RANKS];
    uint64_t digests[LONGEST + MOST_RANKS]; /* 0 until it is */
} ledger;

typedef struct job {
    pinfeed_config config;
    pinfeed_loader *ranks[MOST_RANKS];
    bool ended[MOST_RANKS];
    int64_t samples[MOST_RANKS], batches[MOST_RANKS];
} job;

static job start_job(pinfeed_source *source, pinfeed_config config, const pinfeed_state *state)
{
    config.threads = 1;
    config.slots = 2;
    job self = {config};
    for (config.rank = 0; config.rank < config.world; config.rank++) {
        pinfeed_loader *loader = self.ranks[config.rank] = must_open(source, &config);
        const pinfeed_loader_info *info = pinfeed_describe(loader);
        cr_assert(info->rank == config.rank && info->world == config.world);
        cr_assert_eq(info->fingerprint, pinfeed_describe(self.ranks[0])->fingerprint);
        pinfeed_error err;
        if (state)
            cr_assert_eq(pinfeed_set_state(loader, state, &err), PINFEED_OK, "%s", err.message);
    }
    return self;
}

static void end_job(job *self)
{
    for (int rank = 0; rank < self->config.world; rank++)
        pinfeed_close(self->ranks[rank]);
}

static void enter(ledger *book, const pinfeed_batch *batch)
{
    const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
    pinfeed_sample_info sample = {.size = sizeof sample};
    for (int64_t row = 0; pinfeed_describe_sample(batch, row, &sample); row++) {
        bool marked_right = sample.padded == (sample.position >= book->length) &&
                            sample.padded == (row >= info->count - info->padded);
        if (!marked_right || book->digests[sample.position])
            cr_assert_fail("position %ld came twice, or is marked wrongly", sample.position);
        book->digests[sample.position] = digest_row(batch, row);
        book->indices[sample.position] = sample.index;
        ++*(sample.padded ? &book->padded : &book->delivered);
    }
}

/* One micro-batch. Returns whether more of its batch follows. */
static bool take(job *self, int rank, ledger *book)
{
    pinfeed_batch *batch;
    pinfeed_error err;
    pinfeed_status status = pinfeed_next(self->ranks[rank], NULL, &batch, &err);
    if (status < 0)
        cr_assert_fail("%s", err.message);
    self->ended[rank] = status == PINFEED_END;
    if (self->ended[rank])
        return false;
    pinfeed_batch_info info = *pinfeed_describe_batch(batch);
    enter(book, batch);
    pinfeed_release(batch, NULL);
    self->samples[rank] += info.count;
    self->batches[rank] += info.last;
    if (info.number >= pinfeed_describe(self->ranks[rank])->batches_per_epoch)
        cr_assert_fail("batch number %ld is past the epoch", info.number);
    return !info.last;
}

static pinfeed_state state_of(const job *self, int rank)
{
    pinfeed_state state;
    pinfeed_get_state(self->ranks[rank], &state);
    return state;
}

/* A whole batch on each rank, after which they must agree. False if the epoch was over. */
static bool step(job *self, ledger *book)
{
    for (int rank = 0; rank < self->config.world; rank++) {
        while (!self->ended[rank] && take(self, rank, book))
            continue;
        pinfeed_state first = state_of(self, 0), own = state_of(self, rank);
        if (self->ended[rank] == self->ended[0] && memcmp(&first, &own, sizeof own) != 0)
            cr_assert_fail("rank %d has another state than rank 0", rank);
    }
    return !self->ended[0];
}

static void finish_epoch(job *self, ledger *book)
{
    while (step(self, book))
        continue;
    for (int rank = 0; rank < self->config.world; rank++) {
        cr_assert(self->ended[rank]);
        if (self->config.tail != PINFEED_TAIL_EXACT)
            cr_assert_eq(self->batches[rank], self->batches[0]);
    }
}

static ledger run_alone(pinfeed_source *source, pinfeed_config config)
{
    config.world = 1;
    config.drop_last = false;
    config.batch_size = LONGEST;
    config.micro_batch = 0;
    job alone = start_job(source, config, NULL);
    ledger book = {pinfeed_describe(alone.ranks[0])->samples_per_epoch};
    finish_epoch(&alone, &book);
    end_job(&alone);
    cr_assert_eq(book.delivered, book.length);
    return book;
}

/* The tail rule's promise, if the job took over at `origin`. */
static void expect_epoch(const ledger *book, const ledger *whole, const job *last, int64_t origin)
{
    const pinfeed_config *config = &last->config;
    int64_t left = whole->length - origin;
    int64_t dealt = config->tail == PINFEED_TAIL_EXACT ? left
                    : config->tail == PINFEED_TAIL_DROP
                        ? left / config->world * config->world
                        : pf_div_up(left, config->world) * config->world;
    if (config->drop_last)
        dealt -= dealt % (config->batch_size * config->world);
    cr_assert_eq(book->delivered, origin + PF_MIN(dealt, left));
    cr_assert_arr_eq(book->digests, whole->digests, (size_t)book->delivered * sizeof(uint64_t));
    if (origin < whole->length)
        cr_assert_eq(book->padded, PF_MAX(dealt - left, 0));
    for (int64_t at = whole->length; at < whole->length + book->padded; at++)
        cr_assert_eq(book->indices[at], whole->indices[at % whole->length]);
}

static int64_t from_1_to(pf_random *random, int64_t most)
{
    return 1 + (int64_t)pf_random_below(random, (uint64_t)most);
}

static void draw_ranks(pf_random *random, pinfeed_config *config, int64_t length, int world)
{
    config->world = world;
    config->tail = (pinfeed_tail)pf_random_below(random, 3);
    config->batch_size = from_1_to(random, 9);
    config->micro_batch = (int64_t)pf_random_below(random, 4);
    config->drop_last = pf_random_below(random, 3) == 0 && config->tail != PINFEED_TAIL_EXACT &&
                        length / world >= config->batch_size;
}

static pinfeed_config draw_order(pf_random *random, int64_t count)
{
    static double weights[LONGEST];
    for (int i = 0; i < LONGEST; i++)
        weights[i] = 1 + i % 3;
    pinfeed_config config = *CONFIG(.seed = pf_random_bits(random));
    config.epoch = (int64_t)pf_random_below(random, 3);
    uint64_t kind = pf_random_below(random, 5);
    config.shuffle = kind > 0;
    config.shuffle_block = kind == 1 ? from_1_to(random, 9) : 0;
    config.weights = kind == 2 ? weights : NULL;
    config.epoch_samples = kind == 2 ? count + from_1_to(random, 9) : 0;
    return config;
}

Test(ranks, merged_they_equal_one_rank)
{
    for (int seed = 0; seed < 2 * MOST_RANKS; seed++) {
        pf_random random = {seed};
        int64_t count = from_1_to(&random, seed % 3 ? LONGEST - 9 : 40);
        pinfeed_source *source = numbered_source(count, 3, NULL);
        pinfeed_config config = draw_order(&random, count);
        ledger whole = run_alone(source, config), book = {whole.length};
        draw_ranks(&random, &config, whole.length, 1 + seed % MOST_RANKS);

        job all = start_job(source, config, NULL);
        finish_epoch(&all, &book);
        expect_epoch(&book, &whole, &all, 0);
        for (int rank = 0; rank < config.world; rank++) {
            const pinfeed_loader_info *info = pinfeed_describe(all.ranks[rank]);
            cr_assert(info->samples_per_epoch == all.samples[rank] &&
                      info->batches_per_epoch == all.batches[rank]);
        }
        end_job(&all);
        pinfeed_source_close(source);
    }
}

/* Runs `steps` batches, and goes on with the ranks of `after`, into the next epoch. */
static void stop_and_resume(pinfeed_source *source, pinfeed_config before, int64_t steps,
                            pinfeed_config after)
{
    ledger whole = run_alone(source, before), book = {whole.length};
    job first = start_job(source, before, NULL);
    steps = PF_MIN(steps, pinfeed_describe(first.ranks[before.world - 1])->batches_per_epoch);
    while (steps-- > 0)
        step(&first, &book);
    pinfeed_state state = state_of(&first, before.world - 1);
    end_job(&first);

    int64_t origin = book.delivered;
    after.epoch = 77; /* the state's counts */
    job second = start_job(source, after, &state);
    cr_assert_eq(pinfeed_get_epoch(second.ranks[0]), before.epoch);
    finish_epoch(&second, &book);
    expect_epoch(&book, &whole, &second, origin);

    before.epoch++;
    whole = run_alone(source, before);
    book = (ledger){whole.length};
    memset(second.ended, 0, sizeof second.ended);
    finish_epoch(&second, &book);
    expect_epoch(&book, &whole, &second, 0);
    end_job(&second);
}

Test(ranks, four_stop_and_three_go_on_with_the_same_photos)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", 47, 3, 30, 70));
    pinfeed_config four = *CONFIG(.shuffle = true, .seed = 5, .transform = TRAINING_RECIPE);
    pinfeed_config three = four;
    four.world = 4, four.batch_size = 2;
    three.world = 3, three.batch_size = 5;
    for (three.tail = 0; three.tail <= PINFEED_TAIL_EXACT; three.tail++)
        stop_and_resume(source, four, 2, three);
    pinfeed_source_close(source);
}

Test(ranks, mixed_batches_resume_on_the_same_ranks)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", 23, 3, 30, 40));
    pinfeed_config config = *CONFIG(.shuffle = true, .world = 2, .batch_size = 3);
    config.transform = TRAINING_RECIPE ", RandomChoice([MixUp(), CutMix()])";
    ledger unbroken = {23};
    job first = start_job(source, config, NULL);
    step(&first, &unbroken);
    ledger resumed = unbroken;
    pinfeed_state state = state_of(&first, 1);
    finish_epoch(&first, &unbroken);
    end_job(&first);

    job second = start_job(source, config, &state);
    finish_epoch(&second, &resumed);
    end_job(&second);
    cr_assert_arr_eq(&resumed, &unbroken, sizeof resumed);
    pinfeed_source_close(source);
}

Test(ranks, any_job_resumes_any_other)
{
    for (int seed = 0; seed < 150; seed++) {
        pf_random random = {seed};
        int64_t count = from_1_to(&random, seed % 2 ? 150 : 20);
        pinfeed_source *source = numbered_source(count, 3, NULL);
        pinfeed_config before = draw_order(&random, count), after = before;
        draw_ranks(&random, &before, count, (int)from_1_to(&random, 8));
        draw_ranks(&random, &after, count, (int)from_1_to(&random, 8));
        stop_and_resume(source, before, from_1_to(&random, 6) - 1, after);
        pinfeed_source_close(source);
    }
}

/* Perhaps a batch, and then a micro-batch, as long as neither reaches the epoch's tail. */
static void run_briefly(job *self, ledger *book, pf_random *random)
{
    int world = self->config.world;
    if (pf_random_below(random, 2) &&
        book->delivered + world * self->config.batch_size < book->length)
        step(self, book);
    int64_t room = book->length - book->delivered - world * self->config.batch_size;
    for (int rank = 0; room > 0 && rank < world; rank++)
        take(self, rank, book);
}

Test(ranks, one_epoch_outlasts_many_jobs_that_stop_between_micro_batches)
{
    for (int seed = 0; seed < 40; seed++) {
        pf_random random = {seed};
        int64_t count = from_1_to(&random, 200);
        pinfeed_source *source = numbered_source(count, 3, NULL);
        pinfeed_config config = draw_order(&random, count);
        ledger whole = run_alone(source, config), book = {whole.length};
        pinfeed_state state;
        for (int life = 0; life < 6; life++) {
            if (life == 0 || pf_random_below(&random, 3))
                draw_ranks(&random, &config, count, (int)from_1_to(&random, 4));
            job brief = start_job(source, config, life ? &state : NULL);
            run_briefly(&brief, &book, &random);
            state = state_of(&brief, (int)from_1_to(&random, config.world) - 1);
            end_job(&brief);
        }
        config.drop_last = false;
        int64_t origin = book.delivered;
        job last = start_job(source, config, &state);
        finish_epoch(&last, &book);
        expect_epoch(&book, &whole, &last, origin);
        end_job(&last);
        pinfeed_source_close(source);
    }
}

static pinfeed_batch_info next_info(pinfeed_loader *loader)
{
    pinfeed_batch *batch = must_get(loader);
    pinfeed_batch_info info = *pinfeed_describe_batch(batch);
    pinfeed_release(batch, NULL);
    return info;
}

Test(ranks, a_batch_that_was_begun_goes_on_if_it_is_as_large)
{
    const struct {
        int world;
        int64_t batch_size, micro_batch;
        int64_t count, whole_count, micro_number, number;
    } cases[] = {
        {2, 8, 2, 2, 8, 1, 1}, /* as in the unbroken run */
        {2, 8, 3, 1, 8, 0, 1}, /* the rest of a micro-batch */
        {4, 4, 0, 3, 4, 0, 1}, /* 16 over all ranks, as before */
        {3, 8, 2, 2, 8, 0, 0}, /* these two start a batch */
        {16, 1, 0, 1, 1, 0, 1},
    };
    pinfeed_source *source = numbered_source(100, 3, NULL);
    pinfeed_config config = *CONFIG(.world = 2, .batch_size = 8, .micro_batch = 2, .shuffle = true);
    ledger whole = run_alone(source, config), begun = {whole.length};
    job first = start_job(source, config, NULL);
    step(&first, &begun);
    cr_assert(take(&first, 0, &begun) && take(&first, 1, &begun));
    pinfeed_state state = state_of(&first, 1);
    end_job(&first);

    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        config.world = cases[i].world;
        config.batch_size = cases[i].batch_size;
        config.micro_batch = cases[i].micro_batch;
        job second = start_job(source, config, &state);
        pinfeed_batch_info info = next_info(second.ranks[0]);
        cr_expect(info.count == cases[i].count && info.whole_count == cases[i].whole_count &&
                      info.micro_number == cases[i].micro_number && info.number == cases[i].number,
                  "case %zu", i);
        pinfeed_set_state(second.ranks[0], &state, NULL);
        ledger book = begun;
        finish_epoch(&second, &book);
        expect_epoch(&book, &whole, &second, begun.delivered);
        end_job(&second);
    }
    pinfeed_source_close(source);
}

static bool fail_thirds(pinfeed_sample *sample)
{
    return sample->index % 3 != 1 || pinfeed_sample_fail(sample, "bad on purpose");
}

Test(ranks, bad_samples_fare_as_on_one_rank)
{
    pinfeed_source *source = numbered_source(50, 3, fail_thirds);
    pinfeed_config config = *CONFIG(.shuffle = true, .on_error = PINFEED_REPLACE, .batch_size = 3,
                                    .world = 4, .tail = PINFEED_TAIL_EXACT, .max_bad_share = 1);
    stop_and_resume(source, config, 2, config);

    /* Each rank has one sample, and a third of them are bad: one rank would allow half. */
    config.on_error = PINFEED_SKIP;
    config.max_bad_share = 0;
    config.world = 50;
    job all = start_job(source, config, NULL);
    ledger book = {50};
    for (int rank = 0; rank < config.world; rank++)
        take(&all, rank, &book);
    cr_expect_eq(book.delivered, 50 - 17);
    end_job(&all);
    pinfeed_source_close(source);
}

Test(ranks, what_would_break_a_promise_is_refused)
{
    const struct {
        const pinfeed_config *config;
        const char *words;
    } cases[] = {
        {CONFIG(.rank = 4, .world = 4), "rank: 4 is outside a world of 4"},
        {CONFIG(.rank = 1), "rank: 1 is outside a world of 1"},
        {CONFIG(.rank = -1), "rank: -1 is negative"},
        {CONFIG(.world = -2), "world: -2 is negative"},
        {CONFIG(.tail = 3), "tail: 3"},
        {CONFIG(.world = 2, .on_error = PINFEED_SKIP), "tail pad"},
        {CONFIG(.world = 2, .on_error = PINFEED_SKIP, .tail = PINFEED_TAIL_DROP), "tail drop"},
        {CONFIG(.world = 2, .drop_last = true, .tail = PINFEED_TAIL_EXACT), "drop_last leaves"},
        {CONFIG(.world = 2, .drop_last = true, .batch_size = 6), "each rank has 5 samples"},
        {CONFIG(.balance = true), "balance"},
    };
    pinfeed_source *source = numbered_source(10, 3, NULL);
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(pinfeed_open(source, cases[i].config, &err), "case %zu", i);
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
    pinfeed_loader *loader = must_open(source, CONFIG(.world = 11, .tail = PINFEED_TAIL_DROP));
    cr_expect(strstr(pinfeed_warning(loader, 0), "every epoch empty"));
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static uint64_t fingerprint_of(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_loader *loader = must_open(source, config);
    uint64_t fingerprint = pinfeed_describe(loader)->fingerprint;
    pinfeed_close(loader);
    return fingerprint;
}

Test(ranks, the_fingerprint_tells_data_order_and_recipe)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", 6, 2, 30, 40));
    pinfeed_source *relabelled = must_open_folder(test_folder("others", 6, 3, 30, 40));
    const char *crop = "CenterCrop(8)";
    const uint64_t prints[] = {
        fingerprint_of(source, CONFIG(.transform = crop)),
        fingerprint_of(relabelled, CONFIG(.transform = crop)),
        fingerprint_of(source, CONFIG(.transform = "RandomCrop(8)")),
        fingerprint_of(source, CONFIG(.transform = crop, .seed = 1)),
        fingerprint_of(source, CONFIG(.transform = crop, .shuffle = true)),
        fingerprint_of(source, CONFIG(.transform = crop, .balance = true)),
        fingerprint_of(source, CONFIG(.transform = crop, .exact = true)),
    };
    for (size_t a = 0; a < PF_COUNT(prints); a++)
        for (size_t b = 0; b < a; b++)
            cr_expect_neq(prints[a], prints[b], "%zu and %zu", a, b);
    cr_expect_eq(fingerprint_of(source, CONFIG(.transform = "CenterCrop(size=8)", .threads = 3,
                                               .batch_size = 2, .simd = "scalar")),
                 prints[0]);
    pinfeed_source_close(source);
    pinfeed_source_close(relabelled);
}
