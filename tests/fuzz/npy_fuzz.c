#include "tests/fuzz/arrays.h"
#include "tests/fuzz/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_image("\x93NUMPY", data, size);
    return fuzz_array_file(data, size);
}
