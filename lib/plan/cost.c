#include "lib/plan/cost.h"

#include "lib/plan/variants.h"
#include "workers/base/threads.h"
#include "workers/store/remote/remote.h"

static void add(pinfeed_memory_plan *cost, pinfeed_plan_item item)
{
    if (item.bytes == 0)
        return;
    cost->items[cost->item_count++] = item;
    uint64_t *total = item.kind == PINFEED_MEMORY_DEVICE ? &cost->device_bytes : &cost->host_bytes;
    *total = pf_add(*total, item.bytes);
    if (item.kind == PINFEED_MEMORY_PINNED)
        cost->pinned_bytes = pf_add(cost->pinned_bytes, item.bytes);
}

static void add_fixed(pinfeed_memory_plan *cost, const char *name, pinfeed_memory_kind kind,
                      int count, size_t each)
{
    add(cost, (pinfeed_plan_item){name, kind, .bytes = pf_mul((size_t)count, each)});
}

static void add_cap(pinfeed_memory_plan *cost, const char *name, size_t bytes)
{
    add(cost, (pinfeed_plan_item){name, PINFEED_MEMORY_HOST, .on_demand = true, .bytes = bytes});
}

pinfeed_memory_plan pf_cost_of_pool(const pf_needs *pool, int device_count)
{
    const pf_ring_size *ring = &pool->ring;
    const pf_worker_needs *workers = &pool->workers;
    const pinfeed_memory_kind host = PINFEED_MEMORY_HOST;
    pinfeed_memory_plan cost = {
        .device_count = device_count,
        .threads = workers->threads,
        .slots = ring->slots,
        .device_slots = ring->device_slots,
    };
    add_fixed(&cost, "ring", device_count ? PINFEED_MEMORY_PINNED : host, ring->slots,
              pf_slot_bytes(ring));
    add_fixed(&cost, "device slots", PINFEED_MEMORY_DEVICE, ring->device_slots * device_count,
              ring->device_bytes);
    add_fixed(&cost, "device scratch", PINFEED_MEMORY_DEVICE, device_count, ring->device_scratch);
    add_fixed(&cost, "slot records", host, ring->slots, pf_slot_record_bytes(ring));
    add_fixed(&cost, "threads", host, workers->threads + device_count,
              PF_THREAD_STACK_BYTES + PF_WORKER_BYTES);
    add_fixed(&cost, "read-ahead", host, workers->threads, workers->read_ahead);
    add_fixed(&cost, "scratch", host, workers->threads,
              pf_add(workers->scratch, workers->source_scratch));
    add_cap(&cost, "network", (size_t)workers->threads * pf_remote_bytes(workers->requests));
    return cost;
}

pinfeed_memory_plan pf_cost_of(const pf_plan *plan, const pf_pipeline *pipeline)
{
    const pinfeed_source *source = pipeline->source;
    const pf_settings *settings = &pipeline->settings;
    pinfeed_memory_plan cost = pf_cost_of_pool(&plan->pool, settings->device_count);
    add_fixed(&cost, "source", PINFEED_MEMORY_HOST, 1, source->resident_bytes);
    add_fixed(&cost, "sampling weights", PINFEED_MEMORY_HOST, 1,
              pf_sampler_bytes(source, &settings->config));
    add_fixed(&cost, "buckets", PINFEED_MEMORY_HOST, 1, pf_variants_bytes(pipeline));
    add_cap(&cost, "scratch for large images", plan->pool.workers.shared_scratch);
    add_cap(&cost, "seek tables", plan->seek_cache);
    add_cap(&cost, "decoded images", plan->image_cache);
    return cost;
}
