/* Any bytes through codec.h: a JPEG equals libjpeg's, a region equals the whole, a seek table
 * changes nothing, and a file fails for every region or for none. */
#include "tests/fuzz/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_image("", data, size);
}
