/* The double's state. One lock guards all of it, and is held between begin_call and end_call. */
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <pthread.h>

#include "tests/double/double.h"
#include "workers/base/random.h"

enum { MAX_STREAMS = 128, MAX_NESTING = 8, MAX_SPANS = 4096 };
enum { MAX_USES = 8, MOST_ARGUMENT_BYTES = 4096 /* on any GPU */ };

/* A vector clock. Work is numbered in the order of its calls, and a moment lies after each stream's
 * work up to the number that it has for that stream. */
typedef struct moment {
    uint32_t after[MAX_STREAMS];
    int64_t time; /* when the model says that all of that work is done */
} moment;

typedef struct CUctx_st {
    int retains;
    bool trainer_retains;
    CUresult sticky_error;
    int64_t link_free_at;
} context;

typedef struct CUstream_st {
    context *context; /* a primary one; NULL if this entry was never used */
    context *made_in; /* that, or its green context */
    bool alive;
    bool trainers, legacy, blocking, capturing;
    const void *thread; /* whose stream 2 this is */
    moment tail;
} stream;

/* What memory, events and modules start with. */
typedef struct resource {
    struct resource *next;
    context *context;
    enum { DEVICE_MEMORY, HOST_MEMORY, REGISTERED_MEMORY, EVENT, MODULE } kind;
} resource;

typedef struct block {
    resource resource;
    uintptr_t address; /* a device's address faults on the host, as a real one would */
    uint8_t *bytes;
    size_t size;
} block;

typedef struct use {
    block *block; /* NULL for none */
    uint8_t *bytes;
    size_t size;
} use;

/* A copy, a kernel or a host function. It is remembered until the host has seen it finish. */
typedef struct work {
    struct work *next;
    const char *name;
    stream *stream;
    uint32_t number;
    moment moment;
    use reads[MAX_USES], writes[MAX_USES]; /* a copy has one of each */
    CUmodule module;
    unsigned blocks_x, blocks_y, threads;
    bool spoiled;      /* the last byte of its first output gets one bit wrong */
    uint64_t checksum; /* of pinned bytes that it reads */
    void (*run)(const struct work *work);
    bool done;
    _Alignas(max_align_t) uint8_t arguments[MOST_ARGUMENT_BYTES];
} work;

typedef struct thread_state {
    context *own_context; /* from double_set_device */
    context *pushed[MAX_NESTING];
    int depth;
    CUstreamCaptureMode mode;
    bool in_callback;
    const char *call; /* the one in progress, */
    CUresult result;  /* and what it will return */
} thread_state;

typedef struct world_state {
    double_settings settings;
    double_counts counts;
    bool initialised, forked, allocation_forbidden;
    bool erred; /* some call has failed, which excuses drastic ways of cleaning up */
    int64_t fault_candidates;
    unsigned breaches;
    char first_breach[512];

    context contexts[DOUBLE_MAX_DEVICES];
    context green_contexts[DOUBLE_MAX_DEVICES]; /* only their addresses count */
    stream streams[MAX_STREAMS];
    resource *resources;

    /* The devices' clock, which stands still while the lock is held: a real driver would spend no
     * time on checksums or on moving the bytes. It is `lag` behind CLOCK_MONOTONIC. */
    int64_t now, lag;

    work *queue; /* oldest first */
    uint32_t last_number;
    moment seen; /* what any host thread has waited for */
    pf_random random;
    double_span spans[MAX_SPANS];
    size_t span_count;
} world_state;

extern world_state world;
extern _Thread_local thread_state this_thread;

/* ---- calls.c ---- */

enum call_traits {
    BEFORE_INIT = 1 << 0,       /* allowed before cuInit */
    IN_CONTEXT = 1 << 1,        /* needs a current context, and fails once that has died */
    ALLOCATES = 1 << 2,         /* not for the steady state */
    GIVES_BACK = 1 << 3,        /* takes effect even when it fails */
    UNSAFE_IN_CAPTURE = 1 << 4, /* unless the thread's mode is relaxed */
};

void lock_world(void);
void unlock_world(void);

/* True if the call should take effect. Either way, end_call must follow, and gives its result. */
bool begin_call(const char *name, unsigned traits);
CUresult end_call(void);

/* The same for the controls, which have no checks. */
void begin_control(const char *name);

/* Make the call in progress fail: as a correct program may see, or through the caller's fault. */
void refuse(CUresult result);
__attribute__((format(printf, 2, 3))) void breach(double_breach kind, const char *format, ...);

/* ---- resources.c ---- */

/* `size` zeroed bytes that start with a resource of the current context. */
void *add_resource(int kind, size_t size);
void remove_resource(resource *gone);

/* Breaches, and gives NULL, unless `handle` is a live resource of that kind. */
void *find_resource(const void *handle, int kind);

/* Breaches if the library has anything left in `owner`. */
void check_empty(const context *owner);

/* ---- devices.c ---- */

/* Not 0, so that an ordinal cannot pass for a handle. */
enum { FIRST_DEVICE_HANDLE = 100 };

context *context_of(CUdevice device);

/* ---- contexts.c ---- */

/* The thread's context as the driver names it, and the primary one that holds its state. */
context *current_handle(void);
context *current_context(void);
int ordinal_of(const context *device);

/* Breaches unless `owner` is current. */
bool check_current(const context *owner);

/* Arranges for the calling thread to be checked when it ends. */
void watch_thread(void);

/* ---- memory.c ---- */

/* Breach, and give false, unless the range lies in one allocation of the right kind. */
bool use_device_memory(use *range, uintptr_t address, size_t size, const context *owner);
bool use_pinned_memory(use *range, const void *address, size_t size);

bool is_memory(const resource *thing);
block *find_block(uintptr_t address);
void discard_block(block *memory);

/* ---- streams.c ---- */

stream *add_stream(bool trainers, bool blocking);

/* The stream that work for `handle` goes to. Breaches, and gives NULL, if it cannot take any. */
stream *usable_stream(CUstream handle);

bool capture_in_progress(void);

/* ---- work.c ---- */

void merge(moment *into, const moment *other);

/* Brings a stream up to a call that has just arrived on it. */
void arrive(stream *on);

/* `job` has its name, ranges, arguments and `run`. Those on the link queue for it. */
void enqueue(stream *on, const work *job, int64_t nanoseconds, bool on_link);

void run_until(const moment *end);
void run_some(void);

/* The host learns that `end` has passed; wait_until first sleeps, without the lock, until it has.
 */
void observe(const moment *end);
void wait_until(moment end);
bool has_been_seen(const moment *end);

/* The end of all work in `owner`, or everywhere if that is NULL. */
moment end_of(const context *owner);

/* The oldest work that may still be using `memory`. */
const work *find_user(const block *memory);

/* ---- copies.c ---- */

void run_copy(const work *job);

/* ---- settings.c ---- */

double_settings with_defaults(const double_settings *settings);
double_settings settings_from_environment(void);
