/* Enqueued work: its order, its modelled times, and when it runs.
 *
 * Order and times are settled when the work is enqueued, so no thread plays the device. The bytes
 * move inside some later call, as the schedule chooses, and a host that waits sleeps until the
 * modelled time. */
#include <stdlib.h>
#include <string.h>

#include "tests/double/world.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"

void merge(moment *into, const moment *other)
{
    for (int i = 0; i < MAX_STREAMS; i++)
        into->after[i] = PF_MAX(into->after[i], other->after[i]);
    into->time = PF_MAX(into->time, other->time);
}

static bool precedes(const work *job, const moment *end)
{
    return job->number <= end->after[job->stream - world.streams];
}

bool has_been_seen(const moment *end)
{
    for (int i = 0; i < MAX_STREAMS; i++) {
        if (end->after[i] > world.seen.after[i])
            return false;
    }
    return end->time <= world.seen.time;
}

moment end_of(const context *owner)
{
    moment end = {0};
    for (const stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each->context && (!owner || each->context == owner))
            merge(&end, &each->tail);
    }
    return end;
}

void arrive(stream *on)
{
    merge(&on->tail, &world.seen);
    for (const stream *other = world.streams; other < world.streams + MAX_STREAMS; other++) {
        if (other->made_in == on->made_in && on->blocking && other->blocking &&
            (on->legacy || other->legacy))
            merge(&on->tail, &other->tail);
    }
    on->tail.time = PF_MAX(on->tail.time, world.now);
}

static bool reads_pinned(const work *job)
{
    return job->reads->block && job->reads->block->resource.kind != DEVICE_MEMORY;
}

static uint64_t checksum(const use *range)
{
    uint64_t sum = 0;
    uint64_t weighted = 0;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= range->size; at += sizeof word) {
        memcpy(&word, range->bytes + at, sizeof word);
        weighted += sum += word ^ word >> 32;
    }
    for (; at < range->size; at++)
        weighted += sum += range->bytes[at];
    return pf_mix(sum) ^ weighted;
}

static bool overlap(const use *these, const use *those)
{
    for (const use *a = these; a < these + MAX_USES && a->block; a++) {
        for (const use *b = those; b < those + MAX_USES && b->block; b++) {
            if (a->block == b->block && a->bytes < b->bytes + b->size &&
                b->bytes < a->bytes + a->size)
                return true;
        }
    }
    return false;
}

static void check_races(const work *job)
{
    for (const work *earlier = world.queue; earlier; earlier = earlier->next) {
        if (precedes(earlier, &job->moment))
            continue;
        if (overlap(job->reads, earlier->writes))
            breach(BREACH_RACE, "reads what %s may still be writing", earlier->name);
        else if (overlap(job->writes, earlier->reads) || overlap(job->writes, earlier->writes))
            breach(BREACH_RACE, "writes what %s may still be using", earlier->name);
    }
}

static void take_time(stream *on, int64_t nanoseconds, bool on_link)
{
    int64_t start = on_link ? PF_MAX(on->tail.time, on->context->link_free_at) : on->tail.time;
    on->tail.time = start + nanoseconds;
    if (on_link)
        on->context->link_free_at = on->tail.time;
    if (nanoseconds > 0 && world.span_count < MAX_SPANS)
        world.spans[world.span_count++] =
            (double_span){on_link, ordinal_of(on->context), start, on->tail.time};
}

void enqueue(stream *on, const work *job, int64_t nanoseconds, bool on_link)
{
    arrive(on);
    take_time(on, nanoseconds, on_link);
    work *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = *job;
    added->stream = on;
    added->number = on->tail.after[on - world.streams] = ++world.last_number;
    added->moment = on->tail;
    if (reads_pinned(added))
        added->checksum = checksum(added->reads);
    check_races(added);

    work **link = &world.queue;
    while (*link)
        link = &(*link)->next;
    *link = added;
    if (world.settings.schedule == SCHEDULE_EAGER)
        run_until(&added->moment);
}

void run_until(const moment *end)
{
    for (work *job = world.queue; job; job = job->next) {
        if (job->done || !precedes(job, end))
            continue;
        job->done = true;
        if (job->run)
            job->run(job);
        if (job->spoiled && job->writes->size > 0)
            job->writes->bytes[job->writes->size - 1] ^= 1;
    }
}

void run_some(void)
{
    if (world.settings.schedule != SCHEDULE_RANDOM)
        return;
    for (const work *job = world.queue; job; job = job->next) {
        if (!job->done && pf_random_below(&world.random, 16) == 0)
            run_until(&job->moment);
    }
}

void observe(const moment *end)
{
    run_until(end);
    merge(&world.seen, end);
    for (work **link = &world.queue; *link;) {
        work *job = *link;
        if (!precedes(job, end)) {
            link = &job->next;
            continue;
        }
        if (reads_pinned(job) && checksum(job->reads) != job->checksum)
            breach(BREACH_SOURCE, "the host rewrote pinned bytes that %s might still have read",
                   job->name);
        *link = job->next;
        free(job);
    }
}

void wait_until(moment end)
{
    while (world.now < end.time) {
        int64_t left = end.time - world.now;
        unlock_world();
        nanosleep(&(struct timespec){left / PF_NS_PER_SECOND, left % PF_NS_PER_SECOND}, NULL);
        lock_world();
    }
    observe(&end);
}

const work *find_user(const block *memory)
{
    for (const work *job = world.queue; job; job = job->next) {
        for (int i = 0; i < MAX_USES; i++) {
            if (job->reads[i].block == memory || job->writes[i].block == memory)
                return job;
        }
    }
    return NULL;
}
