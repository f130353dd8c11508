#include "lib/source/tar/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/source/array/array.h"
#include "lib/source/tar/braces.h"
#include "lib/source/tar/tar.h"
#include "workers/base/size.h"
#include "workers/formats/tar.h"

#define DIGITS "0123456789"

static bool ends_in(const char *name, const char *ending)
{
    size_t length = strlen(name);
    return length > strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}

/* Compressed ones count, so that they are refused with the remedy and never passed over. */
static bool has_tar_name(const char *name)
{
    static const char *const endings[] = {".tar",    ".tar.gz", ".tgz",     ".tar.bz2", ".tbz2",
                                          ".tar.xz", ".txz",    ".tar.zst", ".tar.lz4"};
    for (size_t i = 0; i < PF_COUNT(endings); i++) {
        if (ends_in(name, endings[i]))
            return true;
    }
    return false;
}

/* ---- Folders of tars ---- */

static bool is_folder(DIR *stream, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(stream), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* A README or a list of sizes may lie beside them, but nothing that a folder source would take. */
static bool holds_only_tars(const char *path)
{
    DIR *stream = opendir(path);
    if (!stream)
        return false;
    bool has_tars = false;
    const struct dirent *entry;
    while ((entry = readdir(stream))) {
        if (pf_name_is_hidden(entry->d_name))
            continue;
        if (pf_name_is_image(entry->d_name) || is_folder(stream, entry))
            break;
        has_tars |= has_tar_name(entry->d_name);
    }
    bool found = has_tars && !entry;
    closedir(stream);
    return found;
}

static bool add_tars(DIR *stream, pf_names *names, pinfeed_error *err)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno == 0 || pf_fail_errno(err, errno, "cannot list this folder");
        if (!pf_name_is_hidden(entry->d_name) && has_tar_name(entry->d_name) &&
            !pf_names_add(names, entry->d_name, err))
            return false;
    }
}

static bool differ_only_in_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (!*a || *a != *b)
            return *a == *b;
    }
}

/* Where the first number that differs between the sorted names starts. */
static size_t find_counter(const pf_names *names)
{
    const char *first = pf_names_at(names, 0), *last = pf_names_at(names, names->count - 1);
    size_t start = 0;
    for (size_t at = 0; first[at] && first[at] == last[at]; at++)
        start = strchr(DIGITS, first[at]) ? start : at + 1;
    return start;
}

/* A download that failed leaves a hole. Numbers that lie far apart are ids or offsets instead. */
static bool warn_of_gap(const char *path, const pf_names *names, pf_warnings *warnings,
                        pinfeed_error *err)
{
    size_t counter = find_counter(names);
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < names->count; i++) {
        uint64_t number = strtoull(pf_names_at(names, i) + counter, NULL, 10);
        lowest = PF_MIN(lowest, number);
        highest = PF_MAX(highest, number);
    }
    uint64_t span = highest - lowest;
    if (span >= 2 * names->count)
        return true;
    bool *seen = calloc(span + 1, sizeof *seen);
    if (!seen)
        return pf_fail_memory(err);
    for (size_t i = 0; i < names->count; i++)
        seen[strtoull(pf_names_at(names, i) + counter, NULL, 10) - lowest] = true;
    const bool *gap = memchr(seen, false, span);
    if (gap)
        pf_warn(warnings,
                "%s: the shards are numbered from %" PRIu64 " to %" PRIu64 ", but %" PRIu64
                " is missing; fetch it, or give a pattern of those that you want",
                path, lowest, highest, lowest + (uint64_t)(gap - seen));
    free(seen);
    return true;
}

static bool list_folder(const char *path, pf_names *names, pf_warnings *warnings,
                        pinfeed_error *err)
{
    DIR *stream = opendir(path);
    if (!stream)
        return pf_fail_errno(err, errno, "cannot list this folder");
    bool ok = add_tars(stream, names, err);
    closedir(stream);
    pf_names_sort(names, 0);

    /* Training and validation shards often share a folder. */
    for (size_t i = 1; ok && i < names->count; i++) {
        if (differ_only_in_digits(pf_names_at(names, 0), pf_names_at(names, i)))
            continue;
        pf_warn(warnings,
                "%s: %s and %s are read as one dataset; to take one series of shards, give a "
                "pattern such as 'train-{000..146}.tar'",
                path, pf_names_at(names, 0), pf_names_at(names, i));
        return true;
    }
    return ok && (names->count < 2 || warn_of_gap(path, names, warnings, err));
}

/* ---- Paths ---- */

static bool starts_with_header(const char *path)
{
    uint8_t block[PF_TAR_BLOCK];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = read(fd, block, sizeof block) == sizeof block &&
                 memmem(block, sizeof block, "ustar", strlen("ustar")) && pf_tar_is_header(block);
    close(fd);
    return found;
}

/* The colon of "NAME.tar:FOLDER", or NULL. */
static const char *find_colon(const char *path)
{
    const char *found = strcasestr(path, ".tar:");
    return found && access(path, F_OK) != 0 ? found + strlen(".tar") : NULL;
}

bool pf_tar_is_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return has_tar_name(path) || find_colon(path) ||
               (strchr(path, '{') && strcasestr(path, ".tar"));
    if (S_ISDIR(status.st_mode))
        return holds_only_tars(path) && !pf_array_is_at(path);
    return has_tar_name(path) || (S_ISREG(status.st_mode) && starts_with_header(path));
}

/* The length of the longest folder at the start of the path that exists under just that name. */
static size_t measure_root(const char *path)
{
    char folder[PATH_MAX];
    size_t length = (size_t)(stpcpy(folder, path) - folder);
    for (; length > 0; folder[--length] = '\0') {
        if (folder[length - 1] == '/' && access(folder, F_OK) == 0)
            break;
    }
    return length;
}

static bool find_names(pf_tar_paths *found, const char *path, pf_names *names,
                       pf_warnings *warnings, pinfeed_error *err)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        stpcpy(stpcpy(found->prefix, path), ends_in(path, "/") ? "" : "/");
        return list_folder(path, names, warnings, err);
    }
    size_t length = measure_root(path);
    *(char *)mempcpy(found->prefix, path, length) = '\0';
    return exists ? pf_names_add(names, path + length, err)
                  : pf_braces_expand(path + length, names, err);
}

bool pf_tar_paths_find(pf_tar_paths *found, const char *path, pf_names *names,
                       pf_warnings *warnings, pinfeed_error *err)
{
    const char *colon = find_colon(path);
    found->root = -1;
    found->within = colon ? colon + 1 : NULL;
    if (colon && colon[1] == ':')
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: :: does not join tars; list them in braces, as in '{a,b}.tar'", path);
    if (strlen(path) + 1 >= PATH_MAX)
        return pf_fail_errno(err, ENAMETOOLONG, "%.200s...", path);
    char tars[PATH_MAX];
    *(char *)mempcpy(tars, path, colon ? (size_t)(colon - path) : strlen(path)) = '\0';
    if (!find_names(found, tars, names, warnings, err))
        return pf_fail_in(err, "%s", path);
    found->root = open(*found->prefix ? found->prefix : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return found->root >= 0 || pf_fail_errno(err, errno, "%s: cannot open its folder", path);
}
