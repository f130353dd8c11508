#include "workers/store/store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/store/posix.h"
#include "workers/store/remote/session.h"
#include "workers/store/zip/zip.h"

const pf_store_kind *const pf_store_kinds[PF_MOST_STORE_KINDS + 1] = {
    &pf_posix_store,
    &pf_remote_store,
};

static const pf_store_kind *kind_of(const char *path)
{
    return pf_is_url(path) ? &pf_remote_store : &pf_posix_store;
}

/* A name within a store cannot choose another kind, unless it has been admitted. */
const pf_store_kind *pf_kind_under(const pf_location *location)
{
    const pf_store *store = location->store;
    bool is_free = !store || (store->admits_urls && pf_is_url(location->path));
    return is_free ? kind_of(location->path) : store->kind;
}

const pf_store_kind *pf_kind_at(const pf_location *location)
{
    return pf_zip_has(location) ? &pf_zip_store : pf_kind_under(location);
}

static pf_store *attach(const char *folder, pinfeed_error *err)
{
    pf_store *store = calloc(1, sizeof *store);
    if (!store) {
        pf_error_set_memory(err);
        return NULL;
    }
    store->kind = kind_of(folder);
    if (store->kind->attach(store, folder, err))
        return store;
    free(store);
    return NULL;
}

/* Moves the store from the zip's folder to `way`, which starts with the zip's name. */
static bool enter_zip(pf_store *store, const char *way, size_t name_length, pinfeed_error *err)
{
    if (!pf_zip_mount(store, way, err))
        return false;
    pf_stat found = pf_store_stat(store, way);
    if (found.type != PF_FILE_FOLDER || store->mount_count == 0)
        return pf_fail_errno(err, found.cause ? found.cause : ENOTDIR, "cannot open this folder");
    const char *rest = way + name_length + strspn(way + name_length, "/");
    size_t length = strlen(rest);
    if (length == 0)
        rest = pf_zip_top(store, &length);
    if (asprintf(&store->inside, "%.*s/%.*s", (int)name_length, way, (int)length, rest) >= 0)
        return true;
    store->inside = NULL;
    return pf_fail_memory(err);
}

pf_store *pf_store_open(const char *folder, pinfeed_error *err)
{
    size_t end = pf_zip_file_end(folder);
    if (end == 0)
        return attach(folder, err);
    const char *slash = memrchr(folder, '/', end), *way = slash ? slash + 1 : folder;
    char around[PATH_MAX];
    snprintf(around, sizeof around, "%.*s", (int)(way - folder), folder);
    pf_store *store = attach(around, err);
    if (!store || enter_zip(store, way, (size_t)(folder + end - way), err))
        return store;
    pf_store_close(store);
    return NULL;
}

void pf_store_close(pf_store *store)
{
    if (!store)
        return;
    pf_zip_unmount_all(store);
    free(store->inside);
    if (store->kind->detach)
        store->kind->detach(store);
    pf_session_release(store->session);
    free(store->prefix);
    free(store);
}

bool pf_store_join_session(pf_store *store, pinfeed_error *err)
{
    if (pf_current_opening())
        pf_current_opening()->has_remote_store = true;
    return store->session || (store->session = pf_session_get(err));
}

static bool leads_out(const char *name)
{
    for (const char *dots = name; (dots = strstr(dots, "..")); dots += 2) {
        if ((dots == name || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
            return true;
    }
    return *name == '/';
}

bool pf_store_admit(pf_store *store, const char *name, pinfeed_error *err)
{
    pf_scheme list = pf_current_opening() ? pf_current_opening()->scheme : PF_NO_SCHEME;
    pf_scheme scheme = pf_scheme_of(name, strlen(name));
    const char *problem = NULL;
    if (list && !scheme && store->kind != &pf_remote_store && leads_out(name))
        problem = "a remote manifest cannot name files on this machine outside its root";
    if (list && list != PF_S3 && scheme == PF_S3)
        problem = "a manifest on a web server cannot have S3 read with your keys";
    if (problem)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s; if you trust it, download it and open the copy", problem);
    if (!scheme)
        return true;
    store->admits_urls = pf_store_join_session(store, err);
    return store->admits_urls;
}

/* A location's own path is one, so that it can be opened as a name again. */
static bool is_absolute(const pf_store *store, const char *name)
{
    if (!pf_is_url(name))
        return *name == '/';
    size_t length = store->prefix ? strlen(store->prefix) : 0;
    return store->admits_urls ||
           (length > 0 && strncmp(name, store->prefix, length) == 0 && name[length] == '/');
}

bool pf_store_locate(const pf_store *store, const char *folder, const char *name,
                     pf_location *location)
{
    location->store = store;
    location->extent = (pf_file_extent){0};
    const pf_store *base = store && !is_absolute(store, folder ? folder : name) ? store : NULL;
    const char *parts[] = {base ? base->prefix : NULL, base ? base->inside : NULL, folder, name};
    char *at = location->path, *end = at + sizeof location->path;
    for (const char **part = parts; part < parts + PF_COUNT(parts); part++) {
        if (!*part)
            continue;
        at = memccpy(at, *part, '\0', (size_t)(end - at));
        if (!at)
            return false;
        at[-1] = '/';
    }
    at[-1] = '\0';
    return true;
}

pf_stat pf_store_stat_folder_of(const pf_location *location)
{
    pf_location folder = {location->store};
    const char *slash = strrchr(location->path, '/');
    if (slash)
        memcpy(folder.path, location->path, (size_t)(slash + 1 - location->path));
    else
        *folder.path = '.';
    return pf_kind_at(&folder)->stat(&folder);
}

/* ---- Whose fault ---- */

bool pf_store_lacks(const pinfeed_error *err)
{
    return err->system_error == ENOENT || err->system_error == ENOTDIR;
}

/* The causes that belong to one file are few and known, and the others are not. */
bool pf_store_blames_system(const pinfeed_error *err)
{
    if (err->status != PINFEED_ERROR_IO)
        return err->status == PINFEED_ERROR_MEMORY;
    switch (err->system_error) {
    case 0:
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case EACCES:
    case EPERM:
    case ENXIO: /* a socket */
    case EIO:   /* a bad sector */
    case EBADMSG:
    case EUCLEAN: /* these two: the file system found it damaged */
        return false;
    default:
        return true;
    }
}

bool pf_fail_changed(const char *subject, pinfeed_error *err)
{
    pf_error_set(err, PINFEED_ERROR_IO,
                 "%s has changed since the dataset was opened; open it again", subject);
    if (err)
        err->system_error = ESTALE;
    return false;
}

/* ---- Files and folders ---- */

pf_stat pf_store_stat(const pf_store *store, const char *name)
{
    pf_location location;
    if (!pf_store_locate(store, NULL, name, &location))
        return (pf_stat){PF_FILE_UNREACHABLE, ENAMETOOLONG};
    return pf_kind_at(&location)->stat(&location);
}

static bool open_as(bool is_folder, pf_file *file, const pf_store *store, const char *name,
                    pinfeed_error *err)
{
    pf_location location;
    *file = (pf_file){0};
    if (!pf_store_locate(store, NULL, name, &location))
        return pf_fail_errno(err, ENAMETOOLONG, "cannot open");
    const pf_store_kind *kind = pf_kind_at(&location);
    if (!(is_folder ? kind->open_folder : kind->open)(file, &location, err))
        return false;
    file->kind = kind;
    return true;
}

bool pf_file_open(pf_file *file, const pf_store *store, const char *name, pinfeed_error *err)
{
    return open_as(false, file, store, name, err);
}

bool pf_file_open_folder(pf_file *folder, const pf_store *store, const char *name,
                         pinfeed_error *err)
{
    return open_as(true, folder, store, name, err);
}

bool pf_file_keep(pf_file *file, const char *path, pinfeed_error *err)
{
    return !file->kind->keep || file->kind->keep(file, path, err);
}

void pf_file_close(pf_file *file)
{
    if (file->kind)
        file->kind->close(file);
    *file = (pf_file){0};
}

pinfeed_status pf_file_next_entry(pf_file *folder, pf_entry *entry, pinfeed_error *err)
{
    return folder->kind->next_entry(folder, entry, err);
}

bool pf_file_read(const pf_file *file, uint64_t offset, void *out, size_t size, pinfeed_error *err)
{
    return file->kind->read(file, offset, out, size, err);
}

bool pf_file_check(const pf_file *file, pinfeed_error *err)
{
    return file->kind->check(file, err);
}

bool pf_file_is_cold(const pf_file *file, uint64_t offset)
{
    return file->kind->is_cold && file->kind->is_cold(file, offset);
}

void pf_file_expect(const pf_file *file, uint64_t offset, size_t size)
{
    if (file->kind->expect && size > 0)
        file->kind->expect(file, offset, size);
}

uint64_t pf_store_stamp(const pf_store *store, const pf_file *file_or_folder)
{
    const pf_store_kind *kind = file_or_folder->kind;
    return kind->stamp ? kind->stamp(store, file_or_folder) : 0;
}
