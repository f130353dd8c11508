#include "tests/fuzz/visit.h"
#include "workers/codec/progressive/progressive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_visit(&pf_progressive_decoder, data, size);
}
