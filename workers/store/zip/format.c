#include "workers/store/zip/format.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <string.h>

#include "workers/base/bytes.h"
#include "workers/base/growth.h"
#include "workers/base/utf8.h"

/* The sizes of the records, less their names, extras and comments. */
enum { ENTRY_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56, SIGNATURE_SIZE = 4 };
enum { LONGEST_TEXT = 65535, ZIP64_EXTRA = 1, UNICODE_EXTRA = 0x7075, FOLDER_ATTRIBUTE = 0x10 };

static bool signed_as(const uint8_t *record, const char *signature)
{
    return memcmp(record, signature, SIGNATURE_SIZE) == 0;
}

static bool fail_damaged(const char *what, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "the zip archive's %s is damaged", what);
}

/* ---- Finding the directory ---- */

typedef struct place {
    uint64_t at, size;
    uint64_t disk;
} place;

static bool read_end64(pf_zip_file file, const uint8_t *locator, place *found, pinfeed_error *err)
{
    uint8_t end[END64_SIZE] = {0};
    uint64_t at = pf_little_endian(locator + 8, 8);
    if (pf_add(at, sizeof end) <= file.size && !file.read(file.user, at, end, sizeof end, err))
        return false;
    *found = (place){pf_little_endian(end + 48, 8), pf_little_endian(end + 40, 8),
                     pf_little_endian(end + 16, 4)};
    return signed_as(end, "PK\x06\x06") || fail_damaged("zip64 record", err);
}

/* The record that places the directory ends the file, but for a comment. */
static bool search_tail(pf_zip_file file, const uint8_t *tail, size_t size, place *found,
                        pinfeed_error *err)
{
    for (int64_t at = (int64_t)size - END_SIZE; at >= 0; at--) {
        const uint8_t *end = tail + at;
        if (!signed_as(end, PF_ZIP_EMPTY_MAGIC))
            continue;
        if (at >= LOCATOR_SIZE && signed_as(end - LOCATOR_SIZE, "PK\x06\x07"))
            return read_end64(file, end - LOCATOR_SIZE, found, err);
        *found = (place){pf_little_endian(end + 16, 4), pf_little_endian(end + 12, 4),
                         pf_little_endian(end + 4, 2)};
        return true;
    }
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "truncated: the zip archive stops at %" PRIu64 " bytes, before its directory; "
                   "fetch it again",
                   file.size);
}

static bool find_directory(pf_zip_file file, place *found, pinfeed_error *err)
{
    size_t size = PF_MIN(file.size, LOCATOR_SIZE + END_SIZE + LONGEST_TEXT);
    uint8_t *tail = malloc(size + 1);
    bool ok = (tail || pf_fail_memory(err)) &&
              file.read(file.user, file.size - size, tail, size, err) &&
              search_tail(file, tail, size, found, err);
    free(tail);
    if (ok && found->disk > 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "this is the last part of a split zip archive; join the parts with "
                       "`zip -s 0 FILE --out WHOLE`");
    return ok && (pf_add(found->at, found->size) <= file.size || fail_damaged("directory", err));
}

/* ---- Its entries ---- */

static bool is_utf8(const char *name)
{
    uint32_t code;
    size_t length = 1;
    while (*name && (length = pf_utf8_decode((const uint8_t *)name, &code)))
        name += length;
    return length > 0;
}

/* The format's own character set, in which Windows still writes names. Other systems write UTF-8,
 * and often do not flag it. */
static bool from_code_page(char *name, char *out, size_t room, pinfeed_error *err)
{
    iconv_t converter = iconv_open("UTF-8", "CP437");
    if ((intptr_t)converter == -1)
        return pf_fail_errno(err, errno, "cannot convert the names in the zip archive");
    size_t left = strlen(name) + 1;
    iconv(converter, &name, &left, &out, &room);
    iconv_close(converter);
    return true;
}

typedef struct bytes {
    const uint8_t *data;
    size_t size;
} bytes;

/* The contents of the extra field of that kind, which are empty if there is none. */
static bytes find_extra(bytes extras, unsigned kind)
{
    for (size_t size; extras.size >= 4; extras.data += size, extras.size -= size) {
        size = PF_MIN(4 + pf_little_endian(extras.data + 2, 2), extras.size);
        if (pf_little_endian(extras.data, 2) == kind)
            return (bytes){extras.data + 4, size - 4};
    }
    return (bytes){0};
}

/* Beside a name in a local code page, some programs store it in UTF-8, after a version and the
 * checksum of the name that it stands for. */
static bytes prefer_unicode(bytes name, bytes extras)
{
    bytes extra = find_extra(extras, UNICODE_EXTRA);
    bool is_current = extra.size > 5 && pf_little_endian(extra.data + 1, 4) ==
                                            libdeflate_crc32(0, name.data, name.size);
    return is_current ? (bytes){extra.data + 5, extra.size - 5} : name;
}

/* Drops each part that is empty, "." or "..", as unpacking does. */
static void tidy(char *name, const char *separators, bool is_folder)
{
    char *out = name;
    for (size_t length; *name; name += length) {
        length = strcspn(name, separators);
        bool is_kept = length > 2 || strspn(name, ".") < length;
        bool has_separator = name[length] != '\0';
        if (is_kept)
            out = (char *)memmove(out, name, length) + length;
        if (is_kept && (has_separator || is_folder))
            *out++ = '/';
        if (!has_separator)
            break;
        length++;
    }
    *out = '\0';
}

static bool add_name(pf_zip *zip, bytes given, bool is_folder, pinfeed_error *err)
{
    char stored[PATH_MAX + 1], converted[3 * PATH_MAX], *name = stored;
    if (given.size >= PATH_MAX)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a name in the zip archive has %zu bytes, over the limit of %d", given.size,
                       PATH_MAX - 1);
    *(char *)mempcpy(stored, given.data, given.size) = '\0';
    if (!is_utf8(stored) && !from_code_page(stored, name = converted, sizeof converted, err))
        return false;
    /* In the code pages of East Asia, a backslash may be half of a letter. */
    tidy(name, name == converted && strchr(name, '/') ? "/" : "/\\", is_folder);
    return pf_names_add(&zip->names, name, err);
}

/* Each number that was too large for its place follows here, in a fixed order. */
static void widen_numbers(bytes extra, pf_zip_member *member)
{
    uint64_t *numbers[] = {&member->size, &member->stored_size, &member->header_at};
    for (size_t n = 0, at = 0; n < PF_COUNT(numbers); n++) {
        if (*numbers[n] == UINT32_MAX && at + 8 <= extra.size) {
            *numbers[n] = pf_little_endian(extra.data + at, 8);
            at += 8;
        }
    }
}

static bool read_entries(const uint8_t *entry, size_t left, pf_zip *zip, pinfeed_error *err)
{
    for (size_t size; left > 0; entry += size, left -= size) {
        if (left < ENTRY_SIZE || !signed_as(entry, "PK\x01\x02"))
            return fail_damaged("directory", err);
        size_t name_size = pf_little_endian(entry + 28, 2);
        size_t extra_size = pf_little_endian(entry + 30, 2);
        size = ENTRY_SIZE + name_size + extra_size + pf_little_endian(entry + 32, 2);
        if (size > left)
            return fail_damaged("directory", err);
        bytes name = {entry + ENTRY_SIZE, name_size}, extras = {name.data + name_size, extra_size};
        pf_zip_member *member = &zip->members[zip->count++];
        *member = (pf_zip_member){
            .encrypted = entry[8] & 1,
            .method = (uint16_t)pf_little_endian(entry + 10, 2),
            .checksum = (uint32_t)pf_little_endian(entry + 16, 4),
            .stored_size = pf_little_endian(entry + 20, 4),
            .size = pf_little_endian(entry + 24, 4),
            .header_at = pf_little_endian(entry + 42, 4),
        };
        widen_numbers(find_extra(extras, ZIP64_EXTRA), member);
        bool is_folder = entry[38] & FOLDER_ATTRIBUTE && member->size == 0;
        if (!add_name(zip, prefer_unicode(name, extras), is_folder, err))
            return false;
    }
    return true;
}

static int by_place(const void *a, const void *b)
{
    uint64_t x = ((const pf_zip_member *)a)->header_at, y = ((const pf_zip_member *)b)->header_at;
    return (x > y) - (x < y);
}

/* Only a member's own header tells how long that header is. But it ends before the next one, so one
 * read up to there gets it all. Members that overlap, as a zip bomb's do, are refused. */
static bool find_spans(pf_zip *zip, uint64_t end, pinfeed_error *err)
{
    qsort(zip->members, zip->count, sizeof *zip->members, by_place);
    for (size_t n = zip->count; n-- > 0; end = zip->members[n].header_at) {
        pf_zip_member *member = &zip->members[n];
        uint64_t least = pf_add(PF_ZIP_HEADER_SIZE, member->stored_size);
        if (pf_add(member->header_at, least) > end)
            return fail_damaged("directory", err);
        member->span = PF_MIN(end - member->header_at, least + UINT64_C(2) * LONGEST_TEXT);
    }
    return true;
}

bool pf_zip_list(pf_zip_file file, const pf_allowance *allowance, pf_zip *zip, pinfeed_error *err)
{
    *zip = (pf_zip){0};
    place found;
    if (!find_directory(file, &found, err))
        return false;
    /* The directory as stored, then about as much for its members, and again for their names. */
    if (!pf_allowance_fits(allowance, pf_mul(found.size, 3), err))
        return pf_fail_in(err, "the zip archive's directory");
    size_t capacity = found.size / ENTRY_SIZE + 1;
    uint8_t *directory = malloc(found.size + 1);
    zip->members = calloc(capacity, sizeof *zip->members);
    bool ok = ((directory && zip->members) || pf_fail_memory(err)) &&
              file.read(file.user, found.at, directory, found.size, err) &&
              read_entries(directory, found.size, zip, err);
    free(directory);
    if (!ok)
        return false;
    zip->members = pf_trim(zip->members, &capacity, zip->count, sizeof *zip->members);
    zip->bytes = capacity * sizeof *zip->members + pf_names_trim(&zip->names);
    for (size_t n = 0; n < zip->count; n++)
        zip->members[n].name = zip->names.text + zip->names.starts[n];
    return find_spans(zip, found.at, err);
}

void pf_zip_free(pf_zip *zip)
{
    free(zip->members);
    pf_names_free(&zip->names);
}

/* ---- Members ---- */

static bool fail_size(const pf_zip_member *member, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "damaged: its %" PRIu64 " bytes in the archive do not give the stated %" PRIu64,
                   member->stored_size, member->size);
}

bool pf_zip_check_member(const pf_zip_member *member, pinfeed_error *err)
{
    if (member->encrypted)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it is encrypted; unpack the archive, or pack it again with no password");
    if (member->method != PF_ZIP_STORED && member->method != PF_ZIP_DEFLATED)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it is compressed by other means than deflate (method %d); unpack the "
                       "archive, or pack it again with deflate or no compression",
                       member->method);
    bool agree = member->method == PF_ZIP_STORED
                     ? member->size == member->stored_size
                     : member->size / PF_DEFLATE_BEST_RATIO <= member->stored_size;
    return agree || fail_size(member, err);
}

bool pf_zip_skip_header(const pf_zip_member *member, const uint8_t header[PF_ZIP_HEADER_SIZE],
                        size_t *skip, pinfeed_error *err)
{
    *skip =
        PF_ZIP_HEADER_SIZE + pf_little_endian(header + 26, 2) + pf_little_endian(header + 28, 2);
    return (signed_as(header, PF_ZIP_MAGIC) && *skip + member->stored_size <= member->span) ||
           fail_damaged("header for it", err);
}

static bool inflate_member(const pf_zip_member *member, const uint8_t *stored, uint8_t *out,
                           pinfeed_error *err)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return pf_fail_memory(err);
    enum libdeflate_result result = libdeflate_deflate_decompress(
        inflater, stored, member->stored_size, out, member->size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS || fail_size(member, err);
}

bool pf_zip_unpack(const pf_zip_member *member, const uint8_t *stored, uint8_t *out,
                   pinfeed_error *err)
{
    if (member->method == PF_ZIP_STORED)
        memmove(out, stored, member->size);
    else if (!inflate_member(member, stored, out, err))
        return false;
    return pf_zip_check_sum(member, libdeflate_crc32(0, out, member->size), err);
}

bool pf_zip_check_sum(const pf_zip_member *member, uint32_t checksum, pinfeed_error *err)
{
    return checksum == member->checksum ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "damaged: its checksum is %08" PRIx32 ", and the archive says %08" PRIx32,
                   checksum, member->checksum);
}
