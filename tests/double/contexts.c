/* Contexts, and each thread's stack of them. */
#include "tests/double/api.h"

context *current_handle(void)
{
    return this_thread.depth ? this_thread.pushed[this_thread.depth - 1] : this_thread.own_context;
}

static context *primary_of(context *handle)
{
    for (int i = 0; i < DOUBLE_MAX_DEVICES; i++) {
        if (handle == &world.green_contexts[i])
            return &world.contexts[i];
    }
    return handle;
}

context *current_context(void)
{
    return primary_of(current_handle());
}

int ordinal_of(const context *device)
{
    return (int)(device - world.contexts);
}

bool check_current(const context *owner)
{
    /* After a failed push, giving something back from the wrong context beats leaking it. */
    if (owner == current_context() || (world.erred && this_thread.depth == 0))
        return true;
    breach(BREACH_CONTEXT, "this belongs to GPU %d, whose context is not current",
           ordinal_of(owner));
    return false;
}

static void end_thread(void *thread)
{
    begin_control("the end of a thread");
    if (this_thread.depth)
        breach(BREACH_CONTEXT, "a context is still pushed");
    for (stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each->thread == thread)
            each->alive = false;
    }
    end_call();
}

void watch_thread(void)
{
    static pthread_key_t key;
    static bool have_key;
    if (!have_key)
        have_key = pthread_key_create(&key, end_thread) == 0;
    pthread_setspecific(key, &this_thread);
}

CUresult fake_DevicePrimaryCtxRetain(CUcontext *retained, CUdevice device)
{
    context *primary = begin_call("cuDevicePrimaryCtxRetain", 0) ? context_of(device) : NULL;
    if (primary) {
        primary->retains++;
        world.counts.device[ordinal_of(primary)].had_context = true;
        *retained = primary;
    }
    return end_call();
}

static void release(context *primary)
{
    if (primary->retains <= primary->trainer_retains)
        breach(BREACH_CONTEXT, "released more often than retained");
    else if (--primary->retains == 0)
        check_empty(primary);
}

CUresult fake_DevicePrimaryCtxRelease(CUdevice device)
{
    if (begin_call("cuDevicePrimaryCtxRelease", GIVES_BACK) && context_of(device))
        release(context_of(device));
    return end_call();
}

CUresult fake_DevicePrimaryCtxReset(CUdevice device)
{
    if (begin_call("cuDevicePrimaryCtxReset", 0) && context_of(device))
        breach(BREACH_CONTEXT, "this would destroy the trainer's memory");
    return end_call();
}

CUresult fake_DevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    if (begin_call("cuDevicePrimaryCtxSetFlags", 0) && context_of(device))
        breach(BREACH_CONTEXT, "this would replace the trainer's flags with %#x", flags);
    return end_call();
}

CUresult fake_CtxGetCurrent(CUcontext *current)
{
    if (begin_call("cuCtxGetCurrent", 0))
        *current = current_handle();
    return end_call();
}

CUresult fake_CtxGetDevice(CUdevice *device)
{
    if (begin_call("cuCtxGetDevice", IN_CONTEXT))
        *device = FIRST_DEVICE_HANDLE + ordinal_of(current_context());
    return end_call();
}

static void push(context *pushed)
{
    bool retained = false;
    for (int i = 0; i < world.settings.devices; i++)
        retained |= primary_of(pushed) == &world.contexts[i] && world.contexts[i].retains > 0;
    if (!retained)
        breach(BREACH_CONTEXT, "%p is not a retained context", (void *)pushed);
    else if (this_thread.depth == MAX_NESTING)
        breach(BREACH_CONTEXT, "contexts are pushed and never popped");
    else
        this_thread.pushed[this_thread.depth++] = pushed;
    watch_thread();
}

CUresult fake_CtxPushCurrent(CUcontext pushed)
{
    if (begin_call("cuCtxPushCurrent", 0))
        push(pushed);
    return end_call();
}

CUresult fake_CtxPopCurrent(CUcontext *popped)
{
    if (begin_call("cuCtxPopCurrent", GIVES_BACK)) {
        if (this_thread.depth == 0)
            breach(BREACH_CONTEXT, "nothing was pushed");
        else
            *popped = this_thread.pushed[--this_thread.depth];
    }
    return end_call();
}

CUresult fake_CtxSynchronize(void)
{
    if (begin_call("cuCtxSynchronize", IN_CONTEXT)) {
        if (capture_in_progress())
            breach(BREACH_CAPTURE, "no mode allows this while a graph is being captured");
        else if (!world.erred && !world.settings.allow_device_wait)
            breach(BREACH_SPIN, "this spins, and waits for the trainer too");
        wait_until(end_of(current_context()));
    }
    return end_call();
}

CUresult fake_ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    bool restores = *mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    if (begin_call("cuThreadExchangeStreamCaptureMode", restores ? GIVES_BACK : 0)) {
        CUstreamCaptureMode before = this_thread.mode;
        this_thread.mode = *mode;
        *mode = before;
    }
    return end_call();
}
