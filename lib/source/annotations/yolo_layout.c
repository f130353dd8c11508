#include "lib/source/annotations/yolo_layout.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/source/folder/classes.h"
#include "lib/source/splits/words.h"
#include "workers/formats/table/text.h"

#define LARGEST_DESCRIPTION (16 * PF_MIB)
enum { MOST_LEVELS = 3 };

/* ---- The folders of labels ---- */

static void turn_to_labels(char *folder)
{
    const size_t length = strlen("images");
    for (char *at = folder + strlen(folder); at-- > folder;) {
        if ((at == folder || at[-1] == '/') && strncmp(at, "images", length) == 0 &&
            strchr("/", at[length])) {
            memcpy(at, "labels", length);
            break;
        }
    }
}

static bool collect_folders(const pinfeed_source *images, pf_dictionary *folders,
                            pinfeed_error *err)
{
    for (int64_t index = 0; index < images->count; index++) {
        char folder[PATH_MAX];
        pinfeed_source_sample_path(images, index, folder, sizeof folder);
        folder[pf_path_last_name(folder) - folder] = '\0';
        turn_to_labels(folder);
        if (!pf_dictionary_add(folders, folder, &(uint32_t){0}, err))
            return false;
    }
    return true;
}

static size_t shared_folders(const pf_names *folders)
{
    const char *first = pf_names_at(folders, 0);
    size_t length = strlen(first);
    for (size_t i = 1; i < folders->count; i++)
        length = pf_path_shared_folders(first, length, pf_names_at(folders, i));
    return length;
}

bool pf_yolo_find_labels(pf_yolo_labels *labels, const pf_annotated_images *request,
                         pinfeed_error *err)
{
    if (!request->is_list) {
        snprintf(labels->root, sizeof labels->root, "%s", request->path);
        turn_to_labels(labels->root);
        return true;
    }
    pf_dictionary all = {0};
    bool ok = collect_folders(request->images, &all, err);
    size_t shared = all.names.count ? shared_folders(&all.names) : 0;
    snprintf(labels->root, sizeof labels->root, "%.*s", shared ? (int)shared : 1,
             shared ? pf_names_at(&all.names, 0) : ".");
    for (size_t i = 0; ok && i < all.names.count; i++) {
        char folder[PATH_MAX];
        const char *rest = pf_names_at(&all.names, i) + shared;
        snprintf(folder, sizeof folder, "%.*s", (int)strlen(rest) - (*rest != 0), rest);
        ok = pf_names_add(&labels->folders, folder, err);
    }
    pf_dictionary_free(&all);
    return ok;
}

/* ---- Reading a description ---- */

static bool read_yaml(pf_yolo *yolo, const char *path, const char *encoding, pinfeed_error *err)
{
    pf_storage file;
    const char *start, *end;
    bool ok = pf_storage_open(&file, path, err) &&
              (file.size <= LARGEST_DESCRIPTION ||
               pf_fail(err, PINFEED_ERROR_DATA, "it is larger than the limit of 16 MiB")) &&
              pf_text_load(&file, encoding ? encoding : "UTF-8", &start, &end, err) &&
              pf_yolo_read_description(yolo, (pf_cell){start, (size_t)(end - start)}, err);
    pf_storage_close(&file);
    return ok || pf_fail_in(err, "%s", path);
}

static bool note_list(pf_objects_leaf *leaf, const char *path, pinfeed_error *err)
{
    free(leaf->class_list);
    return (leaf->class_list = strdup(path)) || pf_fail_memory(err);
}

static bool read_list(pf_objects_leaf *leaf, pf_yolo *yolo, const char *path, const char *encoding,
                      pinfeed_error *err)
{
    pf_names_free(&yolo->classes);
    return pf_classes_read(path, encoding, &yolo->classes, err) && note_list(leaf, path, err);
}

/* ---- Finding one ---- */

typedef enum file_rank { DATA_YAML, OTHER_YAML, CLASS_LIST, UNRELATED } file_rank;

static file_rank rank_of(const char *name)
{
    pf_cell whole = pf_cell_of(name), extension = pf_cell_of(strrchr(name, '.'));
    if (pf_name_is_hidden(name))
        return UNRELATED;
    if (pf_cell_is(extension, ".yaml,.yml"))
        return pf_cell_is(whole, "data.yaml,dataset.yaml") ? DATA_YAML : OTHER_YAML;
    bool is_list = pf_cell_is(extension, ".names,.labels") || pf_cell_is(whole, "classes.txt");
    return is_list ? CLASS_LIST : UNRELATED;
}

/* A folder that is not ours to list has none. */
static bool list_candidates(const char *folder, pf_names *names, pinfeed_error *err)
{
    pf_file open = {0};
    if (!pf_file_open_folder(&open, NULL, *folder ? folder : ".", err))
        return !pf_store_blames_system(err) || pf_fail_in(err, "%s", folder);
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(&open, &entry, err)) == PINFEED_OK) {
        if (entry.type == PF_FILE_REGULAR && rank_of(entry.name) != UNRELATED &&
            !pf_names_add(names, entry.name, err))
            break;
    }
    pf_file_close(&open);
    pf_names_sort(names, 0);
    return status == PINFEED_END;
}

typedef struct search {
    pf_objects_leaf *leaf;
    pf_yolo *yolo;
    const pinfeed_source_options *options;
    pinfeed_error *err;
    char list[2 * PATH_MAX]; /* the nearest class list, or empty */
} search;

/* YAML of another name may be about anything, so what cannot be read is passed over. */
static bool try_yaml(search *self, const char *path, file_rank rank)
{
    pf_yolo found = {0};
    bool ok =
        read_yaml(&found, path, self->options->encoding, self->err) ||
        (rank == OTHER_YAML && !found.is_described && self->err->status == PINFEED_ERROR_DATA);
    const pf_names *ours = &self->yolo->classes;
    if (ok && (found.is_described || rank == DATA_YAML) && !self->yolo->is_described) {
        *self->yolo = found;
        return note_list(self->leaf, path, self->err);
    }
    if (ok && found.is_described &&
        (found.keypoints != self->yolo->keypoints || found.classes.text_size != ours->text_size ||
         (ours->count && memcmp(found.classes.text, ours->text, ours->text_size) != 0)))
        ok = pf_fail(
            self->err, PINFEED_ERROR_DATA,
            "%s and %s both describe YOLO's classes, and differ; set boxes to the right one",
            self->leaf->class_list, path);
    pf_names_free(&found.classes);
    return ok;
}

static bool search_folder(search *self, const char *folder)
{
    pf_names names = {0};
    bool ok = list_candidates(folder, &names, self->err);
    for (file_rank rank = DATA_YAML; rank < UNRELATED && !self->yolo->is_described; rank++) {
        for (size_t i = 0; ok && i < names.count; i++) {
            char path[sizeof self->list];
            snprintf(path, sizeof path, "%s%s", folder, pf_names_at(&names, i));
            if (rank_of(pf_names_at(&names, i)) != rank)
                continue;
            if (rank != CLASS_LIST)
                ok = try_yaml(self, path, rank);
            else if (!*self->list)
                memcpy(self->list, path, sizeof path);
        }
    }
    pf_names_free(&names);
    return ok;
}

/* Moves `folder`, which is empty or ends in a slash, to its parent. True if that is part of the
 * same dataset for sure. */
static bool climb(char folder[static PATH_MAX])
{
    size_t length = strlen(folder);
    if (length > 0)
        folder[length - 1] = '\0';
    char *name = folder + (pf_path_last_name(folder) - folder);
    bool is_inner = pf_cell_is(pf_cell_of(name), "labels") || pf_split_word_in(name).split;
    if (!*name || pf_cell_is(pf_cell_of(name), ".,..")) {
        snprintf(folder + strlen(folder), PATH_MAX - strlen(folder), "%s../", length ? "/" : "");
        return false;
    }
    *name = '\0';
    return is_inner;
}

/* In the folder, in its parent, and from "labels/train" or "train/labels" in the one above that. */
static bool search_upwards(search *self)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", self->leaf->path);
    for (int level = 0; level < MOST_LEVELS && !self->yolo->is_described; level++) {
        if (level > 0 && !climb(folder) && level > 1)
            break;
        if (!search_folder(self, folder))
            return false;
    }
    return true;
}

static bool moves_a_name(const pf_names *own, const pf_names *stated, bool *moves,
                         pinfeed_error *err)
{
    pf_dictionary places = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < stated->count; i++)
        ok = pf_dictionary_add(&places, pf_names_at(stated, i), &(uint32_t){0}, err);
    for (size_t i = 0; ok && i < own->count && !*moves; i++) {
        const char *name = pf_names_at(own, i);
        *moves = pf_dictionary_find(&places, name) != PF_NO_ENTRY &&
                 (i >= stated->count || strcmp(name, pf_names_at(stated, i)) != 0);
    }
    pf_dictionary_free(&places);
    return ok;
}

/* The caller's list names YOLO's numbers, unless it has one of the dataset's own names in another
 * place. Then it numbers those names, as in the other formats. */
static bool apply_stated_list(const search *self, const char *path)
{
    pf_names stated = {0};
    bool moves = false;
    bool ok = pf_classes_read(path, self->options->encoding, &stated, self->err) &&
              moves_a_name(&self->yolo->classes, &stated, &moves, self->err);
    self->leaf->has_numbered_classes = !moves;
    if (!ok || moves) {
        pf_names_free(&stated);
        return ok;
    }
    pf_names_free(&self->yolo->classes);
    self->yolo->classes = stated;
    return note_list(self->leaf, path, self->err);
}

bool pf_yolo_describe(pf_objects_leaf *leaf, pf_yolo *yolo, const char *description,
                      const pinfeed_source_options *options, pf_warnings *warnings,
                      pinfeed_error *err)
{
    search self = {leaf, yolo, options, err};
    if (description ? !read_yaml(yolo, description, options->encoding, err) ||
                          !note_list(leaf, description, err)
                    : !search_upwards(&self))
        return false;
    const char *stated = pf_class_list_path(options);
    if (yolo->classes.count == 0 && *self.list &&
        !read_list(leaf, yolo, self.list, options->encoding, err) &&
        (!stated || err->status != PINFEED_ERROR_DATA)) /* the stated one may stand in for it */
        return false;
    leaf->has_numbered_classes = true;
    if (stated && !apply_stated_list(&self, stated))
        return false;

    if (yolo->classes.count == 0 && leaf->class_list)
        pf_warn(warnings, "%s: it has no `names`, so the classes have only numbers",
                leaf->class_list);

    pf_annotations *all = &leaf->annotations;
    all->lists_categories = yolo->classes.count > 0;
    for (uint32_t id = 0, category; id < yolo->classes.count; id++) {
        if (!pf_annotations_category_by_id(all, id, &category) ||
            !pf_annotations_name_category(all, category, pf_names_at(&yolo->classes, id)))
            return false;
    }
    return true;
}

/* Polygons differ in their number of corners. */
bool pf_yolo_check_long_lines(const pf_objects_leaf *leaf, const pf_yolo *yolo, pinfeed_error *err)
{
    return yolo->is_described || !yolo->most_numbers || yolo->fewest_numbers < yolo->most_numbers ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "%s%s: a line of %zu numbers may be a polygon, or a box with keypoints; put a "
                   "data.yaml beside the folder, with `names`, and for keypoints `kpt_shape`",
                   PF_FILE_OF(leaf, yolo->long_line_image), yolo->most_numbers);
}
