#include "lib/source/tar/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/source/array/array.h"
#include "lib/source/tar/braces.h"
#include "lib/source/tar/series.h"
#include "lib/source/tar/tar.h"
#include "workers/codec/extensions.h"
#include "workers/formats/tar.h"

static bool exists(const char *path)
{
    return pf_store_stat(NULL, path).cause == 0;
}

/* ---- Whether a path is meant as tars ---- */

/* A README or a list of sizes may lie beside them, but nothing that a folder source would take. */
static bool holds_only_tars(const char *path)
{
    pf_file folder = {0};
    if (!pf_file_open_folder(&folder, NULL, path, NULL))
        return false;
    bool has_tars = false;
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(&folder, &entry, NULL)) == PINFEED_OK) {
        if (pf_name_is_hidden(entry.name))
            continue;
        if (pf_name_is_image(entry.name) || entry.type == PF_FILE_FOLDER)
            break;
        has_tars |= pf_name_is_tar(entry.name);
    }
    pf_file_close(&folder);
    return has_tars && status == PINFEED_END;
}

static bool starts_with_header(const char *path)
{
    uint8_t block[PF_TAR_BLOCK];
    pf_file file = {0};
    bool found = pf_file_open(&file, NULL, path, NULL) && file.stat.size >= sizeof block &&
                 pf_file_read(&file, 0, block, sizeof block, NULL) &&
                 memmem(block, sizeof block, "ustar", strlen("ustar")) && pf_tar_is_header(block);
    pf_file_close(&file);
    return found;
}

const char *pf_tar_colon_in(const char *path)
{
    const char *found = strcasestr(path, ".tar:");
    return found && !exists(path) ? found + strlen(".tar") : NULL;
}

bool pf_tar_is_at(const char *path)
{
    pf_stat found = pf_store_stat(NULL, path);
    if (found.cause)
        return pf_name_is_tar(path) || pf_tar_colon_in(path) ||
               (strchr(path, '{') && strcasestr(path, ".tar"));
    if (found.type == PF_FILE_FOLDER)
        return holds_only_tars(path) && !pf_array_is_at(path);
    return pf_name_is_tar(path) || (found.type == PF_FILE_REGULAR && starts_with_header(path));
}

/* ---- The names ---- */

static bool list_tars(pf_tar_paths *found, const char *pattern, pf_names *names, pinfeed_error *err)
{
    pf_file folder = {0};
    if (!pf_file_open_folder(&folder, found->root, ".", err))
        return false;
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(&folder, &entry, err)) == PINFEED_OK) {
        if (!pf_name_is_hidden(entry.name) && pf_name_is_tar(entry.name) &&
            fnmatch(pattern, entry.name, 0) == 0 && !pf_names_add(names, entry.name, err))
            break;
    }
    pf_file_close(&folder);
    pf_names_sort(names, 0);
    found->were_listed = true;
    return status == PINFEED_END &&
           (names->count > 0 || pf_fail(err, PINFEED_ERROR_IO, "no tar has such a name"));
}

/* The length of the longest folder at the start of the path that exists under just that name. */
static size_t measure_root(const char *path)
{
    char folder[PATH_MAX];
    size_t length = (size_t)(stpcpy(folder, path) - folder);
    while (length > 0 && (folder[length - 1] != '/' || !exists(folder)))
        folder[--length] = '\0';
    return length;
}

static bool find_names(pf_tar_paths *found, const char *path, pf_names *names, pinfeed_error *err)
{
    pf_stat given = pf_store_stat(NULL, path);
    bool is_folder = given.type == PF_FILE_FOLDER;
    size_t length = is_folder ? strlen(path) : measure_root(path);
    stpcpy(mempcpy(found->prefix, path, length), is_folder && path[length - 1] != '/' ? "/" : "");
    found->root = pf_store_open(found->prefix, err);
    if (!found->root)
        return false;

    const char *name = path + length;
    if (is_folder || (given.cause && strchr(name, '*') && !strpbrk(name, "{/")))
        return list_tars(found, is_folder ? "*" : name, names, err);
    return given.cause ? pf_braces_expand(name, names, err) : pf_names_add(names, name, err);
}

bool pf_tar_paths_find(pf_tar_paths *found, const char *path, pf_names *names, pinfeed_error *err)
{
    const char *colon = pf_tar_colon_in(path);
    found->within = colon ? colon + 1 : NULL;
    if (colon && colon[1] == ':')
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: :: does not join tars; list them in braces, as in '{a,b}.tar'", path);
    if (strlen(path) + 1 >= PATH_MAX)
        return pf_fail_errno(err, ENAMETOOLONG, "%.200s...", path);
    char tars[PATH_MAX];
    *(char *)mempcpy(tars, path, colon ? (size_t)(colon - path) : strlen(path)) = '\0';
    return find_names(found, tars, names, err) || pf_fail_in(err, "%s", path);
}
