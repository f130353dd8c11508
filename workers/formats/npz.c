#include "workers/formats/npz.h"

#include <libdeflate.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/gzip.h"

#define LARGEST_CHECKED (256 * PF_MIB) /* of the members that stay in the file */

static bool read_part(const void *file, uint64_t offset, void *out, size_t size, pinfeed_error *err)
{
    return pf_storage_read(file, offset, out, size, err);
}

bool pf_npz_list(const pf_storage *file, pf_zip *archive, pinfeed_error *err)
{
    if (!pf_zip_list((pf_zip_file){read_part, file, file->size}, file->allowance, archive, err))
        return false;
    size_t arrays = 0;
    for (size_t n = 0; n < archive->count; n++) {
        char *dot = strrchr(archive->members[n].name, '.');
        if (dot && strcmp(dot, ".npy") == 0) {
            *dot = '\0';
            archive->members[arrays++] = archive->members[n];
        }
    }
    archive->count = arrays;
    return arrays > 0 ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "a zip archive with no .npy array in it; if it holds images, end its name in "
                   ".zip, and save a spreadsheet as CSV and a tensor with numpy.save");
}

static bool inflate_member(pf_storage *stored, const pf_zip_member *member, pinfeed_error *err)
{
    pf_storage out;
    if (!pf_inflation_fits(stored, member->size, err) || !pf_storage_load(stored, err) ||
        !pf_storage_reserve(&out, member->size, stored->allowance, err))
        return false;
    bool ok = pf_zip_unpack(member, stored->data, out.owned, err);
    pf_storage_replace(stored, out);
    return ok;
}

static bool check_sum(const pf_storage *bytes, const pf_zip_member *member, pinfeed_error *err)
{
    uint8_t piece[32 * PF_KIB];
    uint32_t checksum = bytes->in_file ? 0 : libdeflate_crc32(0, bytes->data, bytes->size);
    for (uint64_t at = 0; bytes->in_file && at < bytes->size; at += sizeof piece) {
        size_t size = PF_MIN(bytes->size - at, sizeof piece);
        if (!pf_storage_read(bytes, at, piece, size, err))
            return false;
        checksum = libdeflate_crc32(checksum, piece, size);
    }
    return pf_zip_check_sum(member, checksum, err);
}

bool pf_npz_extract(pf_storage *file, const pf_zip_member *member, uint64_t load_limit,
                    pinfeed_error *err)
{
    uint8_t header[PF_ZIP_HEADER_SIZE];
    size_t skip;
    if (!pf_zip_check_member(member, err) ||
        !pf_storage_read(file, member->header_at, header, sizeof header, err) ||
        !pf_zip_skip_header(member, header, &skip, err) ||
        !pf_storage_narrow(file, member->header_at + skip, member->stored_size, err))
        return false;
    if (member->method == PF_ZIP_DEFLATED)
        return inflate_member(file, member, err);
    if (file->size <= load_limit && !pf_storage_load(file, err))
        return false;
    return (file->in_file && file->size > LARGEST_CHECKED) || check_sum(file, member, err);
}
