/* Any bytes as a state, with a checksum that fits: the loader refuses it and stays where it was,
 * or goes on with whole samples. */
#include <string.h>

#include "lib/loader/state.h"
#include "tests/fuzz/state.h"

static const char *resume(pinfeed_loader *loader, const pinfeed_state *state)
{
    pinfeed_state before, after;
    pinfeed_error err;
    pinfeed_get_state(loader, &before);
    if (pinfeed_set_state(loader, state, &err) != PINFEED_OK) {
        pinfeed_get_state(loader, &after);
        return memcmp(&before, &after, sizeof after) == 0 ? NULL : "a refusal moved the loader";
    }
    pinfeed_batch *batch;
    if (pinfeed_next(loader, NULL, &batch, &err) != PINFEED_OK)
        return err.status == PINFEED_END ? NULL : "an accepted state led to an error";
    bool right = pinfeed_describe_batch(batch)->count > 0 && is_numbered_right(batch);
    pinfeed_release(batch, NULL);
    return right ? NULL : "a batch is empty or wrong";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pinfeed_loader *loaders[PINFEED_TAIL_EXACT + 1];
    pinfeed_state state = {0};
    memcpy(state.bytes, data, PF_MIN(size, sizeof state.bytes));
    pf_state_seal(&state);
    for (pinfeed_tail tail = 0; tail < PF_COUNT(loaders); tail++) {
        if (!loaders[tail])
            loaders[tail] = open_state_loader(tail);
        fuzz_report(resume(loaders[tail], &state));
    }
    return 0;
}
