#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/url.h"
#include "workers/store/remote/object.h"
#include "workers/store/remote/s3/listing.h"

static bool is_in_s3(const pf_location *location)
{
    return pf_scheme_of(location->path, sizeof location->path) == PF_S3;
}

/* Callers look at a path's parents, and so come to "s3://". */
static bool has_host(const pf_location *location)
{
    return pf_is_url(location->path) && *pf_url_split(location->path).host;
}

static bool attach(pf_store *store, const char *folder, pinfeed_error *err)
{
    if (!pf_store_join_session(store, err))
        return false;
    size_t length = strlen(folder);
    store->prefix = strndup(folder, length - (folder[length - 1] == '/'));
    if (store->prefix)
        return true;
    pf_session_release(store->session);
    return pf_fail_memory(err);
}

/* ---- Files ---- */

/* A signed URL is good for a GET, but not for a HEAD. */
static pf_object *find_object(const pf_location *location, bool wants_head, bool *is_folder,
                              pinfeed_error *err)
{
    pinfeed_error why;
    pf_object *object = pf_object_new(location, location->extent, &why);
    if (object && location->extent.edition)
        return object;
    pf_request request = {object ? &object->address : NULL, .size = 1};
    if (object && wants_head)
        pf_object_ask_for_head(object, &request);
    bool ok = object && pf_session_fetch(object->address.session, &request, 1, &why);
    if (ok && wants_head)
        pf_object_take_head(object, &request);
    else if (ok)
        object->version = request.version;
    *is_folder = request.is_folder;
    free(request.body);
    if (ok)
        return object;
    pf_object_release(object);
    pf_session_note(location->path, &why, err);
    return NULL;
}

static bool open_file(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    pf_object *object = find_object(location, true, &(bool){false}, err);
    if (object)
        *file = pf_object_as_file(object);
    return object;
}

static bool keep(pf_file *file, const char *path, pinfeed_error *err)
{
    (void)path, (void)err;
    pf_object *object = file->handle;
    object->is_kept = true;
    pf_stashes_free(object);
    return true;
}

/* Each reply has shown that it is of the edition that was opened. */
static bool check(const pf_file *file, pinfeed_error *err)
{
    (void)file, (void)err;
    return true;
}

static bool is_cold(const pf_file *file, uint64_t offset)
{
    (void)file, (void)offset;
    return true;
}

static void close_file(pf_file *file)
{
    if (file->stat.type == PF_FILE_FOLDER)
        pf_prefix_close(file->handle);
    else
        pf_object_release(file->handle);
}

/* Nothing short of listing a prefix shows whether it has changed, and an index is there to save
 * just that. So the one that was made of a prefix is believed. */
static uint64_t stamp(const pf_store *store, const pf_file *file)
{
    (void)store;
    if (file->stat.type == PF_FILE_FOLDER)
        return file->stat.inode;
    return file->stat.edition & PF_LASTING_EDITION ? file->stat.edition : 0;
}

/* ---- Folders ---- */

static pf_stat folder_at(const pf_location *location)
{
    return pf_remote_stat(PF_FILE_FOLDER, pf_digest_text(0, location->path) | 1);
}

static bool refuse_to_list(const pf_location *location, pinfeed_error *err)
{
    pf_error_set(err, PINFEED_ERROR_IO,
                 "a web server cannot list a folder; give a manifest of its files, or a pattern "
                 "of shards such as train-{000..146}.tar");
    /* Without a store, someone is only looking around. */
    if (err)
        err->system_error = location->store ? EOPNOTSUPP : ENOTDIR;
    return false;
}

/* A store's folders are known to be there, and may never have to be listed. */
static bool open_folder(pf_file *folder, const pf_location *location, pinfeed_error *err)
{
    if (!has_host(location))
        return pf_fail_errno(err, ENOENT, "cannot list this folder");
    if (!is_in_s3(location))
        return refuse_to_list(location, err);
    pf_prefix *prefix = pf_prefix_open(location, PF_KEYS_IN_A_PAGE, err);
    if (prefix && (location->store || pf_prefix_begin(prefix, err))) {
        *folder = (pf_file){.stat = folder_at(location), .handle = prefix};
        return true;
    }
    pf_prefix_close(prefix);
    return false;
}

static pinfeed_status next_entry(pf_file *folder, pf_entry *entry, pinfeed_error *err)
{
    return pf_prefix_next(folder->handle, entry, err);
}

static bool has_keys_below(const pf_location *location, pinfeed_error *err)
{
    pf_prefix *prefix = pf_prefix_open(location, 1, err);
    bool found = prefix && pf_prefix_begin(prefix, err);
    pf_prefix_close(prefix);
    return found;
}

/* A name that ends in a slash is taken for a folder unasked: a web server has no way to tell, and
 * keys that may get objects need not be allowed to list them. */
static pf_stat stat_location(const pf_location *location)
{
    if (!has_host(location))
        return (pf_stat){PF_FILE_MISSING, ENOENT};
    pf_url url = pf_url_split(location->path);
    if (!location->store && url.scheme != PF_S3 && strchr(url.path, '{')) /* a pattern */
        return (pf_stat){PF_FILE_MISSING, ENOENT};
    if (url.query == url.path || (url.query[-1] == '/' && !*url.query && !strchr(url.path, '{')))
        return folder_at(location);

    pinfeed_error why;
    bool is_folder = false;
    pf_object *object = find_object(location, false, &is_folder, &why);
    pf_stat found = object ? pf_object_as_file(object).stat : (pf_stat){0};
    pf_object_release(object);
    /* Some servers answer for a folder as for an empty object. */
    bool may_be_prefix = url.scheme == PF_S3 && (object ? found.size == 0 : pf_store_lacks(&why));
    if (is_folder || (may_be_prefix && has_keys_below(location, &why)))
        return folder_at(location);
    if (object)
        return found;
    return (pf_stat){pf_store_lacks(&why) ? PF_FILE_MISSING : PF_FILE_UNREACHABLE,
                     why.system_error ? why.system_error : EINVAL};
}

const pf_store_kind pf_remote_store = {
    .attach = attach,
    .stat = stat_location,
    .open_folder = open_folder,
    .next_entry = next_entry,
    .open = open_file,
    .read = pf_remote_read,
    .check = check,
    .close = close_file,
    .keep = keep,
    .is_cold = is_cold,
    .expect = pf_remote_expect,
    .stamp = stamp,
    .queue = &pf_remote_queue,
};
