/* The loader that the fuzzed states are meant for. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/lib/loading.h"

enum { STATE_SAMPLES = 100 };

static inline pinfeed_loader *open_state_loader(pinfeed_tail tail)
{
    pinfeed_source *source = numbered_source(STATE_SAMPLES, 3, NULL);
    pinfeed_loader *loader =
        must_open(source, CONFIG(.shuffle = true, .batch_size = 8, .micro_batch = 3, .rank = 1,
                                 .world = 3, .tail = tail, .threads = 1, .slots = 2));
    pinfeed_source_close(source);
    return loader;
}
