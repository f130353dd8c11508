/* Any bytes through one of our own JPEG decoders: what it takes, libjpeg-turbo finds flawless and
 * gives the same pixels for, with a seek table and without. An altered table does no harm. */
#pragma once

#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/baseline.h"

/* Bytes after the end of the image mean nothing, but earn a small file a seek table, and now and
 * then the wider look-up tables of a large one. */
static size_t filler_size(uint64_t seed)
{
    return seed % ((seed >> 40 & 15) == 0 ? 400000 : 16000);
}

static int fuzz_visit(const pf_jpeg_decoder *decoder, const uint8_t *data, size_t size)
{
    enum { MOST_BLOCKS = 1 << 14 };
    pf_frame frame;
    if (test_decoder_for((pf_bytes){data, size}, &frame) != decoder ||
        frame.mcu_count * frame.mcu_blocks > MOST_BLOCKS)
        return 0;
    uint64_t seed = fuzz_hash(data, size);
    test_blob file = {.size = size + filler_size(seed)};
    file.data = calloc(file.size + PF_PADDING, 1);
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
