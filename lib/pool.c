#include "lib/pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/blocks.h"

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
    pf_crew_init(&pool->crew, &pool->ring);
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
    pf_crew_stop(&pool->crew);
    pf_copiers_stop(pool->copiers, ring);
    pf_blocks_retire(ring);
    for (int i = 0; i < ring->gpus.count; i++)
        pf_device_close(ring->gpus.devices[i]);
    ring->gpus = (pf_gpus){0};
    pool->footprint = (pf_footprint){0};
}

void pinfeed_pool_close(pinfeed_pool *pool)
{
    if (!pool || pool->process != getpid() || atomic_fetch_sub(&pool->references, 1) != 1)
        return;
    empty(pool);
    pf_crew_destroy(&pool->crew);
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
    for (int i = 0; i < gpus->count; i++) {
        if (!pf_copier_start(&pool->copiers[i], &pool->ring, i, err))
            return false;
    }
    return true;
}

static bool check_settings(pinfeed_pool *pool, const pf_settings *settings, pinfeed_error *err)
{
    const pf_gpus *gpus = &pool->ring.gpus;
    if (gpus->count != settings->device_count ||
        memcmp(gpus->ordinals, settings->devices, (size_t)gpus->count * sizeof(int)) != 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "device: the loaders on a pool must all name the same devices");
    if (settings->io != PF_IO_ANY && settings->io != pf_crew_io(&pool->crew))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "io: the pool's threads already read in the other way");
    return true;
}

static void settle_conversion(const pf_gpus *gpus, pinfeed_loader *loader)
{
    pf_layout *layout = &loader->layout;
    pinfeed_error why;
    for (int i = 0; layout->device_converts && i < gpus->count; i++) {
        layout->device_converts =
            pf_device_prepare_conversion(gpus->devices[i], &layout->conversion, &why);
        if (!layout->device_converts)
            pf_warn(&loader->warnings, "images are converted on the host: %s", why.message);
    }
}

/* Enough for both. The number of slots goes with their size: many tiny slots and a few huge ones
 * must not make many huge ones. */
static pf_footprint cover(const pf_footprint *old, const pinfeed_loader *loader)
{
    const pf_footprint *new = &loader->plan.pool;
    const pf_ring_size *larger =
        new->ring.part_bytes > old->ring.part_bytes ? &new->ring : &old->ring;
    int slots = PF_MAX(larger->slots, PF_MAX(old->ring.chosen_slots, new->ring.chosen_slots));
    return (pf_footprint){
        .crew.threads = PF_MAX(old->crew.threads, new->crew.threads),
        .crew.read_ahead = PF_MAX(old->crew.read_ahead, new->crew.read_ahead),
        .crew.scratch = PF_MAX(old->crew.scratch, new->crew.scratch),
        .crew.source_scratch = PF_MAX(old->crew.source_scratch, new->crew.source_scratch),
        .crew.shared_scratch = PF_MAX(old->crew.shared_scratch, new->crew.shared_scratch),
        .ring.slots = slots,
        .ring.chosen_slots = PF_MAX(old->ring.chosen_slots, new->ring.chosen_slots),
        .ring.parts = new->ring.parts,
        .ring.part_bytes = larger->part_bytes,
        .ring.field_count = PF_MAX(old->ring.field_count, new->ring.field_count),
        .ring.image_rows = PF_MAX(old->ring.image_rows, new->ring.image_rows),
        .ring.device_slots = PF_MAX(old->ring.device_slots, new->ring.device_slots),
        .ring.device_bytes = PF_MAX(old->ring.device_bytes, new->ring.device_bytes),
    };
}

static bool same_crew(const pf_crew_size *a, const pf_crew_size *b)
{
    return a->threads == b->threads && a->read_ahead == b->read_ahead && a->scratch == b->scratch &&
           a->source_scratch == b->source_scratch && a->shared_scratch == b->shared_scratch;
}

static bool same_ring(const pf_ring_size *a, const pf_ring_size *b)
{
    return a->slots == b->slots && a->part_bytes == b->part_bytes &&
           a->field_count == b->field_count && a->image_rows == b->image_rows &&
           a->device_slots == b->device_slots && a->device_bytes == b->device_bytes;
}

static bool is_in_transit(const pf_slot *slot)
{
    for (int i = 0; i < slot->part_count; i++) {
        if (slot->parts[i].held)
            return false;
    }
    return slot->holds > 0;
}

/* Drops all prefetching, and waits until only callers hold slots. */
static void pause_ring(pf_ring *ring)
{
    pf_ring_lock(ring);
    ring->paused = true;
    for (pinfeed_loader *loader = ring->loaders; loader; loader = loader->next)
        pf_ring_rewind(ring, loader, 0);
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        while (is_in_transit(slot))
            pf_ring_await_slots(ring);
    }
    pf_ring_unlock(ring);
}

/* The old goes before the new comes, so that the two never add up. If the new cannot be had, the
 * old is made again for the loaders that are there. */
static bool regrow(pinfeed_pool *pool, const pf_footprint *new, pinfeed_error *err)
{
    pf_ring *ring = &pool->ring;
    const pf_footprint *old = &pool->footprint;
    bool ok = true;
    bool restored = true;
    bool new_crew = !same_crew(&old->crew, &new->crew);
    if (new_crew) {
        pf_crew_stop(&pool->crew);
        ok = pf_crew_start(&pool->crew, &new->crew, pool->io, err);
    }
    if (ok && !same_ring(&old->ring, &new->ring)) {
        pf_blocks_retire(ring);
        ok = pf_blocks_create(ring, &new->ring, err);
        restored = ok || pf_blocks_create(ring, &old->ring, NULL);
    }
    if (!ok && new_crew) {
        pf_crew_stop(&pool->crew);
        restored = pf_crew_start(&pool->crew, &old->crew, pool->io, NULL) && restored;
    }
    pf_ring_lock(ring);
    if (ok)
        pool->footprint = *new;
    if (!restored)
        pf_ring_fail(ring, err);
    pf_ring_unlock(ring);
    return ok;
}

static bool grow(pinfeed_pool *pool, const pinfeed_loader *loader, pinfeed_error *err)
{
    pf_footprint new = cover(&pool->footprint, loader);
    if (same_crew(&pool->footprint.crew, &new.crew) && same_ring(&pool->footprint.ring, &new.ring))
        return true;
    pf_ring *ring = &pool->ring;
    pause_ring(ring);
    bool ok = regrow(pool, &new, err);
    pf_ring_lock(ring);
    ring->paused = false;
    pthread_cond_signal(&ring->work);
    pthread_cond_broadcast(&ring->progress);
    pf_ring_unlock(ring);
    return ok;
}

static void enrol(pinfeed_pool *pool, pinfeed_loader *loader)
{
    pf_ring *ring = &pool->ring;
    pf_ring_lock(ring);
    loader->number = ++pool->joined;
    loader->ring = ring;
    loader->next = ring->loaders;
    ring->loaders = loader;
    if (!ring->favourite)
        ring->favourite = loader;
    pthread_cond_signal(&ring->work);
    pf_ring_unlock(ring);
}

bool pf_pool_join(pinfeed_pool *pool, pinfeed_loader *loader, pinfeed_error *err)
{
    pthread_mutex_lock(&pool->setup);
    bool first = pool->joined == 0;
    bool ok = (first ? adopt_settings : check_settings)(pool, &loader->settings, err);
    if (ok)
        settle_conversion(&pool->ring.gpus, loader);
    ok = ok && pf_loader_plan(loader, err) && grow(pool, loader, err);
    if (ok) {
        pf_loader_describe(loader, pool);
        enrol(pool, loader);
    } else if (first) {
        empty(pool);
    }
    pthread_mutex_unlock(&pool->setup);
    return ok;
}
