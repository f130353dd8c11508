/* What must hold between the tables of one source's fields, or of sources that are joined. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/source/array/table.h"
#include "workers/formats/table/cell.h"

static bool is_taken(const pf_array_table *table, size_t column, const pinfeed_array_field *all,
                     int count)
{
    for (const pinfeed_array_field *field = all; field < all + count; field++) {
        const pf_array_table *other = field->array->table;
        for (size_t n = 0; other && other->is_chosen && n < other->width; n++) {
            if (other->columns[n].number == table->columns[column].number &&
                pf_same_file(&other->file, &table->file))
                return true;
        }
    }
    return false;
}

static bool copy_untaken(pinfeed_array *copy, const pinfeed_array *array, size_t width,
                         const pinfeed_array_field *all, int count, pinfeed_error *err)
{
    const pf_array_table *table = array->table;
    pf_allowance allowance = {table->memory, array->bytes.size};
    size_t rows = (size_t)array->view.shape[0];
    copy->view = (pf_array_view){PINFEED_F64, .ndim = width == 1 ? 1 : 2,
                                 .shape = {(int64_t)rows, (int64_t)width}};
    copy->warnings = array->warnings;
    copy->origin = array->origin;
    copy->is_held_out = array->is_held_out;
    uint64_t size;
    bool ok = pf_array_view_make_dense(&copy->view, false, &size, err) &&
              pf_storage_reserve(&copy->bytes, size, &allowance, err);
    copy->bytes.allowance = NULL;
    if (!ok || !pf_array_name(&copy->name, array->name, NULL, err))
        return false;
    if (!(copy->table = malloc(sizeof *table + width * sizeof *table->columns)))
        return pf_fail_memory(err);
    *copy->table = *table;
    copy->table->width = 0;
    copy->table->is_narrowed = true;
    for (size_t at = 0; at < table->width; at++) {
        if (is_taken(table, at, all, count))
            continue;
        for (size_t row = 0; row < rows; row++)
            ((double *)copy->bytes.owned)[row * width + copy->table->width] =
                ((const double *)array->bytes.data)[row * table->width + at];
        copy->table->columns[copy->table->width++] = table->columns[at];
    }
    return true;
}

pinfeed_array *pf_array_for_field(const pinfeed_array_field *field, const pinfeed_array_field *all,
                                  int count, bool windows, pinfeed_error *err)
{
    const pf_array_table *table = field->array->table;
    if (!table)
        return pf_array_retain(field->array);
    const char *fault = windows && table->windows.status ? table->windows.message : NULL;
    for (int n = 0; n < count; n++) {
        if (table->has_moved && !(all[n].array->table && all[n].array->table->is_by_date))
            fault = "row_order moves its rows, but another field has no dates to follow them by; "
                    "put all in one table, or save them oldest first";
    }
    size_t width = table->width;
    for (size_t at = 0; !table->is_chosen && field->role == PINFEED_INPUT && at < table->width;
         at++)
        width -= is_taken(table, at, all, count);
    if (width == 0 && !windows)
        fault =
            "other fields take all its columns; to have one twice, name it for both, as FILE:NAME";
    if (fault) {
        pf_error_set(err, PINFEED_ERROR_DATA, "%s", fault);
        return NULL;
    }
    if (width == table->width || width == 0) /* a lone series is forecast from its own past */
        return pf_array_retain(field->array);
    pinfeed_array *copy = pf_array_new(err);
    if (copy && copy_untaken(copy, field->array, width, all, count, err)) {
        if (windows)
            pf_warn(&copy->warnings,
                    "the target's columns are left out of %s; to have their past in it, name all "
                    "its columns, as FILE:a,b or FILE:2-5",
                    field->name);
        return copy;
    }
    pinfeed_array_close(copy);
    return NULL;
}

bool pf_array_tables_agree(const pf_array_table *first, const pf_array_table *second,
                           pinfeed_error *err)
{
    char names[400];
    size_t used = 0, differs = SIZE_MAX;
    for (size_t at = 0;
         first && second && !second->is_chosen && first->width > 1 && at < first->width; at++) {
        pf_cell a = pf_cell_of(first->columns[at].name), b = pf_cell_of(second->columns[at].name);
        differs = a.length && b.length && !pf_cells_match(a, b) ? PF_MIN(differs, at) : differs;
        if (used < sizeof names)
            used +=
                (size_t)snprintf(names + used, sizeof names - used, "%s%s", at ? "," : "", a.text);
    }
    return differs == SIZE_MAX ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "it has the column \"%s\" where the first has \"%s\"; name its columns in the "
                   "first one's order, as FILE:%s",
                   second->columns[differs].name, first->columns[differs].name, names);
}
