#include "tests/fuzz/visit.h"
#include "workers/codec/baseline/baseline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_visit(&pf_baseline_decoder, data, size);
}
