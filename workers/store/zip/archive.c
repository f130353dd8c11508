#include "workers/store/zip/archive.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/store/kind.h"
#include "workers/store/zip/zip.h"

/* ---- Looking up ---- */

static const pf_zip_member *end_of(const pf_archive *archive)
{
    return archive->zip.members + archive->zip.count;
}

/* The first member whose first `length` bytes do not sort before the key's, or with `past`, the
 * first where they sort after them. */
static const pf_zip_member *search(const pf_archive *archive, const char *key, size_t length,
                                   bool past)
{
    const pf_zip_member *low = archive->zip.members, *high = end_of(archive);
    while (low < high) {
        const pf_zip_member *middle = low + (high - low) / 2;
        if (strncmp(middle->name, key, length) < (past ? 1 : 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const pf_zip_member *first_with(const pf_archive *archive, const char *key, size_t length)
{
    const pf_zip_member *found = search(archive, key, length, false);
    return found < end_of(archive) && strncmp(found->name, key, length) == 0 ? found : NULL;
}

/* `name` is not empty, and ends in a slash that is not part of it. */
static pf_archive_node find_exactly(const pf_archive *archive, char *name, size_t length)
{
    name[length - 1] = '\0';
    const pf_zip_member *member = first_with(archive, name, length);
    name[length - 1] = '/';
    if (member)
        return (pf_archive_node){PF_FILE_REGULAR, member};
    member = first_with(archive, name, length);
    return (pf_archive_node){member ? PF_FILE_FOLDER : PF_FILE_MISSING, member, length};
}

/* Writes each of the path's names with a slash after it, following "." and "..". Gives their
 * length, or SIZE_MAX if the path leads out of the archive. */
static size_t make_plain(const char *path, char *out)
{
    size_t used = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            if (used == 0)
                return SIZE_MAX;
            const char *slash = memrchr(out, '/', used - 1);
            used = slash ? (size_t)(slash + 1 - out) : 0;
        } else if (length > 1 || path[0] != '.') {
            *(char *)mempcpy(out + used, path, length) = '/';
            used += length + 1;
        }
    }
    return used;
}

pf_archive_node pf_archive_find(const pf_archive *archive, const char *path)
{
    char room[2 * PATH_MAX + 1], *name = room + PATH_MAX;
    const pf_zip_member *first = archive->top.member;
    size_t top = archive->top.length, length = make_plain(path, name);
    if (length == 0)
        return archive->top;
    if (length == SIZE_MAX)
        return (pf_archive_node){PF_FILE_MISSING};
    pf_archive_node found = find_exactly(archive, name, length);
    if (found.type != PF_FILE_MISSING || top == 0)
        return found;
    /* A store of the whole archive starts in the top folder, so a full name comes with it twice. */
    if (length > top && strncmp(name, first->name, top) == 0)
        found = find_exactly(archive, name + top, length - top);
    return found.type != PF_FILE_MISSING
               ? found
               : find_exactly(archive, memcpy(name - top, first->name, top), top + length);
}

pf_archive_node pf_archive_next(const pf_archive *archive, pf_archive_node folder,
                                pf_archive_node node)
{
    const pf_zip_member *next = !node.member ? folder.member
                                : node.type == PF_FILE_FOLDER
                                    ? search(archive, node.member->name, node.length, true)
                                    : node.member + 1;
    for (; next < end_of(archive); next++) {
        if (strncmp(next->name, folder.member->name, folder.length) != 0)
            break;
        const char *own = next->name + folder.length, *slash = strchr(own, '/');
        if (!slash && *own)
            return (pf_archive_node){PF_FILE_REGULAR, next};
        if (slash)
            return (pf_archive_node){PF_FILE_FOLDER, next, (size_t)(slash + 1 - next->name)};
    }
    return (pf_archive_node){PF_FILE_MISSING};
}

/* ---- Making one ---- */

/* Of two members with one name the later counts, as when the archive is unpacked. */
static int by_name_then_latest(const void *a, const void *b)
{
    const pf_zip_member *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    return order ? order : (x->header_at < y->header_at) - (x->header_at > y->header_at);
}

/* The Finder adds a tree of resource forks, which would be taken for a class. */
static bool is_clutter(const char *name)
{
    return !*name || strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 ||
           strcmp(pf_path_last_name(name), ".DS_Store") == 0;
}

static bool keep_readable(pf_zip *zip, pinfeed_error *err)
{
    qsort(zip->members, zip->count, sizeof *zip->members, by_name_then_latest);
    size_t kept = 0;
    for (const pf_zip_member *member = zip->members; member < zip->members + zip->count; member++) {
        if (is_clutter(member->name) ||
            (kept > 0 && strcmp(member->name, zip->members[kept - 1].name) == 0))
            continue;
        if (!pf_zip_check_member(member, err))
            return pf_fail_in(err, "%s", member->name);
        zip->members[kept++] = *member;
    }
    zip->count = kept;
    return kept > 0 || pf_fail(err, PINFEED_ERROR_DATA, "the zip archive is empty");
}

/* What is packed beside a dataset's folder, and is no part of the dataset. */
static bool is_aside(const char *name)
{
    static const char *const patterns[] = {
        "readme", "readme*.txt", "licen[cs]e", "licen[cs]e*.txt",
        "*.md",   "*.pdf",       "thumbs.db",  "desktop.ini",
    };
    bool found = *name == '.';
    for (size_t n = 0; !found && n < PF_COUNT(patterns); n++)
        found = fnmatch(patterns[n], name, FNM_CASEFOLD | FNM_PATHNAME) == 0;
    return found;
}

/* The subfolder that is all that the folder holds, or else PF_FILE_MISSING. */
static pf_archive_node only_subfolder(const pf_archive *self, pf_archive_node folder)
{
    pf_archive_node only = {PF_FILE_MISSING}, node = {0};
    while ((node = pf_archive_next(self, folder, node)).type != PF_FILE_MISSING) {
        if (is_aside(node.member->name + folder.length))
            continue;
        if (only.member || node.type != PF_FILE_FOLDER || node.length >= PATH_MAX)
            return (pf_archive_node){PF_FILE_MISSING};
        only = node;
    }
    return only;
}

/* A folder with the zip's own name is the one that was packed, so the only folder in that is a
 * class. But Kaggle's come twice, as in "seg_test/seg_test". */
static void find_top(pf_archive *self, const char *zip_name)
{
    size_t stem = strlen(zip_name) - strlen(".zip");
    bool has_name = false;
    self->top = (pf_archive_node){PF_FILE_FOLDER, self->zip.members};
    for (pf_archive_node only; (only = only_subfolder(self, self->top)).member; self->top = only) {
        const char *name = only.member->name + self->top.length;
        bool had_name = has_name;
        has_name = strncasecmp(name, zip_name, stem) == 0 && name[stem] == '/';
        if (had_name && !has_name)
            break;
    }
}

static bool read_part(const void *file, uint64_t offset, void *out, size_t size, pinfeed_error *err)
{
    return size == 0 || pf_file_read(file, offset, out, size, err);
}

static bool read_directory(pf_archive *self, const pf_store_kind *kind, const pf_location *location,
                           pinfeed_error *err)
{
    pf_file file = {0};
    if (!kind->open(&file, location, err))
        return false;
    file.kind = kind;
    self->stat = file.stat;
    bool ok = pf_zip_list((pf_zip_file){read_part, &file, file.stat.size}, pf_archive_allowance(),
                          &self->zip, err) &&
              pf_file_check(&file, err) && keep_readable(&self->zip, err);
    pf_file_close(&file);
    if (ok)
        find_top(self, pf_path_last_name(location->path));
    return ok;
}

/* ---- Sharing ---- */

/* It points into the stack of the call that is opening a source, and is NULL between such calls. */
static _Thread_local pf_zip_visit *visit;

void pf_zip_visit_begin(pf_zip_visit *self, int64_t memory)
{
    *self = (pf_zip_visit){.allowance = {memory}, .outer = visit};
    visit = self;
}

size_t pf_zip_visit_end(pf_zip_visit *self)
{
    size_t kept = 0;
    for (pf_archive *archive = self->archives, *next; archive; archive = next) {
        next = archive->next_in_visit;
        kept += archive->references > 1 ? archive->zip.bytes : 0;
        pf_archive_close(archive);
    }
    visit = self->outer;
    return kept;
}

const pf_allowance *pf_archive_allowance(void)
{
    return visit ? &visit->allowance : NULL;
}

pf_archive *pf_archive_open(const pf_store_kind *kind, const pf_location *file, const pf_stat *stat,
                            pinfeed_error *err)
{
    for (pf_archive *known = visit ? visit->archives : NULL; known; known = known->next_in_visit) {
        if (pf_same_file(&known->stat, stat) && known->stat.edition == stat->edition)
            return pf_archive_retain(known);
    }
    pf_archive *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    atomic_init(&self->references, 1);
    if (!read_directory(self, kind, file, err) ||
        (visit && !pf_allowance_take(&visit->allowance, self->zip.bytes, err))) {
        pf_archive_close(self);
        return NULL;
    }
    if (visit) {
        self->next_in_visit = visit->archives;
        visit->archives = pf_archive_retain(self);
    }
    return self;
}

pf_archive *pf_archive_retain(pf_archive *archive)
{
    atomic_fetch_add(&archive->references, 1);
    return archive;
}

void pf_archive_close(pf_archive *archive)
{
    if (!archive || atomic_fetch_sub(&archive->references, 1) > 1)
        return;
    pf_zip_free(&archive->zip);
    free(archive);
}
