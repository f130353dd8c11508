#include "bottleneck.h"

#include <stdio.h>

/* A stage that is this busy sets the pace, even if another is a little busier. */
#define SATURATED 0.9
/* A trainer that is less busy than this is short of data, and threads are short of room. */
#define STARVED 0.5
/* Images that average fewer bytes of seek table are tiny or have none, and no index helps them. */
#define USEFUL_TABLE 128

static double share(double seconds, double available)
{
    return seconds < available ? seconds / available : seconds > 0;
}

stage_loads measure_loads(const pinfeed_stats *stats, int threads, int devices)
{
    double elapsed = stats->elapsed_seconds;
    return (stage_loads){
        .read = share(stats->read_seconds, elapsed * threads),
        .decode = share(stats->decode_seconds, elapsed * threads),
        .transform = share(stats->transform_seconds, elapsed * threads),
        .link = share(stats->copy_seconds, elapsed * devices),
        .trainer = 1 - share(stats->wait_seconds, elapsed),
        .scratch = share(stats->scratch_wait_seconds, elapsed * threads),
    };
}

/* "The bottleneck is CULPRIT: EVIDENCE 93% of the time; try REMEDY." */
static bottleneck blame(const char *name, const char *culprit, const char *evidence, double load,
                        const char *remedy)
{
    bottleneck result = {.name = name};
    snprintf(result.sentence, sizeof result.sentence,
             "The bottleneck is %s: %s %.0f%% of the time; try %s.", culprit, evidence, 100 * load,
             remedy);
    return result;
}

static const char *decoding_remedy(const pinfeed_stats *stats, bool gpu_untried)
{
    if (gpu_untried && stats->bytes_copied > 0)
        return "--decode device for JPEGs, more --threads, or --cache";
    if (stats->cache_bytes > 0)
        return "more --threads, or a --cache that holds every image";
    int64_t misses = stats->images_decoded - stats->seek_hits;
    if (misses > stats->seek_hits && stats->seek_cache_bytes / (uint64_t)misses >= USEFUL_TABLE)
        return "more --threads, --index from 'pinfeed index', or --cache";
    return "more --threads, or --cache to keep decoded images";
}

static bottleneck blame_workers(const pinfeed_stats *stats, stage_loads load, bench_setup setup)
{
    double computing = load.decode + load.transform;
    const char *starved =
        load.read + computing < STARVED ? "a larger --batch, more --slots or more --memory" : NULL;

    if (load.scratch > load.read && load.scratch > computing / 2)
        return blame("memory", "the memory for large images", "the threads wait for it",
                     load.scratch, "a higher --memory");
    if (setup.is_remote && load.read > computing)
        return blame(
            "network", "the network", "the threads wait for the server", load.read,
            setup.has_disk_cache
                ? "a --disk-cache-size that holds the data, on a fast disk, or --shuffle-block"
                : "--disk-cache, --shuffle-block, or a machine nearer to the data");
    /* The statistics cannot tell an array's wait for the disk from the copying of its bytes. */
    if (load.read > computing && stats->bytes_read == 0)
        return blame("disk", "reading the arrays from disk or memory", "the threads read",
                     load.read, starved ? starved : "more --threads, or faster storage");
    if (load.read > computing)
        return blame("disk", "the disk", "the threads read or wait for it", load.read,
                     starved ? starved : "faster storage, more --threads, or --cache");
    if (load.decode >= load.transform)
        return blame("cpu", "decoding on the CPU", "the threads decode", load.decode,
                     starved ? starved : decoding_remedy(stats, setup.gpu_untried));
    return blame("cpu", "transforming on the CPU", "the threads transform", load.transform,
                 starved ? starved : "more --threads, a smaller output or a cheaper recipe");
}

static bottleneck blame_link(const pinfeed_stats *stats, stage_loads load)
{
    return blame("link", "the link to the GPU", "it is copying", load.link,
                 stats->device_converts ? "smaller images, and 'pinfeed h2d' to test the link"
                                        : "a narrower --dtype, and 'pinfeed h2d' to test the link");
}

bottleneck find_bottleneck(const pinfeed_stats *stats, bench_setup setup)
{
    stage_loads load = measure_loads(stats, setup.threads, setup.devices);
    double workers = load.read + load.decode + load.transform + load.scratch;

    /* The link comes first: a trainer waits for it on the GPU, where no clock of ours sees it. */
    if (load.link >= SATURATED || (load.link > workers && load.link > load.trainer))
        return blame_link(stats, load);
    if (load.trainer >= SATURATED || (load.trainer >= workers && load.trainer >= STARVED))
        return blame("trainer", "the trainer", "it waits for data only", 1 - load.trainer,
                     "a faster step, since the loader keeps up");
    /* No clock times the kernels, but a batch waits for them while all else stands idle. */
    if (workers < STARVED && stats->device_decoded > stats->images_decoded / 2)
        return blame("gpu", "decoding on the GPU", "the threads are idle", 1 - workers,
                     "--decode auto, a larger --batch, or --index from 'pinfeed index'");
    return blame_workers(stats, load, setup);
}
