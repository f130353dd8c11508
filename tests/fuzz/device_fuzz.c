/* Any bytes through the source of the GPU's decoding kernels: they stay in their buffers, and give
 * the host's bytes or doubt the row, with a seek table and without. A forged table does no harm. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/baseline.h"
#include "workers/codec/baseline/seek.h"

/* The kernels are in this file, and the library of test support is built without coverage. */
#include "tests/support/wire.c" // NOLINT(bugprone-suspicious-include)

static const char *check(test_wire_request request)
{
    static test_wire wire;
    int doubts;
    test_wire_add(&wire, request);
    const char *broken =
        wire.scans ? test_check_wire(&wire, wire.scratch_size, request.seed, &doubts) : NULL;
    test_wire_free(&wire);
    return broken;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_BLOCKS = 1 << 12, MOST_FILLER = 16000 };
    pf_frame frame;
    if (!pf_frame_parse((pf_bytes){data, size}, &frame) ||
        frame.mcu_count * frame.mcu_blocks > MOST_BLOCKS)
        return 0;
    uint64_t seed = fuzz_hash(data, size);
    /* Bytes after the end of the image mean nothing, but earn a small file a seek table. */
    test_blob file = {.size = size + seed % MOST_FILLER};
    file.data = calloc(file.size + PF_PADDING, 1);
    if (!file.data)
        abort();
    memcpy(file.data, data, size);

    test_blob table = seed >> 32 & 1 ? test_baseline_table(file) : (test_blob){0};
    fuzz_report(check((test_wire_request){file, table, seed}));
    if (table.size > PF_SEAL_SIZE && seed >> 33 & 1) {
        table.data[table.size - 1 - (seed >> 40) % (table.size - PF_SEAL_SIZE)] ^=
            1 << (seed >> 34 & 7);
        test_baseline_reseal(table, file);
        check((test_wire_request){file, table, seed}); /* it may give any pixels */
    }
    free(table.data);
    free(file.data);
    return 0;
}
