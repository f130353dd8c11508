#include "lib/loader/loader.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/loader/pool.h"
#include "lib/loader/state.h"
#include "lib/order/bucket_batching.h"
#include "lib/plan/variants.h"
#include "lib/sample/bad_samples.h"
#include "lib/sample/mix.h"
#include "lib/sample/outputs/kinds.h"
#include "lib/sample/sizes/sizes.h"
#include "lib/source/runs.h"
#include "workers/base/clock.h"
#include "workers/base/digest.h"

static bool check_files(const pf_slot *slot, pinfeed_error *err)
{
    const pf_pipeline *pipeline = slot->pipeline;
    for (const pinfeed_batch *part = slot->parts; part < slot->parts + slot->part_count; part++) {
        const int64_t *indices = (const int64_t *)pf_part_column(part, pipeline->layout.index);
        if (!pf_source_check(pipeline->source, indices, part->count, err))
            return false;
    }
    return true;
}

static bool finish_slot(pf_slot *slot, pinfeed_error *err)
{
    if (slot->pipeline->source->streams && !check_files(slot, err))
        return false;
    if (pf_slot_skipped(slot) > 0)
        pf_close_gaps(slot);
    return !slot->pipeline->layout.mix.own || pf_mix_slot(slot, err);
}

bool pf_loader_plan(pinfeed_loader *loader, pinfeed_error *err)
{
    pf_pipeline *pipeline = &loader->pipeline;
    if (!pf_plan_make(&pipeline->plan, pipeline, err))
        return false;
    if (pipeline->settings.config.on_error == PINFEED_SKIP || pipeline->layout.mix.own ||
        pipeline->source->streams)
        loader->client.finish = finish_slot;
    pipeline->caches = &loader->caches;
    pf_variants_settle(pipeline);
    return pf_caches_init(&loader->caches, pipeline, err);
}

static uint64_t fingerprint(const pf_pipeline *pipeline)
{
    pf_lineage lineage = pf_lineage_of(pipeline->source, &pipeline->sampler);
    uint64_t digest =
        pf_digest_number(pf_lineage_digest(&lineage), pf_source_meaning(pipeline->source));
    for (int i = 0; i < pipeline->layout.output_count; i++)
        digest = pf_digest_number(digest, pipeline->layout.outputs[i].digest);
    return digest;
}

static size_t most_batch_bytes(const pf_pipeline *pipeline)
{
    size_t most = 0;
    for (int i = 0; i < pf_variant_count(pipeline); i++) {
        const pf_layout *layout = &pf_variant(pipeline, i)->layout;
        size_t bytes = pf_layout_delivered_bytes(layout, layout->index->tensor.shape[0]);
        most = PF_MAX(most, bytes);
    }
    return most;
}

void pf_loader_describe(pinfeed_loader *loader, const pinfeed_pool *pool)
{
    const pf_batching *batching = &loader->pipeline.batching;
    const pf_layout *layout = &loader->pipeline.layout;
    const pf_gpus *gpus = &pool->ring.gpus;
    loader->info = (pinfeed_loader_info){
        .samples_per_epoch = batching->epoch_length,
        .batches_per_epoch = pf_batches_per_epoch(batching),
        .batch_size = batching->batch_size,
        .batch_bytes = most_batch_bytes(&loader->pipeline),
        .field_count = layout->output_count,
        .part_count = layout->parts,
        .device_count = gpus->count,
        .threads = pool->needs.workers.threads,
        .simd = pf_simd_name(loader->pipeline.settings.simd),
        .io = pf_threads_io(&pool->threads) == PF_IO_URING ? "uring" : "pread",
        .simulated = gpus->count > 0 && pf_device_is_simulated(gpus->devices[0]),
        .rank = batching->rank,
        .world = batching->world,
        .fingerprint = fingerprint(&loader->pipeline),
    };
    for (int i = 0; i < gpus->count; i++)
        loader->info.devices[i] = gpus->ordinals[i];

    pf_pixel_map map = layout->image ? layout->image->conversion.map : PF_NO_MAP;
    for (int c = 0; c < 3; c++) {
        loader->info.image_scale[c] = map.scale[c];
        loader->info.image_bias[c] = map.bias[c];
    }
    const pf_output *image = layout->image;
    loader->info.stored_dtype = image ? PF_MAX(image->depth.dtype, PINFEED_U8) : 0;
    pf_band_map bands = image ? pf_recipe_band_map(image->recipe, image->depth) : (pf_band_map){0};
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        loader->info.band_scale[c] = image ? bands.scale[c] : 1;
        loader->info.band_bias[c] = bands.bias[c];
    }
}

static bool fill_buckets(pinfeed_loader *loader, pinfeed_error *err)
{
    pf_pipeline *pipeline = &loader->pipeline;
    pipeline->sizes = pf_measure_images(loader->source, pipeline, err);
    if (!pipeline->sizes ||
        !pf_buckets_fill(pipeline->buckets, pipeline->sizes, loader->source->count,
                         &pipeline->settings.config, err))
        return false;
    pipeline->sampler.buckets = pipeline->buckets;
    pipeline->sampler.digest = pipeline->buckets->digest;
    return pf_batching_use_buckets(&pipeline->batching, pipeline->buckets, &loader->warnings, err);
}

static bool set_up(pinfeed_loader *loader, pinfeed_error *err)
{
    pf_settings *settings = &loader->pipeline.settings;
    if (settings->current_device && !pf_device_current(&settings->devices[0], err))
        return false;
    if (!pf_variants_choose(&loader->pipeline, pf_output_kinds, &loader->warnings, err))
        return false;
    if (!pf_sampler_init(&loader->pipeline.sampler, loader->source, &settings->config, err))
        return false;
    if (loader->pipeline.buckets && !fill_buckets(loader, err))
        return false;
    const pf_batching *batching = &loader->pipeline.batching;
    if (batching->tail == PINFEED_TAIL_DROP && batching->epoch_length == 0)
        pf_warn(&loader->warnings,
                "tail drop leaves every epoch empty, as there are fewer %s than the %d ranks",
                batching->buckets ? "batches" : "samples", batching->world);
    loader->pool = pf_pool_get(settings->config.pool, err);
    return loader->pool && pf_pool_join(loader->pool, loader, err);
}

static pinfeed_loader *create(pinfeed_source *source, const pf_pipeline *pipeline,
                              const pf_warnings *warnings, pinfeed_error *err)
{
    pinfeed_loader *loader = malloc(sizeof *loader);
    if (!loader) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_epoch_cursor start = {pipeline->settings.config.epoch};
    *loader = (pinfeed_loader){
        .client = {&loader->pipeline, .scheduled = start},
        .source = pf_source_retain(source),
        .pipeline = *pipeline,
        .warnings = *warnings,
        .process = getpid(),
        .timeout_ms = PINFEED_OFF,
        .delivered = start,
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
    pf_pipeline pipeline;
    pf_settings *settings = &pipeline.settings;
    pf_warnings warnings = {0};
    if (!pf_pipeline_init(&pipeline, source, config, err))
        return NULL;
    pinfeed_loader *loader = create(source, &pipeline, &warnings, err);
    if (loader || !settings->optional_device || err->status != PINFEED_ERROR_DEVICE)
        return loader;

    pf_warn(&warnings, "batches stay on the host: %s", err->message);
    settings->device_count = 0;
    settings->current_device = settings->optional_device = false;
    return create(source, &pipeline, &warnings, err);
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
        while (loader->client.slots_out > 0)
            pf_ring_await_slots(ring);
        pf_ring_unlock(ring);
    }
    pinfeed_pool_close(loader->pool);
    pf_caches_destroy(&loader->caches);
    pf_variants_destroy(&loader->pipeline);
    pf_sampler_destroy(&loader->pipeline.sampler);
    pinfeed_source_close(loader->source);
    free(loader);
}

void pinfeed_close(pinfeed_loader *loader)
{
    if (!loader || !pf_loader_check_process(loader, NULL))
        return;
    pf_ring *ring = loader->ring;
    pf_ring_lock(ring);
    /* From here on the source is not called, even if the caller keeps batches. */
    pf_ring_leave(ring, &loader->client);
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
    bool exists = number >= 0 && number < loader->pipeline.layout.output_count;
    return exists ? &loader->pipeline.layout.outputs[number].tensor : NULL;
}

const pinfeed_bucket *pinfeed_describe_bucket(const pinfeed_loader *loader, int number)
{
    const pf_buckets *buckets = loader->pipeline.buckets;
    return buckets && number >= 0 && number < buckets->count ? &buckets->list[number] : NULL;
}

const pinfeed_tensor *pinfeed_describe_bucket_field(const pinfeed_loader *loader, int bucket,
                                                    int number)
{
    if (!pinfeed_describe_bucket(loader, bucket) || !pinfeed_describe_field_at(loader, number))
        return NULL;
    return &pf_variant(&loader->pipeline, bucket)->layout.outputs[number].tensor;
}

const char *pinfeed_warning(const pinfeed_loader *loader, int number)
{
    return pf_warning_at(&loader->warnings, number);
}
