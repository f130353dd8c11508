/* A reader's requests. Reads wait until the next submit, which joins those that are neighbours. */
#include <stdlib.h>
#include <string.h>

#include "workers/store/remote/client.h"
#include "workers/store/remote/disk_cache.h"
#include "workers/store/remote/object.h"

enum { MOST_JOINED = 16 };

/* A request, and the reads that it serves. One that was cancelled is NULL. */
typedef struct errand {
    pf_request request;
    pf_object *object;
    pf_piece pieces[MOST_JOINED];
    pf_read *reads[MOST_JOINED];
    size_t count;
} errand;

/* A read that has been begun and not yet reaped. */
typedef struct step {
    pf_read *read;
    pf_piece piece;  /* what is left to fetch, while it waits for a submit */
    errand *errand;  /* after that */
    pf_step_end end; /* once it has neither */
} step;

typedef struct queue {
    pf_client *client; /* once it is needed */
    size_t count, waiting, ended;
    step steps[PF_MAX_REQUESTS];
} queue;

static bool create(void **made, pf_io io, pinfeed_error *err)
{
    (void)io;
    return (*made = calloc(1, sizeof(queue))) || pf_fail_memory(err);
}

static void destroy(void *user)
{
    queue *self = user;
    pf_client_destroy(self->client);
    free(self);
}

static step *step_of(queue *self, const pf_read *read)
{
    step *found = self->steps;
    while (found->read != read)
        found++;
    return found;
}

static void end_step(queue *self, step *ending, pf_step_end end)
{
    self->waiting -= ending->piece.size > 0;
    *ending = (step){ending->read, .end = end};
    self->ended++;
}

static errand *new_errand(queue *self, pf_object *object)
{
    if (!self->client)
        self->client = pf_client_create(object->address.session->curl, NULL);
    errand *made = self->client ? calloc(1, sizeof *made) : NULL;
    if (made)
        made->object = pf_object_retain(object);
    return made;
}

static void free_errand(errand *done)
{
    free(done->request.body);
    pf_object_release(done->object);
    free(done);
}

/* ---- Beginning ---- */

static bool begin_opening(queue *self, pf_read *read)
{
    pf_object *object = pf_object_new(read->location, read->extent, &read->failure);
    if (!object || read->extent.edition) {
        read->file = object ? pf_object_as_file(object) : (pf_file){0};
        self->steps[self->count] = (step){read};
        end_step(self, &self->steps[self->count++], object ? PF_STEP_DONE : PF_STEP_FAILED);
        return true;
    }
    errand *opening = new_errand(self, object);
    pf_object_release(object);
    if (!opening)
        return false;
    opening->reads[opening->count++] = read;
    self->steps[self->count++] = (step){read, .errand = opening};
    pf_object_ask_for_head(opening->object, &opening->request);
    pf_client_start(self->client, &opening->request);
    return true;
}

static bool begin(void *user, pf_read *read)
{
    queue *self = user;
    if (self->count == PF_COUNT(self->steps))
        return false;
    if (read->state == PF_READ_OPENING)
        return begin_opening(self, read);
    pf_piece left = {read->extent.offset + read->filled, read->size - read->filled,
                     read->buffer + read->filled};
    step *added = &self->steps[self->count++];
    *added = (step){read, pf_object_fill(read->file.handle, left)};
    if (added->piece.size > 0) {
        self->waiting++;
    } else {
        read->filled = read->size;
        end_step(self, added, PF_STEP_DONE);
    }
    return true;
}

/* ---- Sending ---- */

static int compare_objects(const pf_object *a, const pf_object *b)
{
    if (a->version.edition != b->version.edition)
        return a->version.edition < b->version.edition ? -1 : 1;
    if (a->address.session != b->address.session)
        return (uintptr_t)a->address.session < (uintptr_t)b->address.session ? -1 : 1;
    return strcmp(a->address.url, b->address.url);
}

static int by_place(const void *left, const void *right)
{
    const step *a = *(step *const *)left, *b = *(step *const *)right;
    int order = compare_objects(a->read->file.handle, b->read->file.handle);
    return order ? order
                 : (a->piece.offset > b->piece.offset) - (a->piece.offset < b->piece.offset);
}

static bool may_take(const errand *joined, const step *next)
{
    const pf_request *request = &joined->request;
    return joined->count < MOST_JOINED &&
           compare_objects(joined->object, next->read->file.handle) == 0 &&
           pf_may_join(request->offset, request->offset + request->size, next->piece);
}

/* One request for the first of these steps and its neighbours. Gives how many it has taken. */
static size_t send_some(queue *self, step **sorted, size_t count)
{
    errand *joined = new_errand(self, sorted[0]->read->file.handle);
    if (!joined) {
        end_step(self, sorted[0], PF_STEP_GIVEN_UP);
        return 1;
    }
    do {
        step *next = sorted[joined->count];
        joined->pieces[joined->count] = next->piece;
        joined->reads[joined->count++] = next->read;
        joined->request = pf_object_request(joined->object, joined->pieces, joined->count);
        *next = (step){next->read, .errand = joined};
        self->waiting--;
    } while (joined->count < count && may_take(joined, sorted[joined->count]));
    pf_client_start(self->client, &joined->request);
    return joined->count;
}

static void send_waiting(queue *self)
{
    step *sorted[PF_MAX_REQUESTS];
    size_t count = 0;
    for (step *each = self->steps; count < self->waiting; each++) {
        if (each->piece.size > 0)
            sorted[count++] = each;
    }
    qsort(sorted, count, sizeof(step *), by_place);
    for (size_t sent = 0; sent < count;)
        sent += send_some(self, sorted + sent, count - sent);
}

/* ---- Ending ---- */

static pf_step_end deliver(errand *done, size_t number)
{
    pf_read *read = done->reads[number];
    pf_object *object = done->object;
    if (done->request.error.status != PINFEED_OK) {
        read->failure = done->request.error;
        return PF_STEP_FAILED;
    }
    if (read->state == PF_READ_OPENING) {
        pf_object_take_head(object, &done->request);
        read->file = pf_object_as_file(pf_object_retain(object));
    } else {
        pf_cache_put(&object->address, object->version.edition, done->pieces[number]);
        read->filled = read->size;
    }
    return PF_STEP_DONE;
}

static void submit(void *user, bool wait)
{
    queue *self = user;
    if (self->waiting > 0)
        send_waiting(self);
    if (!self->client)
        return;
    pf_client_run(self->client, wait && self->ended == 0);
    for (errand *done; (done = (errand *)pf_client_take(self->client));) {
        for (size_t i = 0; i < done->count; i++) {
            if (done->reads[i])
                end_step(self, step_of(self, done->reads[i]), deliver(done, i));
        }
        free_errand(done);
    }
}

static pf_read *reap(void *user, pf_step_end *end)
{
    queue *self = user;
    if (self->ended == 0)
        return NULL;
    step *found = self->steps;
    while (found->errand || found->piece.size > 0)
        found++;
    pf_read *read = found->read;
    *end = found->end;
    *found = self->steps[--self->count];
    self->ended--;
    return read;
}

static void cancel(void *user, pf_read *read)
{
    queue *self = user;
    step *cancelled = step_of(self, read);
    errand *shared = cancelled->errand;
    if (shared || cancelled->piece.size > 0)
        end_step(self, cancelled, PF_STEP_GIVEN_UP);
    bool is_wanted = false;
    for (size_t i = 0; shared && i < shared->count; i++) {
        if (shared->reads[i] == read) {
            shared->reads[i] = NULL;
            shared->pieces[i].out = NULL;
        }
        is_wanted |= shared->reads[i] != NULL;
    }
    if (shared && !is_wanted) {
        pf_client_abort(self->client, &shared->request);
        free_errand(shared);
    }
}

const pf_queue_ops pf_remote_queue = {create, destroy, begin, submit, reap, cancel};
