/* Any bytes through codec.h: a JPEG equals libjpeg's, a region equals the whole, a seek table
 * changes nothing, and a file fails for every region or for none. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/decoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    test_blob file = test_blob_copy(data, size);
    pinfeed_error err;
    pf_decode_job job = test_job(file, (pf_probe_options){.max_pixels = 1 << 15}, &err);
    if (job.ok)
        fuzz_report(test_check_regions(&job, fuzz_hash(data, size), 3));
    free(file.data);
    return 0;
}
