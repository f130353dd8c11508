#include "tools/bench/bottleneck.h"

#include <criterion/criterion.h>
#include <string.h>

enum { THREADS = 4 };

/* A run of 10 s on images, from each stage's share of its own time. */
static pinfeed_stats run_with(stage_loads load, int devices)
{
    return (pinfeed_stats){
        .elapsed_seconds = 10,
        .wait_seconds = 10 * (1 - load.trainer),
        .read_seconds = 10 * THREADS * load.read,
        .decode_seconds = 10 * THREADS * load.decode,
        .transform_seconds = 10 * THREADS * load.transform,
        .copy_seconds = 10 * devices * load.link,
        .scratch_wait_seconds = 10 * THREADS * load.scratch,
        .bytes_read = 1000,
        .images_decoded = 100,
    };
}

static void expect(pinfeed_stats stats, int devices, const char *name, const char *words)
{
    bottleneck found = find_bottleneck(&stats, (bench_setup){THREADS, devices, true});
    cr_expect_str_eq(found.name, name, "not %s: %s", name, found.sentence);
    cr_expect(strstr(found.sentence, words), "no \"%s\" in: %s", words, found.sentence);
    cr_expect_eq(strchr(found.sentence, '.'), found.sentence + strlen(found.sentence) - 1);
}

Test(bottleneck, waiting_for_a_server_is_the_networks_doing)
{
    pinfeed_stats stats = {.elapsed_seconds = 1, .wait_seconds = 1, .read_seconds = THREADS};
    bottleneck found = find_bottleneck(&stats, (bench_setup){THREADS, .is_remote = true});
    cr_expect_str_eq(found.name, "network");
    cr_expect(strstr(found.sentence, "--disk-cache"), "%s", found.sentence);
}

Test(bottleneck, names_the_busiest_stage)
{
    static const struct {
        stage_loads load; /* read, decode, transform, link, trainer, scratch */
        const char *name, *words;
    } cases[] = {
        {{0.80, 0.15, 0.03, 0.1, 0.3}, "disk", "the disk: the threads read or wait for it 80%"},
        {{0.10, 0.70, 0.18, 0.1, 0.3}, "cpu", "decode 70%"},
        {{0.10, 0.18, 0.70, 0.1, 0.3}, "cpu", "transform 70%"},
        {{0.40, 0.30, 0.28, 0.1, 0.3}, "cpu", "decode 30%"},
        {{0.02, 0.30, 0.05, 0.1, 0.3, 0.6}, "memory", "wait for it 60%"},
        {{0.05, 0.20, 0.05, 0.7, 0.3}, "link", "copying 70%"},
        {{0.05, 0.20, 0.05, 0.1, 0.8}, "trainer", "waits for data only 20%"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        for (int devices = 1; devices <= 8; devices *= 8)
            expect(run_with(cases[i].load, devices), devices, cases[i].name, cases[i].words);
}

Test(bottleneck, busy_threads_that_keep_up_are_not_blamed)
{
    expect(run_with((stage_loads){.decode = 0.99, .trainer = 0.96}, 0), 0, "trainer", "only 4%");
}

Test(bottleneck, a_full_link_is_blamed_though_the_host_never_waits)
{
    expect(run_with((stage_loads){.link = 0.95, .trainer = 1}, 1), 1, "link", "95%");
}

Test(bottleneck, idle_threads_need_room_not_company)
{
    expect(run_with((stage_loads){.decode = 0.25, .trainer = 0.1}, 0), 0, "cpu", "more --slots");
    expect(run_with((stage_loads){.decode = 0.12, .trainer = 0.14}, 0), 0, "cpu", "larger --batch");
}

Test(bottleneck, the_remedy_fits_what_is_already_in_use)
{
    pinfeed_stats stats = run_with((stage_loads){.decode = 0.9}, 0);
    stats.seek_cache_bytes = 800;
    expect(stats, 0, "cpu", "--threads, or --cache");
    stats.seek_cache_bytes = 200000;
    expect(stats, 0, "cpu", "--index");
    stats.seek_hits = stats.images_decoded;
    expect(stats, 0, "cpu", "--threads, or --cache");
    stats.cache_bytes = 1;
    expect(stats, 0, "cpu", "holds every image");

    stats = run_with((stage_loads){.link = 1}, 1);
    expect(stats, 1, "link", "--dtype");
    stats.device_converts = true;
    expect(stats, 1, "link", "smaller images");

    stats = run_with((stage_loads){.read = 1}, 0);
    stats.bytes_read = 0;
    expect(stats, 0, "disk", "arrays");
}

Test(bottleneck, a_gpu_is_offered_the_decoding_and_blamed_once_it_has_it)
{
    pinfeed_stats stats = run_with((stage_loads){.decode = 0.9}, 1);
    stats.bytes_copied = 1;
    expect(stats, 1, "cpu", "--decode device");
    cr_expect_null(strstr(find_bottleneck(&stats, (bench_setup){THREADS, 1}).sentence, "--decode"));

    stats = run_with((stage_loads){.decode = 0.1, .link = 0.05}, 1);
    stats.device_decoded = stats.images_decoded;
    expect(stats, 1, "gpu", "idle 90%");
}

Test(bottleneck, shares_stay_within_the_run)
{
    expect((pinfeed_stats){0}, 0, "trainer", "only 0%");
    expect(run_with((stage_loads){.decode = 1.2}, 0), 0, "cpu", "100%");
}
