#include "report.h"

#include <inttypes.h>

#include "../feed.h"
#include "../figures.h"
#include "../progress.h"
#include "../text.h"

static double per_second(double amount, double seconds)
{
    return seconds > 0 ? amount / seconds : 0;
}

static bottleneck bottleneck_of(const bench_result *result)
{
    return find_bottleneck(&result->stats, result->setup);
}

/* ---- Text ---- */

void print_bench_heading(const bench_result *result)
{
    const pinfeed_loader_info *info = result->info;
    if (info->world > 1)
        printf("Rank %d of %d: ", info->rank, info->world);
    printf("%s sample%s an epoch in batches of %s, on %d thread%s (%s, %s), to %s",
           format_count(info->samples_per_epoch).text, plural(info->samples_per_epoch),
           format_count(info->batch_size).text, info->threads, plural(info->threads), info->simd,
           info->io, info->device_count ? "cuda" : "cpu");
    for (int i = 0; i < info->device_count; i++)
        printf("%c%d", i ? ',' : ':', info->devices[i]);
    puts(result->info->simulated ? "\nThe GPU is simulated: these figures are not a real one's.\n"
                                 : "\n");
}

static void print_rate(const bench_result *result, const char *label, int64_t samples,
                       double seconds, const char *note)
{
    printf("%-10s %11s samples/s   %s in %s%s%s\n", label,
           format_number(per_second((double)samples, seconds)).text, format_count(samples).text,
           format_seconds(seconds).text, note, result->info->simulated ? " (simulated)" : "");
}

void print_bench_epoch(const bench_result *result, const epoch_result *epoch)
{
    char label[32];
    snprintf(label, sizeof label, "epoch %" PRId64, epoch->number);
    progress_clear();
    print_rate(result, label, epoch->samples, epoch->seconds, "");
    fflush(stdout);
}

static void print_loads(const bench_result *result)
{
    const pinfeed_stats *stats = &result->stats;
    stage_loads load = measure_loads(stats, result->info->threads, result->info->device_count);
    printf("threads    %.0f%% reading, %.0f%% decoding, %.0f%% transforming\n", 100 * load.read,
           100 * load.decode, 100 * load.transform);
    if (stats->bytes_copied > 0)
        printf("link       %.0f%% busy; %s crossed for %s delivered\n", 100 * load.link,
               format_bytes((double)stats->bytes_copied).text,
               format_bytes((double)stats->bytes_delivered).text);
    printf("trainer    %.0f%% waiting; the ring of %d was %.0f%% full on average\n",
           100 * (1 - load.trainer), stats->slots, 100 * stats->ring_fill);
}

static void print_amounts(const bench_result *result)
{
    const pinfeed_stats *stats = &result->stats;
    if (stats->images_decoded > 0)
        printf("images     %s read; %s decoded, %s of them by seek table; %s from the cache\n",
               format_bytes((double)stats->bytes_read).text,
               format_count(stats->images_decoded).text, format_count(stats->seek_hits).text,
               format_count(stats->cache_hits).text);
    if (stats->device_decoded > 0)
        printf("           the GPU decoded %s of them\n", format_count(stats->device_decoded).text);
    if (stats->skipped + stats->replaced > 0)
        printf("bad        %s skipped, %s replaced\n", format_count(stats->skipped).text,
               format_count(stats->replaced).text);
    printf("memory     %s at peak, %s of it pinned; %s resident at peak in this process\n",
           format_bytes((double)stats->peak_host_bytes).text,
           format_bytes((double)stats->pinned_bytes).text,
           format_bytes((double)result->peak_resident_bytes).text);
    if (result->info->device_count > 0)
        printf("device     %s taken; %s in use by anyone, %s free\n",
               format_bytes((double)stats->device_bytes).text,
               format_bytes((double)stats->device_used_bytes).text,
               format_bytes((double)stats->device_free_bytes).text);
}

void print_bench_summary(const bench_result *result)
{
    char opening[64];
    snprintf(opening, sizeof opening, ", with %s to open",
             format_seconds(result->open_seconds).text);
    progress_clear();
    print_rate(result, "total", result->samples, result->seconds, opening);
    putchar('\n');
    print_loads(result);
    print_amounts(result);
    printf("\n%s\n", bottleneck_of(result).sentence);
}

/* ---- JSON ---- */

static void write_epochs(json *out, const bench_result *result)
{
    const epoch_result *end = result->epochs + result->epoch_count;
    json_array(out, "samples_per_second");
    for (const epoch_result *epoch = result->epochs; epoch < end; epoch++)
        json_number(out, NULL, per_second((double)epoch->samples, epoch->seconds));
    json_end(out);
    json_array(out, "epoch_samples");
    for (const epoch_result *epoch = result->epochs; epoch < end; epoch++)
        json_integer(out, NULL, epoch->samples);
    json_end(out);
    json_array(out, "epoch_seconds");
    for (const epoch_result *epoch = result->epochs; epoch < end; epoch++)
        json_number(out, NULL, epoch->seconds);
    json_end(out);
}

static void write_setup(json *out, const pinfeed_loader_info *info)
{
    write_rank_keys(out, info);
    json_integer(out, "batch_size", info->batch_size);
    json_integer(out, "threads", info->threads);
    json_string(out, "simd", info->simd);
    json_string(out, "io", info->io);
    json_string(out, "device", info->device_count ? "cuda" : "cpu");
    json_array(out, "devices");
    for (int i = 0; i < info->device_count; i++)
        json_integer(out, NULL, info->devices[i]);
    json_end(out);
}

static void write_stats(json *out, const pinfeed_stats *stats)
{
    json_object(out, "stats");
    json_number(out, "elapsed_seconds", stats->elapsed_seconds);
    json_number(out, "wait_seconds", stats->wait_seconds);
    json_number(out, "read_seconds", stats->read_seconds);
    json_number(out, "decode_seconds", stats->decode_seconds);
    json_number(out, "transform_seconds", stats->transform_seconds);
    json_number(out, "copy_seconds", stats->copy_seconds);
    json_number(out, "scratch_wait_seconds", stats->scratch_wait_seconds);
    json_integer(out, "slots", stats->slots);
    json_number(out, "ring_fill", stats->ring_fill);
    json_bool(out, "device_converts", stats->device_converts);
    json_unsigned(out, "bytes_read", stats->bytes_read);
    json_unsigned(out, "bytes_copied", stats->bytes_copied);
    json_unsigned(out, "bytes_delivered", stats->bytes_delivered);
    json_unsigned(out, "host_bytes", stats->host_bytes);
    json_unsigned(out, "peak_host_bytes", stats->peak_host_bytes);
    json_unsigned(out, "pinned_bytes", stats->pinned_bytes);
    json_unsigned(out, "device_bytes", stats->device_bytes);
    json_unsigned(out, "device_used_bytes", stats->device_used_bytes);
    json_unsigned(out, "device_free_bytes", stats->device_free_bytes);
    json_integer(out, "images_decoded", stats->images_decoded);
    json_integer(out, "device_decoded", stats->device_decoded);
    json_integer(out, "seek_hits", stats->seek_hits);
    json_integer(out, "cache_hits", stats->cache_hits);
    json_unsigned(out, "seek_cache_bytes", stats->seek_cache_bytes);
    json_unsigned(out, "cache_bytes", stats->cache_bytes);
    json_end(out);
}

void print_bench_json(const bench_result *result)
{
    bottleneck limit = bottleneck_of(result);
    json out = {.file = stdout};
    progress_clear();
    json_object(&out, NULL);
    json_bool(&out, "simulated", result->info->simulated);
    write_epochs(&out, result);
    json_integer(&out, "samples", result->samples);
    json_integer(&out, "batches", result->batches);
    json_integer(&out, "skipped", result->stats.skipped);
    json_integer(&out, "replaced", result->stats.replaced);
    json_number(&out, "seconds", result->seconds);
    json_number(&out, "open_seconds", result->open_seconds);
    json_unsigned(&out, "peak_resident_bytes", result->peak_resident_bytes);
    write_setup(&out, result->info);
    write_stats(&out, &result->stats);
    json_string(&out, "bottleneck", limit.name);
    json_string(&out, "advice", limit.sentence);
    json_end(&out);
}
