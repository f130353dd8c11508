/* Options, the plan and the budgets. None of it needs a GPU. */
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

TestSuite(plan, .timeout = 300);

#define IMAGENET_RECIPE "RandomResizedCrop(224), Normalize(imagenet)"

static pinfeed_source *photos(void)
{
    return must_open_folder(test_folder("photos", 300, 2, 8, 8));
}

static bool fits(const pinfeed_source *source, const pinfeed_config *config,
                 pinfeed_memory_plan *plan, pinfeed_error *err)
{
    plan->size = sizeof *plan;
    return pinfeed_plan(source, config, plan, err) == PINFEED_OK;
}

static int64_t number_after(const pinfeed_error *err, const char *words)
{
    const char *at = strstr(err->message, words);
    return at ? strtoll(at + strlen(words), NULL, 10) : 0;
}

Test(plan, bad_options_are_named)
{
    const struct {
        const pinfeed_config *config;
        const char *words;
    } cases[] = {
        {&(pinfeed_config){.batch_size = 1}, "set it to sizeof(pinfeed_config)"},
        {CONFIG(.batch_size = -2), "batch_size: -2"},
        {CONFIG(.batch_size = 11, .drop_last = true), "drop_last leaves no batch"},
        {CONFIG(.threads = 100000), "threads: 100000"},
        {CONFIG(.channels = 65), "channels: 65"},
        {CONFIG(.dtype = (pinfeed_dtype)99), "dtype: 99"},
        {CONFIG(.dtype = PINFEED_F32), "\"x\" can only be i64"},
        {CONFIG(.transform = "Resize(8)"), "a recipe needs images"},
        {CONFIG(.simd = "mmx"), "simd: \"mmx\""},
        {CONFIG(.io = "aio"), "io: \"aio\""},
        {CONFIG(.device = "gpu"), "device: \"gpu\""},
        {CONFIG(.device = "cuda:"), "device: \"cuda:\""},
        {CONFIG(.device = "cuda:-1"), "device: \"cuda:-1\""},
        {CONFIG(.device = "cuda:0,"), "device: \"cuda:0,\""},
        {CONFIG(.device = "cuda:1,cuda:1"), "GPU 1 is listed twice"},
    };
    pinfeed_source *source = numbered_source(10, 4, NULL);
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err = {0};
        cr_expect_null(pinfeed_open(source, cases[i].config, &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
        cr_expect_null(pinfeed_open(source, cases[i].config, NULL));
    }
    pinfeed_source_close(source);
}

Test(plan, older_and_newer_configs_work_unless_they_ask_for_the_unknown)
{
    pinfeed_source *source = numbered_source(10, 4, NULL);
    pinfeed_config older = {offsetof(pinfeed_config, micro_batch), .batch_size = 3, .io = "unseen"};
    pinfeed_loader *loader = must_open(source, &older);
    cr_expect_eq(pinfeed_describe(loader)->batch_size, 3);
    pinfeed_close(loader);

    struct {
        pinfeed_config config;
        int64_t option;
    } newer = {{.size = sizeof newer}};
    pinfeed_close(must_open(source, &newer.config));
    newer.option = 1;
    pinfeed_error err;
    cr_expect_null(pinfeed_open(source, &newer.config, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "upgrade the library");
    pinfeed_source_close(source);
}

Test(plan, items_add_up_and_the_open_loader_has_what_is_not_on_demand)
{
    pinfeed_source *source = photos();
    const pinfeed_config *config =
        CONFIG(.transform = TRAINING_RECIPE, .threads = 3, .seek_cache = PINFEED_OFF);
    pinfeed_memory_plan plan;
    cr_assert(fits(source, config, &plan, NULL));
    uint64_t all = 0;
    uint64_t fixed = 0;
    for (int i = 0; i < plan.item_count; i++) {
        all += plan.items[i].bytes;
        fixed += plan.items[i].on_demand ? 0 : plan.items[i].bytes;
    }
    cr_expect_eq(plan.host_bytes, all);
    cr_expect(plan.pinned_bytes == 0 && plan.device_bytes == 0);
    cr_expect_eq(plan.dataset_bytes, 300 * (3 * 24 * 24 * 4 + 8));

    pinfeed_loader *loader = must_open(source, config);
    digest_epoch(loader);
    cr_expect_eq(must_get_stats(loader).peak_host_bytes, fixed);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static uint64_t item_bytes(const pinfeed_memory_plan *plan, const char *name)
{
    int i = 0;
    while (strcmp(plan->items[i].name, name) != 0)
        i++;
    return plan->items[i].bytes;
}

Test(plan, a_smaller_budget_shrinks_the_ring_and_never_admits_larger_images)
{
    pinfeed_source *source = photos();
    pinfeed_memory_plan plan;
    pinfeed_config config = *CONFIG(.transform = IMAGENET_RECIPE, .threads = 4);
    uint64_t scratch = UINT64_MAX;
    int slots = 0;
    for (config.memory = PF_GIB; fits(source, &config, &plan, NULL); config.memory -= PF_MIB) {
        cr_assert_leq(plan.host_bytes, (uint64_t)config.memory);
        cr_assert_leq(item_bytes(&plan, "scratch for large images"), scratch);
        scratch = item_bytes(&plan, "scratch for large images");
        slots = plan.slots;
    }
    cr_expect_eq(slots, 2);
    pinfeed_source_close(source);
}

static void check_advice(const pinfeed_source *source, pinfeed_config config, bool on_device)
{
    pinfeed_memory_plan plan;
    pinfeed_error err;
    if (fits(source, &config, &plan, &err))
        return;
    expect_error(&err, PINFEED_ERROR_MEMORY, on_device ? "device_memory: " : "memory: ");
    pinfeed_config raised = config;
    int64_t *budget = on_device ? &raised.device_memory : &raised.memory;
    *budget = number_after(&err, "works is ");
    cr_expect(fits(source, &raised, &plan, NULL), "%s", err.message);
    --*budget;
    cr_expect(!fits(source, &raised, &plan, NULL), "%s", err.message);

    config.batch_size = number_after(&err, "at most ");
    cr_expect(config.batch_size == 0 || fits(source, &config, &plan, NULL), "%s", err.message);
    config.batch_size++;
    cr_expect(!fits(source, &config, &plan, NULL), "%s", err.message);
}

Test(plan, too_small_a_budget_gives_the_least_budget_and_the_largest_batch)
{
    pinfeed_source *source = photos();
    pf_random random = {2};
    for (int trial = 0; trial < 60; trial++) {
        bool on_device = trial % 2;
        int64_t budget = 1 + (int64_t)pf_random_below(&random, 100 * PF_MIB);
        pinfeed_config config = {
            .size = sizeof config,
            .batch_size = 200 + (int64_t)pf_random_below(&random, 100),
            .transform = IMAGENET_RECIPE,
            .threads = 1 + (int)pf_random_below(&random, 16),
            .device = !on_device  ? "cpu"
                      : trial % 3 ? "cuda"
                                  : "cuda:0,1,2",
            .memory = on_device ? 0 : budget,
            .device_memory = on_device ? budget : 0,
        };
        check_advice(source, config, on_device);
    }
    pinfeed_source_close(source);
}

Test(plan, memory_follows_the_micro_batch)
{
    pinfeed_source *source = numbered_source(1000, 32 * PF_MIB, NULL); /* 256 MiB a sample */
    pinfeed_memory_plan plan;
    cr_assert(fits(source,
                   CONFIG(.batch_size = 32, .micro_batch = 1, .threads = 2, .device = "cuda"),
                   &plan, NULL));
    cr_expect_lt(plan.host_bytes, 800 * PF_MIB);
    cr_expect_lt(plan.device_bytes, 513 * PF_MIB);
    pinfeed_source_close(source);
}

Test(plan, a_batch_that_overflows_is_an_error)
{
    pinfeed_source *source = numbered_source(INT64_MAX, 1024, NULL);
    pinfeed_error err;
    cr_expect_null(pinfeed_open(source, CONFIG(.batch_size = INT64_MAX), &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "too large");
    pinfeed_source_close(source);
}
