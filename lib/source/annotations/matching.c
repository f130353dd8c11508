/* An annotation names its image by a path, with or without the extension. Tools differ in where
 * that path starts, so one of the two may have more folders in front. */
#include "lib/source/annotations/matching.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/source/splits/words.h"
#include "workers/base/growth.h"

typedef enum likeness { SAME_PATH, LONGER_IN_SOURCE, LONGER_IN_ANNOTATION } likeness;

/* What a path may stand for. */
typedef struct meaning {
    uint32_t image, rival;
} meaning;

typedef struct matcher {
    pf_objects_leaf *leaf;
    const pf_annotated_images *request;
    const pf_annotations *all;
    pinfeed_error *err;
    int64_t *claims; /* for each annotated image: the first sample that has it, plus 1; or 0 */
    int64_t matched;

    pf_dictionary paths;
    meaning *meanings;
    size_t room;
} matcher;

static const char *name_of(const matcher *m, uint32_t image)
{
    return pf_annotations_text(m->all, m->all->images[image].name);
}

static const char *without_first_folder(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* ---- The annotations' paths ---- */

static bool add_path(matcher *m, const char *path, uint32_t image)
{
    size_t count = m->paths.names.count;
    meaning *meanings = pf_grow(m->meanings, &m->room, count + 1, sizeof *meanings);
    if (!meanings)
        return pf_fail_memory(m->err);
    m->meanings = meanings;
    uint32_t number;
    if (!pf_dictionary_add(&m->paths, path, &number, m->err))
        return false;
    if (number == count)
        meanings[number] = (meaning){image, PF_NO_ENTRY};
    else if (meanings[number].image != image)
        meanings[number].rival = image;
    return true;
}

/* No dataset is so deep, and the limit keeps a long path's endings from taking its square. */
enum { MOST_FOLDERS = 16 };

static bool add_endings(matcher *m, const char *path, uint32_t image)
{
    const char *at = path + strlen(path);
    for (int folders = 0; folders < MOST_FOLDERS; folders++) {
        at = memrchr(path, '/', (size_t)(at - path));
        if (!at)
            break;
        if (!add_path(m, at + 1, image))
            return false;
    }
    return true;
}

/* Where annotations and images have one root, each kind has its own folder under that. */
static const char *twin_of(const char *path, char twin[static PATH_MAX])
{
    static const char *const twins[][2] = {{"labels/", "images/"}, {"Annotations/", "JPEGImages/"}};
    for (size_t n = 0; n < PF_COUNT(twins); n++) {
        for (const char *at = path; at; at = without_first_folder(at)) {
            size_t length = strlen(twins[n][0]);
            if (strncmp(at, twins[n][0], length) != 0)
                continue;
            snprintf(twin, PATH_MAX, "%.*s%s%s", (int)(at - path), path, twins[n][1], at + length);
            return twin;
        }
    }
    return NULL;
}

static bool list_paths(matcher *m, likeness pass)
{
    pf_dictionary_free(&m->paths);
    for (uint32_t image = 0; image < pf_annotations_image_count(m->all); image++) {
        const char *path = name_of(m, image);
        if (!path || m->claims[image])
            continue;
        char buffer[PATH_MAX];
        const char *twin = m->leaf->in_folder ? twin_of(path, buffer) : NULL;
        bool (*add)(matcher *, const char *, uint32_t) =
            pass == LONGER_IN_ANNOTATION ? add_endings : add_path;
        if (!add(m, path, image) || (twin && !add(m, twin, image)))
            return false;
    }
    return true;
}

static const meaning *look_up(const matcher *m, const char *path)
{
    uint32_t number = pf_dictionary_find(&m->paths, path);
    const char *dot = strrchr(pf_path_last_name(path), '.');
    if (number == PF_NO_ENTRY && dot) {
        char stem[PATH_MAX];
        *(char *)mempcpy(stem, path, (size_t)(dot - path)) = '\0';
        number = pf_dictionary_find(&m->paths, stem);
    }
    return number == PF_NO_ENTRY ? NULL : &m->meanings[number];
}

/* ---- Matching ---- */

static bool assign(matcher *m, int64_t sample, const char *name, meaning found)
{
    char other[PATH_MAX];
    const char *folder = m->request->path;
    if (found.rival != PF_NO_ENTRY)
        return pf_fail(
            m->err, PINFEED_ERROR_DATA,
            "%s: the annotations of both \"%s\" and \"%s\" fit the image %s in %s; remove "
            "one, or open the folder where their paths start",
            m->leaf->path, name_of(m, found.image), name_of(m, found.rival), name, folder);
    int64_t *first = &m->claims[found.image];
    if (*first) {
        pf_source_name(m->request->images, *first - 1, other, sizeof other);
        if (strcmp(name, other) != 0)
            return pf_fail(m->err, PINFEED_ERROR_DATA,
                           "%s%s: the annotation of \"%s\" fits both %s and %s in %s; remove one, "
                           "or open the folder that has only the right one",
                           PF_FILE_OF(m->leaf, found.image), name_of(m, found.image), other, name,
                           folder);
    }
    m->leaf->annotated[sample] = *first && m->request->is_their_table ? PF_LEFT_OUT : found.image;
    *first = *first ? *first : sample + 1;
    m->matched++;
    return true;
}

static bool match(matcher *m, likeness pass)
{
    const pinfeed_source *images = m->request->images;
    if (m->matched == images->count)
        return true;
    if (!list_paths(m, pass))
        return false;
    for (int64_t sample = 0; m->paths.names.count > 0 && sample < images->count; sample++) {
        char name[PATH_MAX];
        if (m->leaf->annotated[sample] != PF_NO_ENTRY)
            continue;
        pf_source_name(images, sample, name, sizeof name);
        const meaning *found = pass == LONGER_IN_SOURCE ? NULL : look_up(m, name);
        for (const char *ending = name;
             pass == LONGER_IN_SOURCE && !found && (ending = without_first_folder(ending));)
            found = look_up(m, ending);
        if (found && !assign(m, sample, name, *found))
            return false;
    }
    return true;
}

/* ---- What is left over ---- */

/* A folder of annotations has other text files too, but those have no objects. */
static bool is_lost(const matcher *m, uint32_t number)
{
    const pf_annotated_image *image = &m->all->images[number];
    if (image->name == PF_NO_ENTRY)
        return true;
    return !m->claims[number] && (!m->request->is_list || m->matched == 0) &&
           (!m->leaf->in_folder || image->count > 0);
}

static bool check_missing_images(const matcher *m)
{
    uint32_t first = 0, count = 0;
    for (uint32_t image = pf_annotations_image_count(m->all); image-- > 0;) {
        first = is_lost(m, image) ? image : first;
        count += is_lost(m, image);
    }
    pinfeed_error loss;
    const char *name = count ? name_of(m, first) : NULL;
    if (name)
        pf_error_set(&loss, PINFEED_ERROR_DATA, "%s%s: its image \"%s\" is not in %s",
                     PF_FILE_OF(m->leaf, first), name, m->request->path);
    else if (count)
        pf_error_set(&loss, PINFEED_ERROR_DATA,
                     "%s: an annotation has the image_id %s, which \"images\" does not list",
                     m->leaf->path, pf_names_at(&m->all->image_keys.names, first));
    else
        pf_error_set(&loss, PINFEED_ERROR_DATA, "%s: it annotates none of the images in %s",
                     m->leaf->path, m->request->path);

    if (m->matched == 0)
        return pf_fail(m->err, PINFEED_ERROR_DATA,
                       "%s, and no image there is annotated; open the images that belong to it",
                       loss.message);
    if (count && !m->request->is_taken_as_it_is)
        return pf_fail(m->err, PINFEED_ERROR_DATA,
                       "%s (missing images: %" PRIu32
                       "); put it there or remove its annotation, or "
                       "to go on without, " PF_SET_OWN_CLASSES,
                       loss.message, count);
    if (count)
        pf_warn(m->request->warnings, "%s (missing images, left out: %" PRIu32 ")", loss.message,
                count);
    return true;
}

static const char *folder_of(const matcher *m, int64_t sample, char name[static PATH_MAX])
{
    pf_source_name(m->request->images, sample, name, PATH_MAX);
    name[pf_path_last_name(name) - name] = '\0';
    return name;
}

/* A file that lists its images says which belong together; a folder of files does not. */
static bool refuse_mixed_splits(const matcher *m)
{
    char name[PATH_MAX], found[2][PATH_MAX] = {"", ""};
    if (m->request->is_list || !m->leaf->in_folder || m->request->is_taken_as_it_is)
        return true;
    for (int64_t i = 0; i < m->leaf->base.count; i++) {
        pf_split split = pf_split_word_in(folder_of(m, i, name)).split;
        if (split && m->leaf->annotated[i] < PF_LEFT_OUT && !*found[pf_is_held_out(split)])
            memcpy(found[pf_is_held_out(split)], name, sizeof name);
    }
    return !*found[0] || !*found[1] ||
           pf_fail(m->err, PINFEED_ERROR_DATA,
                   "%s: its folders %s and %s look like a dataset's splits, but would be mixed; "
                   "open one with its annotations, or " PF_SET_OWN_CLASSES,
                   m->request->path, found[0], found[1]);
}

/* In YOLO's layout an image with no file has no object, unless its whole folder has no file: that
 * is another split. Elsewhere an image that is not mentioned may not have been looked at. */
static bool leave_out_the_rest(const matcher *m)
{
    uint32_t *annotated = m->leaf->annotated;
    int64_t total = m->leaf->base.count, first = 0, count = 0;
    char name[PATH_MAX];
    pf_dictionary folders = {0};
    bool ok = true;
    for (int64_t i = 0; ok && m->leaf->is_yolo && m->matched < total && i < total; i++)
        ok = annotated[i] == PF_NO_ENTRY ||
             pf_dictionary_add(&folders, folder_of(m, i, name), &(uint32_t){0}, m->err);
    for (int64_t i = total; ok && i-- > 0;) {
        if (annotated[i] != PF_NO_ENTRY ||
            pf_dictionary_find(&folders, folder_of(m, i, name)) != PF_NO_ENTRY)
            continue;
        annotated[i] = PF_LEFT_OUT;
        first = i;
        count++;
    }
    pf_dictionary_free(&folders);
    pinfeed_source_sample_path(m->request->images, first, name, sizeof name);
    if (ok && count > 0)
        pf_warn(m->request->warnings,
                "%s: left out, as %s does not annotate it (%" PRId64 " such images)", name,
                m->leaf->path, count);
    return ok;
}

bool pf_match_annotations(pf_objects_leaf *leaf, const pf_annotated_images *request,
                          pinfeed_error *err)
{
    size_t size = (size_t)leaf->base.count * sizeof *leaf->annotated;
    matcher m = {leaf, request, &leaf->annotations, err};
    m.claims = calloc((size_t)pf_annotations_image_count(m.all) + 1, sizeof *m.claims);
    if ((leaf->annotated = malloc(size)))
        memset(leaf->annotated, 0xff, size);
    bool ok = ((m.claims && leaf->annotated) || pf_fail_memory(err)) && match(&m, SAME_PATH) &&
              match(&m, LONGER_IN_SOURCE) && match(&m, LONGER_IN_ANNOTATION) &&
              check_missing_images(&m) && refuse_mixed_splits(&m) && leave_out_the_rest(&m);
    pf_dictionary_free(&m.paths);
    free(m.meanings);
    free(m.claims);
    return ok;
}
