/* Any bytes through the baseline decoder: what it takes, libjpeg-turbo finds flawless and gives the
 * same pixels for, with a seek table and without. An altered table does no harm. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/baseline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Bytes after the end of the image mean nothing, but earn a small file a table. */
    enum { MOST_FILLER = 8000 };
    uint64_t seed = fuzz_hash(data, size);
    test_blob file = {calloc(size + MOST_FILLER + PF_PADDING, 1), size + seed % MOST_FILLER};
    if (!file.data)
        abort();
    memcpy(file.data, data, size);

    int shrink = seed >> 32 & 1 ? 1 : 1 << (seed >> 33 & 3);
    bool all_done;
    fuzz_report(test_check_baseline(file, shrink, seed, 1, &all_done));
    if (all_done)
        fuzz_report(test_check_altered_table(file, seed));
    free(file.data);
    return 0;
}
