#include "workers/formats/gzip.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "workers/base/size.h"

enum { SMALLEST_MEMBER = 18, USUAL_RATIO = 16 };

/* The last four bytes give the last member's size modulo 2^32, unless the file was cut short. */
static size_t first_guess(const pf_storage *file)
{
    size_t stated = pf_little_endian(file->data + file->size - 4, 4);
    return PF_CLAMP(stated, file->size, pf_mul(file->size, USUAL_RATIO));
}

static bool only_zeroes(const uint8_t *data, size_t size)
{
    return size == 0 || (data[0] == 0 && memcmp(data, data + 1, size - 1) == 0);
}

static bool grow(pf_storage *out, size_t used, pinfeed_error *err)
{
    pf_storage larger;
    if (!pf_storage_allocate(&larger, pf_mul(out->size, 4), err))
        return false;
    memcpy(larger.owned, out->data, used);
    pf_storage_replace(out, larger);
    return true;
}

/* What is allocated beyond the contents is never touched, and so never resident. */
static bool expand_members(struct libdeflate_decompressor *inflater, const pf_storage *file,
                           pf_storage *out, pinfeed_error *err)
{
    size_t read = 0, written = 0;
    while (!only_zeroes(file->data + read, file->size - read)) {
        size_t took, made;
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(inflater, file->data + read, file->size - read,
                                          out->owned + written, out->size - written, &took, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            read += took;
            written += made;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE ||
                   out->size / PF_DEFLATE_BEST_RATIO > file->size) {
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the gzip stream from byte %zu to %" PRIu64 " is truncated or damaged",
                           read, file->size);
        } else if (!grow(out, written, err)) {
            return false;
        }
    }
    out->size = written;
    return true;
}

bool pf_gzip_expand(pf_storage *file, pinfeed_error *err)
{
    if (file->size < SMALLEST_MEMBER)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "truncated: it has %" PRIu64 " bytes, and gzip needs at least %d",
                       file->size, SMALLEST_MEMBER);
    pf_storage out;
    if (!pf_storage_load(file, err) || !pf_storage_allocate(&out, first_guess(file), err))
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater ? expand_members(inflater, file, &out, err) : pf_fail_memory(err);
    libdeflate_free_decompressor(inflater);
    pf_storage_replace(file, out);
    return ok;
}
