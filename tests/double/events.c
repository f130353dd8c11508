/* Events. A record takes a snapshot of its stream, and a wait takes one of the record. */
#include "tests/double/api.h"

typedef struct CUevent_st {
    resource resource;
    unsigned flags;
    bool recorded, by_trainer;
    bool queried; /* since the record */
    moment moment;
} event;

static event *own_event(CUevent handle)
{
    event *found = find_resource(handle, EVENT);
    return found && check_current(found->resource.context) ? found : NULL;
}

static bool is_recorded(const event *found)
{
    if (found && !found->recorded)
        breach(BREACH_UNRECORDED, "the event was never recorded, so it protects nothing");
    return found && found->recorded;
}

static bool host_ignores(const event *found)
{
    return world.settings.ignored_waits &
           (found->by_trainer ? WAIT_HOST_FOR_TRAINER : WAIT_HOST_FOR_LIBRARY);
}

CUresult fake_EventCreate(CUevent *created, unsigned flags)
{
    if (begin_call("cuEventCreate", IN_CONTEXT | ALLOCATES)) {
        *created = add_resource(EVENT, sizeof(event));
        (*created)->flags = flags;
    }
    return end_call();
}

CUresult fake_EventDestroy(CUevent handle)
{
    if (begin_call("cuEventDestroy", IN_CONTEXT | GIVES_BACK) && own_event(handle))
        remove_resource(&handle->resource);
    return end_call();
}

CUresult fake_EventRecord(CUevent handle, CUstream stream_handle)
{
    stream *on = begin_call("cuEventRecord", IN_CONTEXT) ? usable_stream(stream_handle) : NULL;
    if (on && own_event(handle)) {
        arrive(on);
        handle->moment = on->tail;
        handle->recorded = true;
        handle->by_trainer = on->trainers;
        handle->queried = false;
    }
    return end_call();
}

/* The one call that takes an event from another context. */
CUresult fake_StreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    stream *on = begin_call("cuStreamWaitEvent", IN_CONTEXT) ? usable_stream(stream_handle) : NULL;
    if (on && flags != 0) {
        breach(BREACH_ARGUMENT, "the flags must be 0 outside a capture");
    } else if (on && is_recorded(find_resource(handle, EVENT))) {
        arrive(on);
        if (!(world.settings.ignored_waits & (on->trainers ? WAIT_BY_TRAINER : WAIT_BY_LIBRARY)))
            merge(&on->tail, &handle->moment);
    }
    return end_call();
}

/* The first answer is always "not ready", so that no caller can count on luck. */
CUresult fake_EventQuery(CUevent handle)
{
    if (begin_call("cuEventQuery", IN_CONTEXT | UNSAFE_IN_CAPTURE) &&
        is_recorded(own_event(handle)) && !has_been_seen(&handle->moment)) {
        if (handle->queried && world.now >= handle->moment.time)
            observe(&handle->moment);
        else
            refuse(CUDA_ERROR_NOT_READY);
        handle->queried = true;
    }
    return end_call();
}

CUresult fake_EventSynchronize(CUevent handle)
{
    if (begin_call("cuEventSynchronize", IN_CONTEXT | UNSAFE_IN_CAPTURE) &&
        is_recorded(own_event(handle)) && !host_ignores(handle)) {
        if (!(handle->flags & CU_EVENT_BLOCKING_SYNC))
            breach(BREACH_SPIN, "this spins, as the event lacks CU_EVENT_BLOCKING_SYNC");
        wait_until(handle->moment);
        refuse(current_context()->sticky_error); /* it may have died while we slept */
    }
    return end_call();
}

static bool has_time(CUevent handle)
{
    if (!is_recorded(own_event(handle)))
        return false;
    if (handle->flags & CU_EVENT_DISABLE_TIMING)
        breach(BREACH_ARGUMENT, "the event was made with CU_EVENT_DISABLE_TIMING");
    else if (!has_been_seen(&handle->moment) && !host_ignores(handle))
        refuse(CUDA_ERROR_NOT_READY);
    return this_thread.result == CUDA_SUCCESS;
}

CUresult fake_EventElapsedTime(float *milliseconds, CUevent from, CUevent to)
{
    if (begin_call("cuEventElapsedTime", IN_CONTEXT | UNSAFE_IN_CAPTURE) && has_time(from) &&
        has_time(to))
        *milliseconds = (float)((double)(to->moment.time - from->moment.time) / 1e6);
    return end_call();
}
