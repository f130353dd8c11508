#include "lib/source/manifest/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "workers/base/dictionary.h"
#include "workers/base/digest.h"
#include "workers/base/growth.h"
#include "workers/formats/table/manifest_words.h"

enum { MOST_TRIES = 16 };

/* ---- Reading ---- */

/* Turns backslashes into slashes, and drops "./" and repeated slashes. */
static void make_plain(pf_table_text *path)
{
    char *out = path->text;
    for (const char *at = path->text; *at; at++) {
        bool starts_name = out == path->text || out[-1] == '/';
        if (starts_name && at[0] == '.' && (at[1] == '/' || at[1] == '\\'))
            at += strspn(at + 1, "/\\");
        else if (*at != '/' && *at != '\\')
            *out++ = *at;
        else if (!starts_name || out == path->text)
            *out++ = '/';
    }
    *out = '\0';
    path->length = (size_t)(out - path->text);
}

static const char *fault_of(const pf_table_text *path)
{
    const char *text = path->text;
    if (path->length == 0)
        return "is no path, and each row needs one";
    if ((path->length > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/')) ||
        strncmp(text, "\\\\", 2) == 0)
        return "is a place on a Windows machine; make the paths relative, and set root";
    if (strstr(text, "://"))
        return "is a URL; download the files, and list their paths";
    return NULL;
}

/* A path that differs from the first in this is likelier a note or a total than a sample. */
static bool check_extension(pf_paths *paths, const pf_table *table, size_t column,
                            const pf_table_text *path, pinfeed_error *err)
{
    bool is_stem = !pf_ends_like_image((pf_csv_cell){path->text, path->length});
    if (paths->files.count == 0)
        paths->are_stems = is_stem;
    return is_stem == paths->are_stems ||
           pf_table_fail(
               table, column,
               is_stem
                   ? "does not end like an image, as the paths above do; remove notes and totals"
                   : "ends like an image, but the rows above do not; remove any that are notes",
               err);
}

static bool add_row(pf_paths *paths, pf_dictionary *folders, const pf_table *table, size_t column,
                    pinfeed_error *err)
{
    pf_table_text path;
    if (!pf_table_get(table, column, &path, err))
        return false;
    const char *fault = fault_of(&path);
    if (fault)
        return pf_table_fail(table, column, fault, err);
    make_plain(&path);
    if (path.length == 0 || path.text[path.length - 1] == '/')
        return pf_table_fail(table, column, "is a folder, and each row needs a file", err);
    if (!check_extension(paths, table, column, &path, err))
        return false;

    size_t row = paths->files.count;
    uint32_t *numbers = pf_grow(paths->folder_numbers, &paths->capacity, row + 1, sizeof *numbers);
    if (!numbers)
        return pf_fail_memory(err);
    paths->folder_numbers = numbers;
    char *slash = strrchr(path.text, '/'), *file = slash ? slash + 1 : path.text;
    if (!pf_names_add(&paths->files, file, err))
        return false;
    *file = '\0';
    return pf_dictionary_add(folders, path.text, &numbers[row], err);
}

bool pf_paths_read(pf_paths *paths, pf_table table, size_t column, pinfeed_error *err)
{
    pf_dictionary folders = {0};
    pinfeed_status status;
    while ((status = pf_table_next(&table, err)) == PINFEED_OK &&
           add_row(paths, &folders, &table, column, err))
        continue;
    paths->folders = pf_dictionary_finish(&folders);
    return status == PINFEED_END;
}

/* ---- Trying them ---- */

/* Any other failure than its absence is for the loader to report. */
static bool may_exist(const pf_paths *paths, size_t row, int root, const char *extension)
{
    char path[PATH_MAX + sizeof paths->extension];
    snprintf(path, sizeof path, "%s%s%s", pf_paths_folder(paths, row),
             pf_names_at(&paths->files, row), extension);
    struct stat status;
    if (fstatat(root, path, &status, 0) == 0)
        return !S_ISDIR(status.st_mode);
    return errno != ENOENT && errno != ENOTDIR && !paths->are_stems;
}

/* Gives up to two extensions with which the row's file is there. */
static int find_extensions(const pf_paths *paths, size_t row, int root, const char *found[2])
{
    static const char *const extensions[] = {
        ".jpg", ".jpeg", ".png", ".tif",  ".tiff", ".bmp", ".webp",
        ".ppm", ".pgm",  ".JPG", ".JPEG", ".PNG",  ".TIF", ".BMP",
    };
    found[0] = "";
    if (may_exist(paths, row, root, ""))
        return 1;
    int count = 0;
    for (size_t n = 0; paths->are_stems && n < PF_COUNT(extensions) && count < 2; n++) {
        /* Some file systems ignore case. */
        if ((count == 0 || strcasecmp(found[0], extensions[n]) != 0) &&
            may_exist(paths, row, root, extensions[n]))
            found[count++] = extensions[n];
    }
    return count;
}

bool pf_paths_try(pf_paths *paths, int root, const char *prefix, bool needs_first,
                  pinfeed_error *err)
{
    char shown[PATH_MAX];
    size_t count = paths->files.count, tries = needs_first ? 1 : PF_MIN(count, MOST_TRIES);
    for (size_t n = 0; n < tries; n++) {
        const char *found[2];
        size_t row = n * count / tries;
        int matches = find_extensions(paths, row, root, found);
        if (matches == 1) {
            snprintf(paths->extension, sizeof paths->extension, "%s", found[0]);
            return true;
        }
        if (matches > 1) {
            pf_paths_print(paths, row, prefix, shown, sizeof shown);
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s is there as both %s and %s; add the extension to the paths", shown,
                           found[0], found[1]);
        }
    }
    pf_paths_print(paths, 0, prefix, shown, sizeof shown);
    return pf_fail(err, PINFEED_ERROR_IO,
                   "there is no file %s%s%s; set root to the folder where the paths start%s", shown,
                   paths->are_stems ? ", with or without an image's extension" : "",
                   tries > 1 ? ", nor any other that was tried" : "",
                   needs_first ? ", or if that row is a header, set path_column to its name" : "");
}

/* ---- Using them ---- */

size_t pf_paths_print(const pf_paths *paths, size_t row, const char *prefix, char *buffer,
                      size_t size)
{
    const char *folder = pf_paths_folder(paths, row);
    return (size_t)snprintf(buffer, size, "%s%s%s%s", folder[0] == '/' ? "" : prefix, folder,
                            pf_names_at(&paths->files, row), paths->extension);
}

uint64_t pf_paths_digest(const pf_paths *paths, uint64_t digest)
{
    for (size_t number = 0; number < paths->folders.count; number++)
        digest = pf_digest_text(digest, pf_names_at(&paths->folders, number));
    for (size_t row = 0; row < paths->files.count; row++) {
        digest = pf_digest_number(digest, paths->folder_numbers[row]);
        digest = pf_digest_text(digest, pf_names_at(&paths->files, row));
    }
    return pf_digest_text(digest, paths->extension);
}

size_t pf_paths_trim(pf_paths *paths)
{
    paths->folder_numbers = pf_trim(paths->folder_numbers, &paths->capacity, paths->files.count,
                                    sizeof *paths->folder_numbers);
    return pf_names_trim(&paths->folders) + pf_names_trim(&paths->files) +
           paths->capacity * sizeof *paths->folder_numbers;
}

void pf_paths_free(pf_paths *paths)
{
    pf_names_free(&paths->folders);
    pf_names_free(&paths->files);
    free(paths->folder_numbers);
    *paths = (pf_paths){0};
}
