/* Passing a held batch from one of the caller's streams to another. */
#include "lib/loader/loader.h"

/* The event that the release will record is idle until then, and a wait keeps the record that it
 * found, so it can serve here any number of times. */
static bool order_streams(pinfeed_batch *part, pf_device *device, pinfeed_stream from,
                          pinfeed_stream to, pinfeed_error *err)
{
    pf_event *event = part->device_slot ? part->device_slot->released : part->copied;
    return pf_stream_check(device, from, err) && pf_stream_check(device, to, err) &&
           pf_event_record(device, event, from, err) && pf_stream_wait(device, to, event, err);
}

pinfeed_status pinfeed_hand_over(pinfeed_batch *batch, pinfeed_stream from, pinfeed_stream to,
                                 pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    if (!batch || !batch->held) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "only a batch that is held can be handed over");
        return err->status;
    }
    const pinfeed_loader *loader = pf_loader_of(batch->slot);
    if (!pf_loader_check_process(loader, err))
        return err->status;
    pf_ring *ring = loader->ring;
    if (ring->gpus.count == 0 ||
        order_streams(batch, ring->gpus.devices[batch->part], from, to, err))
        return PINFEED_OK;
    if (err->status == PINFEED_ERROR_DEVICE) {
        pf_ring_lock(ring);
        pf_ring_fail(ring, err);
        pf_ring_unlock(ring);
    }
    return err->status;
}
