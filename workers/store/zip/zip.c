#include "workers/store/zip/zip.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/growth.h"
#include "workers/store/kind.h"
#include "workers/store/zip/archive.h"

/* A zip as one store knows it. */
typedef struct pf_mount {
    pf_archive *archive;
    size_t length; /* of the file's path */
    pf_location file;
} pf_mount;

/* ---- Which paths lead into a zip ---- */

size_t pf_zip_name_end(const char *path, size_t from)
{
    for (const char *at = path + from; (at = strcasestr(at, ".zip"));) {
        at += strlen(".zip");
        if (*at == '/' || *at == '\0')
            return (size_t)(at - path);
    }
    return 0;
}

/* Finds the first name that is a file and not a folder, and sets all of `mount` but its archive. */
static bool find_file(const pf_store *store, const char *path, pf_mount *mount, pf_stat *stat)
{
    for (size_t end = 0; (end = pf_zip_name_end(path, end)) && end < PATH_MAX;) {
        *mount = (pf_mount){.length = end, .file = {store}};
        memcpy(mount->file.path, path, end);
        *stat = pf_kind_under(&mount->file)->stat(&mount->file);
        if (stat->type != PF_FILE_FOLDER)
            return stat->type == PF_FILE_REGULAR;
    }
    return false;
}

size_t pf_zip_file_end(const char *path)
{
    pf_mount found;
    return find_file(NULL, path, &found, &(pf_stat){0}) ? found.length : 0;
}

/* A manifest's rows may lead into thousands of zips, so the mounts are sorted by their paths. Gives
 * the place of the one that the path leads into or, if there is none, where it would go. */
static const pf_mount *search_mounts(const pf_store *store, const char *path, size_t end,
                                     size_t *place)
{
    size_t low = 0, high = store->mount_count;
    while (low < high) {
        *place = (low + high) / 2;
        const pf_mount *mount = store->mounts[*place];
        int order = strncmp(mount->file.path, path, end);
        if (order == 0 && mount->length == end)
            return mount;
        if (order < 0)
            low = *place + 1;
        else
            high = *place;
    }
    *place = low;
    return NULL;
}

static const pf_mount *mount_of(const pf_location *location)
{
    const pf_store *store = location->store;
    const pf_mount *found = NULL;
    size_t end = 0, place;
    while (!found && store && store->mount_count && (end = pf_zip_name_end(location->path, end)))
        found = search_mounts(store, location->path, end, &place);
    return found;
}

bool pf_zip_has(const pf_location *location)
{
    return location->store ? mount_of(location) != NULL : pf_zip_file_end(location->path) > 0;
}

/* ---- Mounting ---- */

/* Leaves the archive NULL if the path leads into no zip. */
static bool open_mount(const pf_store *store, const char *path, pf_mount *mount, pinfeed_error *err)
{
    pf_stat stat;
    mount->archive = NULL;
    if (!find_file(store, path, mount, &stat))
        return true;
    mount->archive = pf_archive_open(pf_kind_under(&mount->file), &mount->file, &stat, err);
    return mount->archive != NULL;
}

bool pf_zip_check_path(const char *path, pinfeed_error *err)
{
    pf_mount mount;
    if (!open_mount(NULL, path, &mount, err))
        return pf_fail_in(err, "%s", mount.file.path);
    pf_archive_close(mount.archive);
    return true;
}

static bool add_mount(pf_store *store, const pf_mount *mount, pinfeed_error *err)
{
    pf_mount **mounts =
        pf_grow(store->mounts, &store->mount_capacity, store->mount_count + 1, sizeof(pf_mount *));
    store->mounts = mounts ? mounts : store->mounts;
    pf_mount *copy = mounts ? malloc(sizeof *copy) : NULL;
    if (!copy) {
        pf_archive_close(mount->archive);
        return pf_fail_memory(err);
    }
    size_t place;
    search_mounts(store, mount->file.path, mount->length, &place);
    memmove(mounts + place + 1, mounts + place,
            (store->mount_count++ - place) * sizeof(pf_mount *));
    *(mounts[place] = copy) = *mount;
    return true;
}

bool pf_zip_mount(pf_store *store, const char *name, pinfeed_error *err)
{
    pf_location location;
    pf_mount mount;
    if (!pf_zip_name_end(name, 0) || !pf_store_locate(store, NULL, name, &location) ||
        mount_of(&location))
        return true;
    return open_mount(store, location.path, &mount, err) &&
           (!mount.archive || add_mount(store, &mount, err));
}

const char *pf_zip_top(const pf_store *store, size_t *length)
{
    const pf_archive *archive = store->mounts[0]->archive;
    *length = archive->top.length;
    return archive->top.member->name;
}

void pf_zip_unmount_all(pf_store *store)
{
    for (size_t n = 0; n < store->mount_count; n++) {
        pf_archive_close(store->mounts[n]->archive);
        free(store->mounts[n]);
    }
    free(store->mounts);
}

/* ---- What is there ---- */

static pf_archive_node find_in(const pf_mount *mount, const pf_location *location)
{
    return pf_archive_find(mount->archive, location->path + mount->length);
}

const pf_zip_member *pf_zip_locate(const pf_location *location, const pf_location **zip,
                                   pf_file_extent *extent)
{
    const pf_mount *mount = mount_of(location);
    pf_archive_node node = mount ? find_in(mount, location) : (pf_archive_node){0};
    if (node.type != PF_FILE_REGULAR)
        return NULL;
    *zip = &mount->file;
    *extent =
        (pf_file_extent){node.member->header_at, node.member->span, mount->archive->stat.edition};
    return node.member;
}

/* The caller closes `mount`'s archive, unless this fails. */
static bool enter(const pf_location *location, pf_mount *mount, pinfeed_error *err)
{
    const pf_mount *known = mount_of(location);
    if (known) {
        *mount = *known;
        return pf_archive_retain(mount->archive);
    }
    if (open_mount(NULL, location->path, mount, err) && !mount->archive)
        pf_fail_changed("the zip archive", err);
    return mount->archive != NULL;
}

static pf_stat describe(const pf_archive *archive, pf_archive_node node)
{
    if (node.type == PF_FILE_MISSING)
        return (pf_stat){PF_FILE_MISSING, ENOENT};
    return (pf_stat){
        .type = node.type,
        .size = node.type == PF_FILE_REGULAR ? node.member->size : 0,
        .edition = archive->stat.edition,
        .device = pf_digest_number(archive->stat.device, archive->stat.inode),
        .inode = pf_digest_number(pf_digest_number(0, node.member->header_at), node.length),
    };
}

/* A zip that cannot be read passes for a folder: opening that gives the cause. */
static pf_stat stat_location(const pf_location *location)
{
    pf_mount mount;
    if (!enter(location, &mount, NULL))
        return (pf_stat){PF_FILE_FOLDER, .edition = 1};
    pf_stat stat = describe(mount.archive, find_in(&mount, location));
    pf_archive_close(mount.archive);
    return stat;
}

/* ---- Files and folders ---- */

typedef struct opened {
    pf_archive *archive;
    pf_archive_node node;

    pf_file zip;       /* these are a file's */
    uint64_t start;    /* of its stored bytes */
    uint8_t *inflated; /* from the first read on */

    pf_archive_node entry; /* and these a folder's */
    char path[PATH_MAX];   /* that entry's name, or else the zip's path */
} opened;

static void close_node(pf_file *file)
{
    opened *self = file->handle;
    pf_file_close(&self->zip);
    pf_archive_close(self->archive);
    free(self->inflated);
    free(self);
}

static bool open_zip(opened *self, const pf_location *location, pinfeed_error *err)
{
    const pf_store_kind *kind = pf_kind_under(location);
    if (!kind->open(&self->zip, location, err))
        return false;
    self->zip.kind = kind;
    if (self->zip.stat.edition != self->archive->stat.edition)
        return pf_fail_changed("its archive", err);
    memcpy(self->path, location->path, sizeof self->path);
    const pf_zip_member *member = self->node.member;
    uint8_t header[PF_ZIP_HEADER_SIZE];
    size_t skip;
    if (!pf_file_read(&self->zip, member->header_at, header, sizeof header, err) ||
        !pf_zip_skip_header(member, header, &skip, err))
        return false;
    self->start = member->header_at + skip;
    return true;
}

static bool open_node(pf_file_type type, pf_file *file, const pf_location *location,
                      pinfeed_error *err)
{
    pf_mount mount;
    if (!enter(location, &mount, err))
        return false;
    opened *self = calloc(1, sizeof *self);
    if (!self) {
        pf_archive_close(mount.archive);
        return pf_fail_memory(err);
    }
    self->archive = mount.archive;
    self->node = find_in(&mount, location);
    *file = (pf_file){.stat = describe(self->archive, self->node), .handle = self};
    bool is_folder = type == PF_FILE_FOLDER;
    if (self->node.type == type && (is_folder || open_zip(self, &mount.file, err)))
        return true;
    if (self->node.type != type)
        pf_error_set_errno(err, file->stat.cause ? ENOENT : ENOTDIR, "%s",
                           is_folder ? "cannot list this folder" : "cannot open");
    close_node(file);
    *file = (pf_file){0};
    return false;
}

static bool open_folder(pf_file *folder, const pf_location *location, pinfeed_error *err)
{
    return open_node(PF_FILE_FOLDER, folder, location, err);
}

static pinfeed_status next_entry(pf_file *folder, pf_entry *entry, pinfeed_error *err)
{
    (void)err;
    opened *self = folder->handle;
    pf_archive_node next = pf_archive_next(self->archive, self->node, self->entry);
    if (next.type == PF_FILE_MISSING)
        return PINFEED_END;
    self->entry = next;
    const char *name = next.member->name + self->node.length;
    snprintf(self->path, sizeof self->path, "%.*s", (int)strcspn(name, "/"), name);
    *entry = (pf_entry){self->path, self->entry.type};
    return PINFEED_OK;
}

static bool open_file(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    return open_node(PF_FILE_REGULAR, file, location, err);
}

bool pf_zip_is_deflated(const pf_file *file)
{
    return file->kind == &pf_zip_store &&
           ((const opened *)file->handle)->node.member->method == PF_ZIP_DEFLATED;
}

static bool inflate_once(opened *self, pinfeed_error *err)
{
    const pf_zip_member *member = self->node.member;
    if (self->inflated)
        return true;
    if (!pf_allowance_fits_inflated(pf_archive_allowance(), member->stored_size, true, member->size,
                                    err))
        return false;
    uint8_t *stored = malloc(member->stored_size + 1), *out = malloc(member->size + 1);
    bool ok = ((stored && out) || pf_fail_memory(err)) &&
              pf_file_read(&self->zip, self->start, stored, member->stored_size, err) &&
              pf_zip_unpack(member, stored, out, err);
    free(stored);
    if (ok)
        self->inflated = out;
    else
        free(out);
    return ok;
}

static bool read_file(const pf_file *file, uint64_t offset, void *out, size_t size,
                      pinfeed_error *err)
{
    opened *self = file->handle;
    const pf_zip_member *member = self->node.member;
    if (member->method == PF_ZIP_STORED)
        return pf_file_read(&self->zip, self->start + offset, out, size, err) &&
               (size < member->size || pf_zip_unpack(member, out, out, err));
    return inflate_once(self, err) && memcpy(out, self->inflated + offset, size);
}

static bool check(const pf_file *file, pinfeed_error *err)
{
    return pf_file_check(&((const opened *)file->handle)->zip, err);
}

/* Many threads read a file that is kept, so it is inflated now. */
static bool keep(pf_file *file, const char *path, pinfeed_error *err)
{
    (void)path;
    opened *self = file->handle;
    return pf_file_keep(&self->zip, self->path, err) &&
           (self->node.member->method == PF_ZIP_STORED || inflate_once(self, err));
}

const pf_store_kind pf_zip_store = {
    .stat = stat_location,
    .open_folder = open_folder,
    .next_entry = next_entry,
    .open = open_file,
    .read = read_file,
    .check = check,
    .close = close_node,
    .keep = keep,
};
