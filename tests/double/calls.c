/* What every call goes through: the common checks, injected faults, and the reporting of breaches.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/double/world.h"
#include "workers/base/clock.h"

/* Breaches after which the call in progress goes on, as it would on a real driver. */
enum {
    UNNOTICED = BREACH_RACE | BREACH_SOURCE | BREACH_UNRECORDED | BREACH_SPIN | BREACH_LEAK |
                BREACH_ALLOCATION | BREACH_CALLBACK
};

world_state world;
static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local thread_state this_thread;

void lock_world(void)
{
    pthread_mutex_lock(&world_lock);
    world.now = pf_now() - world.lag;
}

void unlock_world(void)
{
    world.lag = pf_now() - world.now;
    pthread_mutex_unlock(&world_lock);
}

void refuse(CUresult result)
{
    if (this_thread.result == CUDA_SUCCESS)
        this_thread.result = result;
}

void breach(double_breach kind, const char *format, ...)
{
    char message[sizeof world.first_breach];
    int length = snprintf(message, sizeof message, "%s: ", this_thread.call);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - length, format, arguments);
    va_end(arguments);

    if (!world.settings.collect) {
        fprintf(stderr, "driver double: %s\n", message);
        abort();
    }
    if (!world.breaches)
        memcpy(world.first_breach, message, sizeof message);
    world.breaches |= kind;
    if (!(kind & UNNOTICED))
        refuse(CUDA_ERROR_INVALID_VALUE);
}

static void kill_context(context *victim, CUresult error)
{
    victim->sticky_error = error;
    moment end = end_of(victim);
    end.time = 0; /* its work stops now, and holds up no other device */
    observe(&end);
}

static void inject_fault(void)
{
    const double_fault *fault = &world.settings.fault;
    world.counts.calls++;
    if (fault->name && strcmp(fault->name, this_thread.call) != 0)
        return;
    if (++world.fault_candidates != fault->number)
        return;
    world.counts.faulted = true;
    refuse((CUresult)fault->result);
    for (int i = 0; fault->sticky && i < world.settings.devices; i++) {
        if (!current_context() || current_context() == &world.contexts[i])
            kill_context(&world.contexts[i], (CUresult)fault->result);
    }
}

static bool may_call(unsigned traits)
{
    const context *current = current_context();
    if (world.forked) {
        if (!(traits & BEFORE_INIT))
            breach(BREACH_FORK, "called in a child of fork()");
        this_thread.result = CUDA_ERROR_NOT_INITIALIZED;
    } else if (!world.initialised && !(traits & BEFORE_INIT)) {
        breach(BREACH_ABI, "called before cuInit");
    } else if (traits & IN_CONTEXT && !(current && current->retains) &&
               !(traits & GIVES_BACK && world.erred)) {
        breach(BREACH_CONTEXT, "no context is current");
    } else if (traits & UNSAFE_IN_CAPTURE && this_thread.mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
               capture_in_progress()) {
        breach(BREACH_CAPTURE, "a graph is being captured, and this thread's mode is not relaxed");
    } else if (traits & ALLOCATES && world.allocation_forbidden) {
        breach(BREACH_ALLOCATION, "allocates in the steady state");
    }
    return this_thread.result == CUDA_SUCCESS;
}

void begin_control(const char *name)
{
    lock_world();
    this_thread.call = name;
    this_thread.result = CUDA_SUCCESS;
}

bool begin_call(const char *name, unsigned traits)
{
    if (this_thread.in_callback) { /* which runs inside another call, with the lock held */
        breach(BREACH_CALLBACK, "a host function calls %s", name);
        return false;
    }
    begin_control(name);
    if (!may_call(traits))
        return false;
    inject_fault();
    if (traits & IN_CONTEXT && current_context())
        refuse(current_context()->sticky_error);
    return this_thread.result == CUDA_SUCCESS || traits & GIVES_BACK;
}

CUresult end_call(void)
{
    if (this_thread.in_callback)
        return CUDA_ERROR_NOT_PERMITTED;
    if (!world.forked)
        run_some();
    CUresult result = this_thread.result;
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY &&
        result != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT &&
        result != (CUresult)world.settings.register_result)
        world.erred = true;
    unlock_world();
    return result;
}
