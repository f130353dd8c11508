#include "workers/formats/gzip.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/store/zip/format.h"

enum { SMALLEST_MEMBER = 18, USUAL_RATIO = 16, GROWTH = 4 };

static size_t most_inflated(const pf_storage *stored)
{
    return pf_allowance_most_inflated(stored->allowance, stored->size);
}

bool pf_inflation_fits(const pf_storage *stored, size_t size, pinfeed_error *err)
{
    return pf_allowance_fits_inflated(stored->allowance, stored->size, stored->in_file, size, err);
}

static bool only_zeroes(const uint8_t *data, size_t size)
{
    return size == 0 || (data[0] == 0 && memcmp(data, data + 1, size - 1) == 0);
}

/* Stops at `read`, the start of the member that is damaged or finds no room. */
static enum libdeflate_result inflate_members(struct libdeflate_decompressor *inflater,
                                              const pf_storage *file, pf_storage *out, size_t *read)
{
    size_t written = 0;
    for (*read = 0; !only_zeroes(file->data + *read, file->size - *read);) {
        size_t took, made;
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(inflater, file->data + *read, file->size - *read,
                                          out->owned + written, out->size - written, &took, &made);
        if (result != LIBDEFLATE_SUCCESS)
            return result;
        *read += took;
        written += made;
    }
    pf_storage_trim(out, written);
    return LIBDEFLATE_SUCCESS;
}

/* With too little room it starts again, so that two buffers are never held. What is reserved beyond
 * the contents is never touched, and so never resident. */
static bool inflate_file(struct libdeflate_decompressor *inflater, const pf_storage *file,
                         size_t stated, pf_storage *out, pinfeed_error *err)
{
    size_t most = most_inflated(file);
    size_t room = PF_CLAMP(stated, file->size, pf_mul(file->size, USUAL_RATIO));
    for (;; room = PF_MAX(stated, pf_mul(room, GROWTH))) {
        room = PF_MIN(room, most);
        if (!pf_storage_reserve(out, room, file->allowance, err))
            return false;
        size_t read;
        enum libdeflate_result result = inflate_members(inflater, file, out, &read);
        if (result == LIBDEFLATE_SUCCESS)
            return true;
        pf_storage_close(out);
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room / PF_DEFLATE_BEST_RATIO > file->size)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the gzip stream from byte %zu to %" PRIu64 " is truncated or damaged",
                           read, file->size);
        if (room == most)
            return pf_inflation_fits(file, PF_MAX(stated, pf_add(most, 1)), err);
    }
}

/* Replaces the file by its contents. */
static bool expand(pf_storage *file, pinfeed_error *err)
{
    if (file->size < SMALLEST_MEMBER)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "truncated: it has %" PRIu64 " bytes, and gzip needs at least %d",
                       file->size, SMALLEST_MEMBER);
    /* It ends with its last member's size modulo 2^32. That is only a hint: it may be cut short. */
    uint8_t end[4];
    if (!pf_storage_read(file, file->size - sizeof end, end, sizeof end, err))
        return false;
    size_t stated =
        PF_MIN(pf_little_endian(end, sizeof end), pf_mul(file->size, PF_DEFLATE_BEST_RATIO));
    if (file->in_file && file->size > pf_allowance_left(file->allowance))
        return pf_inflation_fits(file, stated, err);
    if (!pf_storage_load(file, err))
        return false;
    pf_storage out = {0};
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater ? inflate_file(inflater, file, stated, &out, err) : pf_fail_memory(err);
    libdeflate_free_decompressor(inflater);
    pf_storage_replace(file, out);
    return ok;
}

bool pf_contents_open(pf_storage *bytes, const char *path, pf_allowance *allowance,
                      pinfeed_error *err)
{
    char magic[sizeof PF_GZIP_MAGIC] = "";
    if (!pf_storage_open(bytes, path, err))
        return false;
    bytes->allowance = allowance;
    return pf_storage_read(bytes, 0, magic, PF_MIN(bytes->size, sizeof magic - 1), err) &&
           (strcmp(magic, PF_GZIP_MAGIC) != 0 || expand(bytes, err));
}
