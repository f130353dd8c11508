#include "workers/store/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workers/store/posix.h"

/* A path is of the first kind whose scheme it starts with, or else of the last. */
const pf_store_kind *const pf_store_kinds[PF_MOST_STORE_KINDS + 1] = {
    &pf_posix_store,
};

static const pf_store_kind *kind_of(const char *path)
{
    const pf_store_kind *const *kind = pf_store_kinds;
    while (kind[1] && strncmp(path, (*kind)->scheme, strlen((*kind)->scheme)) != 0)
        kind++;
    return *kind;
}

/* A name within a store cannot choose another kind. */
const pf_store_kind *pf_kind_at(const pf_location *location)
{
    return location->store ? location->store->kind : kind_of(location->path);
}

pf_store *pf_store_open(const char *folder, pinfeed_error *err)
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

void pf_store_close(pf_store *store)
{
    if (!store)
        return;
    store->kind->detach(store);
    free(store->prefix);
    free(store);
}

bool pf_store_locate(const pf_store *store, const char *folder, const char *name,
                     pf_location *location)
{
    location->store = store;
    location->extent = (pf_file_extent){0};
    bool is_absolute = *(folder ? folder : name) == '/';
    const char *parts[] = {store && !is_absolute ? store->prefix : NULL, folder, name};
    char *at = location->path, *end = at + sizeof location->path;
    for (const char **part = parts; part < parts + 3; part++) {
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
