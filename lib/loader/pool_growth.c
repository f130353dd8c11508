/* Growing a pool for a loader that needs more than it has. */
#include "lib/loader/pool.h"
#include "lib/plan/cost.h"
#include "lib/plan/variants.h"
#include "lib/ring/blocks.h"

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
    for (pf_client *client = ring->clients; client; client = client->next)
        pf_ring_rewind(ring, client, 0);
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        while (is_in_transit(slot))
            pf_ring_await_slots(ring);
    }
    pf_ring_unlock(ring);
}

/* The old goes before the new comes, so that the two never add up. If the new cannot be had, the
 * old is made again for the loaders that are there. */
static bool regrow(pinfeed_pool *pool, const pf_needs *new, pinfeed_error *err)
{
    pf_ring *ring = &pool->ring;
    const pf_needs *old = &pool->needs;
    bool ok = true;
    bool restored = true;
    bool new_workers = !pf_same_workers(&old->workers, &new->workers);
    if (new_workers) {
        pf_threads_stop(&pool->threads);
        ok = pf_threads_start(&pool->threads, &new->workers, pool->io, err);
    }
    if (ok && !pf_same_ring(&old->ring, &new->ring)) {
        pf_blocks_retire(ring);
        ok = pf_blocks_create(ring, &new->ring, err);
        restored = ok || pf_blocks_create(ring, &old->ring, NULL);
    }
    if (!ok && new_workers) {
        pf_threads_stop(&pool->threads);
        restored = pf_threads_start(&pool->threads, &old->workers, pool->io, NULL) && restored;
    }
    pinfeed_error lost;
    pf_error_set(&lost, PINFEED_ERROR_DEVICE,
                 "the pool lost its memory while growing for another loader; close its loaders");
    pf_ring_lock(ring);
    if (ok)
        pool->needs = *new;
    if (!restored)
        pf_ring_fail(ring, &lost);
    pf_ring_unlock(ring);
    return ok;
}

/* What a pool's loaders keep outside it, and the largest of their budgets. */
typedef struct allowance {
    size_t own_bytes, memory, device_memory;
} allowance;

static void allow_for(allowance *all, const pf_pipeline *pipeline)
{
    const pinfeed_config *config = &pipeline->settings.config;
    size_t caches = pipeline->plan.seek_cache + pipeline->plan.image_cache;
    size_t lists = pf_add(pipeline->source->resident_bytes, pf_variants_bytes(pipeline));
    all->own_bytes = pf_add(all->own_bytes, pf_add(caches, lists));
    all->memory = PF_MAX(all->memory, pf_budget_cap(config->memory));
    all->device_memory = PF_MAX(all->device_memory, pf_budget_cap(config->device_memory));
}

static bool fail_together(const char *option, size_t least, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_MEMORY,
                   "%s: with the loaders that are on its pool, the least that works is %zu bytes",
                   option, least);
}

/* One loader's many slots and another's large ones can add up to more than either allows. Their
 * caches add up too; the shared scratch gives way to them. */
static bool fit_budgets(pf_ring *ring, const pinfeed_loader *loader, pf_needs *new,
                        pinfeed_error *err)
{
    allowance all = {0};
    allow_for(&all, &loader->pipeline);
    pf_ring_lock(ring);
    for (const pf_client *other = ring->clients; other; other = other->next)
        allow_for(&all, other->pipeline);
    pf_ring_unlock(ring);

    if (!pf_fit_device_scratch(&new->ring, all.device_memory))
        return fail_together("device_memory", pf_bytes_per_device(&new->ring), err);
    size_t *shared = &new->workers.shared_scratch;
    size_t least_shared = PF_MIN(*shared, PF_LEAST_SHARED_SCRATCH);
    size_t fixed = pf_add(pf_cost_of_pool(new, ring->gpus.count).host_bytes, all.own_bytes);
    if (pf_add(fixed, least_shared) > all.memory)
        return fail_together("memory", pf_add(fixed, least_shared), err);
    *shared = PF_MIN(*shared, all.memory - fixed);
    return true;
}

bool pf_pool_grow(pinfeed_pool *pool, const pinfeed_loader *loader, pinfeed_error *err)
{
    pf_ring *ring = &pool->ring;
    pf_needs new = pf_needs_cover(&pool->needs, &loader->pipeline.plan.pool);
    if (!fit_budgets(ring, loader, &new, err))
        return false;
    if (pf_same_workers(&pool->needs.workers, &new.workers) &&
        pf_same_ring(&pool->needs.ring, &new.ring)) {
        pf_ring_lock(ring);
        pool->needs = new; /* the same memory, of which less may now give way */
        pf_ring_unlock(ring);
        return true;
    }
    pause_ring(ring);
    bool ok = regrow(pool, &new, err);
    pf_ring_lock(ring);
    ring->paused = false;
    pthread_cond_signal(&ring->work);
    pthread_cond_broadcast(&ring->progress);
    pf_ring_unlock(ring);
    return ok;
}
