#include "lib/loader/loader.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/loader/pool.h"
#include "lib/loader/state.h"
#include "lib/sample/image_cache.h"
#include "workers/base/clock.h"
#include "workers/base/digest.h"

bool pf_loader_plan(pinfeed_loader *loader, pinfeed_error *err)
{
    const pinfeed_source *source = loader->source;
    pf_plan *plan = &loader->plan;
    if (!pf_plan_make(plan, source, &loader->settings, &loader->layout, err))
        return false;
    pf_layout_arrange(&loader->layout, plan->slot_rows);
    return pf_cache_init(&loader->seek_tables, (size_t)source->count, plan->seek_cache, err) &&
           pf_image_cache_init(&loader->images, source->count, plan->image_cache, err);
}

static uint64_t fingerprint(const pinfeed_loader *loader)
{
    pf_lineage lineage = pf_lineage_of(loader->source, &loader->sampler);
    uint64_t digest = pf_lineage_digest(&lineage);
    if (!loader->layout.recipe)
        return digest;
    digest = pf_digest_number(digest, pf_recipe_digest(loader->layout.recipe));
    digest = pf_digest_number(digest, loader->settings.config.exact);
    return pf_digest_number(digest, loader->settings.config.ignore_exif);
}

void pf_loader_describe(pinfeed_loader *loader, const pinfeed_pool *pool)
{
    const pf_batching *batching = &loader->settings.batching;
    const pf_layout *layout = &loader->layout;
    const pf_gpus *gpus = &pool->ring.gpus;
    loader->info = (pinfeed_loader_info){
        .samples_per_epoch = batching->epoch_length,
        .batches_per_epoch = pf_div_up(batching->epoch_length, batching->batch_size),
        .batch_size = batching->batch_size,
        .batch_bytes = pf_layout_delivered_bytes(layout, layout->fields[0].tensor.shape[0]),
        .field_count = layout->field_count,
        .part_count = layout->parts,
        .device_count = gpus->count,
        .threads = pool->footprint.crew.threads,
        .simd = pf_simd_name(loader->settings.simd),
        .io = pf_crew_io(&pool->crew) == PF_IO_URING ? "uring" : "pread",
        .simulated = gpus->count > 0 && pf_device_is_simulated(gpus->devices[0]),
        .rank = batching->rank,
        .world = batching->world,
        .fingerprint = fingerprint(loader),
    };
    for (int i = 0; i < gpus->count; i++)
        loader->info.devices[i] = gpus->ordinals[i];

    pf_pixel_map map = layout->recipe ? pf_recipe_map(layout->recipe) : PF_NO_MAP;
    for (int c = 0; c < 3; c++) {
        loader->info.image_scale[c] = map.scale[c];
        loader->info.image_bias[c] = map.bias[c];
    }
}

static bool set_up(pinfeed_loader *loader, pinfeed_error *err)
{
    pf_settings *settings = &loader->settings;
    if (settings->current_device && !pf_device_current(&settings->devices[0], err))
        return false;
    if (!pf_layout_init(&loader->layout, loader->source, settings, &loader->warnings, err))
        return false;
    if (!pf_sampler_init(&loader->sampler, loader->source, &settings->config, err))
        return false;
    const pf_batching *batching = &settings->batching;
    if (batching->tail == PINFEED_TAIL_DROP && batching->epoch_length == 0)
        pf_warn(&loader->warnings,
                "tail drop leaves every epoch empty, as there are fewer samples than the %d ranks",
                batching->world);
    loader->pool = pf_pool_get(settings->config.pool, err);
    return loader->pool && pf_pool_join(loader->pool, loader, err);
}

static pinfeed_loader *create(pinfeed_source *source, const pf_settings *settings,
                              const pf_warnings *warnings, pinfeed_error *err)
{
    pinfeed_loader *loader = malloc(sizeof *loader);
    if (!loader) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_epoch_cursor start = {settings->config.epoch};
    *loader = (pinfeed_loader){
        .source = pf_source_retain(source),
        .settings = *settings,
        .warnings = *warnings,
        .process = getpid(),
        .timeout_ms = PINFEED_OFF,
        .delivered = start,
        .scheduled = start,
    };
    if (!set_up(loader, err)) {
        pf_loader_destroy(loader);
        return NULL;
    }
    loader->opened_at = pf_now();
    return loader;
}

pinfeed_loader *pinfeed_open(pinfeed_source *source, const pinfeed_config *config,
                             pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    pf_settings settings;
    pf_warnings warnings = {0};
    if (!pf_settings_read(&settings, source, config, err))
        return NULL;
    pinfeed_loader *loader = create(source, &settings, &warnings, err);
    if (loader || !settings.optional_device || err->status != PINFEED_ERROR_DEVICE)
        return loader;

    pf_warn(&warnings, "batches stay on the host: %s", err->message);
    settings.device_count = 0;
    settings.current_device = settings.optional_device = false;
    return create(source, &settings, &warnings, err);
}

bool pf_loader_check_process(const pinfeed_loader *loader, pinfeed_error *err)
{
    return loader->process == getpid() ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "the loader was opened before fork(); open a new one in the child");
}

void pf_loader_destroy(pinfeed_loader *loader)
{
    pf_ring *ring = loader->ring;
    if (ring) {
        pf_ring_lock(ring);
        while (loader->slots_out > 0)
            pf_ring_await_slots(ring);
        pf_ring_unlock(ring);
    }
    pinfeed_pool_close(loader->pool);
    pf_cache_destroy(&loader->seek_tables);
    pf_cache_destroy(&loader->images);
    pf_layout_destroy(&loader->layout);
    pf_sampler_destroy(&loader->sampler);
    pinfeed_source_close(loader->source);
    free(loader);
}

static bool has_tasks(const pf_ring *ring, const pinfeed_loader *loader)
{
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        if (slot->loader == loader && slot->tasks > 0)
            return true;
    }
    return false;
}

void pinfeed_close(pinfeed_loader *loader)
{
    if (!loader || !pf_loader_check_process(loader, NULL))
        return;
    pf_ring *ring = loader->ring;
    pf_ring_lock(ring);
    pinfeed_loader **link = &ring->loaders;
    while (*link != loader)
        link = &(*link)->next;
    *link = loader->next;
    if (ring->favourite == loader)
        ring->favourite = NULL;
    pf_ring_rewind(ring, loader, 0);

    /* From here on the source is not called, even if the caller keeps batches. */
    while (has_tasks(ring, loader))
        pf_ring_await_slots(ring);
    loader->closed = true;
    bool last = loader->held == 0;
    pf_ring_unlock(ring);
    if (last)
        pf_loader_destroy(loader);
}

const pinfeed_loader_info *pinfeed_describe(const pinfeed_loader *loader)
{
    return &loader->info;
}

const pinfeed_tensor *pinfeed_describe_field_at(const pinfeed_loader *loader, int number)
{
    bool exists = number >= 0 && number < loader->layout.field_count;
    return exists ? &loader->layout.fields[number].tensor : NULL;
}

const char *pinfeed_warning(const pinfeed_loader *loader, int number)
{
    return pf_warning_at(&loader->warnings, number);
}
