#include "lib/source/manifest/manifest.h"

#include <stdlib.h>

#include "lib/source/corrections.h"
#include "lib/source/fields/join.h"
#include "lib/source/fields/leaf.h"
#include "lib/source/images.h"
#include "lib/source/indexed.h"
#include "lib/source/manifest/rows.h"
#include "lib/source/mask/masks.h"
#include "workers/base/digest.h"
#include "workers/codec/mask/map.h"
#include "workers/formats/gzip.h"

enum { LABEL = 1, MOST_FIELDS = 3 };

typedef struct manifest_source {
    pinfeed_source base;
    pf_source_ops ops; /* which it has depends on the columns */
    pf_field fields[MOST_FIELDS];
    pf_manifest_rows rows;
    const char **class_names; /* point into the rows */
    pf_mask_map *mask_map;
    pf_store *root;
    char prefix[]; /* the root as it was given: empty, or ending in a slash */
} manifest_source;

static const manifest_source *as_manifest(const pinfeed_source *source)
{
    return (const manifest_source *)source;
}

/* ---- The operations ---- */

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    return PF_MAX(pf_labels_class(&as_manifest(source)->rows.labels, (size_t)index), -1);
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    const pf_labels *labels = &as_manifest(source)->rows.labels;
    bool is_wanted = (labels->spellings || labels->values) && run->columns[LABEL].data;
    for (int64_t i = 0; is_wanted && i < run->count; i++) {
        size_t row = (size_t)run->indices[i];
        if (labels->spellings)
            *(int64_t *)pf_run_target(run, LABEL, i) = pf_labels_class(labels, row);
        else
            memcpy(pf_run_target(run, LABEL, i), labels->values + row * labels->width,
                   labels->width * sizeof *labels->values);
    }
    return true;
}

static const pf_paths *paths_of(pf_origin file)
{
    const pf_manifest_rows *rows = &as_manifest(file.source)->rows;
    if (file.field >= PF_FIRST_COMPANION)
        return &rows->columns[file.field - PF_FIRST_COMPANION].files;
    return file.source->fields[file.field].kind == PF_FIELD_MASK ? &rows->masks : &rows->images;
}

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    return pf_paths_print(paths_of(file), (size_t)file.index, as_manifest(file.source)->prefix,
                          buffer, size);
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    return pf_paths_print(&as_manifest(source)->rows.images, (size_t)index, "", buffer, size);
}

static bool locate(pf_origin file, pf_location *location)
{
    char name[PATH_MAX];
    return pf_paths_spell(paths_of(file), (size_t)file.index, name) &&
           pf_store_locate(as_manifest(file.source)->root, NULL, name, location);
}

static void destroy(pinfeed_source *source)
{
    manifest_source *self = (manifest_source *)source;
    pf_store_close(self->root);
    pf_manifest_rows_free(&self->rows);
    pf_mask_map_free(self->mask_map);
    free(self->class_names);
    free(self);
}

/* ---- Opening ---- */

static bool read_rows(manifest_source *self, const char *path,
                      const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_warnings warnings = {0};
    bool ok = pf_manifest_rows_load(&self->rows, path, options, &warnings, err);
    for (int n = 0; n < warnings.count; n++)
        pf_warn(&self->base.warnings, "%s: %s", path, warnings.text[n]);
    return ok;
}

static bool find_images(manifest_source *self, pinfeed_error *err)
{
    if (!(self->root = pf_store_open(self->prefix, err)))
        return pf_fail_in(err, "its root, %s", self->prefix);
    /* Nothing else tells an unusual header from a first stem, and its label would be a class. */
    bool needs_first = self->rows.images.are_stems && !self->rows.has_header;
    return pf_paths_try(&self->rows.images, self->root, self->prefix, needs_first, err);
}

static bool add_labels(manifest_source *self, pinfeed_error *err)
{
    pinfeed_source *source = &self->base;
    pf_labels *labels = &self->rows.labels;
    size_t names = labels->class_names.count;
    source->resident_bytes += labels->bytes + names * sizeof *self->class_names;
    if (names > 0 && !(self->class_names = calloc(names, sizeof *self->class_names)))
        return pf_fail_memory(err);
    for (size_t n = 0; n < names; n++)
        self->class_names[n] = pf_names_at(&labels->class_names, n);
    source->class_names = self->class_names;
    source->class_count = labels->class_count;

    pf_shape shape = {
        PINFEED_F32, labels->width > 1, {labels->width > 1 ? (int64_t)labels->width : 0}};
    if (labels->spellings) {
        shape.dtype = PINFEED_I64;
        source->label_field = LABEL;
        self->ops.label = label_of;
    }
    if (!labels->spellings && !labels->values)
        return true;
    pf_field *field = &self->fields[source->field_count++];
    *field = (pf_field){"label", PF_FIELD_VALUES, shape,
                        .like_coordinates = names ? NULL : self->rows.like_coordinates};
    return pf_field_declare(field, self->rows.coordinates, err) || pf_fail_in(err, "label_columns");
}

/* The files that a request's column lists. */
static bool add_companions(manifest_source *self, pf_requests *requests, pinfeed_error *err)
{
    for (size_t i = 0; i < self->rows.request_count; i++) {
        pf_paths *files = &self->rows.columns[i].files;
        if (files->files.count == 0)
            continue;
        if (!pf_paths_try(files, self->root, self->prefix, false, err))
            return pf_fail_in(err, "the field `%s`", requests->all[i].name);
        self->base.resident_bytes += pf_paths_trim(files);
        requests->all[i].files =
            (pf_companions){pf_source_retain(&self->base), PF_FIRST_COMPANION + (int)i};
    }
    return true;
}

static bool add_masks(manifest_source *self, const pinfeed_source_options *options,
                      pinfeed_error *err)
{
    pf_paths *masks = &self->rows.masks;
    if (masks->files.count == 0)
        return true;
    if (options->masks || options->mask_suffix)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the option `%s` does not go with a column of masks; leave it out",
                       options->masks ? "masks" : "mask_suffix");
    if (!pf_paths_try(masks, self->root, self->prefix, false, err) ||
        (options->mask_map && !(self->mask_map = pf_mask_map_parse(options->mask_map, err))))
        return false;
    self->fields[self->base.field_count++] = pf_mask_field(self->mask_map);
    self->base.resident_bytes += pf_paths_trim(masks) + pf_mask_map_bytes(self->mask_map);
    return true;
}

static bool load(manifest_source *self, const char *path, const pinfeed_source_options *options,
                 pinfeed_error *err)
{
    if (!read_rows(self, path, options, err) || !find_images(self, err))
        return false;
    pf_manifest_rows *rows = &self->rows;
    pinfeed_source *source = &self->base;
    source->count = (int64_t)rows->images.files.count;
    source->corrections = rows->only_counts ? PF_CORRECTED_ROW_NUMBERS : 0;
    source->fields = self->fields;
    self->fields[source->field_count++] = (pf_field){"image", PF_FIELD_FILES, {PINFEED_U8}};
    source->resident_bytes = sizeof *self + strlen(self->prefix) + pf_paths_trim(&rows->images);
    if (!add_labels(self, err) || !add_masks(self, options, err))
        return false;
    uint64_t digest = pf_paths_digest(&rows->masks, pf_paths_digest(&rows->images, 0));
    const pf_labels *labels = &rows->labels;
    for (int64_t row = 0; labels->spellings && row < source->count; row++)
        digest = pf_digest_number(digest, (uint64_t)pf_labels_class(labels, (size_t)row));
    source->identity = pf_digest_bytes(digest, labels->values, labels->values ? labels->bytes : 0);
    return pf_source_use_index(source, options->index_file, err);
}

pinfeed_source *pf_manifest_open(const char *path, const pinfeed_source_options *options,
                                 pinfeed_error *err)
{
    const char *root = options->root ? options->root : path, *slash = strrchr(path, '/');
    size_t length = options->root ? strlen(root) : slash ? (size_t)(slash + 1 - path) : 0;
    manifest_source *self = calloc(1, sizeof *self + length + sizeof "/");
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    memcpy(self->prefix, root, length);
    if (length > 0 && root[length - 1] != '/')
        self->prefix[length] = '/';
    self->ops = (pf_source_ops){
        .fill = fill,
        .path = path_of,
        .name = name_of,
        .locate = locate,
        .destroy = destroy,
    };
    pf_source_init(&self->base, &self->ops);
    bool ok = load(self, path, options, err);
    pf_requests requests = self->rows.requests;
    self->rows.requests = (pf_requests){0};
    pinfeed_source *source = pf_field_leaf_finish(self, ok && add_companions(self, &requests, err));
    source = pf_source_with_fields(source, &requests, path, options, err);
    pf_requests_free(&requests);
    if (!source)
        pf_error_prefix(err, "%s", path);
    return source;
}

const char *pf_table_extension(const char *path)
{
    const char *name = pf_path_last_name(path), *dot = strrchr(name, '.');
    if (!dot)
        return "";
    const char *inner = strcasecmp(dot, ".gz") ? NULL : memrchr(name, '.', (size_t)(dot - name));
    return inner ? inner : dot;
}

bool pf_is_named_like_a_table(const char *path)
{
    return pf_cell_is(pf_cell_of(pf_table_extension(path)),
                      ".csv,.tsv,.txt,.jsonl,.json,.csv.gz,.tsv.gz,.txt.gz,.jsonl.gz,.json.gz");
}

/* A gzipped file is expanded whole to be looked at, which only a table's name makes worth it. */
static bool is_gzipped_array(const char *path)
{
    return pf_cell_is(pf_cell_of(strrchr(path, '.')), ".gz") && !pf_is_named_like_a_table(path);
}

bool pf_manifest_probe(const char *path, const pinfeed_source_options *options, bool *found,
                       pinfeed_error *err)
{
    bool is_said =
        options->root || options->path_column || options->label_columns || options->mask_column;
    pinfeed_error why = {0};
    pf_table table = {options, true, NULL, &(pf_warnings){0}, &why};
    pf_allowance allowance = {options->memory};
    pf_storage file = {0};
    uint8_t lead[512];
    *found = (is_said || !is_gzipped_array(path)) &&
             pf_contents_open(&file, path, &allowance, &why) &&
             pf_storage_read(&file, 0, lead, PF_MIN(file.size, sizeof lead), &why) &&
             pf_text_detect(lead, PF_MIN(file.size, sizeof lead)) &&
             (is_said || pf_table_lists_images(&table, &file));
    bool has_failed =
        why.status == PINFEED_ERROR_MEMORY || (why.status == PINFEED_ERROR_IO && file.size > 0);
    pf_table_close(&table);
    pf_storage_close(&file);
    if (has_failed && err)
        *err = why;
    return !has_failed || pf_fail_in(err, "%s", path);
}
