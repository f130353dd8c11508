#include "lib/source/folder/classes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/source/folder/walk.h"
#include "workers/base/size.h"
#include "workers/formats/table/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LONGEST_LIST (256 * PF_MIB)

bool pf_classes_of(const pf_listing *listing, pf_names *classes, pinfeed_error *err)
{
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (pf_path_is_class(path) && !pf_names_add(classes, path, err))
            return false;
    }
    return true;
}

/* ---- Labels ---- */

static int compare_labels(const void *a, const void *b, void *classes)
{
    return strcmp(pf_names_at(classes, *(const size_t *)a),
                  pf_names_at(classes, *(const size_t *)b));
}

/* The labels in the order of their names, from malloc. */
static size_t *sort_labels(const pf_names *classes)
{
    size_t *labels = calloc(classes->count + 1, sizeof *labels);
    if (!labels)
        return NULL;
    for (size_t i = 0; i < classes->count; i++)
        labels[i] = i;
    pf_names names = *classes; /* qsort_r's argument is not const */
    qsort_r(labels, classes->count, sizeof *labels, compare_labels, &names);
    return labels;
}

static int64_t find_label(const pf_names *classes, const size_t *sorted, const char *name)
{
    for (size_t low = 0, high = classes->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(pf_names_at(classes, sorted[middle]), name);
        if (order == 0)
            return (int64_t)sorted[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

bool pf_classes_assign(const pf_names *classes, pf_listing *listing, pinfeed_error *err)
{
    size_t *sorted = sort_labels(classes);
    if (!sorted)
        return pf_fail_memory(err);
    int64_t label = -1;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (pf_path_is_class(path))
            label = find_label(classes, sorted, path);
        listing->folders[i].label = label;
    }
    free(sorted);
    return true;
}

/* ---- Lists ---- */

typedef struct span {
    const char *start, *end;
} span;

/* With the no-break and zero-width spaces, and the byte order marks of files that were joined. */
static span trim(span text)
{
    static const char *const marks[] = {
        " ", "\t", "\f", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf", NULL,
    };
    for (const char *const *mark = marks; *mark;) {
        size_t length = strlen(*mark);
        bool fits = (size_t)(text.end - text.start) >= length;
        if (fits && memcmp(text.end - length, *mark, length) == 0) {
            text.end -= length;
            mark = marks;
        } else if (fits && memcmp(text.start, *mark, length) == 0) {
            text.start += length;
            mark = marks;
        } else {
            mark++;
        }
    }
    return text;
}

/* Drops the space around a name, the slash that `ls` adds, and a spreadsheet's quotes. */
static bool add_line(span line, pf_names *classes, pinfeed_error *err)
{
    line = trim(line);
    line.end -= line.end > line.start && line.end[-1] == '/';
    bool quoted = line.end - line.start >= 2 && line.start[0] == '"' && line.end[-1] == '"';
    if (quoted)
        line = trim((span){line.start + 1, line.end - 1});
    if (line.end - line.start > NAME_MAX)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "\"%.40s...\" is too long for a folder's name; put one name on each line",
                       line.start);

    char name[NAME_MAX + 1];
    size_t length = 0;
    for (const char *at = line.start; at < line.end; at++) {
        name[length++] = *at;
        at += quoted && at[0] == '"' && at[1] == '"';
    }
    name[length] = '\0';
    return length == 0 || pf_names_add(classes, name, err);
}

static bool add_lines(pf_storage *file, pf_spelling spelling, pf_names *classes, pinfeed_error *err)
{
    span text = {0};
    if (file->size <= LONGEST_LIST && !pf_text_load(file, &text.start, &text.end, err))
        return false;
    if (!text.start || memchr(text.start, '\0', (size_t)(text.end - text.start)))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "not a list of classes; save it as plain text, with a name on each line");
    if (spelling == PF_AS_UTF8 &&
        !pf_text_make_utf8(file, &text.start, &text.end, &(bool){false}, err))
        return false;
    for (span line = {text.start, text.start}; line.start < text.end; line.start = line.end) {
        while (line.end < text.end && *line.end != '\n' && *line.end != '\r')
            line.end++;
        if (!add_line(line, classes, err))
            return false;
        line.end += line.end < text.end;
    }
    return true;
}

static bool check_distinct(const pf_names *classes, pinfeed_error *err)
{
    size_t *sorted = sort_labels(classes);
    if (!sorted)
        return pf_fail_memory(err);
    const char *twice = NULL;
    for (size_t i = 1; i < classes->count && !twice; i++) {
        if (strcmp(pf_names_at(classes, sorted[i - 1]), pf_names_at(classes, sorted[i])) == 0)
            twice = pf_names_at(classes, sorted[i]);
    }
    free(sorted);
    return !twice || pf_fail(err, PINFEED_ERROR_DATA,
                             "\"%s\" is listed twice; each class needs a name of its own", twice);
}

static bool read_file(const char *path, pf_spelling spelling, pf_names *classes, pinfeed_error *err)
{
    pf_storage file;
    bool ok = pf_storage_open(&file, path, err) && add_lines(&file, spelling, classes, err) &&
              check_distinct(classes, err);
    pf_storage_close(&file);
    return ok || pf_fail_in(err, "the class list %s", path);
}

/* By a walk, so that the classes are just those that a source on that folder has. */
static bool read_folder(int root, const char *path, pf_names *classes, pinfeed_error *err)
{
    char prefix[PATH_MAX + 1];
    snprintf(prefix, sizeof prefix, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    pf_listing listing = {0};
    const pf_listing none = {0};
    pf_walk walk = {
        .root = root, .prefix = prefix, .known = &none, .classes_only = true, .listing = &listing};
    bool ok = pf_walk_root(&walk, err) && pf_classes_of(&listing, classes, err);
    pf_listing_free(&listing);
    return ok;
}

bool pf_classes_read(const char *path, pf_spelling spelling, pf_names *classes, pinfeed_error *err)
{
    int root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 && errno != ENOTDIR)
        return pf_fail_errno(err, errno, "the class list %s: cannot open it", path);
    bool ok =
        root < 0 ? read_file(path, spelling, classes, err) : read_folder(root, path, classes, err);
    if (root >= 0)
        close(root);
    if (ok && classes->count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the class list %s is empty; give a file with a name on each line, or a "
                       "folder with a subfolder for each class",
                       path);
    return ok;
}

/* ---- Splits ---- */

/* Whether a run of letters in the name is one of the words, as in "seg_train" or "Val2017". */
static bool has_word(const char *name, const char *const *words)
{
    for (size_t length; *(name += strcspn(name, LETTERS)); name += length) {
        length = strspn(name, LETTERS);
        for (const char *const *word = words; *word; word++) {
            if (strlen(*word) == length && strncasecmp(name, *word, length) == 0)
                return true;
        }
    }
    return false;
}

const char *pf_classes_training_split(const pf_names *classes)
{
    static const char *const training[] = {"train", "training", NULL};
    static const char *const held_out[] = {"val",     "valid", "validation", "test",
                                           "testing", "eval",  "dev",        NULL};
    const char *found = NULL;
    size_t others = 0;
    for (size_t i = 0; i < classes->count; i++) {
        const char *name = pf_names_at(classes, i);
        if (!found && has_word(name, training))
            found = name;
        else
            others += has_word(name, held_out);
    }
    /* Trains and test tubes are classes too, but not half of a dataset's. */
    bool are_splits = classes->count == 1 || (others > 0 && 2 * (1 + others) >= classes->count);
    return are_splits ? found : NULL;
}

/* ---- Labelling a listing ---- */

/* Counts the classes that have no images, and names the first. */
static bool find_empty_classes(const pf_labelling *self, size_t *count, const char **first,
                               pinfeed_error *err)
{
    const pf_listing *listing = self->listing;
    bool *has_images = calloc(self->classes->count + 1, sizeof *has_images);
    if (!has_images)
        return pf_fail_memory(err);
    for (size_t i = 0; i < listing->paths.count; i++) {
        if (listing->folders[i].file_count > 0)
            has_images[listing->folders[i].label] = true;
    }
    *count = 0;
    for (size_t label = 0; label < self->classes->count; label++) {
        if (!has_images[label] && (*count)++ == 0)
            *first = pf_names_at(self->classes, label);
    }
    free(has_images);
    return true;
}

static bool take_own_classes(const pf_labelling *self, bool may_be_empty, pinfeed_error *err)
{
    size_t empty;
    const char *first = NULL;
    if (!pf_classes_of(self->listing, self->classes, err) ||
        !find_empty_classes(self, &empty, &first, err))
        return false;

    const char *training = pf_classes_training_split(self->classes);
    bool refused = empty > 0 && !may_be_empty;
    if (training) {
        static const char format[] = "%s: its folders look like a dataset's splits, but would be "
                                     "taken for its classes; did you mean %s%s?";
        if (refused)
            return pf_fail(err, PINFEED_ERROR_DATA, format, self->prefix, self->prefix, training);
        pf_warn(self->warnings, format, self->prefix, self->prefix, training);
    }
    if (!refused)
        return true;

    char others[64] = "";
    if (empty > 1)
        snprintf(others, sizeof others, ", one of %zu such classes", empty);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s%s: a class with no images (%s)%s; remove the folder, or set "
                   "allow_empty_classes to keep its number",
                   self->prefix, first, PF_IMAGE_EXTENSIONS, others);
}

static bool take_listed_classes(const pf_labelling *self, const char *list, pinfeed_error *err)
{
    pf_listing *listing = self->listing;
    if (!pf_classes_assign(self->classes, listing, err))
        return false;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (listing->folders[i].label < 0 && listing->folders[i].file_count > 0)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s%.*s: this class is not in the class list %s, which starts with "
                           "\"%s\"; add it there, or move the folder away",
                           self->prefix, (int)strcspn(path, "/"), path, list,
                           pf_names_at(self->classes, 0));
    }

    /* It is what a list is for, but it is also how a heading or a misspelling shows. */
    size_t empty;
    const char *first = NULL;
    if (!find_empty_classes(self, &empty, &first, err))
        return false;
    if (empty > 0)
        pf_warn(self->warnings,
                "%s: no images for %zu of the %zu classes in %s, such as \"%s\"; each keeps its "
                "label",
                self->prefix, empty, self->classes->count, list, first);
    return true;
}

bool pf_classes_settle(const pf_labelling *self, const pinfeed_source_options *options,
                       pinfeed_error *err)
{
    if (pf_listing_is_flat(self->listing))
        return true;
    return options->classes ? take_listed_classes(self, options->classes, err)
                            : take_own_classes(self, options->allow_empty_classes, err);
}
