/* The fast path for PNG against libpng, and regions against the whole. Checksums would stop most
 * mutations at the door, so an input that is not a PNG is packed into a sound one. */
#include <libdeflate.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/decoding.h"

enum { MOST_SCANLINE_BYTES = 1 << 14 };

static uint8_t *put32(uint8_t *out, uint32_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        *out++ = (uint8_t)(value >> shift);
    return out;
}

static uint8_t *put_chunk(uint8_t *out, const char type[4], const uint8_t *payload, size_t size)
{
    out = put32(out, (uint32_t)size);
    memcpy(out, type, 4);
    memcpy(out + 4, payload, size);
    return put32(out + 4 + size, libdeflate_crc32(0, out, 4 + size));
}

/* The input is the colour type, the width, and scanlines, whose filters are mostly made valid. */
static test_blob pack(const uint8_t *data, size_t size)
{
    static const uint8_t types[][3] = {{0, 1, 8}, {2, 3, 8},  {3, 1, 8}, {4, 2, 8},
                                       {6, 4, 8}, {0, 2, 16}, {4, 4, 16}};
    static uint8_t scanlines[MOST_SCANLINE_BYTES], deflated[2 * MOST_SCANLINE_BYTES];
    static uint8_t file[3 * MOST_SCANLINE_BYTES] = "\x89PNG\r\n\x1a\n";
    static struct libdeflate_compressor *deflater;
    if (!deflater)
        deflater = libdeflate_alloc_compressor(1);

    const uint8_t *type = types[data[0] % PF_COUNT(types)];
    uint32_t width = 1 + data[1] % 64;
    size_t stride = 1 + width * type[1];
    size_t height = PF_MIN(size - 2, sizeof scanlines) / stride;
    memcpy(scanlines, data + 2, height * stride);
    for (uint8_t *filter = scanlines; filter < scanlines + height * stride; filter += stride)
        *filter = *filter == 0xfe ? 5 : *filter % 5;
    size_t deflated_size =
        libdeflate_zlib_compress(deflater, scanlines, height * stride, deflated, sizeof deflated);

    uint8_t header[13] = {[8] = type[2], [9] = type[0]};
    put32(put32(header, width), (uint32_t)height);
    uint8_t *end = put_chunk(file + 8, "IHDR", header, sizeof header);
    end = put_chunk(end, "PLTE", data, PF_MIN(size / 3, 256) * 3);
    end = put_chunk(end, "IDAT", deflated, deflated_size / 2);
    end = put_chunk(end, "IDAT", deflated + deflated_size / 2, (deflated_size + 1) / 2);
    return test_blob_copy(file, end - file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    test_blob file = size > 2 && data[0] != 0x89 ? pack(data, size) : test_blob_copy(data, size);
    pinfeed_error err;
    pf_decode_job job = test_job(file, (pf_probe_options){.max_pixels = 1 << 15}, &err);
    if (job.ok) {
        bool was_fast;
        fuzz_report(test_check_png_paths(&job, fuzz_hash(data, size), &was_fast));
        fuzz_report(test_check_regions(&job, fuzz_hash(data, size), 1));
    }
    free(file.data);
    return 0;
}
