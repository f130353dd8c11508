#include "lib/plan/cost.h"

#include "lib/config/sized.h"
#include "lib/order/sampler.h"
#include "lib/ring/slot.h"
#include "lib/sample/worker.h"
#include "workers/base/threads.h"

static void add(pinfeed_memory_plan *bill, pinfeed_plan_item item)
{
    if (item.bytes == 0)
        return;
    bill->items[bill->item_count++] = item;
    uint64_t *total = item.kind == PINFEED_MEMORY_DEVICE ? &bill->device_bytes : &bill->host_bytes;
    *total = pf_add(*total, item.bytes);
    if (item.kind == PINFEED_MEMORY_PINNED)
        bill->pinned_bytes = pf_add(bill->pinned_bytes, item.bytes);
}

static void add_fixed(pinfeed_memory_plan *bill, const char *name, pinfeed_memory_kind kind,
                      int count, size_t each)
{
    add(bill, (pinfeed_plan_item){name, kind, .bytes = pf_mul((size_t)count, each)});
}

static void add_cap(pinfeed_memory_plan *bill, const char *name, size_t bytes)
{
    add(bill, (pinfeed_plan_item){name, PINFEED_MEMORY_HOST, .on_demand = true, .bytes = bytes});
}

pinfeed_memory_plan pf_bill_of_pool(const pf_footprint *pool, int device_count)
{
    const pf_ring_size *ring = &pool->ring;
    const pf_crew_size *crew = &pool->crew;
    const pinfeed_memory_kind host = PINFEED_MEMORY_HOST;
    pinfeed_memory_plan bill = {
        .device_count = device_count,
        .threads = crew->threads,
        .slots = ring->slots,
        .device_slots = ring->device_slots,
    };
    add_fixed(&bill, "ring", device_count ? PINFEED_MEMORY_PINNED : host, ring->slots,
              pf_slot_bytes(ring));
    add_fixed(&bill, "device slots", PINFEED_MEMORY_DEVICE, ring->device_slots * device_count,
              ring->device_bytes);
    add_fixed(&bill, "slot records", host, ring->slots, pf_slot_record_bytes(ring));
    add_fixed(&bill, "threads", host, crew->threads + device_count,
              PF_THREAD_STACK_BYTES + sizeof(pf_worker));
    add_fixed(&bill, "read-ahead", host, crew->threads, crew->read_ahead);
    add_fixed(&bill, "scratch", host, crew->threads, pf_add(crew->scratch, crew->source_scratch));
    return bill;
}

pinfeed_memory_plan pf_bill_of(const pf_plan *plan, const pinfeed_source *source,
                               const pf_settings *settings)
{
    pinfeed_memory_plan bill = pf_bill_of_pool(&plan->pool, settings->device_count);
    add_fixed(&bill, "source", PINFEED_MEMORY_HOST, 1, source->resident_bytes);
    add_fixed(&bill, "sampling weights", PINFEED_MEMORY_HOST, 1,
              pf_sampler_bytes(source, &settings->config));
    add_cap(&bill, "scratch for large images", plan->pool.crew.shared_scratch);
    add_cap(&bill, "seek tables", plan->seek_cache);
    add_cap(&bill, "decoded images", plan->image_cache);
    return bill;
}

pinfeed_status pinfeed_plan(const pinfeed_source *source, const pinfeed_config *config,
                            pinfeed_memory_plan *plan, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    pf_settings settings;
    if (!pf_settings_read(&settings, source, config, err))
        return err->status;
    if (settings.optional_device && !pf_device_current(&settings.devices[0], NULL))
        settings.device_count = 0;

    pf_layout layout;
    pf_plan sizes;
    bool ok = pf_layout_init(&layout, source, &settings, &(pf_warnings){0}, err) &&
              pf_plan_make(&sizes, source, &settings, &layout, err);
    if (ok) {
        pinfeed_memory_plan bill = pf_bill_of(&sizes, source, &settings);
        size_t sample_bytes = pf_layout_delivered_sample_bytes(&layout) - sizeof(int64_t);
        bill.dataset_bytes = (double)sample_bytes * (double)source->count; /* without `index` */
        ok = pf_sized_write(plan, &bill, sizeof bill, "pinfeed_memory_plan", err);
    }
    pf_layout_destroy(&layout);
    return ok ? PINFEED_OK : err->status;
}
