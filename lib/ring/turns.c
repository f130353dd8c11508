#include "lib/ring/turns.h"

#include <inttypes.h>

enum { RUN_THAT_SHOWS_A_SWITCH = 2 };

void pf_turns_ask(pf_ring *ring, pf_client *client)
{
    if (ring->favourite != client)
        ring->favourite_run = 0;
    ring->favourite = client;
    bool switched = ring->favourite_run >= RUN_THAT_SHOWS_A_SWITCH;
    for (pf_client *other = ring->clients; other; other = other->next) {
        if (other != client)
            pf_ring_rewind(ring, other, other->waiting || other->timed_out_at || !switched);
    }
}

/* Slots of one kind, and how many of them callers hold. */
typedef struct slot_usage {
    const char *option;
    int total, held, held_by_asker;
    const pf_client *other; /* one that holds some of the rest */
} slot_usage;

static void count_held(slot_usage *usage, const pf_client *holder, const pf_client *asker)
{
    usage->held++;
    if (holder == asker)
        usage->held_by_asker++;
    else
        usage->other = holder;
}

static slot_usage host_usage(const pf_ring *ring, const pf_client *asker)
{
    slot_usage usage = {"slots", ring->slot_count};
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        bool held = false;
        for (int i = 0; i < slot->part_count; i++)
            held = held || slot->parts[i].held;
        if (held && !slot->retired)
            count_held(&usage, slot->client, asker);
    }
    return usage;
}

static slot_usage device_usage(const pf_ring *ring, int lane, const pf_client *asker)
{
    slot_usage usage = {"device_slots", ring->device_slot_count};
    for (const pf_device_slot *slot = ring->lanes[lane].slots; slot; slot = slot->next) {
        if (slot->user && slot->user->held && !slot->retired)
            count_held(&usage, slot->user->slot->client, asker);
    }
    return usage;
}

static slot_usage tightest_usage(const pf_ring *ring, const pf_client *asker)
{
    slot_usage tightest = host_usage(ring, asker);
    for (int lane = 0; pf_settings_managed(&asker->pipeline->settings) && lane < ring->gpus.count;
         lane++) {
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
                   usage->other->pipeline->batching.batch_size, usage->option);
}

/* Whether another client's prefetched slots may be taken. Two that poll must not keep taking each
 * other's, so they give each other time to come back. */
static bool may_evict(const pf_client *other, bool asker_polls)
{
    if (other->waiting || other->queued == 0)
        return false;
    return !other->timed_out_at || !asker_polls ||
           pf_now() - other->timed_out_at >= PF_TURN_PATIENCE;
}

bool pf_turns_make_room(pf_ring *ring, pf_client *client, bool polls, pinfeed_error *err)
{
    if (ring->paused)
        return true;
    slot_usage usage = tightest_usage(ring, client);
    if (usage.held >= usage.total)
        return fail_all_held(&usage, err);

    int parked = 0;
    for (const pf_client *other = ring->clients; other; other = other->next)
        parked += other->waiting ? 0 : other->queued;
    if (usage.held + parked < usage.total)
        return true;
    /* Without the favour, the slots that this frees would only be refilled for their last user. */
    ring->favourite = client;
    for (pf_client *other = ring->clients; other; other = other->next) {
        if (may_evict(other, polls)) {
            other->timed_out_at = 0;
            pf_ring_rewind(ring, other, 0);
        }
    }
    return true;
}
