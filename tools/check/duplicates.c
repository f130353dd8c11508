#include "duplicates.h"

#include <stdlib.h>
#include <string.h>

#include "../command.h"
#include "../progress.h"
#include "../text.h"

/* The file's bytes from malloc; or NULL, with a complaint. */
static void *read_again(const findings *found, const checked_file *file)
{
    int64_t index;
    const pinfeed_source *source = source_of(found, file->number, &index);
    size_t size = file->bytes;
    void *bytes = allocated(malloc(size + 1));
    pinfeed_error err;
    bool is_read = pinfeed_source_read_file(source, index, bytes, &size, &err) == PINFEED_OK;
    if (is_read && size == file->bytes)
        return bytes;
    if (is_read)
        complain("%s has shrunk during the check; run it again", path_of(found, file->number).text);
    else
        complain("cannot read it again, to look for copies: %s", err.message);
    free(bytes);
    return NULL;
}

/* Sets the copy's `original` if the bytes are the same. */
static bool compare_bytes(const findings *found, const checked_file *file, checked_file *copy)
{
    void *first = read_again(found, file);
    void *second = first ? read_again(found, copy) : NULL;
    bool are_read = second != NULL;
    if (are_read && memcmp(first, second, file->bytes) == 0)
        copy->original = file->number;
    free(first);
    free(second);
    return are_read;
}

static int compare_contents(const checked_file *a, const checked_file *b)
{
    return a->bytes != b->bytes ? COMPARE(a->bytes, b->bytes) : COMPARE(a->checksum, b->checksum);
}

static int by_contents(const void *left, const void *right)
{
    const checked_file *a = left;
    const checked_file *b = right;
    int order = compare_contents(a, b);
    return order ? order : COMPARE(a->number, b->number);
}

static int by_original(const void *left, const void *right)
{
    const checked_file *a = left;
    const checked_file *b = right;
    int order = COMPARE(a->original, b->original);
    return order ? order : COMPARE(a->number, b->number);
}

static bool find_originals(findings *found, int64_t own_count)
{
    checked_file *end = found->files + found->file_count;
    for (checked_file *file = found->files; file < end; file++) {
        if (file->original != file->number || file->number >= own_count)
            continue;
        for (checked_file *copy = file + 1; copy < end && compare_contents(file, copy) == 0;
             copy++) {
            progress_show(copy - found->files, found->file_count, "files compared");
            if (copy->original == copy->number && !compare_bytes(found, file, copy))
                return false;
        }
    }
    return true;
}

bool find_duplicates(findings *found)
{
    int64_t own_count = pinfeed_source_count(found->source);
    qsort(found->files, (size_t)found->file_count, sizeof *found->files, by_contents);
    if (!find_originals(found, own_count))
        return false;
    qsort(found->files, (size_t)found->file_count, sizeof *found->files, by_original);

    const checked_file *end = found->files + found->file_count;
    for (const checked_file *file = found->files; file < end;) {
        duplicate_group group = {.files = file};
        for (; file < end && file->original == group.files->number; file++) {
            bool is_own = file->number < own_count;
            group.own += is_own;
            group.foreign += !is_own;
            group.between_classes |= is_own && file->label != group.files->label;
        }
        if (group.own + group.foreign > 1) {
            found->groups = room_for_one(found->groups, found->group_count, sizeof group);
            found->groups[found->group_count++] = group;
        }
    }
    return true;
}
