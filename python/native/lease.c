#include "lease.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LEGACY_STREAM ((pinfeed_stream)1)
#define PER_THREAD_STREAM ((pinfeed_stream)2)

enum { ALIGNMENT = 256, MOST_STREAMS = 16 };

typedef enum loan_state { HELD, RELEASING, PUT_OFF } loan_state;

struct lease {
    atomic_int shares;
    void *copy; /* NULL if this is the start of a loan */
};

typedef struct loan {
    lease lease;
    pinfeed_batch *batch;
    long ring;
    pid_t process;
    bool pageable;

    /* Those that may read it. It was taken on the first, and is released on the last. */
    pinfeed_stream streams[MOST_STREAMS];
    int stream_count;

    /* Under `lock` */
    struct loan *next;
    loan_state state;
} loan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static loan *loans; /* no more than there are slots */

/* ---- fork() ---- */

/* The ring is not mapped in a child, where reading a kept tensor would then crash. No worker writes
 * to a leased slot, so it can be inherited, unless copy-on-write would move pinned pages. */
static void advise_leased_pages(int advice)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (const loan *each = loans; each; each = each->next) {
        if (each->state != HELD || !each->pageable || each->process != getpid())
            continue;
        const pinfeed_batch_info *info = pinfeed_describe_batch(each->batch);
        size_t lead = (uintptr_t)info->base % page;
        madvise((char *)info->base - lead, lead + info->bytes, advice);
    }
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    advise_leased_pages(MADV_DOFORK);
}

static void after_fork(void)
{
    advise_leased_pages(MADV_DONTFORK); /* in the child, none is this process's */
    pthread_mutex_unlock(&lock);
}

bool lease_watch_forks(void)
{
    static bool watching;
    watching = watching || pthread_atfork(before_fork, after_fork, after_fork) == 0;
    return watching;
}

/* ---- Taking ---- */

static bool fail(pinfeed_error *err, pinfeed_status status, const char *message)
{
    *err = (pinfeed_error){.status = status, .index = -1};
    snprintf(err->message, sizeof err->message, "%s", message);
    return false;
}

/* Handle 2 means another stream on each thread, and any thread may drop a lease. The legacy stream
 * is ordered with all of them, so it stands in. */
static pinfeed_stream for_any_thread(pinfeed_stream stream)
{
    return !stream || stream == PER_THREAD_STREAM ? LEGACY_STREAM : stream;
}

lease *lease_next(pinfeed_loader *loader, pinfeed_stream stream, long ring, pinfeed_error *err)
{
    lease_sweep();
    loan *taken = malloc(sizeof *taken);
    if (!taken) {
        fail(err, PINFEED_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    *taken = (loan){
        .lease.shares = 1,
        .ring = ring,
        .process = getpid(),
        .pageable = pinfeed_describe(loader)->device_count == 0,
        .streams = {for_any_thread(stream)},
        .stream_count = 1,
    };
    if (pinfeed_next(loader, taken->streams[0], &taken->batch, err) != PINFEED_OK) {
        free(taken);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    taken->next = loans;
    loans = taken;
    pthread_mutex_unlock(&lock);
    return &taken->lease;
}

lease *lease_copy(const void *data, size_t size)
{
    void *block;
    size_t padded = (size + sizeof(lease) - 1) / sizeof(lease) * sizeof(lease);
    if (posix_memalign(&block, ALIGNMENT, padded + sizeof(lease)) != 0)
        return NULL;
    lease *copied = (lease *)((char *)block + padded);
    *copied = (lease){.shares = 1, .copy = memcpy(block, data, size)};
    return copied;
}

/* ---- Using ---- */

void *lease_contents(const lease *held)
{
    return held->copy ? held->copy : ((const loan *)held)->batch;
}

bool lease_use_on(lease *held, pinfeed_stream stream, pinfeed_error *err)
{
    if (held->copy)
        return true;
    loan *used = (loan *)held;
    stream = for_any_thread(stream);
    for (int i = 0; i < used->stream_count; i++) {
        if (used->streams[i] == stream)
            return true;
    }
    if (used->stream_count == MOST_STREAMS)
        return fail(err, PINFEED_ERROR_USAGE, "a batch can be read on at most 16 streams");
    if (pinfeed_hand_over(used->batch, used->streams[0], stream, err) != PINFEED_OK)
        return false;
    used->streams[used->stream_count++] = stream;
    return true;
}

lease *lease_share(lease *held)
{
    atomic_fetch_add(&held->shares, 1);
    return held;
}

int lease_count(long ring)
{
    int count = 0;
    pthread_mutex_lock(&lock);
    for (const loan *each = loans; each; each = each->next)
        count += each->ring == ring;
    pthread_mutex_unlock(&lock);
    return count;
}

/* ---- Giving back ---- */

/* False if the batch is still held. If CUDA has failed, the next pinfeed_next reports it. */
static bool release(const loan *ended)
{
    if (ended->process != getpid())
        return true;
    pinfeed_stream last = ended->streams[ended->stream_count - 1];
    for (int i = 0; i < ended->stream_count - 1; i++) {
        if (pinfeed_hand_over(ended->batch, ended->streams[i], last, NULL) == PINFEED_ERROR_USAGE)
            return false;
    }
    return pinfeed_release(ended->batch, last) != PINFEED_ERROR_USAGE;
}

/* A loan counts until its slot is free, so that lease_count never says too few. */
static bool end_loan(loan *ended)
{
    bool released = release(ended);
    pthread_mutex_lock(&lock);
    ended->state = PUT_OFF;
    if (released) {
        loan **link = &loans;
        while (*link != ended)
            link = &(*link)->next;
        *link = ended->next;
        free(ended);
    }
    pthread_mutex_unlock(&lock);
    return released;
}

void lease_drop(lease *held)
{
    if (atomic_fetch_sub(&held->shares, 1) > 1)
        return;
    if (held->copy) {
        free(held->copy);
        return;
    }
    loan *ended = (loan *)held;
    pthread_mutex_lock(&lock);
    ended->state = RELEASING;
    pthread_mutex_unlock(&lock);
    end_loan(ended);
}

static loan *claim_put_off(void)
{
    pthread_mutex_lock(&lock);
    loan *found = loans;
    while (found && found->state != PUT_OFF)
        found = found->next;
    if (found)
        found->state = RELEASING;
    pthread_mutex_unlock(&lock);
    return found;
}

void lease_sweep(void)
{
    loan *found;
    while ((found = claim_put_off()) && end_loan(found))
        continue;
}
