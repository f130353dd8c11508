#include "lib/loader/pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/ring/blocks.h"

pinfeed_pool *pinfeed_pool_create(pinfeed_error *err)
{
    pinfeed_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        pf_error_set_memory(err);
        return NULL;
    }
    atomic_init(&pool->references, 1);
    pool->process = getpid();
    pthread_mutex_init(&pool->setup, NULL);
    pf_ring_init(&pool->ring);
    pf_threads_init(&pool->threads, &pool->ring);
    return pool;
}

pinfeed_pool *pf_pool_get(pinfeed_pool *shared, pinfeed_error *err)
{
    if (!shared)
        return pinfeed_pool_create(err);
    if (shared->process != getpid()) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "pool: it was made before fork(); make a new one");
        return NULL;
    }
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

/* Gives back all that the pool has. No loader may be on it. */
static void empty(pinfeed_pool *pool)
{
    pf_ring *ring = &pool->ring;
    pf_threads_stop(&pool->threads);
    pf_copiers_stop(pool->copiers, ring);
    pf_blocks_retire(ring);
    for (int i = 0; i < ring->gpus.count; i++)
        pf_device_close(ring->gpus.devices[i]);
    ring->gpus = (pf_gpus){0};
    pool->needs = (pf_needs){0};
}

void pinfeed_pool_close(pinfeed_pool *pool)
{
    if (!pool || pool->process != getpid() || atomic_fetch_sub(&pool->references, 1) != 1)
        return;
    empty(pool);
    pf_threads_destroy(&pool->threads);
    pf_ring_destroy(&pool->ring);
    pthread_mutex_destroy(&pool->setup);
    free(pool);
}

void pf_pool_sweep(pinfeed_pool *pool)
{
    /* Whoever is setting the pool up sweeps it too. */
    if (pthread_mutex_trylock(&pool->setup) != 0)
        return;
    pf_blocks_sweep(&pool->ring);
    pthread_mutex_unlock(&pool->setup);
}

static pf_placement place_workers(const pf_gpus *gpus, bool has_other_ranks)
{
    pf_cpus allowed;
    if (gpus->count == 0 || sched_getaffinity(0, sizeof allowed, allowed.sets) != 0)
        return (pf_placement){0};
    int nodes[PINFEED_MAX_DEVICES], all[PINFEED_MAX_DEVICES];
    for (int i = 0; i < gpus->count; i++)
        nodes[i] = pf_device_node(gpus->devices[i]);
    return pf_place_workers("/sys", allowed, nodes, gpus->count, all,
                            has_other_ranks ? pf_device_all_nodes(gpus->devices[0], all) : 0);
}

static bool adopt_settings(pinfeed_pool *pool, const pf_settings *settings, pinfeed_error *err)
{
    pf_gpus *gpus = &pool->ring.gpus;
    pool->io = settings->io;
    for (int i = 0; i < settings->device_count; i++) {
        gpus->ordinals[i] = settings->devices[i];
        gpus->devices[i] = pf_device_open(settings->devices[i], err);
        if (!gpus->devices[i])
            return false;
        gpus->count++;
    }
    pool->threads.placement = place_workers(gpus, settings->config.world > 1);
    for (int i = 0; i < gpus->count; i++) {
        if (!pf_copier_start(&pool->copiers[i], &pool->ring, i, err))
            return false;
    }
    return true;
}

static bool has_failed(pf_ring *ring, pinfeed_error *err)
{
    pf_ring_lock(ring);
    bool failed = ring->failed;
    if (failed)
        *err = ring->failure;
    pf_ring_unlock(ring);
    return failed;
}

static bool check_settings(pinfeed_pool *pool, const pf_settings *settings, pinfeed_error *err)
{
    const pf_gpus *gpus = &pool->ring.gpus;
    if (has_failed(&pool->ring, err))
        return false;
    if (settings->optional_device && gpus->count == 0)
        return pf_fail(err, PINFEED_ERROR_DEVICE, "the pool has no GPU");
    if (gpus->count != settings->device_count ||
        memcmp(gpus->ordinals, settings->devices, (size_t)gpus->count * sizeof(int)) != 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "device: the loaders on a pool must all name the same devices");
    if (settings->io != PF_IO_ANY && settings->io != pf_threads_io(&pool->threads))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "io: the pool's threads already read in the other way");
    return true;
}

/* All the GPUs do the same steps, so the first to fail one takes it from them all. */
static void prepare_steps(const pf_gpus *gpus, const pf_pipeline *pipeline, pf_warnings *warnings)
{
    for (int i = 0; i < pipeline->layout.output_count; i++) {
        pf_output *output = &pipeline->layout.outputs[i];
        for (int ready = 0; output->steps && ready < gpus->count;) {
            pinfeed_error why;
            if (output->steps->prepare(gpus->devices[ready++], output, &why))
                continue;
            output->steps->fall_back(output, pipeline, why.message, warnings);
            ready = 0;
        }
    }
}

static void warn_of_little_scratch(const pinfeed_pool *pool, pinfeed_loader *loader)
{
    const pf_output *image = loader->pipeline.layout.image;
    if (image && pool->needs.ring.device_scratch < image->payloads.least_scratch)
        pf_warn(&loader->warnings, "images are decoded on the host: the pool's device slots leave "
                                   "too little of device_memory; raise it");
}

bool pf_pool_join(pinfeed_pool *pool, pinfeed_loader *loader, pinfeed_error *err)
{
    pthread_mutex_lock(&pool->setup);
    bool first = pool->ring.joined == 0;
    bool ok = (first ? adopt_settings : check_settings)(pool, &loader->pipeline.settings, err);
    pf_settings *settings = &loader->pipeline.settings;
    if (settings->any_threads && pool->threads.placement.most_threads > 0)
        settings->config.threads =
            PF_MIN(settings->config.threads, pool->threads.placement.most_threads);
    for (int i = 0; ok && i < pf_variant_count(&loader->pipeline); i++)
        prepare_steps(&pool->ring.gpus, pf_variant(&loader->pipeline, i), &loader->warnings);
    ok = ok && pf_loader_plan(loader, err) && pf_pool_grow(pool, loader, err);
    if (ok) {
        warn_of_little_scratch(pool, loader);
        pf_loader_describe(loader, pool);
        loader->ring = &pool->ring;
        pf_ring_lock(loader->ring);
        pf_ring_join(loader->ring, &loader->client);
        pf_ring_unlock(loader->ring);
    } else if (first) {
        empty(pool);
    }
    pthread_mutex_unlock(&pool->setup);
    return ok;
}
