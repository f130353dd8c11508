#include "tests/fuzz/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_image(size > 0 && data[0] == 'M' ? "MM" : "II", data, size);
}
