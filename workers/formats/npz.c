#include "workers/formats/npz.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/gzip.h"

#define LARGEST_CHECKED (256 * PF_MIB) /* of the members that stay in the file */

/* The sizes of zip's records, less their names, extras and comments. */
enum { LOCAL_SIZE = 30, ENTRY_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56 };
enum { SIGNATURE_SIZE = 4, LONGEST_COMMENT = 65535, ZIP64_EXTRA = 1, STORED = 0, DEFLATED = 8 };

static bool signed_as(const uint8_t *record, const char *signature)
{
    return memcmp(record, signature, SIGNATURE_SIZE) == 0;
}

static bool fail_damaged(const char *what, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "the zip archive's %s is damaged", what);
}

static bool read_directory64(const pf_storage *file, const uint8_t *locator, pf_storage *directory,
                             pinfeed_error *err)
{
    uint8_t end[END64_SIZE];
    if (!pf_storage_read(file, pf_little_endian(locator + 8, 8), end, sizeof end, err))
        return false;
    if (!signed_as(end, "PK\x06\x06"))
        return fail_damaged("zip64 record", err);
    return pf_storage_copy(file, pf_little_endian(end + 48, 8), pf_little_endian(end + 40, 8),
                           directory, err);
}

/* The record that places the directory ends the file, but for a comment. */
static bool read_directory(const pf_storage *file, const pf_storage *tail, pf_storage *directory,
                           pinfeed_error *err)
{
    for (int64_t at = (int64_t)tail->size - END_SIZE; at >= 0; at--) {
        const uint8_t *end = tail->data + at;
        if (!signed_as(end, PF_NPZ_EMPTY_MAGIC))
            continue;
        if (at >= LOCATOR_SIZE && signed_as(end - LOCATOR_SIZE, "PK\x06\x07"))
            return read_directory64(file, end - LOCATOR_SIZE, directory, err);
        return pf_storage_copy(file, pf_little_endian(end + 16, 4), pf_little_endian(end + 12, 4),
                               directory, err);
    }
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "truncated: the zip archive stops at %" PRIu64 " bytes, before its directory",
                   file->size);
}

/* Each number that was too large for its place follows here, in a fixed order. */
static void read_extras(const uint8_t *extra, size_t left, pf_npz_member *member)
{
    while (left >= 4) {
        size_t size = PF_MIN(4 + pf_little_endian(extra + 2, 2), left);
        uint64_t *numbers[] = {&member->size, &member->stored_size, &member->header_at};
        size_t at = 4;
        for (size_t n = 0; pf_little_endian(extra, 2) == ZIP64_EXTRA && n < PF_COUNT(numbers);
             n++) {
            if (*numbers[n] == UINT32_MAX && at + 8 <= size) {
                *numbers[n] = pf_little_endian(extra + at, 8);
                at += 8;
            }
        }
        extra += size;
        left -= size;
    }
}

/* Adds the entry if it is an array, and ends its name in place. Gives its size, or 0 if damaged. */
static size_t read_entry(uint8_t *entry, size_t left, pf_npz *archive)
{
    if (left < ENTRY_SIZE || !signed_as(entry, "PK\x01\x02"))
        return 0;
    size_t name_size = pf_little_endian(entry + 28, 2);
    size_t extra_size = pf_little_endian(entry + 30, 2);
    size_t size = ENTRY_SIZE + name_size + extra_size + pf_little_endian(entry + 32, 2);
    if (size > left)
        return 0;
    char *name = (char *)entry + ENTRY_SIZE;
    size_t suffix = strlen(".npy");
    if (name_size < suffix || memcmp(name + name_size - suffix, ".npy", suffix) != 0)
        return size;

    name[name_size - suffix] = '\0';
    pf_npz_member *member = &archive->members[archive->count++];
    *member = (pf_npz_member){
        .name = name,
        .encrypted = entry[8] & 1,
        .method = (int)pf_little_endian(entry + 10, 2),
        .checksum = (uint32_t)pf_little_endian(entry + 16, 4),
        .stored_size = pf_little_endian(entry + 20, 4),
        .size = pf_little_endian(entry + 24, 4),
        .header_at = pf_little_endian(entry + 42, 4),
    };
    read_extras(entry + ENTRY_SIZE + name_size, extra_size, member);
    return size;
}

bool pf_npz_list(const pf_storage *file, pf_npz *archive, pinfeed_error *err)
{
    *archive = (pf_npz){0};
    pf_storage tail;
    uint64_t tail_size = PF_MIN(file->size, LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT);
    bool ok = pf_storage_copy(file, file->size - tail_size, tail_size, &tail, err) &&
              read_directory(file, &tail, &archive->directory, err);
    pf_storage_close(&tail);
    if (!ok)
        return false;

    const pf_storage *directory = &archive->directory;
    archive->members = calloc(directory->size / ENTRY_SIZE + 1, sizeof *archive->members);
    if (!archive->members)
        return pf_fail_memory(err);
    for (size_t at = 0, size; at < directory->size; at += size) {
        size = read_entry(directory->owned + at, directory->size - at, archive);
        if (size == 0)
            return fail_damaged("directory", err);
    }
    if (archive->count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a zip archive with no .npy array in it; unpack images, and save a "
                       "spreadsheet as CSV and a tensor with numpy.save");
    return true;
}

void pf_npz_free(pf_npz *archive)
{
    free(archive->members);
    pf_storage_close(&archive->directory);
}

static bool fail_size(const pf_npz_member *member, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "damaged: its %" PRIu64 " bytes in the archive do not give the stated %" PRIu64,
                   member->stored_size, member->size);
}

static bool inflate_member(pf_storage *stored, const pf_npz_member *member, pinfeed_error *err)
{
    if (member->size / PF_DEFLATE_BEST_RATIO > stored->size)
        return fail_size(member, err);
    pf_storage out;
    if (!pf_inflation_fits(stored, member->size, err) || !pf_storage_load(stored, err) ||
        !pf_storage_reserve(&out, member->size, stored->allowance, err))
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater || pf_fail_memory(err);
    if (ok && libdeflate_deflate_decompress(inflater, stored->data, stored->size, out.owned,
                                            out.size, NULL) != LIBDEFLATE_SUCCESS)
        ok = fail_size(member, err);
    libdeflate_free_decompressor(inflater);
    pf_storage_replace(stored, out);
    return ok;
}

static bool check_sum(const pf_storage *bytes, const pf_npz_member *member, pinfeed_error *err)
{
    uint8_t piece[32 * PF_KIB];
    uint32_t checksum = bytes->in_file ? 0 : libdeflate_crc32(0, bytes->data, bytes->size);
    for (uint64_t at = 0; bytes->in_file && at < bytes->size; at += sizeof piece) {
        size_t size = PF_MIN(bytes->size - at, sizeof piece);
        if (!pf_storage_read(bytes, at, piece, size, err))
            return false;
        checksum = libdeflate_crc32(checksum, piece, size);
    }
    return checksum == member->checksum ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "damaged: its checksum is %08" PRIx32 ", and the archive says %08" PRIx32,
                   checksum, member->checksum);
}

bool pf_npz_extract(pf_storage *file, const pf_npz_member *member, uint64_t load_limit,
                    pinfeed_error *err)
{
    if (member->encrypted || (member->method != STORED && member->method != DEFLATED))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it is encrypted, or compressed by other means than deflate; write it with "
                       "numpy.savez or numpy.savez_compressed");
    uint8_t local[LOCAL_SIZE];
    if (!pf_storage_read(file, member->header_at, local, sizeof local, err))
        return false;
    if (!signed_as(local, PF_NPZ_MAGIC))
        return fail_damaged("header for it", err);
    uint64_t start = member->header_at + LOCAL_SIZE + pf_little_endian(local + 26, 2) +
                     pf_little_endian(local + 28, 2);
    if (!pf_storage_narrow(file, start, member->stored_size, err))
        return false;

    if (member->method == DEFLATED && !inflate_member(file, member, err))
        return false;
    if (file->size != member->size)
        return fail_size(member, err);
    if (file->size <= load_limit && !pf_storage_load(file, err))
        return false;
    return (file->in_file && file->size > LARGEST_CHECKED) || check_sum(file, member, err);
}
