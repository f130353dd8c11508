/* Streams, the special handles 0, 1 and 2, and graph capture. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/double/api.h"

stream *add_stream(bool trainers, bool blocking)
{
    for (int i = 0; i < MAX_STREAMS; i++) {
        /* An entry is the stream's place in every clock, so its work must be over and seen. */
        stream *entry = &world.streams[i];
        if (entry->alive || entry->tail.after[i] > world.seen.after[i])
            continue;
        *entry = (stream){.context = current_context(),
                          .made_in = current_handle(),
                          .alive = true,
                          .trainers = trainers,
                          .blocking = blocking};
        return entry;
    }
    fprintf(stderr, "driver double: it cannot model more than %d streams\n", MAX_STREAMS);
    abort();
}

static stream *special_stream(bool per_thread)
{
    const void *thread = per_thread ? &this_thread : NULL;
    for (stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each->alive && each->made_in == current_handle() && each->thread == thread &&
            each->legacy == !per_thread)
            return each;
    }
    stream *added = add_stream(true, true);
    added->legacy = !per_thread;
    added->thread = thread;
    watch_thread();
    return added;
}

static stream *find_stream(CUstream handle)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    bool per_thread = handle == CU_STREAM_PER_THREAD, legacy = handle == CU_STREAM_LEGACY;
    if (!handle || legacy || per_thread)
        return special_stream(per_thread);
    for (stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each == handle && each->alive)
            return each;
    }
    breach(BREACH_HANDLE, "%p is not a stream", (void *)handle);
    return NULL;
}

bool capture_in_progress(void)
{
    for (const stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (each->alive && each->capturing)
            return true;
    }
    return false;
}

static bool joins_a_capture(const stream *used)
{
    for (const stream *each = world.streams; each < world.streams + MAX_STREAMS; each++) {
        if (used->legacy && each->made_in == used->made_in && each->capturing && each->blocking)
            return true;
    }
    return false;
}

stream *usable_stream(CUstream handle)
{
    stream *found = find_stream(handle);
    if (!found || !check_current(found->context))
        return NULL;
    if (found->capturing || joins_a_capture(found)) {
        breach(BREACH_CAPTURE, "this would become part of a graph that is being captured");
        return NULL;
    }
    return found;
}

CUresult fake_StreamCreate(CUstream *created, unsigned flags)
{
    if (begin_call("cuStreamCreate", IN_CONTEXT | ALLOCATES)) {
        if (flags == CU_STREAM_NON_BLOCKING) {
            *created = add_stream(false, false);
            world.counts.allocations++;
        } else {
            breach(BREACH_ARGUMENT, "a blocking stream would take turns with stream 0");
        }
    }
    return end_call();
}

CUresult fake_StreamDestroy(CUstream handle)
{
    stream *found =
        begin_call("cuStreamDestroy", IN_CONTEXT | GIVES_BACK) ? find_stream(handle) : NULL;
    if (found && found->trainers)
        breach(BREACH_HANDLE, "this stream is the trainer's");
    else if (found && check_current(found->context))
        found->alive = false;
    return end_call();
}

CUresult fake_StreamGetCtx(CUstream handle, CUcontext *owner)
{
    stream *found = begin_call("cuStreamGetCtx", IN_CONTEXT) ? find_stream(handle) : NULL;
    if (found)
        *owner = found->made_in;
    return end_call();
}

CUresult fake_StreamSynchronize(CUstream handle)
{
    stream *found = begin_call("cuStreamSynchronize", IN_CONTEXT | UNSAFE_IN_CAPTURE)
                        ? usable_stream(handle)
                        : NULL;
    if (found) {
        breach(BREACH_SPIN, "this spins; wait for a blocking event instead");
        arrive(found);
        wait_until(found->tail);
    }
    return end_call();
}

CUresult fake_StreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    stream *found = begin_call("cuStreamIsCapturing", IN_CONTEXT) ? find_stream(handle) : NULL;
    if (found && joins_a_capture(found))
        refuse(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    else if (found)
        *status =
            found->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return end_call();
}

/* The double models the strictest mode alone, and its graphs are empty. */
CUresult fake_StreamBeginCapture(CUstream handle, CUstreamCaptureMode mode)
{
    stream *found = begin_call("cuStreamBeginCapture", IN_CONTEXT) ? usable_stream(handle) : NULL;
    if (found && (found->legacy || mode != CU_STREAM_CAPTURE_MODE_GLOBAL))
        breach(BREACH_ARGUMENT, "capture a stream other than 0, in the global mode");
    else if (found)
        found->capturing = true;
    return end_call();
}

CUresult fake_StreamEndCapture(CUstream handle, CUgraph *graph)
{
    stream *found = begin_call("cuStreamEndCapture", IN_CONTEXT) ? find_stream(handle) : NULL;
    if (found) {
        found->capturing = false;
        *graph = (CUgraph)found;
    }
    return end_call();
}

CUresult fake_GraphDestroy(CUgraph graph)
{
    if (begin_call("cuGraphDestroy", GIVES_BACK))
        find_stream((CUstream)graph);
    return end_call();
}
