#include "lib/source/annotations/files.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/source/annotations/box_table.h"
#include "lib/source/annotations/yolo_layout.h"
#include "workers/formats/annotations/coco.h"
#include "workers/formats/annotations/voc.h"
#include "workers/formats/gzip.h"
#include "workers/formats/table/text.h"

#define LARGEST_FILE (64 * PF_MIB) /* for one image */
enum { DEEPEST_FOLDER = 16, EXTENSION_LENGTH = 4 };

typedef struct reading {
    pf_objects_leaf *leaf;
    const pf_annotated_images *request;
    const pinfeed_source_options *options;
    pinfeed_error *err;
} reading;

static bool has_extension(const char *path, const char *extensions)
{
    return pf_cell_is(pf_cell_of(strrchr(pf_path_last_name(path), '.')), extensions);
}

static bool refuse_options_of_tables(const reading *self)
{
    const pinfeed_source_options *stated = self->options;
    bool names_labels = stated->label_columns && !pf_option_is(stated->label_columns, "none");
    return !(names_labels || stated->path_column || stated->delimiter || stated->decimal ||
             stated->missing || stated->where || stated->skip_rows || stated->header) ||
           pf_fail(self->err, PINFEED_ERROR_USAGE,
                   "%s is no table, so leave out the options that choose its columns or rows, or "
                   "state its form",
                   stated->boxes);
}

/* ---- One file for all the images ---- */

/* JSON Lines, and a JSON list, are tables. */
static bool is_coco(const reading *self, const pf_storage *file, bool *found)
{
    char lead[256] = "";
    if (!pf_storage_read(file, 0, lead, PF_MIN(file->size, sizeof lead - 1), self->err))
        return false;
    size_t start = 0;
    while (start < sizeof lead - 1 && strchr(" \t\r\n\xef\xbb\xbf\xff\xfe", lead[start]))
        start++;
    const char *path = self->options->boxes;
    *found = lead[start] == '{' ? !strcasestr(pf_path_last_name(path), ".jsonl")
                                : lead[start] != '[' && has_extension(path, ".json");
    if (lead[start] == '<')
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "XML is read as Pascal VOC, with a file for each image; give their folder");
    if (*found && (lead[0] == '\xff' || lead[0] == '\xfe') && !self->options->encoding)
        return pf_fail(self->err, PINFEED_ERROR_DATA, "it is not UTF-8; set encoding to utf-16");
    return true;
}

static bool read_coco(const reading *self, pf_storage *file)
{
    const char *encoding = self->options->encoding, *start, *end;
    if (encoding && strcasecmp(encoding, "UTF-8") != 0 &&
        !pf_text_load(file, encoding, &start, &end, self->err))
        return false;
    return (self->request ? pf_coco_read : pf_coco_read_categories)(&self->leaf->annotations, file);
}

static bool read_file(const reading *self)
{
    const char *path = self->options->boxes;
    if (!(self->leaf->path = strdup(path)))
        return pf_fail_memory(self->err);
    pf_storage file;
    pf_warnings warnings = {0};
    bool coco = false;
    bool ok = pf_contents_open(&file, path, self->leaf->annotations.allowance, self->err) &&
              is_coco(self, &file, &coco) &&
              (coco ? read_coco(self, &file)
                    : pf_box_table_read(&self->leaf->annotations, &file, self->options, &warnings));
    pf_storage_close(&file);
    for (int n = 0; self->request && n < warnings.count; n++)
        pf_warn(self->request->warnings, "%s: %s", path, warnings.text[n]);
    return ok ? !coco || refuse_options_of_tables(self) : pf_fail_in(self->err, "%s", path);
}

/* ---- A file for each image ---- */

typedef struct folder {
    pf_store *root;
    const pf_names *only; /* if it has any, these folders are listed, and none within them */
    pf_names texts, xmls; /* paths from the root */
    char other[PATH_MAX]; /* a file that might have all the annotations, or empty */
    pf_stat above[DEEPEST_FOLDER];
} folder;

static bool take_entry(folder *found, const char *path, const pf_entry *entry, pf_names *children,
                       pinfeed_error *err)
{
    if (pf_name_is_hidden(entry->name))
        return true;
    if (entry->type == PF_FILE_FOLDER)
        return found->only->count > 0 || pf_names_add(children, path, err);
    if (has_extension(path, ".json,.csv") && strcmp(path, found->other) > 0)
        snprintf(found->other, sizeof found->other, "%s", path);
    return !has_extension(path, ".txt,.xml") ||
           pf_names_add(has_extension(path, ".txt") ? &found->texts : &found->xmls, path, err);
}

static bool list_entries(folder *found, const char *name, pf_file *open, pf_names *children,
                         pinfeed_error *err)
{
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(open, &entry, err)) == PINFEED_OK) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%s%s%s", name, *name ? "/" : "", entry.name);
        if (length < PATH_MAX && !take_entry(found, path, &entry, children, err))
            return false;
    }
    return status == PINFEED_END;
}

static bool list_folder(const reading *self, folder *found, const char *name, int depth)
{
    pf_file open = {0};
    pf_names children = {0};
    bool ok = pf_file_open_folder(&open, found->root, *name ? name : ".", self->err);
    bool is_loop = false;
    for (int above = 0; above < depth; above++)
        is_loop |= pf_same_file(&found->above[above], &open.stat);
    found->above[depth] = open.stat;
    ok = (ok && (is_loop || list_entries(found, name, &open, &children, self->err))) ||
         pf_fail_in(self->err, "%s%s", self->leaf->path, name);
    pf_file_close(&open);
    if (ok && children.count > 0 && depth + 1 == DEEPEST_FOLDER)
        ok = pf_fail(self->err, PINFEED_ERROR_DATA,
                     "%s%s: annotations may lie at most %d folders deep; give one further down",
                     self->leaf->path, name, DEEPEST_FOLDER);
    for (size_t i = 0; ok && i < children.count; i++)
        ok = list_folder(self, found, pf_names_at(&children, i), depth + 1);
    pf_names_free(&children);
    return ok;
}

/* Images whose folder of labels is missing are left out, as any that are not annotated. */
static bool list_all(const reading *self, folder *found)
{
    for (size_t i = 0; i < found->only->count; i++) {
        const char *name = pf_names_at(found->only, i);
        bool is_missing = *name && pf_store_stat(found->root, name).type == PF_FILE_MISSING;
        if (!is_missing && !list_folder(self, found, name, 0))
            return false;
    }
    return found->only->count > 0 || list_folder(self, found, "", 0);
}

static uint8_t *make_room(void *storage, size_t size, pinfeed_error *err)
{
    return pf_storage_allocate(storage, size, err) ? ((pf_storage *)storage)->owned : NULL;
}

/* `yolo` is NULL for VOC. A file that is no text spoils only its image. */
static bool read_one(const reading *self, const pf_store *root, const char *name, pf_yolo *yolo)
{
    pf_annotations *all = &self->leaf->annotations;
    const char *encoding = self->options->encoding, *start, *end;
    uint32_t image;
    if (!pf_annotations_image(all, name, &image) ||
        !pf_annotations_name_image(all, image, (pf_cell){name, strlen(name) - EXTENSION_LENGTH}))
        return false;
    pf_location location;
    pf_storage file = {0};
    pinfeed_error why = {0};
    pf_store_locate(root, NULL, name, &location);
    bool ok = pf_read_location(&location, LARGEST_FILE, make_room, &file, &(size_t){0}, &why) &&
              pf_text_load(&file, encoding || !yolo ? encoding : "UTF-8", &start, &end, &why);
    if (ok) {
        pf_cell text = {start, (size_t)(end - start)};
        ok = yolo ? pf_yolo_read(yolo, all, image, text) : pf_voc_read(all, image, text, encoding);
    } else if (why.status != PINFEED_ERROR_DATA) {
        *self->err = why;
    } else {
        ok = pf_annotations_fault(all, image, PF_WHOLE_FILE, "%s", why.message);
    }
    pf_storage_close(&file);
    return ok || pf_fail_in(self->err, "%s%s", self->leaf->path, name);
}

static bool read_each(const reading *self, const folder *found, pf_names *files, pf_yolo *yolo)
{
    pf_names_sort(files, 0);
    for (size_t i = 0; i < files->count; i++) {
        if (!read_one(self, found->root, pf_names_at(files, i), yolo))
            return false;
    }
    return true;
}

static bool read_yolo(const reading *self, folder *found, const char *description)
{
    pf_yolo yolo = {0};
    self->leaf->is_yolo = true;
    bool ok = pf_yolo_describe(self->leaf, &yolo, description, self->options,
                               self->request->warnings, self->err) &&
              read_each(self, found, &found->texts, &yolo) &&
              pf_yolo_check_long_lines(self->leaf, &yolo, self->err);
    pf_names_free(&yolo.classes);
    return ok;
}

static bool read_listed(const reading *self, folder *found, const char *description)
{
    const char *path = self->leaf->path;
    /* Where a converter has left both, the XML is the original. */
    if (!description && found->xmls.count > 0 && 2 * found->xmls.count >= found->texts.count)
        return read_each(self, found, &found->xmls, NULL);
    if (found->texts.count > 0)
        return !self->request || read_yolo(self, found, description);
    return pf_fail(self->err, PINFEED_ERROR_DATA,
                   "%s: no YOLO (.txt) or Pascal VOC (.xml) files here; set boxes to their folder, "
                   "or to a COCO file or a table%s%s%s",
                   path, *found->other ? ", such as " : "", *found->other ? path : "",
                   found->other);
}

/* `description` is the path of a data.yaml, or NULL. */
static bool read_folder(const reading *self, const char *path, const pf_names *only,
                        const char *description)
{
    pf_objects_leaf *leaf = self->leaf;
    size_t length = strlen(path);
    if (!(leaf->path = malloc(length + sizeof "/")))
        return pf_fail_memory(self->err);
    snprintf(leaf->path, length + sizeof "/", "%s%s", path, path[length - 1] == '/' ? "" : "/");
    leaf->in_folder = true;
    folder found = {pf_store_open(path, self->err), only};
    bool ok = (found.root || pf_fail_in(self->err, "%s: cannot list the annotations", path)) &&
              refuse_options_of_tables(self) && list_all(self, &found) &&
              read_listed(self, &found, description);
    pf_store_close(found.root);
    pf_names_free(&found.texts);
    pf_names_free(&found.xmls);
    return ok;
}

static bool read_described(const reading *self, const char *description)
{
    pf_yolo_labels labels = {0};
    bool ok = pf_yolo_find_labels(&labels, self->request, self->err) &&
              read_folder(self, labels.root, &labels.folders, description);
    pf_names_free(&labels.folders);
    return ok;
}

static bool read_any(const reading *self)
{
    const char *path = self->options->boxes;
    if (!*path)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "boxes is empty; give the annotations' file or folder");
    if (pf_store_stat(NULL, path).type == PF_FILE_FOLDER)
        return read_folder(self, path, &(pf_names){0}, NULL);
    if (!has_extension(path, ".yaml,.yml"))
        return read_file(self);
    return !self->request || read_described(self, path);
}

bool pf_annotation_files_read(pf_objects_leaf *leaf, const pf_annotated_images *request,
                              const pinfeed_source_options *options, pinfeed_error *err)
{
    reading self = {leaf, request, options, err};
    return read_any(&self) &&
           (pf_annotations_group(&leaf->annotations) || pf_fail_in(err, "%s", options->boxes));
}
