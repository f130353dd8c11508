#include "lease.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu.h"

#define LEGACY_STREAM ((pinfeed_stream)1)
#define PER_THREAD_STREAM ((pinfeed_stream)2)

enum { ALIGNMENT = 256, MOST_STREAMS = 16, HOST = -1, CUDA_OUT_OF_MEMORY = 2 };

typedef enum loan_state { HELD, RELEASING, PUT_OFF } loan_state;

struct lease {
    atomic_int shares;
    void *copy; /* NULL if this is the start of a loan */
    int gpu;    /* the one that the memory is on or pinned for, or HOST */
    pid_t process;
};

typedef struct loan {
    lease lease;
    pinfeed_batch *batch;
    long ring;

    /* Those that may read it. It was taken on the first, and is released on the last. */
    pinfeed_stream streams[MOST_STREAMS];
    int stream_count;
    bool other_streams; /* unknown ones may read it too */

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
        if (each->state != HELD || each->lease.gpu != HOST || each->lease.process != getpid())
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
    const pinfeed_loader_info *info = pinfeed_describe(loader);
    *taken = (loan){
        .lease.shares = 1,
        .lease.gpu = info->device_count ? info->devices[0] : HOST,
        .lease.process = getpid(),
        .ring = ring,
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
    *copied = (lease){.shares = 1, .copy = memcpy(block, data, size), .gpu = HOST};
    return copied;
}

lease *lease_copy_on_gpu(const lease *batch, const void *data, size_t size, pinfeed_error *err)
{
    if (batch->process != getpid()) {
        fail(err, PINFEED_ERROR_USAGE, "CUDA does not work in a child of fork()");
        return NULL;
    }
    lease *copied = malloc(sizeof *copied);
    if (!copied) {
        fail(err, PINFEED_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    *copied = (lease){.shares = 1, .gpu = batch->gpu, .process = batch->process};
    int result = gpu_copy(batch->gpu, ((const loan *)batch)->streams[0], data, size, &copied->copy);
    if (result == 0)
        return copied;
    free(copied);
    fail(err, result == CUDA_OUT_OF_MEMORY ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_DEVICE,
         gpu_error_name(result));
    return NULL;
}

/* ---- Using ---- */

void *lease_contents(const lease *held)
{
    return held->copy ? held->copy : ((const loan *)held)->batch;
}

bool lease_use_on(lease *held, pinfeed_stream stream, bool other_streams, pinfeed_error *err)
{
    if (held->copy)
        return true;
    loan *used = (loan *)held;
    used->other_streams |= other_streams;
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
static bool release_on_streams(const loan *ended, bool finish)
{
    pinfeed_stream last = ended->streams[ended->stream_count - 1];
    /* Handing over from the last too finds a capture on it, which finishing would break. */
    for (int i = 0; i < ended->stream_count - !finish; i++) {
        if (pinfeed_hand_over(ended->batch, ended->streams[i], last, NULL) == PINFEED_ERROR_USAGE)
            return false;
    }
    if (finish)
        gpu_finish();
    return pinfeed_release(ended->batch, last) != PINFEED_ERROR_USAGE;
}

/* The legacy stream was the primary context's when it was named, whatever is current by now. */
static bool release(const loan *ended)
{
    if (ended->lease.process != getpid())
        return true;
    int gpu = ended->lease.gpu;
    bool entered = gpu != HOST && gpu_enter(gpu) == 0;
    bool released = release_on_streams(ended, entered && ended->other_streams);
    if (entered)
        gpu_leave(gpu);
    return released;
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

static void free_copy(lease *copied)
{
    if (copied->gpu == HOST) {
        free(copied->copy); /* the lease lies at its end */
        return;
    }
    if (copied->process == getpid())
        gpu_free(copied->gpu, copied->copy);
    free(copied);
}

void lease_drop(lease *held)
{
    if (atomic_fetch_sub(&held->shares, 1) > 1)
        return;
    if (held->copy) {
        free_copy(held);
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
