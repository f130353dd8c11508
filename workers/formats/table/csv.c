#include "workers/formats/table/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/table/csv_layout.h"
#include "workers/formats/table/text.h"

typedef struct reader {
    pf_csv_layout layout;
    size_t kept; /* columns of numbers */
    char mark;   /* the decimal one */

    pf_storage values;
    size_t rows;
    int64_t note; /* the line of the first note below the data so far, or 0 */
    pf_csv_cell note_text;
    int64_t gap, gaps; /* the first row of empty cells since the last data; all within the data */

    pf_warnings *warnings;
    pinfeed_error *err;
} reader;

static bool fail_cell(const reader *table, int64_t line, size_t column, pf_csv_cell cell,
                      const char *cause)
{
    return pf_fail(table->err, PINFEED_ERROR_DATA, "line %" PRId64 ", column %zu: \"%.*s\" %s",
                   line, column + 1, pf_csv_shown(cell), cell.text, cause);
}

/* ---- Which columns ---- */

typedef struct column_list {
    char text[400];
    size_t used;
} column_list;

static void list_column(column_list *list, size_t at, pf_csv_cell name)
{
    if (list->used >= sizeof list->text)
        return;
    char *end = list->text + list->used;
    size_t room = sizeof list->text - list->used;
    const char *comma = list->used ? ", " : "";
    list->used += (size_t)(name.length ? snprintf(end, room, "%s\"%.*s\"", comma,
                                                  pf_csv_shown(name), name.text)
                                       : snprintf(end, room, "%scolumn %zu", comma, at + 1));
}

static bool keep_named_column(reader *table, const char *name)
{
    column_list known = {""};
    for (size_t at = 0; at < table->layout.width; at++) {
        pf_csv_column *column = &table->layout.columns[at];
        if (column->name.length)
            list_column(&known, at, column->name);
        if (!table->kept && column->name.length && column->name.length == strlen(name) &&
            memcmp(column->name.text, name, column->name.length) == 0) {
            column->kind = PF_CSV_NUMBER;
            table->kept = 1;
        } else if (column->kind == PF_CSV_NUMBER) {
            column->kind = PF_CSV_WORD;
        }
    }
    return table->kept || pf_fail(table->err, PINFEED_ERROR_DATA, "no such column; it has %s",
                                  known.used ? known.text : "no header");
}

/* pandas and R write their row numbers first, under no name. */
static bool starts_with_row_numbers(const pf_csv_layout *layout)
{
    const pf_csv_column *columns = layout->columns;
    return layout->width > 1 && columns[0].kind == PF_CSV_NUMBER && columns[1].name.length > 0 &&
           (columns[0].name.length == 0 || pf_csv_is(columns[0].name, "unnamed: 0"));
}

/* Dates may be saved as plain numbers: 20240131, or a spreadsheet's 45322. */
static bool names_dates(pf_csv_cell name)
{
    return pf_csv_is(name, "date") || pf_csv_is(name, "datetime") || pf_csv_is(name, "timestamp");
}

static bool keep_numeric_columns(reader *table)
{
    if (starts_with_row_numbers(&table->layout))
        table->layout.columns[0].kind = PF_CSV_WORD;
    column_list dropped = {""};
    for (size_t at = 0; at < table->layout.width; at++) {
        pf_csv_column *column = &table->layout.columns[at];
        if (column->kind == PF_CSV_NUMBER && table->layout.width > 1 && names_dates(column->name))
            column->kind = PF_CSV_DATE;
        if (column->kind == PF_CSV_NUMBER)
            table->kept++;
        else if (column->kind != PF_CSV_EMPTY)
            list_column(&dropped, at, column->name);
    }
    if (dropped.used)
        pf_warn(table->warnings, "left out as dates, text or row numbers: %s", dropped.text);
    return table->kept || pf_fail(table->err, PINFEED_ERROR_DATA, "no column holds numbers");
}

/* ---- The decimal mark ---- */

/* The first number that can be read in one way only settles it for the file. Where none does, as
 * with 1.234, the delimiter may: semicolons go with decimal commas. */
static bool find_mark(reader *table)
{
    pf_csv_cursor cursor = table->layout.body;
    table->mark = cursor.delimiter == ';' ? ',' : '.';
    bool ok = true;
    while (pf_csv_next_row(&cursor)) {
        pf_csv_cell cell;
        for (size_t at = 0; at < table->layout.width && pf_csv_next_cell(&cursor, &cell); at++) {
            if (table->layout.columns[at].kind != PF_CSV_NUMBER ||
                (!memchr(cell.text, '.', cell.length) && !memchr(cell.text, ',', cell.length)))
                continue;
            double value;
            bool by_point = pf_csv_number(cell, '.', &value);
            if (by_point != pf_csv_number(cell, ',', &value)) {
                table->mark = by_point ? '.' : ',';
                return true;
            }
            if (ok && by_point && !memchr(cell.text, table->mark, cell.length))
                ok = fail_cell(table, cursor.line, at, cell,
                               "could be thousands or decimals; save the numbers without thousands "
                               "separators, or with more or fewer than three decimals");
        }
    }
    return ok;
}

/* ---- The rows ---- */

static bool read_cell(const reader *table, int64_t line, size_t at, pf_csv_cell cell, double **out)
{
    pf_csv_kind column = at < table->layout.width ? table->layout.columns[at].kind : PF_CSV_EMPTY;
    if (column == PF_CSV_EMPTY && cell.length > 0)
        return fail_cell(table, line, at, cell, "lies beyond the last column of the other rows");
    if (column == PF_CSV_DATE && pf_csv_kind_of(cell) == PF_CSV_WORD)
        return fail_cell(table, line, at, cell,
                         "is not a date; remove totals and repeated headers");
    if (column != PF_CSV_NUMBER)
        return true;

    double *value = (*out)++;
    if (pf_csv_number(cell, table->mark, value))
        return true;
    *value = NAN;
    switch (pf_csv_kind_of(cell)) {
    case PF_CSV_EMPTY:
    case PF_CSV_MISSING:
        return true;
    case PF_CSV_NUMBER:
        return fail_cell(table, line, at, cell, "has another decimal mark than the numbers above");
    default:
        return fail_cell(table, line, at, cell,
                         "is not a number; write it plainly, or leave the cell empty for NaN");
    }
}

static bool make_room(reader *table)
{
    size_t row_size = table->kept * sizeof(double);
    size_t used = table->rows * row_size;
    if (used + row_size <= table->values.size)
        return true;
    pf_storage larger;
    if (!pf_storage_allocate(&larger, pf_mul(used + row_size, 2), table->err))
        return false;
    if (used)
        memcpy(larger.owned, table->values.data, used);
    pf_storage_replace(&table->values, larger);
    return true;
}

static bool read_row(reader *table, pf_csv_cursor *cursor)
{
    if (table->note)
        return fail_cell(table, table->note, 0, table->note_text,
                         "is text among the rows of numbers");
    if (!make_room(table))
        return false;
    double *out = (double *)table->values.owned + table->rows++ * table->kept;
    size_t at = 0;
    for (pf_csv_cell cell; pf_csv_next_cell(cursor, &cell); at++) {
        if (!read_cell(table, cursor->line, at, cell, &out))
            return false;
    }
    if (at < table->layout.width)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "line %" PRId64 ", column %zu: the row ends after %zu of its %zu cells",
                       cursor->line, at + 1, at, table->layout.width);
    table->gaps += table->gap;
    table->gap = 0;
    return true;
}

/* Rows of empty cells are skipped, and so are notes such as "Source: ..." if no data follows. */
static bool skip_row(reader *table, pf_csv_cursor cursor)
{
    pf_csv_cell lead = {0}, cell;
    size_t cells = 1;
    pf_csv_next_cell(&cursor, &lead);
    for (; pf_csv_next_cell(&cursor, &cell); cells++) {
        if (cell.length > 0)
            return false;
    }
    if (lead.length == 0) {
        table->gap += cells > 1;
        return cells > 1;
    }
    bool names_a_row = table->layout.columns[0].kind == PF_CSV_WORD && cells >= table->layout.width;
    if (table->layout.width == 1 || names_a_row || pf_csv_kind_of(lead) != PF_CSV_WORD)
        return false;
    if (!table->note) {
        table->note = cursor.line;
        table->note_text = lead;
    }
    return true;
}

static bool read_rows(reader *table)
{
    for (pf_csv_cursor cursor = table->layout.body; pf_csv_next_row(&cursor);) {
        if (!skip_row(table, cursor) && !read_row(table, &cursor))
            return false;
    }
    if (table->layout.has_titles)
        pf_warn(table->warnings,
                "the numbers start at line %" PRId64 "; the text above was left out",
                table->layout.body.line);
    if (table->layout.doubtful_header)
        pf_warn(table->warnings, "line %" PRId64 " was taken for a header of numbered columns",
                table->layout.doubtful_header);
    if (table->gaps)
        pf_warn(table->warnings,
                "rows of empty cells were skipped (%" PRId64 "); write NaN to keep one",
                table->gaps);
    if (table->note)
        pf_warn(table->warnings, "the text from line %" PRId64 " on was left out", table->note);
    return true;
}

bool pf_csv_read(pf_storage *file, const char *column, pf_array_view *view, pf_warnings *warnings,
                 pinfeed_error *err)
{
    reader table = {.warnings = warnings, .err = err};
    const char *start, *end;
    bool ok = pf_text_load(file, &start, &end, err) &&
              pf_csv_find_layout(start, end, &table.layout, err) &&
              (column ? keep_named_column(&table, column) : keep_numeric_columns(&table)) &&
              find_mark(&table) && read_rows(&table);
    free(table.layout.columns);
    pf_storage_replace(file, table.values);
    *view = (pf_array_view){
        .dtype = PINFEED_F64,
        .ndim = table.kept == 1 ? 1 : 2,
        .shape = {(int64_t)table.rows, (int64_t)table.kept},
    };
    return ok && pf_array_view_make_dense(view, false, &file->size, err);
}
