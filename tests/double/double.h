/* A strict stand-in for libcuda.so.1, and the controls that tests have over it.
 *
 * A program that links it gets it in place of the driver, and so does any program that has its
 * folder in LD_LIBRARY_PATH; settings.c lists the environment variables that set it up. It needs no
 * test framework. A breach of the driver's contract, or of our rules for using it, is printed and
 * aborts the program, and so is a leak at exit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

enum { DOUBLE_MAX_DEVICES = 16, DOUBLE_POISON = 0xcd /* what new memory holds */ };

typedef enum double_breach {
    BREACH_ABI = 1 << 0,      /* a function of the wrong version, or a call before cuInit */
    BREACH_CONTEXT = 1 << 1,  /* none, the wrong one, not restored, reset, or released too often */
    BREACH_HANDLE = 1 << 2,   /* a stream, event or module that does not exist */
    BREACH_ARGUMENT = 1 << 3, /* flags or sizes that the driver, or we, do not allow */
    BREACH_RANGE = 1 << 4,    /* not within one pinned or device allocation */
    BREACH_RACE = 1 << 5,     /* unordered work on the same bytes, with a write among it */
    BREACH_SOURCE = 1 << 6,   /* pinned bytes changed before the host saw their reader finish */
    BREACH_UNRECORDED = 1 << 7,  /* a wait for an event that was never recorded */
    BREACH_SPIN = 1 << 8,        /* a wait that would keep a core busy */
    BREACH_FREE = 1 << 9,        /* of memory in use, by the wrong call, or of nothing */
    BREACH_ALLOCATION = 1 << 10, /* while double_forbid_allocation is on */
    BREACH_LEAK = 1 << 11,
    BREACH_CAPTURE = 1 << 12, /* a call that would break a graph capture */
    BREACH_FORK = 1 << 13,
    BREACH_CALLBACK = 1 << 14, /* a call from inside a host function */
} double_breach;

/* When enqueued work moves its bytes. Races are found from the calls alone, under any schedule. */
typedef enum double_schedule {
    SCHEDULE_LATE, /* only when the host waits for it */
    SCHEDULE_EAGER,
    SCHEDULE_RANDOM,
} double_schedule;

/* A "trainer's" stream is 0, 1, 2 or one from double_stream; the rest are the library's. */
typedef enum double_wait {
    WAIT_BY_TRAINER = 1 << 0,       /* cuStreamWaitEvent on a trainer's stream */
    WAIT_BY_LIBRARY = 1 << 1,       /* and on one of the library's */
    WAIT_HOST_FOR_TRAINER = 1 << 2, /* cuEventSynchronize for a record on a trainer's stream */
    WAIT_HOST_FOR_LIBRARY = 1 << 3,
} double_wait;

/* A call that fails has no effect, unless its job is to give something back. */
typedef struct double_fault {
    int64_t number;   /* the call that fails, counted from 1 since the settings were given */
    const char *name; /* count only calls of this function, such as "cuMemAlloc" */
    int result;       /* default CUDA_ERROR_UNKNOWN, or CUDA_ERROR_ILLEGAL_ADDRESS if sticky */
    bool sticky;      /* the context dies: its work stops, and its later calls fail too */
} double_fault;

/* Zero means the default. Strings must outlive their use. */
typedef struct double_settings {
    int devices;            /* default 1; -1 for none */
    uint64_t memory;        /* bytes on each device; default 16 GiB */
    double link_rate;       /* bytes a second to each device, in real time; default 25e9 */
    int64_t link_latency;   /* nanoseconds that each copy takes besides; default 2000 */
    bool allow_pageable;    /* copies from pageable memory go at half the rate, and are no breach */
    bool allow_device_wait; /* cuCtxSynchronize is no breach, even if nothing has failed */
    double_schedule schedule;
    uint64_t seed;

    int driver_version;  /* default 13000 */
    const char *missing; /* a function that the driver lacks */
    int newest_ptx;      /* ISA version times 10; default 73, as CUDA 11.3 had */
    int capability;      /* default 75 */
    int register_result; /* what every cuMemHostRegister gives, on a system that cannot do it */
    bool wrong_kernel;   /* the conversion gets one bit wrong */
    bool wrong_decoder;  /* so does the decoder, in each chunk */
    bool wrong_copies;   /* and so do copies to a device */

    double_fault fault;
    unsigned ignored_waits; /* double_wait bits: these succeed and do nothing */
    bool collect;           /* note breaches for double_breaches, instead of aborting */
} double_settings;

/* Starts afresh, as a new process would; no other thread may be using the driver. */
void double_reset(const double_settings *settings);

/* Changes the settings, and keeps everything else. */
void double_configure(const double_settings *settings);

/* While this is on, making memory, a stream, an event or a module is a breach. */
void double_forbid_allocation(bool forbid);

/* The double_breach bits collected since the last call. `first` may be NULL; it is set to the first
 * one's message, which lasts until the next breach. */
unsigned double_breaches(const char **first);

/* Breaches if the calling thread's context or capture mode is not as the trainer left it. */
void double_check_thread(void);

/* Breaches if anything from the driver has not been given back. */
void double_check_leaks(void);

typedef struct double_device_counts {
    bool had_context;
    uint64_t bytes, peak_bytes;
    uint64_t bytes_copied; /* to the device */
    int64_t copies, conversions;
    int64_t decodes; /* in chunks */
} double_device_counts;

typedef struct double_counts {
    int64_t calls;       /* that could be made to fail, since the settings were given */
    int64_t allocations; /* of memory, streams, events and modules */
    bool faulted;        /* the fault has struck */
    uint64_t pinned_bytes, peak_pinned_bytes;
    double_device_counts device[DOUBLE_MAX_DEVICES];
} double_counts;

double_counts double_count(void);

/* A copy to a device or a trainer's step, with its modelled times in nanoseconds. */
typedef struct double_span {
    bool is_copy;
    int device;
    int64_t start, end;
} double_span;

/* The first spans since the reset, in the order of their calls. Returns how many it wrote. */
size_t double_timeline(double_span *spans, size_t most);

/* ---- A trainer, as the CUDA runtime would serve it. These calls never fail or count. ---- */

/* As cudaSetDevice: retains the device's context for good, and makes it the thread's. */
void double_set_device(int ordinal);

/* Likewise, but makes a green context of that device the thread's. It shares the primary context's
 * memory and events, and has streams 0, 1 and 2 of its own. */
void double_set_green_context(int ordinal);

/* A stream in the thread's context. A blocking one is ordered with stream 0. */
void *double_stream(bool blocking);

/* Enqueues work that takes `nanoseconds` and reads device memory, as a kernel would, or pinned
 * memory, as the trainer's own copy would. What it saw goes to `into`, unless that is NULL. */
void double_step(void *stream_handle, void *into, const void *from, size_t size,
                 int64_t nanoseconds);

/* Waits for everything on every device. */
void double_finish(void);

#pragma GCC visibility pop
