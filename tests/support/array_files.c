#include "tests/support/array_files.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

void test_append(test_blob *blob, const void *data, size_t size)
{
    uint8_t *longer = realloc(blob->data, blob->size + size + 1);
    if (!longer)
        abort();
    if (size)
        memcpy(longer + blob->size, data, size);
    *blob = (test_blob){longer, blob->size + size};
}

static void put_text(test_blob *blob, const char *text)
{
    test_append(blob, text, strlen(text));
}

static void put_little(test_blob *blob, uint64_t value, int size)
{
    for (; size > 0; size--, value >>= 8)
        test_append(blob, &(uint8_t){(uint8_t)value}, 1);
}

test_blob test_npy(int version, const char *header, const void *data, size_t size)
{
    test_blob file = {0};
    put_text(&file, "\x93NUMPY");
    put_little(&file, (uint64_t)version, 2);
    put_little(&file, strlen(header) + 1, version == 1 ? 2 : 4);
    put_text(&file, header);
    put_text(&file, "\n");
    test_append(&file, data, size);
    return file;
}

test_blob test_idx(uint8_t type, int ndim, const uint32_t *shape, const void *data, size_t size)
{
    test_blob file = {0};
    test_append(&file, (uint8_t[]){0, 0, type, (uint8_t)ndim}, 4);
    for (int axis = 0; axis < ndim; axis++)
        put_little(&file, __builtin_bswap32(shape[axis]), 4);
    test_append(&file, data, size);
    return file;
}

static test_blob compress(test_blob contents, bool as_gzip)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    size_t room = libdeflate_gzip_compress_bound(compressor, contents.size);
    test_blob packed = {malloc(room)};
    packed.size = (as_gzip ? libdeflate_gzip_compress : libdeflate_deflate_compress)(
        compressor, contents.data, contents.size, packed.data, room);
    libdeflate_free_compressor(compressor);
    free(contents.data);
    return packed;
}

test_blob test_gzip(test_blob contents)
{
    return compress(contents, true);
}

typedef struct zip_entry {
    const char *name;
    bool deflated, zip64;
    uint32_t checksum;
    uint64_t size, stored_size, header_at;
} zip_entry;

enum { ZIP_VERSION = 45, ZIP64_EXTRA_SIZE = 28 };

/* What the local header and the directory have in common. */
static void put_description(test_blob *to, const zip_entry *entry)
{
    put_little(to, ZIP_VERSION, 4);
    put_little(to, entry->deflated ? 8 : 0, 6);
    put_little(to, entry->checksum, 4);
    put_little(to, entry->zip64 ? UINT32_MAX : entry->stored_size, 4);
    put_little(to, entry->zip64 ? UINT32_MAX : entry->size, 4);
    put_little(to, strlen(entry->name), 2);
    put_little(to, entry->zip64 ? ZIP64_EXTRA_SIZE : 0, 2);
}

static void put_name(test_blob *to, const zip_entry *entry)
{
    put_text(to, entry->name);
    if (!entry->zip64)
        return;
    put_little(to, 1, 2);
    put_little(to, ZIP64_EXTRA_SIZE - 4, 2);
    put_little(to, entry->size, 8);
    put_little(to, entry->stored_size, 8);
    put_little(to, entry->header_at, 8);
}

static void put_end(test_blob *file, uint64_t count, uint64_t directory_at, bool zip64)
{
    uint64_t end_at = file->size;
    if (zip64) {
        put_text(file, "PK\x06\x06");
        put_little(file, 44, 8);
        put_little(file, ZIP_VERSION << 16 | ZIP_VERSION, 12);
        put_little(file, count, 8);
        put_little(file, count, 8);
        put_little(file, end_at - directory_at, 8);
        put_little(file, directory_at, 8);
        put_text(file, "PK\x06\x07");
        put_little(file, 0, 4);
        put_little(file, end_at, 8);
        put_little(file, 1, 4);
    }
    put_text(file, "PK\x05\x06");
    put_little(file, 0, 4);
    put_little(file, count << 16 | count, 4);
    put_little(file, end_at - directory_at, 4);
    put_little(file, zip64 ? UINT32_MAX : directory_at, 6);
}

test_blob test_zip(const test_zip_member *members, bool deflated, bool zip64)
{
    test_blob file = {0}, directory = {0};
    uint64_t count = 0;
    for (; members[count].name; count++) {
        test_blob stored = members[count].contents;
        zip_entry entry = {members[count].name, deflated, zip64,
                           libdeflate_crc32(0, stored.data, stored.size), stored.size};
        stored = deflated ? compress(stored, false) : stored;
        entry.stored_size = stored.size;
        entry.header_at = file.size;

        put_text(&file, "PK\x03\x04");
        put_description(&file, &entry);
        put_name(&file, &entry);
        test_append(&file, stored.data, stored.size);
        free(stored.data);

        put_text(&directory, "PK\x01\x02");
        put_little(&directory, ZIP_VERSION, 2);
        put_description(&directory, &entry);
        put_little(&directory, 0, 10);
        put_little(&directory, zip64 ? UINT32_MAX : entry.header_at, 4);
        put_name(&directory, &entry);
    }
    uint64_t directory_at = file.size;
    test_append(&file, directory.data, directory.size);
    free(directory.data);
    put_end(&file, count, directory_at, zip64);
    return file;
}
