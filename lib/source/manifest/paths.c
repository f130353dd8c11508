#include "lib/source/manifest/paths.h"

#include <stdio.h>

#include "workers/base/digest.h"
#include "workers/base/growth.h"
#include "workers/base/url.h"
#include "workers/codec/extensions.h"
#include "workers/store/zip/zip.h"

enum { MOST_TRIES = 16 };

/* Turns backslashes into slashes, and drops "./" and repeated slashes. Gives the file's name. */
static char *make_plain(char *path)
{
    char *out = path, *file = path;
    for (const char *at = path; *at; at++) {
        if (out == file && at[0] == '.' && (at[1] == '/' || at[1] == '\\'))
            at += strspn(at + 1, "/\\");
        else if (*at != '/' && *at != '\\')
            *out++ = *at;
        else if (out != file || out == path)
            file = out = stpncpy(out, "/", 1);
    }
    *out = '\0';
    return file;
}

/* With its query. It is empty if the URL has no path. */
static char *name_in_url(char *url)
{
    pf_url parts = pf_url_split(url);
    char *slash = memrchr(parts.path, '/', (size_t)(parts.query - parts.path));
    return slash ? slash + 1 : strchr(url, '\0');
}

bool pf_paths_add(pf_paths *paths, pf_table *table, size_t column)
{
    char path[PATH_MAX];
    if (!pf_table_text(table, column, path))
        return false;
    if (!*path)
        return pf_table_fail(table, column, "is no path, and each row needs one");
    if ((path[1] == ':' && (path[2] == '\\' || path[2] == '/')) || strncmp(path, "\\\\", 2) == 0)
        return pf_table_fail(
            table, column,
            "is a place on a Windows machine; make the paths relative, and set root");
    bool is_url = pf_is_url(path);
    if (!is_url && strstr(path, "://"))
        return pf_table_fail(table, column, "is a URL, but not one of http, https or s3");
    char *file = is_url ? name_in_url(path) : make_plain(path);
    if (!*file)
        return pf_table_fail(table, column, "is a folder, and each row needs a file");
    /* A path that differs from the first in this is likelier a note or a total than a sample. */
    size_t row = paths->files.count;
    bool is_stem = !is_url && !pf_cell_is_image((pf_cell){file, strlen(file)});
    if (row > 0 && is_stem != paths->are_stems)
        return pf_table_fail(table, column,
                             "%s like an image, unlike the paths above; remove notes and totals",
                             is_stem ? "does not end" : "ends");
    paths->are_stems = is_stem;
    paths->extension = "";

    uint32_t *numbers = pf_grow(paths->folder_numbers, &paths->capacity, row + 1, sizeof *numbers);
    if (!numbers)
        return pf_fail_memory(table->err);
    paths->folder_numbers = numbers;
    if (!pf_names_add(&paths->files, file, table->err))
        return false;
    *file = '\0';
    return pf_dictionary_add(&paths->folders, path, &numbers[row], table->err);
}

static const char *folder_of(const pf_paths *paths, size_t row)
{
    const char *folder = pf_names_at(&paths->folders.names, paths->folder_numbers[row]);
    return folder + (paths->all_in_root && folder[0] == '/');
}

bool pf_paths_spell(const pf_paths *paths, size_t row, char name[PATH_MAX])
{
    return snprintf(name, PATH_MAX, "%s%s%s", folder_of(paths, row),
                    pf_names_at(&paths->files, row), paths->extension) < PATH_MAX;
}

size_t pf_paths_print(const pf_paths *paths, size_t row, const char *prefix, char *buffer,
                      size_t size)
{
    const char *folder = folder_of(paths, row);
    if (!pf_is_url(folder))
        return (size_t)snprintf(buffer, size, "%s%s%s%s", folder[0] == '/' ? "" : prefix, folder,
                                pf_names_at(&paths->files, row), paths->extension);
    char url[PATH_MAX];
    pf_paths_spell(paths, row, url);
    return pf_print_stripped(url, buffer, size);
}

/* Gives up to two extensions with which the row's file is there. Any other failure than its absence
 * is for the loader to report. */
static int find_extensions(pf_paths paths, size_t row, const pf_store *root, const char *found[2])
{
    int count = 0;
    paths.extension = "";
    for (size_t n = 0; paths.extension && count < 2; n++) {
        char path[PATH_MAX];
        pf_file_type type = pf_paths_spell(&paths, row, path) ? pf_store_stat(root, path).type
                                                              : PF_FILE_UNREACHABLE;
        bool is_there = type == PF_FILE_UNREACHABLE
                            ? !paths.are_stems
                            : type != PF_FILE_MISSING && type != PF_FILE_FOLDER;
        /* Some file systems ignore case. */
        if (is_there && (count == 0 || (*found[0] && strcasecmp(found[0], paths.extension) != 0)))
            found[count++] = paths.extension;
        paths.extension = paths.are_stems ? pf_extension_at(n) : NULL;
    }
    return count;
}

bool pf_paths_try(pf_paths *paths, pf_store *root, const char *prefix, bool needs_first,
                  pinfeed_error *err)
{
    for (size_t n = 0; n < paths->folders.names.count; n++) {
        const char *folder = pf_names_at(&paths->folders.names, n);
        if (!pf_store_admit(root, folder, err) || !pf_zip_mount(root, folder, err))
            return pf_fail_in(err, "%s%s", *folder == '/' || pf_is_url(folder) ? "" : prefix,
                              folder);
    }
    size_t count = paths->files.count, tries = needs_first ? 1 : PF_MIN(count, MOST_TRIES), row = 0;
    const char *found[2];
    int matches = 0;
    for (size_t n = 0; matches == 0 && n < 2 * tries; n++) {
        paths->all_in_root = n >= tries; /* as in the lists of Places365 */
        row = (paths->all_in_root ? n - tries : n) * count / PF_MAX(tries, 1);
        matches = find_extensions(*paths, row, root, found);
    }
    char shown[PATH_MAX];
    pf_paths_print(paths, matches ? row : 0, prefix, shown, sizeof shown);
    if (matches == 0)
        return pf_fail(err, PINFEED_ERROR_IO,
                       "there is no file %s%s%s; set root to the folder where the paths start, or "
                       "path_column to their column%s",
                       shown, paths->are_stems ? ", with or without an image's extension" : "",
                       tries > 1 ? ", nor any other that was tried" : "",
                       needs_first ? ", or if that row is a header, set header to yes" : "");
    paths->extension = found[0];
    return matches == 1 || pf_fail(err, PINFEED_ERROR_DATA,
                                   "%s is there as both %s and %s; add the extension to the paths",
                                   shown, found[0], found[1]);
}

/* Without a URL's secrets, so that a run resumes with URLs that were signed anew. */
uint64_t pf_paths_digest(const pf_paths *paths, uint64_t digest)
{
    char url[PATH_MAX];
    for (size_t number = 0; number < paths->folders.names.count; number++) {
        const char *folder = pf_names_at(&paths->folders.names, number);
        digest = pf_is_url(folder) ? digest : pf_digest_text(digest, folder);
    }
    for (size_t row = 0; row < paths->files.count; row++) {
        if (pf_is_url(folder_of(paths, row))) {
            pf_paths_print(paths, row, "", url, sizeof url);
            digest = pf_digest_text(digest, url);
            continue;
        }
        digest = pf_digest_number(digest, paths->folder_numbers[row]);
        digest = pf_digest_text(digest, pf_names_at(&paths->files, row));
    }
    return pf_digest_text(digest, paths->extension ? paths->extension : "");
}

size_t pf_paths_trim(pf_paths *paths)
{
    paths->folders.names = pf_dictionary_finish(&paths->folders);
    paths->folder_numbers = pf_trim(paths->folder_numbers, &paths->capacity, paths->files.count,
                                    sizeof *paths->folder_numbers);
    return pf_names_trim(&paths->folders.names) + pf_names_trim(&paths->files) +
           paths->capacity * sizeof *paths->folder_numbers;
}

void pf_paths_free(pf_paths *paths)
{
    pf_dictionary_free(&paths->folders);
    pf_names_free(&paths->files);
    free(paths->folder_numbers);
}
