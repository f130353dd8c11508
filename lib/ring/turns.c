#include "lib/ring/turns.h"

#include <inttypes.h>

enum { RUN_THAT_SHOWS_A_SWITCH = 2 };

void pf_sharing_ask(pf_ring *ring, pinfeed_loader *loader)
{
    if (ring->favourite != loader)
        ring->favourite_run = 0;
    ring->favourite = loader;
    bool switched = ring->favourite_run >= RUN_THAT_SHOWS_A_SWITCH;
    for (pinfeed_loader *other = ring->loaders; other; other = other->next) {
        if (other != loader)
            pf_ring_rewind(ring, other, other->waiting || other->timed_out_at || !switched);
    }
}

/* Slots of one kind, and how many of them callers hold. */
typedef struct slot_usage {
    const char *option;
    int total, held, held_by_asker;
    const pinfeed_loader *other; /* one that holds some of the rest */
} slot_usage;

static void count_held(slot_usage *usage, const pinfeed_loader *holder, const pinfeed_loader *asker)
{
    usage->held++;
    if (holder == asker)
        usage->held_by_asker++;
    else
        usage->other = holder;
}

static slot_usage host_usage(const pf_ring *ring, const pinfeed_loader *asker)
{
    slot_usage usage = {"slots", ring->slot_count};
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        bool held = false;
        for (int i = 0; i < slot->part_count; i++)
            held = held || slot->parts[i].held;
        if (held && !slot->retired)
            count_held(&usage, slot->loader, asker);
    }
    return usage;
}

static slot_usage device_usage(const pf_ring *ring, int lane, const pinfeed_loader *asker)
{
    slot_usage usage = {"device_slots", ring->device_slot_count};
    for (const pf_device_slot *slot = ring->lanes[lane].slots; slot; slot = slot->next) {
        if (slot->user && slot->user->held && !slot->retired)
            count_held(&usage, slot->user->slot->loader, asker);
    }
    return usage;
}

static slot_usage tightest_usage(const pf_ring *ring, const pinfeed_loader *asker)
{
    slot_usage tightest = host_usage(ring, asker);
    for (int lane = 0; pf_settings_managed(&asker->settings) && lane < ring->gpus.count; lane++) {
        slot_usage device = device_usage(ring, lane, asker);
        if (device.total - device.held < tightest.total - tightest.held)
            tightest = device;
    }
    return tightest;
}

static bool fail_all_held(const slot_usage *usage, pinfeed_error *err)
{
    if (!usage->other)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "you hold all %d of the loader's %s; call pinfeed_release on a batch before "
                       "asking for another, or raise %s",
                       usage->total, usage->option, usage->option);
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "you hold all %d of the pool's %s: %d from this loader and %d from others, such "
                   "as the pool's loader number %d (batch_size %" PRId64
                   "); call pinfeed_release on one, or raise %s",
                   usage->total, usage->option, usage->held_by_asker,
                   usage->held - usage->held_by_asker, usage->other->number,
                   usage->other->info.batch_size, usage->option);
}

/* Whether another loader's prefetched slots may be taken. Two that poll must not keep taking each
 * other's, so they give each other time to come back. */
static bool may_evict(const pinfeed_loader *asker, const pinfeed_loader *other)
{
    if (other->waiting || other->queued == 0)
        return false;
    return !other->timed_out_at || asker->timeout_ms < 0 ||
           pf_now() - other->timed_out_at >= PF_SHARING_PATIENCE;
}

bool pf_sharing_make_room(pf_ring *ring, pinfeed_loader *loader, pinfeed_error *err)
{
    if (ring->paused)
        return true;
    slot_usage usage = tightest_usage(ring, loader);
    if (usage.held >= usage.total)
        return fail_all_held(&usage, err);

    int parked = 0;
    for (const pinfeed_loader *other = ring->loaders; other; other = other->next)
        parked += other->waiting ? 0 : other->queued;
    if (usage.held + parked < usage.total)
        return true;
    /* Without the favour, the slots that this frees would only be refilled for their last user. */
    ring->favourite = loader;
    for (pinfeed_loader *other = ring->loaders; other; other = other->next) {
        if (may_evict(loader, other)) {
            other->timed_out_at = 0;
            pf_ring_rewind(ring, other, 0);
        }
    }
    return true;
}
