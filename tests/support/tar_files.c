#include "tests/support/tar_files.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"

enum { BLOCK = 512, NAME_SIZE = 100, PREFIX_SIZE = 155 };
enum { SIZE_AT = 124, SUM_AT = 148, TYPE_AT = 156, LINK_AT = 157, MAGIC_AT = 257, PREFIX_AT = 345 };

static void append(test_tar *tar, const void *data, size_t size)
{
    size_t padded = pf_align(size, BLOCK);
    if (size == 0)
        return;
    tar->blob.data = realloc(tar->blob.data, tar->blob.size + padded);
    if (!tar->blob.data)
        abort();
    memcpy(memset(tar->blob.data + tar->blob.size, 0, padded), data, size);
    tar->blob.size += padded;
}

void test_tar_seal(uint8_t *block)
{
    memset(block + SUM_AT, ' ', 8);
    unsigned sum = 0;
    for (int i = 0; i < BLOCK; i++)
        sum += block[i];
    snprintf((char *)block + SUM_AT, 8, "%06o", sum);
}

static void add_header(test_tar *tar, char type, const char *name, const char *target, size_t size)
{
    uint8_t block[BLOCK] = {[TYPE_AT] = (uint8_t)type};
    if (tar->format == TEST_USTAR && strlen(name) > NAME_SIZE) {
        const char *slash = strchr(name + strlen(name) - NAME_SIZE - 1, '/');
        if (!slash || slash - name > PREFIX_SIZE)
            abort();
        memcpy(block + PREFIX_AT, name, (size_t)(slash - name));
        name = slash + 1;
    }
    memcpy(block, name, strnlen(name, NAME_SIZE));
    memcpy(block + LINK_AT, target, strnlen(target, NAME_SIZE));
    memcpy(block + MAGIC_AT, tar->format == TEST_GNU ? "ustar  " : "ustar\00000", 8);
    snprintf((char *)block + SIZE_AT, 12, "%011o", (unsigned)size);
    for (int i = 11; tar->format == TEST_GNU && i >= 0; i--, size >>= 8)
        block[SIZE_AT + i] = i ? (uint8_t)size : 0x80;
    test_tar_seal(block);
    append(tar, block, sizeof block);
}

static void add_extension(test_tar *tar, char type, const char *text, size_t size)
{
    add_header(tar, type, "extension", "", size);
    append(tar, text, size);
}

/* The length has leading zeros, so that it does not depend on itself. */
static char *print_record(char *at, const char *key, const char *value)
{
    return at + sprintf(at, "%05zu %s=%s\n", strlen(key) + strlen(value) + 8, key, value);
}

void test_tar_add(test_tar *tar, char type, const char *name, const void *data, size_t size)
{
    bool is_link = type == '1' || type == '2';
    const char *target = is_link ? data : "";
    size = is_link ? 0 : size;
    if (tar->format == TEST_GNU && strlen(name) > NAME_SIZE)
        add_extension(tar, 'L', name, strlen(name) + 1);
    if (tar->format == TEST_GNU && strlen(target) > NAME_SIZE)
        add_extension(tar, 'K', target, strlen(target) + 1);
    if (tar->format == TEST_PAX) {
        char records[16 << 10];
        char number[24];
        snprintf(number, sizeof number, "%zu", size);
        char *end = print_record(print_record(records, "mtime", "1.5"), "path", name);
        end = print_record(print_record(end, "linkpath", target), "size", number);
        add_extension(tar, 'x', records, (size_t)(end - records));
        add_header(tar, type, "replaced", "", 0);
    } else {
        add_header(tar, type, name, target, size);
    }
    append(tar, data, size);
}

void test_tar_add_all(test_tar *tar, const char *const *members)
{
    for (; *members; members++) {
        size_t length = strcspn(*members, "=>@");
        char mark = (*members)[length];
        char *name = strndup(*members, length);
        const char *text = mark ? *members + length + 1 : "";
        const char *type = mark == '>'               ? "1"
                           : mark == '@'             ? "2"
                           : name[length - 1] == '/' ? "5"
                                                     : "0";
        test_tar_add(tar, *type, name, text, strlen(text));
        free(name);
    }
}

test_blob test_tar_finish(test_tar *tar)
{
    static const uint8_t end_mark[2 * BLOCK];
    append(tar, end_mark, sizeof end_mark);
    test_blob blob = tar->blob;
    tar->blob = (test_blob){0};
    return blob;
}

const char *test_tar_save(test_tar *tar, const char *name)
{
    const char *path = test_path("%s", name);
    test_blob blob = test_tar_finish(tar);
    test_write(path, blob.data, blob.size);
    free(blob.data);
    return path;
}
