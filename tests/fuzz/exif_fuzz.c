/* Any bytes as EXIF, with no padding after them: the orientation is always one of the eight. */
#include "tests/fuzz/fuzz.h"
#include "workers/codec/exif.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int orientation = pf_exif_orientation((pf_bytes){data, size});
    fuzz_report(orientation >= 1 && orientation <= 8 ? NULL : "the orientation is out of range");
    return 0;
}
