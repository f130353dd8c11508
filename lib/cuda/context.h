/* The insides of a device, and the bracket that goes around every driver call on it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "lib/cuda/driver.h"
#include "lib/cuda/program.h"

/* A program as one device has it. */
typedef struct pf_module {
    struct pf_module *next;
    const pf_program *program;
    CUmodule handle;
    CUfunction kernels[PF_MOST_KERNELS];
} pf_module;

struct pf_device {
    pf_driver cu;
    int ordinal;
    int node;
    pid_t process; /* a child of fork() must not touch the parent's handles */
    CUdevice handle;
    char name[128];
    CUcontext context;
    CUstream stream;
    pf_event *drained;
    atomic_bool distrusted; /* set for good, by any thread */

    /* A module is put in front under the lock, and does not change after that. Launches take no
     * lock, so that they never wait for a compiler. */
    pthread_mutex_t loading;
    _Atomic(pf_module *) modules;
};

/* What a thread had before it entered a device. */
typedef struct pf_visit {
    pf_device *device;
    CUstreamCaptureMode mode;
    bool exchanged, pushed;
} pf_visit;

/* Makes the context current, and the capture mode relaxed so that our calls do not break a graph
 * that the trainer is capturing. On failure the thread is as it was. */
bool pf_enter(pf_device *device, pf_visit *visit, pinfeed_error *err);

/* Restores the thread, and checks the `result` of the `call` that was made inside. */
bool pf_leave(pf_visit *visit, const char *call, CUresult result, pinfeed_error *err);

/* The bracket for giving something back, which has no one to report to. It is false only in a
 * child of fork(). */
bool pf_enter_quietly(pf_device *device, pf_visit *visit);
void pf_leave_quietly(pf_visit *visit);
