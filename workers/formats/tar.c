#include "workers/formats/tar.h"

#include <inttypes.h>
#include <string.h>

#include "workers/base/size.h"

#define AGAIN "copy or download it again"
#define MOST_PADDING (16 * PF_MIB) /* more zeros are room that a download never filled */

typedef struct tar_header {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8];
    char type;
    char target[100], magic[6], version[2], owner_name[32], group_name[32], device[16];
    char prefix[155], unused[12];
} tar_header;

_Static_assert(sizeof(tar_header) == PF_TAR_BLOCK, "a header is one block");

/* What earlier headers have said of the coming member, besides its name and target. */
typedef struct extensions {
    bool has_size, is_sparse;
    uint64_t size;
} extensions;

static bool cut_short(const pf_tar *tar, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the tar is truncated: it stops after %" PRIu64
                   " bytes, with no end mark; " AGAIN,
                   tar->file->stat.size);
}

static bool damaged(uint64_t offset, const char *cause, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "the tar is damaged at byte %" PRIu64 " (%s); " AGAIN,
                   offset, cause);
}

static bool move_window(pf_tar *tar, uint64_t offset, size_t needed, pinfeed_error *err)
{
    size_t size =
        PF_MIN(tar->file->stat.size - PF_MIN(offset, tar->file->stat.size), sizeof tar->window);
    if (size < needed)
        return cut_short(tar, err);
    bool ok = pf_file_read(tar->file, offset, tar->window, size, err);
    tar->window_offset = offset;
    tar->window_size = ok ? size : 0;
    return ok;
}

const uint8_t *pf_tar_peek(pf_tar *tar, uint64_t offset, size_t size, pinfeed_error *err)
{
    bool is_held =
        offset >= tar->window_offset && offset + size <= tar->window_offset + tar->window_size;
    if (!is_held && !move_window(tar, offset, size, err))
        return NULL;
    return tar->window + (offset - tar->window_offset);
}

/* ---- Fields ---- */

/* Reads digits up to `end`, and returns what follows them. Overflow gives UINT64_MAX. */
static const char *read_digits(const char *at, const char *end, unsigned base, uint64_t *number)
{
    for (*number = 0; at < end && (unsigned)(*at - '0') < base; at++) {
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, (unsigned)(*at - '0'), number))
            *number = UINT64_MAX;
    }
    return at;
}

/* Octal, or base 256 after a first byte of 0x80. */
static bool read_number(const char *field, size_t size, uint64_t *number)
{
    const char *end = field + size;
    if ((uint8_t)*field == 0x80) {
        for (*number = 0, field++; field < end && *number >> 56 == 0; field++)
            *number = *number << 8 | (uint8_t)*field;
        return field == end;
    }
    while (field < end && *field == ' ')
        field++;
    field = read_digits(field, end, 8, number);
    return field == end || *field == ' ' || *field == '\0';
}

bool pf_tar_is_header(const uint8_t *block)
{
    const tar_header *header = (const tar_header *)block;
    uint64_t stored;
    if (!read_number(header->checksum, sizeof header->checksum, &stored) || stored == 0)
        return false;
    unsigned sum = 0;
    unsigned high_bytes = 0;
    for (size_t i = 0; i < PF_TAR_BLOCK; i++) {
        sum += block[i];
        high_bytes += block[i] >> 7;
    }
    for (size_t i = 0; i < sizeof header->checksum; i++)
        sum += (unsigned)(' ' - (uint8_t)header->checksum[i]);
    /* Some old writers added the bytes up as signed. */
    return stored == sum || stored == sum - 256 * high_bytes;
}

/* A field that is full has no zero at its end. Returns the end of the copy. */
static char *copy_field(char *text, const char *field, size_t size)
{
    text = mempcpy(text, field, strnlen(field, size));
    *text = '\0';
    return text;
}

static void tidy_path(char *path)
{
    char *end = path;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        bool is_dots = length <= 2 && strspn(part, ".") == length;
        const char *next = part + length + (part[length] == '/');
        if (!is_dots || (length == 2 && end > path)) {
            if (end > path)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part = next;
    }
    *end = '\0';
}

/* ---- Extended headers ---- */

static bool read_path(pf_tar *tar, uint64_t offset, uint64_t size, char *path, pinfeed_error *err)
{
    if (size >= PATH_MAX)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the name at byte %" PRIu64 " is longer than the %d bytes of a path", offset,
                       PATH_MAX - 1);
    const uint8_t *text = pf_tar_peek(tar, offset, size, err);
    if (text)
        *(char *)mempcpy(path, text, size) = '\0';
    return text;
}

static bool starts_with(const char *text, const char *end, const char *start)
{
    return (size_t)(end - text) >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* Takes the record "LENGTH KEY=VALUE\n" at `*offset`, and steps over it. */
static bool read_pax_record(pf_tar *tar, uint64_t *offset, uint64_t limit, pf_tar_member *member,
                            extensions *said, pinfeed_error *err)
{
    enum { LEAD = 64 }; /* holds the length, a key that matters, and a size */
    uint64_t start = *offset;
    size_t lead = PF_MIN(limit - start, LEAD);
    const char *text = (const char *)pf_tar_peek(tar, start, lead, err);
    if (!text)
        return false;
    uint64_t length;
    const char *key = read_digits(text, text + lead, 10, &length) + 1;
    if (length > limit - start || (size_t)(key - text) >= PF_MIN(length, lead) || key[-1] != ' ')
        return damaged(start, "a PAX record is malformed", err);
    *offset += length;

    const char *end = text + PF_MIN(length - 1, lead);
    said->is_sparse |= starts_with(key, end, "GNU.sparse.");
    if (starts_with(key, end, "size=")) {
        said->has_size = true;
        return read_digits(key + strlen("size="), end, 10, &said->size) == text + length - 1 ||
               damaged(start, "a size is not a number", err);
    }
    bool is_name = starts_with(key, end, "path=") || starts_with(key, end, "GNU.sparse.name=");
    if (!is_name && !starts_with(key, end, "linkpath="))
        return true;
    size_t skipped = (size_t)((const char *)rawmemchr(key, '=') + 1 - text);
    return read_path(tar, start + skipped, length - 1 - skipped,
                     is_name ? member->name : member->target, err);
}

static bool read_extension(pf_tar *tar, char type, pf_tar_member *member, extensions *said,
                           pinfeed_error *err)
{
    if (type == 'L' || type == 'K')
        return read_path(tar, member->offset, member->size,
                         type == 'L' ? member->name : member->target, err);
    uint64_t limit = member->offset + member->size;
    for (uint64_t at = member->offset; at < limit;) {
        if (!read_pax_record(tar, &at, limit, member, said, err))
            return false;
    }
    return true;
}

/* ---- Headers ---- */

/* Says what the file is instead, if its first bytes tell. */
static bool refuse_file(pf_tar *tar, pinfeed_error *err)
{
    static const struct {
        const char *magic, *name, *remedy;
    } packers[] = {
        {"\x1f\x8b", "gzip", "gunzip"},
        {"BZh", "bzip2", "bunzip2"},
        {"\3757zXZ", "xz", "unxz"},
        {"\x28\xb5\x2f\xfd", "zstd", "unzstd"},
        {"\x04\x22\x4d\x18", "lz4", "lz4 -d"},
    };
    size_t size = PF_MIN(tar->file->stat.size, PF_TAR_BLOCK);
    const char *lead = (const char *)pf_tar_peek(tar, 0, size, err);
    if (!lead)
        return false;
    for (size_t i = 0; i < PF_COUNT(packers); i++) {
        if (starts_with(lead, lead + size, packers[i].magic))
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "it is compressed with %s, so its members cannot be read in place; "
                           "decompress it once, with `%s`, and give the plain tar",
                           packers[i].name, packers[i].remedy);
    }
    return pf_fail(err, PINFEED_ERROR_DATA, "%s; " AGAIN,
                   size == 0             ? "the file is empty"
                   : size < PF_TAR_BLOCK ? "not a tar, or a truncated one"
                                         : "not a tar, or a damaged one");
}

static bool is_blank(const uint8_t *block)
{
    return block[0] == 0 && memcmp(block, block + 1, PF_TAR_BLOCK - 1) == 0;
}

/* Copies the next header, unless there are only blank blocks from here to the end. */
static bool find_header(pf_tar *tar, tar_header *header, bool *found, pinfeed_error *err)
{
    *found = false;
    uint64_t start = tar->next;
    for (; tar->next + PF_TAR_BLOCK <= tar->file->stat.size; tar->next += PF_TAR_BLOCK) {
        const uint8_t *block = pf_tar_peek(tar, tar->next, PF_TAR_BLOCK, err);
        if (!block)
            return false;
        if (tar->next - start > MOST_PADDING)
            return damaged(start, "megabytes of zeros follow, as in an unfinished download", err);
        if (is_blank(block))
            continue;
        if (!pf_tar_is_header(block))
            return tar->next == 0 ? refuse_file(tar, err)
                                  : damaged(tar->next, "a header fails its checksum", err);
        memcpy(header, block, sizeof *header);
        tar->next += PF_TAR_BLOCK;
        *found = true;
        return true;
    }
    return tar->next > start || (start == 0 ? refuse_file(tar, err) : cut_short(tar, err));
}

static pf_tar_kind kind_of(char type, const char *name)
{
    switch (type) {
    case '\0':
    case '0':
    case '7':
        return *name && name[strlen(name) - 1] == '/' ? PF_TAR_FOLDER : PF_TAR_FILE;
    case '1':
        return PF_TAR_HARD_LINK;
    case '2':
        return PF_TAR_SYMBOLIC_LINK;
    case '5':
    case 'D':
        return PF_TAR_FOLDER;
    default:
        return PF_TAR_OTHER;
    }
}

static bool describe(const tar_header *header, const extensions *said, pf_tar_member *member,
                     pinfeed_error *err)
{
    /* GNU's magic ends in a space, and it keeps other things in the prefix's place. */
    bool has_prefix = memcmp(header->magic, "ustar", sizeof header->magic) == 0;
    if (!*member->name) {
        char *end = member->name;
        if (has_prefix && *header->prefix)
            end = stpcpy(copy_field(end, header->prefix, sizeof header->prefix), "/");
        copy_field(end, header->name, sizeof header->name);
    }
    if (!*member->target)
        copy_field(member->target, header->target, sizeof header->target);
    member->kind = kind_of(header->type, member->name);
    tidy_path(member->name);
    tidy_path(member->target);
    if (said->has_size)
        member->size = said->size;
    if (header->type >= '1' && header->type <= '6') /* these have no bytes, whatever they say */
        member->size = 0;

    if (said->is_sparse || header->type == 'S')
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s is a sparse member; make the tar again without --sparse", member->name);
    if (header->type == 'M')
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s began in another volume; make the tar again without --multi-volume",
                       member->name);
    return true;
}

bool pf_tar_next(pf_tar *tar, pf_tar_member *member, pinfeed_error *err)
{
    extensions said = {0};
    member->kind = PF_TAR_END;
    *member->name = *member->target = '\0';
    for (bool is_extension = false; member->kind == PF_TAR_END;) {
        tar_header header;
        bool found;
        uint64_t start = tar->next;
        if (!find_header(tar, &header, &found, err))
            return false;
        if (is_extension && (!found || tar->next != start + PF_TAR_BLOCK))
            return damaged(start, "a header is blank", err);
        if (!found)
            return true;

        member->offset = tar->next;
        if (!read_number(header.size, sizeof header.size, &member->size))
            return damaged(tar->next - PF_TAR_BLOCK, "a size is not a number", err);
        is_extension = header.type && strchr("LKxX", header.type);
        if (!is_extension && !describe(&header, &said, member, err))
            return false;
        if (member->size > tar->file->stat.size - member->offset)
            return cut_short(tar, err);
        tar->next += pf_align(member->size, PF_TAR_BLOCK);
        if (is_extension && !read_extension(tar, header.type, member, &said, err))
            return false;
    }
    return true;
}
