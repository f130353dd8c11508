/* A snapshot of a loader's totals and of the memory in use. */
#include "lib/config/sized.h"
#include "lib/loader/pool.h"
#include "lib/plan/cost.h"
#include "lib/plan/variants.h"
#include "workers/base/clock.h"

static pinfeed_stats totals_of(const pinfeed_loader *loader)
{
    const pf_ring *ring = loader->ring;
    const pf_counts *work = &loader->client.work;
    const pf_output *image = loader->pipeline.layout.image;
    int slots = loader->pool->needs.ring.slots;
    double looks = (double)loader->totals.asked * slots;
    return (pinfeed_stats){
        .samples = loader->totals.samples,
        .batches = loader->totals.batches,
        .failed = loader->totals.failed,
        .skipped = loader->totals.skipped,
        .replaced = loader->totals.replaced,
        .elapsed_seconds = pf_seconds(pf_now() - loader->opened_at),
        .wait_seconds = pf_seconds(loader->totals.wait_time),
        .read_seconds = pf_seconds(work->read_time),
        .decode_seconds = pf_seconds(work->decode_time),
        .transform_seconds = pf_seconds(work->transform_time),
        .copy_seconds = pf_seconds(loader->client.copy_time),
        .scratch_wait_seconds = pf_seconds(work->scratch_wait_time),
        .slots = slots,
        .slots_ready = pf_ring_count_ready(ring, &loader->client),
        .ring_fill = looks > 0 ? (double)loader->totals.ready_when_asked / looks : 0,
        .device_converts = image && pf_output_has_steps(image),
        .bytes_read = work->bytes_read,
        .bytes_copied = loader->client.bytes_copied,
        .bytes_delivered = loader->totals.bytes_delivered,
        .images_decoded = work->images_decoded,
        .device_decoded = work->device_decoded,
        .seek_hits = work->seek_hits,
        .cache_hits = work->cache_hits,
    };
}

static void add_memory(pinfeed_stats *stats, pinfeed_loader *loader, const pf_needs *needs)
{
    pinfeed_memory_plan fixed = pf_cost_of_pool(needs, loader->ring->gpus.count);
    size_t lent;
    size_t most_lent;
    pf_budget_usage(&loader->pool->threads.budget, &lent, &most_lent);
    stats->seek_cache_bytes = pf_cache_used(&loader->caches.tables);
    stats->cache_bytes = pf_cache_used(&loader->caches.decoded);
    /* Of all this only the scratch ever shrinks. */
    uint64_t lasting = fixed.host_bytes + loader->source->resident_bytes +
                       pf_variants_bytes(&loader->pipeline) + stats->seek_cache_bytes +
                       stats->cache_bytes;
    stats->host_bytes = lasting + lent;
    stats->peak_host_bytes = lasting + most_lent;
    stats->pinned_bytes = fixed.pinned_bytes;
    stats->device_bytes = fixed.device_bytes;
}

static bool add_device_memory(pinfeed_stats *stats, const pf_gpus *gpus, pinfeed_error *err)
{
    for (int i = 0; i < gpus->count; i++) {
        size_t free_bytes;
        size_t total_bytes;
        if (!pf_device_memory(gpus->devices[i], &free_bytes, &total_bytes, err))
            return false;
        stats->device_free_bytes += free_bytes;
        stats->device_used_bytes += total_bytes - free_bytes;
    }
    return true;
}

pinfeed_status pinfeed_get_stats(pinfeed_loader *loader, pinfeed_stats *stats, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    if (!pf_loader_check_process(loader, err))
        return err->status;
    pf_ring *ring = loader->ring;
    pf_ring_lock(ring);
    pinfeed_stats ours = totals_of(loader);
    pf_needs needs = loader->pool->needs;
    pf_ring_unlock(ring);

    add_memory(&ours, loader, &needs);
    bool ok = add_device_memory(&ours, &ring->gpus, err) &&
              pf_sized_write(stats, &ours, sizeof ours, "pinfeed_stats", err);
    return ok ? PINFEED_OK : err->status;
}
