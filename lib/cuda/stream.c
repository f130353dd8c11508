/* Streams and events. A pf_event is the driver's own handle. */
#include "lib/cuda/context.h"

pf_event *pf_event_create(pf_device *device, bool timed, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return NULL;
    CUevent event = NULL;
    CUresult result = device->cu.EventCreate(&event, CU_EVENT_BLOCKING_SYNC |
                                                         (timed ? 0 : CU_EVENT_DISABLE_TIMING));
    if (pf_leave(&visit, "cuEventCreate", result, err))
        return (pf_event *)event;
    if (result == CUDA_SUCCESS)
        pf_event_destroy(device, (pf_event *)event);
    return NULL;
}

void pf_event_destroy(pf_device *device, pf_event *event)
{
    pf_visit visit;
    if (!device || !event || !pf_enter_quietly(device, &visit))
        return;
    device->cu.EventDestroy((CUevent)event);
    pf_leave_quietly(&visit);
}

bool pf_event_record(pf_device *device, pf_event *event, pinfeed_stream stream, pinfeed_error *err)
{
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuEventRecord", device->cu.EventRecord((CUevent)event, stream), err);
}

bool pf_event_synchronize(pf_device *device, pf_event *event, pinfeed_error *err)
{
    pf_visit visit;
    if (pf_enter(device, &visit, err) &&
        pf_leave(&visit, "cuEventSynchronize", device->cu.EventSynchronize((CUevent)event), err))
        return true;
    /* The caller is about to reuse or free what the event guards. */
    pf_device_settle(device);
    return false;
}

bool pf_event_elapsed(pf_device *device, pf_event *from, pf_event *to, int64_t *nanoseconds,
                      pinfeed_error *err)
{
    pf_visit visit;
    float milliseconds = 0;
    if (!pf_enter(device, &visit, err) ||
        !pf_leave(&visit, "cuEventElapsedTime",
                  device->cu.EventElapsedTime(&milliseconds, (CUevent)from, (CUevent)to), err))
        return false;
    *nanoseconds = (int64_t)(milliseconds * 1e6);
    return true;
}

pinfeed_stream pf_stream_create(pf_device *device, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return NULL;
    CUstream stream = NULL;
    CUresult result = device->cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (pf_leave(&visit, "cuStreamCreate", result, err))
        return stream;
    if (result == CUDA_SUCCESS)
        pf_stream_destroy(device, stream);
    return NULL;
}

void pf_stream_destroy(pf_device *device, pinfeed_stream stream)
{
    pf_visit visit;
    if (!device || !stream || !pf_enter_quietly(device, &visit))
        return;
    device->cu.StreamDestroy(stream);
    pf_leave_quietly(&visit);
}

bool pf_stream_wait(pf_device *device, pinfeed_stream stream, pf_event *event, pinfeed_error *err)
{
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuStreamWaitEvent",
                    device->cu.StreamWaitEvent(stream, (CUevent)event, 0), err);
}

static bool check_capture(pf_device *device, CUstream stream, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return false;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = device->cu.StreamIsCapturing(stream, &status);
    bool implicit = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (!pf_leave(&visit, "cuStreamIsCapturing", implicit ? CUDA_SUCCESS : result, err))
        return false;
    if (implicit)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the default stream cannot be used while another is being captured into a "
                       "graph; take and release batches outside the capture");
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the stream is being captured into a graph; take and release batches "
                       "outside the capture");
    return true;
}

static bool is_on_gpu(pf_device *device, CUcontext context)
{
    const pf_driver *cu = &device->cu;
    CUdevice owner = device->handle;
    if (cu->CtxPushCurrent(context) == CUDA_SUCCESS) {
        cu->CtxGetDevice(&owner);
        cu->CtxPopCurrent(&context);
    }
    return owner == device->handle;
}

/* Another context on the same GPU may be a green one, which shares our memory and events. So only
 * another GPU is refused here, and the driver judges the rest. */
static bool check_owner(pf_device *device, CUstream stream, pinfeed_error *err)
{
    pf_visit visit;
    CUcontext context = NULL;
    if (!pf_enter(device, &visit, err) ||
        !pf_leave(&visit, "cuStreamGetCtx", device->cu.StreamGetCtx(stream, &context), err))
        return false;
    return context == device->context || is_on_gpu(device, context) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "the batch is for GPU %d, but the stream belongs to another GPU",
                   device->ordinal);
}

/* A default stream is the current context's, and our calls make the primary one current. With no
 * context, or another GPU's, that is all that the caller can mean. With another context of this
 * GPU, the caller's work goes to a stream that our calls would not reach. */
static bool check_current_context(pf_device *device, pinfeed_error *err)
{
    CUcontext current = NULL;
    if (!pf_driver_check(&device->cu, "cuCtxGetCurrent", device->cu.CtxGetCurrent(&current), err)) {
        pf_device_distrust(device);
        return false;
    }
    return !current || current == device->context || !is_on_gpu(device, current) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "a default stream cannot be used while the current context, such as a green "
                   "one, is not GPU %d's primary context; pass a stream that was created in it",
                   device->ordinal);
}

bool pf_stream_check(pf_device *device, pinfeed_stream stream, pinfeed_error *err)
{
    bool is_default = (uintptr_t)stream <= 2; /* NULL, the legacy one, or the thread's */
    return check_capture(device, stream, err) &&
           (is_default ? check_current_context(device, err) : check_owner(device, stream, err));
}

bool pf_device_drain(pf_device *device, pinfeed_error *err)
{
    if (pf_event_record(device, device->drained, device->stream, err))
        return pf_event_synchronize(device, device->drained, err);
    pf_device_settle(device);
    return false;
}
