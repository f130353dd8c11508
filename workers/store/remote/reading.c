/* Reads that block. One request for each would leave the thread waiting nearly all of its time. So
 * a large read is split, a scan is read ahead of, and ranges that were announced come together. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "workers/store/remote/disk_cache.h"
#include "workers/store/remote/object.h"

#define PART_BYTES (8 * PF_MIB)
#define MOST_WITHOUT_RANGES                                                                        \
    (64 * PF_MIB) /* so much is fetched whole, if it can be no other way                           \
                   */

/* A scan goes forward in steps that take less time to fetch than a request does. */
#define LONGEST_STEP (512 * PF_KIB)
#define LEAST_WINDOW (64 * PF_KIB)

/* The ranges of an object that one thread has fetched before their time, or means to. */
typedef struct pf_stash {
    struct pf_stash *next;
    pthread_t thread;
    uint8_t *bytes; /* NULL until the pieces are fetched */
    size_t size, count;
    uint64_t last_end; /* of the thread's latest read */
    size_t window;     /* what a scan fetches next */
    pf_piece pieces[PF_STASH_PIECES];
} pf_stash;

/* NULL if memory is short, and then nothing is fetched early. */
static pf_stash *own_stash(pf_object *object)
{
    pf_stash *stash = object->stashes;
    while (stash && !pthread_equal(stash->thread, pthread_self()))
        stash = stash->next;
    if (stash || !(stash = calloc(1, sizeof *stash)))
        return stash;
    stash->thread = pthread_self();
    stash->next = object->stashes;
    while (!atomic_compare_exchange_weak(&object->stashes, &stash->next, stash))
        continue;
    return stash;
}

static void empty(pf_stash *stash)
{
    free(stash->bytes);
    stash->bytes = NULL;
    stash->size = stash->count = 0;
}

void pf_stashes_free(pf_object *object)
{
    for (pf_stash *stash = atomic_exchange(&object->stashes, NULL), *next; stash; stash = next) {
        next = stash->next;
        empty(stash);
        free(stash);
    }
}

static void announce(pf_stash *stash, uint64_t offset, size_t size)
{
    stash->pieces[stash->count++] = (pf_piece){offset, size};
    stash->size += size;
}

void pf_remote_expect(const pf_file *file, uint64_t offset, size_t size)
{
    pf_object *object = file->handle;
    pf_stash *stash = object->is_kept ? own_stash(object) : NULL;
    if (stash && stash->bytes)
        empty(stash);
    if (stash && stash->count < PF_STASH_PIECES && size <= PF_STASH_BYTES - stash->size)
        announce(stash, offset, size);
}

/* ---- Fetching ---- */

static int by_offset(const void *left, const void *right)
{
    const pf_piece *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The pieces are in rising order. */
static bool fetch(const pf_object *object, pf_piece *pieces, size_t count, pinfeed_error *err)
{
    pf_request *requests = calloc(count + 1, sizeof *requests);
    if (!requests)
        return pf_fail_memory(err);
    size_t made = 0;
    for (size_t first = 0, last; first < count; first = last) {
        uint64_t start = pieces[first].offset, end = start + pieces[first].size;
        for (last = first + 1; last < count && pf_may_join(start, end, pieces[last]); last++)
            end = PF_MAX(end, pieces[last].offset + pieces[last].size);
        requests[made++] = pf_object_request(object, pieces + first, last - first);
    }
    bool ok = pf_session_fetch(object->address.session, requests, made, err);
    free(requests);
    return ok;
}

static bool fetch_in_parts(const pf_object *object, pf_piece whole, pinfeed_error *err)
{
    size_t most = object->version.takes_ranges ? PART_BYTES : whole.size;
    size_t count = (whole.size - 1) / most + 1;
    pf_piece *parts = calloc(count, sizeof *parts);
    if (!parts)
        return pf_fail_memory(err);
    for (size_t i = 0, at = 0; i < count; i++, at += most)
        parts[i] = (pf_piece){whole.offset + at, PF_MIN(most, whole.size - at), whole.out + at};
    bool ok = fetch(object, parts, count, err);
    free(parts);
    return ok;
}

/* What the disk cache has is left out, since a read looks there first. */
static bool fetch_stash(const pf_object *object, pf_stash *stash, pinfeed_error *err)
{
    uint8_t *out = stash->bytes = malloc(PF_MAX(stash->size, 1));
    size_t count = 0;
    for (size_t i = 0; out && i < stash->count; i++) {
        pf_piece piece = {stash->pieces[i].offset, stash->pieces[i].size, out};
        if (pf_cache_get(&object->address, object->version.edition, piece))
            continue;
        stash->pieces[count++] = piece;
        out += piece.size;
    }
    stash->count = count;
    qsort(stash->pieces, count, sizeof *stash->pieces, by_offset);
    if (out ? fetch(object, stash->pieces, count, err) : pf_fail_memory(err))
        return true;
    empty(stash);
    return false;
}

/* ---- Reading ---- */

static const pf_piece *holder_of(const pf_stash *stash, pf_piece wanted)
{
    for (const pf_piece *piece = stash->pieces; piece < stash->pieces + stash->count; piece++) {
        if (piece->offset <= wanted.offset &&
            wanted.offset + wanted.size <= piece->offset + piece->size)
            return piece;
    }
    return NULL;
}

/* For a read that the stash does not hold. The window doubles for as long as the scan goes on. */
static void plan_window(const pf_object *object, pf_stash *stash, pf_piece wanted)
{
    uint64_t size = object->version.size;
    bool is_scan = wanted.offset + wanted.size > stash->last_end &&
                   wanted.offset <= stash->last_end + LONGEST_STEP;
    stash->window = is_scan ? PF_CLAMP(2 * stash->window, LEAST_WINDOW, PF_STASH_BYTES) : 0;
    empty(stash);
    if (!object->version.takes_ranges && size <= MOST_WITHOUT_RANGES)
        announce(stash, 0, size);
    else if (wanted.size < stash->window)
        announce(stash, wanted.offset, PF_MIN(stash->window, size - wanted.offset));
}

static bool read_rest(pf_object *object, pf_piece wanted, pinfeed_error *err)
{
    pf_stash *stash = own_stash(object);
    if (!stash)
        return pf_fail_memory(err);
    if (!object->is_kept && !holder_of(stash, wanted))
        plan_window(object, stash, wanted);
    stash->last_end = wanted.offset + wanted.size;
    if (!stash->bytes && holder_of(stash, wanted) && !fetch_stash(object, stash, err))
        return false;
    const pf_piece *holder = stash->bytes ? holder_of(stash, wanted) : NULL;
    if (!holder)
        return fetch_in_parts(object, wanted, err);
    memcpy(wanted.out, holder->out + (wanted.offset - holder->offset), wanted.size);
    return true;
}

bool pf_remote_read(const pf_file *file, uint64_t offset, void *out, size_t size,
                    pinfeed_error *err)
{
    pf_object *object = file->handle;
    pf_piece rest = pf_object_fill(object, (pf_piece){offset, size, out});
    pinfeed_error why;
    if (rest.size == 0)
        return true;
    if (!read_rest(object, rest, &why))
        return pf_session_note(object->path, &why, err);
    pf_cache_put(&object->address, object->version.edition, rest);
    return true;
}
