#include "duplicates.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "progress.h"
#include "text.h"

enum { PIECE = 64 << 10 };

typedef struct open_file {
    file_path path;
    int fd;
    char piece[PIECE];
} open_file;

static bool cannot_compare(const open_file *file, const char *cause)
{
    complain("warning: %s: cannot read it again, to look for copies: %s", file->path.text, cause);
    return false;
}

static bool open_again(open_file *file, const findings *found, int64_t number)
{
    file->path = path_of(found, number);
    file->fd = open(file->path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file->fd >= 0 || cannot_compare(file, strerror(errno));
}

static bool read_piece(open_file *file, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(file->fd, file->piece + done, size - done);
        if (got <= 0)
            return cannot_compare(file, got < 0 ? strerror(errno) : "it has shrunk");
        done += (size_t)got;
    }
    return true;
}

static bool have_same_bytes(const findings *found, const checked_file *a, const checked_file *b)
{
    open_file first, second;
    first.fd = second.fd = -1;
    bool same = open_again(&first, found, a->number) && open_again(&second, found, b->number);
    for (uint64_t left = a->bytes; same && left > 0;) {
        size_t size = left < PIECE ? (size_t)left : PIECE;
        same = read_piece(&first, size) && read_piece(&second, size) &&
               memcmp(first.piece, second.piece, size) == 0;
        left -= size;
    }
    if (first.fd >= 0)
        close(first.fd);
    if (second.fd >= 0)
        close(second.fd);
    return same;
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

static void find_originals(findings *found, int64_t own_count)
{
    checked_file *end = found->files + found->file_count;
    for (checked_file *file = found->files; file < end; file++) {
        if (file->original != file->number || file->number >= own_count)
            continue;
        for (checked_file *copy = file + 1; copy < end && compare_contents(file, copy) == 0;
             copy++) {
            progress_show(copy - found->files, found->file_count, "files compared");
            if (copy->original == copy->number && have_same_bytes(found, file, copy))
                copy->original = file->number;
        }
    }
}

void find_duplicates(findings *found)
{
    int64_t own_count = pinfeed_source_count(found->source);
    qsort(found->files, (size_t)found->file_count, sizeof *found->files, by_contents);
    find_originals(found, own_count);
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
}
