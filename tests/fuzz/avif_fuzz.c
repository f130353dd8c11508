#include <string.h>

#include "tests/fuzz/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return size >= 8 && memcmp(data + 4, "ftyp", 4) == 0 ? fuzz_image("", data, size) : 0;
}
