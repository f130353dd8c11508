#include "lib/source/manifest/rows.h"

#include <stdlib.h>

#include "lib/source/splits/column.h"
#include "workers/formats/gzip.h"

enum { ROW_BYTES = 17 };

/* ---- Which column holds what: by the options, or else by traits that leave no doubt ---- */

static bool take(pf_table *table, const char *option, const char *name, size_t *column)
{
    if (!pf_table_choose(table, option, pf_cell_of(name)))
        return false;
    *column = table->chosen[0];
    bool is_one = table->chosen_count == 1;
    table->chosen_count = 0;
    return is_one || pf_fail(table->err, PINFEED_ERROR_USAGE, "%s: name one column", option);
}

static bool find_path(pf_table *table, size_t *path)
{
    static const unsigned clues[] = {PF_IMAGES | PF_NAMED_PATH, PF_IMAGES, PF_NAMED_PATH,
                                     PF_NAMED_ID, PF_FILLED};
    size_t found = 0, n = 0;
    while (found == 0 && n < PF_COUNT(clues))
        found = pf_table_count(table, clues[n++], PF_TAKEN, path);
    if (found != 1 && clues[n - 1] == PF_FILLED && table->is_list) {
        found = 1;
        *path = 0;
    }
    if (found != 1 && pf_dictionary_find(&table->keys, "categories") != PF_NO_ENTRY)
        return pf_fail(table->err, PINFEED_ERROR_USAGE,
                       "this is a COCO file; open its folder of images, and set boxes to it");
    if (found != 1)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "which column holds the images' paths? Set path_column, and for masks "
                       "mask_column; there is %s",
                       pf_table_list(table, found ? clues[n - 1] : PF_FILLED, PF_TAKEN).text);
    table->columns[*path].traits |= PF_TAKEN;
    return true;
}

static bool find_label(pf_table *table, size_t path, bool has_more, pf_label_type type)
{
    size_t *label = table->chosen, other;
    unsigned with = PF_NAMED_LABEL, without = PF_TAKEN;
    /* Beside an `x`, a `y` is a coordinate. */
    if (!pf_table_count(table, PF_NAMED_X, PF_TAKEN, &other) &&
        pf_table_count(table, PF_NAMED_Y, PF_TAKEN, &other))
        table->columns[other].traits |= PF_NAMED_LABEL;
    size_t count = pf_table_count(table, with, without, label);
    bool is_sure = count == 1;
    if (count == 0) {
        without |= table->has_header || table->width > 2 ? PF_SELECTS : 0;
        /* With no header to say so, 0, 1, 2 before the paths may also be classes. */
        bool may_count = table->has_header || table->is_list || table->width > 2;
        with = PF_FILLED;
        without |= PF_NAMED_ID | (may_count ? PF_ROW_NUMBERS : 0);
        if (pf_table_count(table, PF_NAMED_MASK | PF_IMAGES, 0, &other) == 1)
            table->columns[other].traits |= PF_TAKEN;
        count = pf_table_count(table, with, without, label);
        /* In a list, a title falls into words as a header does. */
        bool is_headed =
            table->has_header &&
            (!table->is_list || table->columns[path].traits & (PF_NAMED_PATH | PF_NAMED_ID));
        is_sure = count == 1 && !is_headed && !(table->columns[*label].traits & PF_ROW_NUMBERS) &&
                  !(table->is_list && *label < path);
    }
    table->chosen_count = is_sure;
    table->columns[*label].traits |= is_sure ? PF_TAKEN : 0;
    return is_sure || ((count == 0 || (has_more && with == PF_FILLED)) && type == PF_AS_FOUND) ||
           pf_fail(table->err, PINFEED_ERROR_DATA,
                   "which column holds the labels? Set label_columns, if need be to \"none\"%s; "
                   "there is %s",
                   table->is_list ? ", or put a tab before names with spaces" : "",
                   pf_table_list(table, with, without).text);
}

/* Takes ":numbers", ":points" or ":boxes" off the end of label_columns. */
static pf_field_type cut_coordinates(pf_cell *labels)
{
    const char *colon = memrchr(labels->text, ':', labels->length);
    pf_field_type type;
    if (!colon || !pf_field_type_read(pf_cell_of(colon + 1), &type, NULL) ||
        !pf_type_coordinates(type))
        return PF_TYPE_AS_FOUND;
    labels->length = (size_t)(colon - labels->text);
    return type;
}

static void take_requested(const pf_manifest_rows *rows, pf_table *table, bool pairs)
{
    for (size_t i = 0; i < rows->request_count; i++) {
        if ((rows->requests.all[i].type == PF_TYPE_PAIR) == pairs)
            pf_columns_take(&rows->columns[i], table);
    }
}

/* What is stated comes first, so that the search is among the rest. */
static bool choose_columns(pf_manifest_rows *rows, pf_table *table, size_t *path, size_t *mask,
                           pf_label_type *type)
{
    const pinfeed_source_options *options = table->options;
    bool has_label_field = !options->label_columns && pf_requests_have_label(&rows->requests);
    pf_cell labels = pf_cell_of(has_label_field ? "none" : options->label_columns);
    rows->coordinates = cut_coordinates(&labels);
    *type = pf_cut_label_type(&labels);
    *type = rows->coordinates > PF_TYPE_NUMBERS ? PF_AS_F32 : *type;
    for (size_t i = 0; i < rows->request_count; i++) {
        if (!pf_columns_find(&rows->columns[i], &rows->requests.all[i], table))
            return false;
    }
    bool has_mask = options->mask_column && !pf_cell_is(pf_cell_of(options->mask_column), "none");
    if ((options->path_column && !take(table, "path_column", options->path_column, path)) ||
        (has_mask && !take(table, "mask_column", options->mask_column, mask)) ||
        (!pf_cell_is(labels, "none,@folder") && !pf_table_choose(table, "label_columns", labels)))
        return false;
    take_requested(rows, table, true);
    /* A column called "mask" may also say who wears one. */
    if (!options->mask_column && !options->masks &&
        pf_table_count(table, PF_NAMED_MASK | PF_IMAGES, PF_TAKEN, mask) == 1)
        table->columns[*mask].traits |= PF_TAKEN;
    if (!options->path_column && !find_path(table, path))
        return false;
    take_requested(rows, table, false);
    if (pf_cell_is(labels, "@folder")) {
        table->chosen[table->chosen_count++] = *path;
        *type = *type ? *type : PF_AS_NAMES;
    }
    return labels.length > 0 ||
           find_label(table, *path, *mask != PF_NO_COLUMN || rows->request_count, *type);
}

/* ---- The rows ---- */

static bool read_table(pf_manifest_rows *rows, pf_table *table)
{
    size_t path = 0, mask = PF_NO_COLUMN;
    pf_label_type type;
    if (!choose_columns(rows, table, &path, &mask, &type))
        return false;
    pf_split_column split = pf_find_split_column(table);
    do {
        size_t bytes = rows->images.files.text_size + rows->masks.files.text_size +
                       (rows->images.files.count + rows->masks.files.count) * ROW_BYTES;
        if (!pf_allowance_fits(table->allowance, bytes, table->err) ||
            !pf_paths_add(&rows->images, table, path) ||
            (mask != PF_NO_COLUMN && !pf_paths_add(&rows->masks, table, mask)) ||
            !pf_check_split_column(table, &split))
            return false;
    } while (pf_table_next(table));
    rows->has_header = table->has_header;
    rows->only_counts =
        !table->wanted && !table->chosen_count && table->columns[0].traits & PF_ROW_NUMBERS;
    if (!pf_columns_judge_names(table, table->chosen, table->chosen_count, rows->coordinates,
                                &rows->like_coordinates))
        return pf_fail_in(table->err, "label_columns");
    bool ok = !table->has_failed &&
              pf_labels_read(&rows->labels, table, rows->images.files.count, path, type);
    for (size_t i = 0; ok && i < rows->request_count; i++)
        ok = pf_columns_read(&rows->columns[i], &rows->requests.all[i], table);
    return ok;
}

static bool read_requests(pf_manifest_rows *rows, const pinfeed_source_options *options,
                          pinfeed_error *err)
{
    if (!pf_requests_read(&rows->requests, options, NULL, err))
        return false;
    size_t count = (size_t)(rows->requests.end - rows->requests.all);
    rows->columns = calloc(count + 1, sizeof *rows->columns);
    rows->request_count = rows->columns ? count : 0;
    return rows->columns || pf_fail_memory(err);
}

bool pf_manifest_rows_read(pf_manifest_rows *rows, pf_storage *file,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err)
{
    pf_table table = {options, true, options->label_columns, warnings, err};
    bool ok = read_requests(rows, options, err) && pf_table_open(&table, file) &&
              read_table(rows, &table);
    pf_table_close(&table);
    return ok;
}

bool pf_manifest_rows_load(pf_manifest_rows *rows, const char *path,
                           const pinfeed_source_options *options, pf_warnings *warnings,
                           pinfeed_error *err)
{
    pf_allowance allowance = {options->memory};
    pf_storage file;
    bool ok = pf_contents_open(&file, path, &allowance, err) &&
              pf_manifest_rows_read(rows, &file, options, warnings, err);
    pf_storage_close(&file);
    return ok;
}

void pf_manifest_rows_free(pf_manifest_rows *rows)
{
    pf_paths_free(&rows->images);
    pf_paths_free(&rows->masks);
    pf_labels_free(&rows->labels);
    pf_requests_free(&rows->requests);
    for (size_t i = 0; i < rows->request_count; i++)
        pf_columns_free(&rows->columns[i]);
    free(rows->columns);
}
