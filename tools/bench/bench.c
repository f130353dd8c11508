/* pinfeed bench: drains the loader, and times it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "../feed.h"
#include "../progress.h"
#include "report.h"

typedef struct bench_settings {
    double step_ms;
} bench_settings;

static const option bench_options[] = {
    {"step-ms", "MS", read_decimal, offsetof(bench_settings, step_ms),
     "play a trainer that holds each batch this long"},
    {0},
};

/* getrusage is second best: it counts the peak of the program that started us, too. */
static uint64_t peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    uint64_t kibibytes = (uint64_t)usage.ru_maxrss;

    FILE *status = fopen("/proc/self/status", "re");
    if (status) {
        char line[256];
        while (fgets(line, sizeof line, status))
            if (strncmp(line, key, strlen(key)) == 0)
                kibibytes = strtoull(line + strlen(key), NULL, 10);
        fclose(status);
    }
    return kibibytes * 1024;
}

static void sleep_for(double seconds)
{
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static epoch_result time_epoch(batch_feed *feed, double step_seconds)
{
    int64_t number = pinfeed_get_epoch(feed->loader);
    double start = seconds_now();
    int64_t first = feed->samples;
    for (int64_t before = first; feed_next_batch(feed); before = feed->samples) {
        if (step_seconds > 0) {
            /* A micro-batch takes its share of the step. */
            int64_t whole = pinfeed_describe_batch(feed->parts[0])->whole_count;
            sleep_for(step_seconds * (double)(feed->samples - before) / (double)whole);
        }
    }
    return (epoch_result){number, feed->samples - first, seconds_now() - start};
}

static void add_epoch(bench_result *result, epoch_result epoch)
{
    result->epochs = room_for_one(result->epochs, result->epoch_count, sizeof epoch);
    result->epochs[result->epoch_count++] = epoch;
}

static bool finish_result(bench_result *result, batch_feed *feed, double start)
{
    result->seconds = seconds_now() - start;
    result->samples = feed->samples;
    result->batches = feed->batches;
    result->peak_resident_bytes = peak_resident_bytes();
    result->stats.size = sizeof result->stats;
    if (!feed->failed)
        feed->failed = pinfeed_get_stats(feed->loader, &result->stats, &feed->err) != PINFEED_OK;
    return !feed->failed;
}

/* The plan has memory for the network only then. */
static bool is_remote(const batch_feed *feed)
{
    pinfeed_config config;
    pinfeed_error err;
    pinfeed_memory_plan plan = {.size = sizeof plan};
    bool found = false;
    if (settle_config(feed->settings, &config, &err) &&
        pinfeed_plan(feed->source, &config, &plan, &err) == PINFEED_OK) {
        for (int i = 0; i < plan.item_count; i++)
            found |= strcmp(plan.items[i].name, "network") == 0;
    }
    return found;
}

static int run_bench(char **arguments)
{
    bench_settings own = {0};
    loader_settings settings = parse_loader_options(
        &bench_command, (option_group){"Trainer", bench_options, &own}, arguments);
    settings.mixed_recipe = "RandomResizedCrop(224), RandomHorizontalFlip(), Normalize(imagenet)";

    double start = seconds_now();
    batch_feed feed;
    if (!feed_open(&feed, &settings) || !feed_start_state(&feed))
        return feed_close(&feed);
    bench_result result = {
        .info = feed.info,
        .open_seconds = seconds_now() - start,
        .setup = {feed.info->threads, feed.info->device_count, host_decodes(&settings),
                  is_remote(&feed), settings.source.disk_cache != NULL},
    };
    if (!settings.json)
        print_bench_heading(&result);

    while (feed_next_epoch(&feed)) {
        epoch_result epoch = time_epoch(&feed, own.step_ms / 1000);
        add_epoch(&result, epoch);
        if (!settings.json && !feed.failed)
            print_bench_epoch(&result, &epoch);
    }
    if (finish_result(&result, &feed, start) && feed_write_state(&feed) &&
        feed_publish_state(&feed))
        (settings.json ? print_bench_json : print_bench_summary)(&result);
    free(result.epochs);
    return feed_close(&feed);
}

const command bench_command = {
    .name = "bench",
    .summary = "Measure the loader's speed, and name the bottleneck",
    .arguments = "SOURCE [options]",
    .details =
        "Takes batches as a trainer would, prints the rate of each epoch, and ends by naming\n"
        "the bottleneck: the disk, the network, the CPU, the link, the GPU, or the trainer.",
    .run = run_bench,
};
