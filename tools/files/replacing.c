#include "replacing.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../dataset.h"

/* Looking for links costs a system call for each sample, so it stops after this many. */
enum { MOST_LINKS = 10000 };

bool may_replace(const char *path, const result_kind *kind)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true; /* if it cannot be created either, that will say why */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        complain("cannot replace %s: %s; choose another %s", path,
                 S_ISDIR(status.st_mode) ? strerror(EISDIR) : "it is not a regular file",
                 kind->option);
        return false;
    }
    if (status.st_size == 0)
        return true;
    FILE *file = fopen(path, "rbe");
    if (!file) {
        complain("cannot read %s, to see if it may be replaced: %s", path, strerror(errno));
        return false;
    }
    bool is_own = kind->recognise(file, kind->user);
    fclose(file);
    if (!is_own)
        complain("%s exists and is not %s; choose another %s, or delete it first", path, kind->noun,
                 kind->option);
    return is_own;
}

/* ---- Files that the options name ---- */

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

/* `argument` may be NULL, or FILE:NAME, where both parts may have colons of their own. */
static bool names(const char *argument, const struct stat *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", argument ? argument : "");
    while (!leads_to(path, file)) {
        char *colon = strrchr(path, ':');
        if (!colon)
            return false;
        *colon = '\0';
    }
    return true;
}

static bool is_named(const struct stat *file, const loader_settings *settings)
{
    const text_list *lists[] = {&settings->more_paths, &settings->index_files, &settings->labels,
                                &settings->targets};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (int item = 0; item < lists[i]->count; item++)
            if (names(lists[i]->items[item], file))
                return true;
    return names(settings->path, file) || names(settings->source.classes, file);
}

/* ---- Files that a folder or a manifest names ---- */

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_sample_of(const pinfeed_source *source, const char *path, const struct stat *file)
{
    char sample[2 * PATH_MAX];
    for (int64_t i = 0; pinfeed_source_sample_path(source, i, sample, sizeof sample) > 0; i++) {
        bool is_likely = i < MOST_LINKS || strcmp(last_name(sample), last_name(path)) == 0;
        if (is_likely && leads_to(sample, file))
            return true;
    }
    return false;
}

/* The other side of a split is the user's data too. */
static bool is_sample(const char *path, const struct stat *file, const loader_settings *settings,
                      const pinfeed_source *source)
{
    if (settings->split.end == 0)
        return is_sample_of(source, path, file);
    loader_settings unsplit = *settings;
    unsplit.split.end = 0;
    pinfeed_source *whole = open_dataset(&unsplit, NULL);
    bool found = is_sample_of(whole ? whole : source, path, file);
    pinfeed_source_close(whole);
    return found;
}

/* Whether listing `folder` would find a file at `path`. It passes over what is hidden. */
static bool lies_in(const char *path, const char *folder)
{
    char copy[PATH_MAX], inner[PATH_MAX], outer[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (*last_name(path) == '.' || !realpath(dirname(copy), inner) || !realpath(folder, outer))
        return false;
    const char *rest = inner + strlen(outer);
    return strncmp(inner, outer, strlen(outer)) == 0 && (!*rest || *rest == '/') &&
           !strstr(rest, "/.");
}

static bool would_be_listed(const char *path, const loader_settings *settings,
                            const pinfeed_source *source)
{
    char first[2 * PATH_MAX];
    struct stat status;
    pinfeed_source_sample_path(source, 0, first, sizeof first);
    if (stat(first, &status) != 0)
        return false; /* a folder of tars or arrays */
    const text_list *lists[] = {&settings->more_paths, &settings->mask_folders};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (int item = 0; item < lists[i]->count; item++)
            if (lies_in(path, lists[i]->items[item]))
                return true;
    return lies_in(path, settings->path);
}

bool spares_dataset(const char *path, const result_kind *kind, const loader_settings *settings,
                    const pinfeed_source *source)
{
    /* may_replace protects a sample, unless it is empty or looks like the result. */
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        (is_named(&file, settings) ||
         ((kind->is_image || file.st_size == 0) && is_sample(path, &file, settings, source)))) {
        complain("writing %s would replace an input; choose another %s", path, kind->option);
        return false;
    }
    if (kind->is_image && would_be_listed(path, settings, source)) {
        complain("%s would become one of the dataset's images; choose another %s, outside it", path,
                 kind->option);
        return false;
    }
    return true;
}
