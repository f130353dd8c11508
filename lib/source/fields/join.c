#include "lib/source/fields/join.h"

#include <inttypes.h>

#include "lib/config/sized.h"
#include "lib/source/composed.h"
#include "lib/source/fields/coordinates.h"
#include "lib/source/fields/leaf.h"
#include "lib/source/fields/sidecars.h"
#include "lib/source/fields/training.h"
#include "lib/source/folder/classes.h"
#include "lib/source/images.h"
#include "lib/source/mask/masks.h"

/* ---- From cells to a leaf, and from that to a source ---- */

static bool check_no_label_looks_missing(const pf_request *request, pinfeed_error *err)
{
    const pf_names *texts = &request->cells.texts;
    for (size_t row = 0; !request->cells.are_strings && row < texts->count; row++) {
        pf_cell cell = pf_cell_of(pf_names_at(texts, row));
        if (cell.length && pf_cell_kind_of(cell) == PF_CELL_MISSING)
            return pf_fail_cell(request, row, err,
                                "looks like a missing label; empty it, or if it is a class, end "
                                "the field with :names");
    }
    return true;
}

/* Words are text, but a label's are classes. */
static bool settle_type(pf_request *request, pinfeed_error *err)
{
    if (!request->type && request->classes.count)
        request->type = PF_TYPE_NAMES;
    if (request->type)
        return true;
    bool are_numbers;
    if (!pf_cells_are_numbers(request, &are_numbers, err))
        return false;
    if (!are_numbers)
        request->type = pf_request_is_label(request) ? PF_TYPE_NAMES : PF_TYPE_TEXT;
    return request->type != PF_TYPE_NAMES || check_no_label_looks_missing(request, err);
}

static bool has_classes(const pf_request *request)
{
    return request->type == PF_TYPE_NAMES || request->type == PF_TYPE_TAGS;
}

static pinfeed_source *leaf_of_cells(pf_request *request, pf_warnings *warnings, pinfeed_error *err)
{
    return request->type == PF_TYPE_TEXT ? pf_text_leaf(request, err)
           : has_classes(request)        ? pf_classes_leaf(request, warnings, err)
                                         : pf_numbers_leaf(request, err);
}

static bool check_name(const pinfeed_source *source, const char *name, pinfeed_error *err)
{
    bool is_taken = strcmp(name, "index") == 0;
    for (int i = 0; i < source->field_count; i++)
        is_taken |= strcmp(name, source->fields[i].name) == 0;
    return !is_taken || pf_fail(err, PINFEED_ERROR_USAGE,
                                "there is a field `%s` already; choose another name", name);
}

/* A source has one list of classes. */
static bool check_label(const pf_request *request, bool has_boxes, pinfeed_error *err)
{
    return !has_boxes || !pf_request_is_label(request) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "with boxes, the classes are those of the objects; give the field another name, "
                   "and the type names if it has classes of its own");
}

/* A class list names the numbers of a label. */
static bool name_numbers(pinfeed_source *leaf, const pinfeed_source *source, pinfeed_error *err)
{
    if (!leaf->ops->label || leaf->class_names || !source->class_names || source->merged_classes)
        return true;
    if (leaf->class_count > source->class_count)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "it has the label %" PRId64 ", but the class list has only %" PRId64
                       " names, numbered from 0",
                       leaf->class_count - 1, source->class_count);
    leaf->class_count = source->class_count;
    leaf->class_names = source->class_names;
    return true;
}

/* Takes over the leaf, and passes NULL on. */
static pinfeed_source *join_leaf(pinfeed_source *source, pinfeed_source *leaf, pinfeed_error *err)
{
    bool ok = leaf && name_numbers(leaf, source, err) &&
              (leaf->count == source->count ||
               pf_fail(err, PINFEED_ERROR_USAGE,
                       "it has %" PRId64 " values, but there are %" PRId64 " samples", leaf->count,
                       source->count));
    for (int i = 0; ok && i < leaf->field_count; i++)
        ok = check_name(source, leaf->fields[i].name, err);
    pinfeed_source *whole = ok ? pf_compose_join(source, leaf, err) : NULL;
    pinfeed_source_close(leaf);
    return whole;
}

static void blame(const pinfeed_source *source, const pf_request *request, pinfeed_error *err)
{
    char path[PATH_MAX];
    bool has_path = err && pinfeed_source_sample_path(source, err->index, path, sizeof path);
    if (!err || err->index < 0 || (has_path && strncmp(err->message, path, strlen(path)) == 0))
        pf_error_prefix(err, "the field `%s`", request->name);
    else if (has_path)
        pf_error_prefix(err, "the field `%s` of %s", request->name, path);
    else
        pf_error_prefix(err, "the field `%s` of sample %" PRId64, request->name, err->index);
}

/* ---- The options ---- */

typedef struct opening {
    pinfeed_source *images; /* as they were before any join */
    const char *path;
    const pinfeed_source_options *options;
    pf_allowance allowance;
    pinfeed_error *err;
} opening;

/* Whether its files are read as their samples are loaded. A manifest lists only such. */
static bool is_file_each(const pf_request *request)
{
    const pf_companions *files = &request->files;
    return request->type == PF_TYPE_PAIR || pf_is_npy(pf_file_in(request->from)) ||
           (files->field >= PF_FIRST_COMPANION && !files->source->shards);
}

/* A sample may do without a value only if the type is stated, and has a way to say none. */
static bool check_absent(const opening *self, const pf_request *request, pf_warnings *warnings)
{
    const pf_cells *cells = &request->cells;
    if (cells->absent_count == 0)
        return true;
    const pf_companions *files = &request->files;
    bool lacks_file = !cells->texts.count || !pf_key_in(request->from);
    char path[PATH_MAX];
    pf_source_path(files->source, files->field, cells->first_absent, path, sizeof path);
    pinfeed_error why;
    if (!lacks_file)
        pf_error_set(&why, PINFEED_ERROR_DATA, "there is no key \"%s\" in %s",
                     pf_key_in(request->from), path);
    else if (files->source->shards)
        pf_error_set(&why, PINFEED_ERROR_DATA, "there is no member \"%.*s\"",
                     PF_SHOWN(pf_file_in(request->from)));
    else
        pf_error_set(&why, PINFEED_ERROR_DATA, "there is no file %s", path);
    bool is_all = cells->absent_count == files->source->count;
    bool has_none = request->type && request->type != PF_TYPE_I64 &&
                    request->type != PF_TYPE_NUMBERS && !is_all && !is_file_each(request);
    if (has_none) {
        pf_warn(warnings, "the field `%s` is empty in %" PRId64 " of %" PRId64 " samples: %s",
                request->name, cells->absent_count, files->source->count, why.message);
        return true;
    }
    pf_error_set(self->err, PINFEED_ERROR_DATA, "%s; %s", why.message,
                 is_all && request->type == PF_TYPE_PAIR
                     ? "no sample has one, so check the name; a folder's needs a slash"
                 : is_all ? "no sample has one, so check the name"
                 : is_file_each(request)
                     ? "add it, or remove the sample"
                     : "add it, or to go on without, end the field with a type, such as :text");
    if (self->err)
        self->err->index = cells->first_absent;
    return false;
}

static bool settle_classes(const opening *self, pf_request *request)
{
    if (!request->list && pf_request_is_label(request))
        request->list = pf_class_list_path(self->options);
    if (request->list)
        return pf_classes_read(request->list, self->options->encoding, &request->classes,
                               self->err);
    return self->options->classes ||
           pf_classes_of_training(request, self->images, self->path, self->options, self->err);
}

static pinfeed_source *make_leaf(opening *self, pinfeed_source *source, pf_request *request)
{
    pinfeed_error *err = self->err;
    if (!request->cells.texts.count) {
        if (!request->files.source && !pf_sidecars_find(request, source, err))
            return NULL;
        /* A tar knows which members it lacks, and reading finds the rest. */
        if (!check_absent(self, request, &source->warnings))
            return NULL;
        if (is_file_each(request))
            return (request->type == PF_TYPE_PAIR ? pf_pair_leaf : pf_npy_leaf)(request, err);
        const char *key = pf_key_in(request->from);
        request->cells.absent_count = 0;
        request->like_coordinates = key ? pf_named_like_coordinates(pf_cell_of(key)) : NULL;
        if (!pf_sidecars_read(request, self->options->encoding, &self->allowance, err) ||
            !check_absent(self, request, &source->warnings))
            return NULL;
    }
    if (!settle_type(request, err) || (has_classes(request) && !settle_classes(self, request)))
        return NULL;
    return leaf_of_cells(request, &source->warnings, err);
}

static pinfeed_source *join_request(opening *self, pinfeed_source *source, pf_request *request)
{
    if (!check_label(request, self->options->boxes, self->err))
        return NULL;
    if (request->type == PF_TYPE_PAIR && !request->files.source)
        return check_name(source, request->name, self->err)
                   ? pf_source_with_pair(source, self->path, request->name, request->from,
                                         self->options, self->err)
                   : NULL;
    atomic_store(&self->allowance.taken, source->resident_bytes);
    pinfeed_source *leaf = make_leaf(self, source, request);
    pf_cells_free(&request->cells);
    atomic_store(&self->allowance.taken, source->resident_bytes);
    if (leaf && !pf_allowance_fits(&self->allowance, leaf->resident_bytes, self->err))
        leaf = pf_field_leaf_finish(leaf, false);
    return join_leaf(source, leaf, self->err);
}

pinfeed_source *pf_source_with_fields(pinfeed_source *images, pf_requests *requests,
                                      const char *path, const pinfeed_source_options *options,
                                      pinfeed_error *err)
{
    opening self = {images, path, options, {options->memory}, err};
    pinfeed_source *source = images;
    for (pf_request *request = requests->all; source && request < requests->end; request++) {
        pinfeed_source *more = join_request(&self, source, request);
        if (!more)
            blame(source, request, err);
        pinfeed_source_close(source);
        source = more;
    }
    return source;
}

pinfeed_source *pf_source_with_sidecars(pinfeed_source *images, const char *path,
                                        const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_requests requests = {0};
    if (images && !pf_requests_read(&requests, options, NULL, err)) {
        pinfeed_source_close(images);
        images = NULL;
    }
    pinfeed_source *source = pf_source_with_fields(images, &requests, path, options, err);
    pf_requests_free(&requests);
    return source;
}

/* ---- The caller's columns ---- */

static bool check_column(const pinfeed_source *source, const pinfeed_column *column,
                         pinfeed_error *err)
{
    const char *problem = NULL;
    if (!source || !column->name || strchr("=", *column->name))
        problem = "it needs a source, and a column with a name";
    else if (!!column->array + !!column->texts + !!column->pair != 1)
        problem = "set one of the column's `array`, `texts` and `pair`";
    else if (column->class_count < 0 || !column->class_names != !column->class_count ||
             (column->class_names && !column->texts))
        problem = "class_names go with `texts`, and need their class_count";
    else if (column->pair && (!pf_source_has_files(source) || !pf_source_has_files(column->pair)))
        problem = "for a pair, both sources must be of image files";
    else if (column->pair && column->type && strcmp(column->type, "mask") != 0)
        problem = "the only type for a pair is \"mask\"";
    return !problem || pf_fail(err, PINFEED_ERROR_USAGE, "pinfeed_source_join: %s", problem);
}

static bool add_texts(pf_names *names, const char *const *texts, int64_t count, pinfeed_error *err)
{
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++)
        ok = pf_texts_add(names, (pf_cell){texts[i], texts[i] ? strlen(texts[i]) : 0}, false, err);
    return ok;
}

/* `name` is NAME, or NAME=FROM with the original columns' names between commas. */
static bool check_origin(pf_field_type type, const char *name, pinfeed_error *err)
{
    size_t place = 0;
    for (const char *at = strchr(name, '='); at; at = strchr(at + 1, ',')) {
        if (!pf_check_coordinate_name(type, (pf_cell){at + 1, strcspn(at + 1, ",")}, place++, err))
            return false;
    }
    return true;
}

static pinfeed_source *leaf_of_column(pf_request *request, const pinfeed_column *column,
                                      int64_t count, pf_warnings *warnings, pinfeed_error *err)
{
    if (column->pair) {
        request->type = column->type ? PF_TYPE_MASK : PF_TYPE_PAIR;
        request->files = (pf_companions){pf_source_retain(column->pair),
                                         pf_source_find(column->pair, PF_FIELD_FILES)};
        return pf_pair_leaf(request, err);
    }
    if (column->type && (!pf_field_type_read(pf_cell_of(column->type), &request->type, err) ||
                         !check_origin(request->type, column->name, err)))
        return NULL;
    if (column->array)
        return pf_array_leaf(request, column->array, err);
    bool ok = add_texts(&request->cells.texts, column->texts, count, err) &&
              add_texts(&request->classes, column->class_names, column->class_count, err) &&
              settle_type(request, err);
    request->list = column->class_names ? "class_names" : NULL;
    return ok ? leaf_of_cells(request, warnings, err) : NULL;
}

pinfeed_source *pinfeed_source_join(pinfeed_source *source, const pinfeed_column *column,
                                    pinfeed_error *err)
{
    pinfeed_column ours;
    if (!pf_sized_read(&ours, sizeof ours, column, "pinfeed_column", err) ||
        !check_column(source, &ours, err))
        return NULL;
    char *name = strndup(ours.name, strcspn(ours.name, "="));
    if (!name) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_request request = {name, name, .text = name,
                          .like_coordinates = pf_named_like_coordinates(pf_cell_of(ours.name))};
    pf_warnings warnings = source->warnings;
    pinfeed_source *whole =
        check_label(&request, pf_source_find(source, PF_FIELD_OBJECTS) >= 0, err)
            ? join_leaf(source, leaf_of_column(&request, &ours, source->count, &warnings, err), err)
            : NULL;
    if (whole)
        whole->warnings = warnings;
    else
        blame(source, &request, err);
    pf_request_free(&request);
    return whole;
}
