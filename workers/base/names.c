#include "workers/base/names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/growth.h"
#include "workers/base/utf8.h"

bool pf_name_is_hidden(const char *name)
{
    return name[0] == '.' || strcmp(name, "__MACOSX") == 0;
}

bool pf_path_is_listed(const char *path)
{
    char parts[PATH_MAX];
    size_t size = strlen(path) + 1;
    if (size > sizeof parts)
        return false;
    for (char *rest = memcpy(parts, path, size); rest;) {
        const char *name = strsep(&rest, "/");
        if (!*name || pf_name_is_hidden(name))
            return false;
    }
    return true;
}

const char *pf_path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *pf_path_ending(const char *path)
{
    return strchrnul(pf_path_last_name(path), '.');
}

size_t pf_path_shared_folders(const char *path, size_t length, const char *other)
{
    while (length > 0 && (path[length - 1] != '/' || strncmp(path, other, length) != 0))
        length--;
    return length;
}

/* A stray byte counts as the surrogate that Python makes of it. */
static uint32_t take_code_point(const uint8_t **text)
{
    uint32_t code;
    size_t length = pf_utf8_decode(*text, &code);
    if (length == 0)
        return 0xdc00U + *(*text)++;
    *text += length;
    return code;
}

int pf_name_compare(const char *a, const char *b)
{
    const uint8_t *left = (const uint8_t *)a;
    const uint8_t *right = (const uint8_t *)b;
    size_t same = 0;
    while (left[same] && left[same] == right[same])
        same++;
    /* ASCII ends any sequence, so all that precedes it means the same in both names. */
    if ((left[same] | right[same]) < 0x80)
        return left[same] - right[same];

    int difference = 0;
    while (difference == 0)
        difference = (int)take_code_point(&left) - (int)take_code_point(&right);
    return difference;
}

bool pf_names_add(pf_names *names, const char *name, pinfeed_error *err)
{
    size_t size = strlen(name) + 1;
    char *text = pf_grow(names->text, &names->text_capacity, names->text_size + size, 1);
    if (!text)
        return pf_fail_memory(err);
    names->text = text;
    size_t *starts = pf_grow(names->starts, &names->capacity, names->count + 1, sizeof *starts);
    if (!starts)
        return pf_fail_memory(err);
    names->starts = starts;

    starts[names->count++] = names->text_size;
    memcpy(text + names->text_size, name, size);
    names->text_size += size;
    return true;
}

static int compare_starts(const void *a, const void *b, void *text)
{
    return pf_name_compare((char *)text + *(const size_t *)a, (char *)text + *(const size_t *)b);
}

static int compare_ascii_starts(const void *a, const void *b, void *text)
{
    return strcmp((char *)text + *(const size_t *)a, (char *)text + *(const size_t *)b);
}

static bool are_ascii(const pf_names *names, size_t first)
{
    uint8_t bits = 0;
    for (size_t i = first; i < names->count; i++) {
        for (const char *at = pf_names_at(names, i); *at; at++)
            bits |= (uint8_t)*at;
    }
    return bits < 0x80;
}

/* Sorting is most of a folder's listing, and strcmp is several times faster. */
void pf_names_sort(pf_names *names, size_t first)
{
    if (names->count > first)
        qsort_r(names->starts + first, names->count - first, sizeof *names->starts,
                are_ascii(names, first) ? compare_ascii_starts : compare_starts, names->text);
}

size_t pf_names_trim(pf_names *names)
{
    names->text = pf_trim(names->text, &names->text_capacity, names->text_size, 1);
    names->starts = pf_trim(names->starts, &names->capacity, names->count, sizeof *names->starts);
    return names->text_capacity + names->capacity * sizeof *names->starts;
}

void pf_names_free(pf_names *names)
{
    free(names->text);
    free(names->starts);
    *names = (pf_names){0};
}
