#include "lib/source/array/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/source/manifest/labels.h"
#include "lib/source/splits/column.h"

/* Sorted by date, by its parts in other columns, and then by the row's number, which is negative
 * if the dates fall. */
typedef struct step {
    double key, parts, tie;
    bool has_time;
    size_t place; /* in the end: where the row of this number goes */
} step;

typedef struct reader {
    pf_table table;
    pf_array_table *result;
    size_t rows;

    size_t dates; /* the column, or PF_NO_COLUMN */
    size_t rises[PF_DATE_READINGS], falls[PF_DATE_READINGS], dated[PF_DATE_READINGS];
    double latest[PF_DATE_READINGS], latest_parts;
    pf_cell latest_date;
    int64_t trend_of_parts; /* rises less falls, among rows of one date */
    step *steps;
} reader;

/* ---- Which columns ---- */

static bool is_number(const pf_table *table, const pf_table_column *column)
{
    unsigned others = table->width > 1 ? PF_NAMED_DATE | PF_ROW_NUMBERS : 0;
    return column->kind <= PF_CELL_NUMBER && !(column->traits & others);
}

/* Those of numbers. For labels, one of names if it is called so, or is all but the ids. */
static bool choose_unasked(pf_table *table, bool wants_labels)
{
    size_t names, other;
    bool has_names = pf_table_count(table, PF_WORDS | PF_NAMED_LABEL, 0, &names) == 1 ||
                     (pf_table_count(table, PF_FILLED, PF_NAMED_ID | PF_ROW_NUMBERS, &other) == 1 &&
                      pf_table_count(table, PF_WORDS, PF_NAMED_ID, &names) == 1);
    bool takes_names = wants_labels && has_names;
    for (size_t at = 0; at < table->width; at++) {
        if (takes_names ? at == names : is_number(table, &table->columns[at])) {
            table->columns[at].traits |= PF_TAKEN;
            table->chosen[table->chosen_count++] = at;
        }
    }
    return takes_names;
}

/* With nothing but text, only a class that comes again shows that line 1 is no header. */
static bool check_first_class(pf_table *table)
{
    size_t column;
    if (table->has_header || table->options->header ||
        pf_table_count(table, PF_FILLED, 0, &column) != 1)
        return true;
    pf_cell first = pf_table_cell(table, column);
    int64_t line = table->row.line;
    while (pf_table_next(table)) {
        if (pf_cells_equal(first, pf_table_cell(table, column)))
            return true;
    }
    return !table->has_failed &&
           pf_fail(table->err, PINFEED_ERROR_DATA,
                   "line %" PRId64 " could be a header or a class; for a header, give the file as "
                   "FILE:%.*s, and for a class as FILE:%zu",
                   line, PF_SHOWN(first), column + 1);
}

/* Now that every row has been seen: drops those that turned out to be text, and blank margins. */
static bool settle_unasked(pf_table *table)
{
    size_t count = 0, kept = 0;
    bool has_begun = false;
    for (size_t at = 0; at < table->width; at++) {
        pf_table_column *column = &table->columns[at];
        has_begun |= column->traits & PF_FILLED;
        if (has_begun && is_number(table, column))
            table->chosen[count++] = at;
        else
            column->traits &= ~(unsigned)PF_TAKEN;
        kept = column->traits & PF_FILLED ? count : kept;
    }
    table->chosen_count = kept;
    if (kept > 0 && !table->has_header && !(table->columns[0].traits & PF_FILLED))
        pf_warn(table->warnings, "column 1 is empty and was left out; FILE:1-%zu gives NaN for it",
                table->chosen[kept - 1] + 1);
    if (kept > 0 && pf_table_count(table, PF_FILLED, PF_TAKEN, &count))
        pf_warn(table->warnings, "left out as dates, text or row numbers: %s",
                pf_table_list(table, PF_FILLED, PF_TAKEN).text);
    return kept > 0 || pf_fail(table->err, PINFEED_ERROR_DATA,
                               "no column holds numbers; name one of classes as FILE:NAME, or if "
                               "it lists images, set root");
}

/* ---- The order of the rows ---- */

/* As 20240131, in the last century or this one. */
static bool is_day(pf_cell cell)
{
    size_t day;
    return pf_cell_digits(cell, &day) && day / 1000000 - 19 < 2 && day / 100 % 100 - 1 < 12 &&
           day % 100 - 1 < 31;
}

/* The first column that starts with such a day, unless it goes on with other numbers. */
static size_t find_days(pf_table *table)
{
    size_t at = 0;
    while (at < table->width && !is_day(table->columns[at].cell))
        at++;
    if (at == table->width)
        return PF_NO_COLUMN;
    bool are_days = true;
    for (pf_table_rewind(table); pf_table_next(table);)
        are_days &= pf_table_cell(table, at).length == 0 || is_day(pf_table_cell(table, at));
    return are_days ? at : PF_NO_COLUMN;
}

/* A time of day counts only if nothing says which day. */
static size_t find_dates(pf_table *table)
{
    size_t dates = PF_NO_COLUMN, best = 0;
    for (size_t at = 0; at < table->width; at++) {
        const pf_table_column *column = &table->columns[at];
        size_t rank = column->traits & PF_WORDS      ? 0
                      : column->kind == PF_CELL_DATE ? (isnan(pf_cell_clock(column->cell)) ? 4 : 1)
                      : column->traits & PF_NAMED_DATE ? 3
                      : column->traits & PF_NAMED_TIME ? 2
                                                       : 0;
        dates = rank > best ? at : dates;
        best = PF_MAX(rank, best);
    }
    size_t days = best < 2 ? find_days(table) : PF_NO_COLUMN;
    return days != PF_NO_COLUMN ? days : dates;
}

/* Marks the other columns that hold a month, an hour or a time of day. */
static void find_parts(pf_table *table, size_t dates)
{
    for (size_t at = 0; dates != PF_NO_COLUMN && at < table->width; at++) {
        pf_table_column *column = &table->columns[at];
        if (at != dates &&
            (column->kind == PF_CELL_DATE || pf_cell_date_part(pf_cell_of("1"), column->name) > 0))
            column->traits |= PF_DATE_PART;
    }
}

static double read_parts(const pf_table *table)
{
    double parts = 0;
    for (size_t at = 0; at < table->width; at++) {
        if (table->columns[at].traits & PF_DATE_PART)
            parts += pf_cell_date_part(pf_table_cell(table, at), table->columns[at].name);
    }
    return parts;
}

static void read_date(const reader *self, double keys[PF_DATE_READINGS])
{
    pf_cell cell = pf_table_cell(&self->table, self->dates);
    if (!pf_cell_date(cell, keys) && self->table.columns[self->dates].kind == PF_CELL_NUMBER &&
        !pf_cell_number(cell, '.', keys) && !pf_cell_number(cell, ',', keys))
        keys[0] = NAN;
}

static void note_date(reader *self)
{
    double keys[PF_DATE_READINGS];
    read_date(self, keys);
    for (int n = 0; n < PF_DATE_READINGS; n++) {
        if (isnan(keys[n]))
            continue;
        self->rises[n] += self->dated[n] && keys[n] > self->latest[n];
        self->falls[n] += self->dated[n]++ && keys[n] < self->latest[n];
        self->latest[n] = keys[n];
    }
    pf_cell date = pf_table_cell(&self->table, self->dates);
    double parts = read_parts(&self->table);
    if (self->rows > 0 && pf_cells_equal(date, self->latest_date))
        self->trend_of_parts += (parts > self->latest_parts) - (parts < self->latest_parts);
    self->latest_date = date;
    self->latest_parts = parts;
}

/* The one that reads the most dates, and then has the fewest against the trend; of two as good, one
 * that falls. It is in doubt if another does as well and gives another order. */
static int choose_reading(const reader *self, bool *in_doubt)
{
    int best = 0;
    double best_score = -1;
    for (int n = 0; n < PF_DATE_READINGS; n++) {
        size_t against = PF_MIN(self->rises[n], self->falls[n]);
        double score = (double)self->dated[n] + 1 / (2.0 + (double)against);
        bool differs = against > 0 || self->falls[n] != self->falls[best];
        *in_doubt = score == best_score ? *in_doubt || differs : *in_doubt && score < best_score;
        if (score > best_score || (score == best_score && self->falls[n] > self->falls[best]))
            best = n;
        best_score = PF_MAX(score, best_score);
    }
    return best;
}

static int compare_steps(const void *first, const void *second)
{
    const step *a = first, *b = second;
    double lead = a->key != b->key       ? a->key - b->key
                  : a->parts != b->parts ? a->parts - b->parts
                                         : a->tie - b->tie;
    return (lead > 0) - (lead < 0);
}

/* Where the dates fall, rows of one moment were surely written newest first; rows of one day or
 * year may run either way. */
static bool sort_rows(reader *self, int reading, bool falls)
{
    pf_table *table = &self->table;
    if (!pf_allowance_fits(table->allowance, 2 * self->rows * sizeof *self->steps, table->err))
        return false;
    step *steps = self->steps = calloc(self->rows, sizeof *steps);
    if (!steps)
        return pf_fail_memory(table->err);
    for (size_t row = 0; pf_table_next(table); row++) {
        double keys[PF_DATE_READINGS], parts = read_parts(table);
        read_date(self, keys);
        if (isnan(keys[reading]))
            return pf_table_fail(table, self->dates,
                                 "is no date like the others, and row_order needs one");
        pf_cell date = pf_table_cell(table, self->dates);
        bool is_unix = pf_cell_digits(date, &(size_t){0}) && date.length >= 10;
        steps[row] = (step){keys[reading], parts, falls ? -(double)row : (double)row,
                            parts > 0 || is_unix || memchr(date.text, ':', date.length)};
    }
    qsort(steps, self->rows, sizeof *steps, compare_steps);
    for (size_t place = 0; place < self->rows; place++) {
        const step *next = &steps[place];
        if (falls && place > 0 && !next->has_time && next->key == next[-1].key)
            return pf_fail(table->err, PINFEED_ERROR_DATA,
                           "row_order: rows %.0f and %.0f have one date, so either could be the "
                           "older; name the column that orders them month, day or time, or save "
                           "the rows oldest first",
                           1 - next->tie, 1 - next[-1].tie);
        steps[(size_t)fabs(next->tie)].place = place;
    }
    return true;
}

static bool settle_order(reader *self)
{
    pf_table *table = &self->table;
    bool in_doubt = false;
    int reading = choose_reading(self, &in_doubt);
    bool falls = self->falls[reading] > self->rises[reading] || self->trend_of_parts < 0;
    if (table->gap)
        pf_error_set(&self->result->windows, PINFEED_ERROR_DATA,
                     "line %" PRId64 " is an empty row, which a window would close up; write NaN "
                     "in its cells to keep the step, or remove it",
                     table->gap);
    else if (falls && !table->options->row_order)
        pf_error_set(&self->result->windows, PINFEED_ERROR_DATA,
                     "the dates in column %zu %s from newest to oldest, so windows would predict "
                     "the past; set row_order to date, or to file to keep the rows as they stand",
                     self->dates + 1, in_doubt ? "may run" : "run");
    if (!self->result->is_by_date)
        return true;
    if (self->dates == PF_NO_COLUMN || in_doubt)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "row_order: %s; write the dates as 2024-01-31, or set row_order to file",
                       in_doubt ? "the day could come first or the month"
                                : "no column holds dates");
    return sort_rows(self, reading, falls);
}

/* ---- The rows ---- */

static bool is_total(const pf_table *table)
{
    return !table->is_json && table->columns[table->margin].kind == PF_CELL_WORD &&
           pf_cell_is(pf_table_cell(table, table->margin), "total,totals,total:,grand total");
}

static bool survey_rows(reader *self)
{
    pf_table *table = &self->table;
    size_t first_total = SIZE_MAX; /* if it is not the last row, the word is a name */
    self->dates = find_dates(table);
    find_parts(table, self->dates);
    for (pf_table_rewind(table); pf_table_next(table); self->rows++) {
        for (size_t at = 0; at < table->width; at++) {
            pf_table_column *column = &table->columns[at];
            if (column->kind == PF_CELL_EMPTY && pf_table_cell(table, at).length > 0) {
                column->kind = pf_table_kind(table, column->cell) > PF_CELL_NUMBER ? PF_CELL_WORD
                                                                                   : PF_CELL_NUMBER;
                column->traits |= PF_FILLED;
            }
            if (column->kind == PF_CELL_DATE && !pf_cell_has_digit(column->cell) &&
                pf_table_kind(table, column->cell) == PF_CELL_WORD)
                return pf_table_fail(table, at, "is not a date; remove totals and notes");
        }
        pf_table_look_for_mark(table);
        if (self->dates != PF_NO_COLUMN)
            note_date(self);
        first_total = first_total == SIZE_MAX && is_total(table) ? self->rows : first_total;
    }
    if (!table->has_failed && self->rows > 2 && first_total == self->rows - 1 &&
        !table->options->where)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "the last row is a total; remove it, or if it is a sample, rename it");
    if (table->note)
        pf_warn(table->warnings, "the text from line %" PRId64 " on was left out", table->note);
    if (table->gap)
        pf_warn(table->warnings,
                "empty rows were passed over, from line %" PRId64 " on; write NaN to keep one",
                table->gap);
    return !table->has_failed;
}

static bool read_values(reader *self, const char *path, const pf_labels *classes, void *values)
{
    pf_table *table = &self->table;
    for (size_t row = 0; pf_table_next(table); row++) {
        size_t place = self->steps ? self->steps[row].place : row;
        self->result->has_moved |= place != row;
        if (classes->spellings)
            ((int64_t *)values)[place] = pf_labels_class(classes, row);
        for (size_t n = 0; !classes->spellings && n < table->chosen_count; n++) {
            double *value = (double *)values + place * table->chosen_count + n;
            if (!pf_table_number(table, table->chosen[n], value))
                return false;
            if (isinf((float)*value) && isfinite(*value) && !self->result->overflow.status)
                pf_error_set(&self->result->overflow, PINFEED_ERROR_DATA,
                             "%s: line %" PRId64
                             ", column %zu: %g is too large for f32; set its field's dtype to f64, "
                             "or if it stands for no value, set missing to it",
                             path, table->row.line, table->chosen[n] + 1, *value);
        }
    }
    return true;
}

static bool read_table(reader *self, pinfeed_array *array, pf_array_place place, pf_labels *classes,
                       pf_storage *values)
{
    pf_table *table = &self->table;
    pf_cell wanted = pf_cell_of(place.member);
    pf_label_type type = pf_cut_label_type(&wanted);
    bool is_chosen = wanted.length > 0 || choose_unasked(table, place.wants_labels);
    if ((is_chosen && wanted.length == 0 && !check_first_class(table)) ||
        !pf_table_choose(table, "FILE:NAME", wanted) || !survey_rows(self) ||
        (!is_chosen && !settle_unasked(table)))
        return false;
    size_t width = table->chosen_count;
    pf_array_table *result = self->result = array->table =
        calloc(1, sizeof *result + width * sizeof *result->columns);
    if (!result)
        return pf_fail_memory(table->err);
    *result = (pf_array_table){pf_store_stat(NULL, place.path), place.options->memory, is_chosen,
                               .is_by_date = place.options->row_order == PINFEED_ROW_ORDER_DATE,
                               .width = width};
    array->is_held_out = pf_selects_held_out(table);
    for (size_t n = 0; n < width; n++) {
        result->columns[n].number = table->chosen[n];
        snprintf(result->columns[n].name, sizeof result->columns->name, "%.*s",
                 PF_SHOWN(table->columns[table->chosen[n]].name));
    }
    bool has_classes =
        type || (width == 1 && table->columns[table->chosen[0]].kind == PF_CELL_WORD);
    if (has_classes && (!pf_labels_read(classes, table, self->rows, PF_NO_COLUMN, type) ||
                        !pf_array_name_classes(array, &classes->class_names, table->err)))
        return false;
    array->view =
        (pf_array_view){classes->spellings ? PINFEED_I64 : PINFEED_F64, .ndim = width == 1 ? 1 : 2,
                        .shape = {(int64_t)self->rows, (int64_t)width}};
    uint64_t size;
    return settle_order(self) && pf_array_view_make_dense(&array->view, false, &size, table->err) &&
           pf_storage_reserve(values, size, table->allowance, table->err) &&
           read_values(self, place.path, classes, values->owned);
}

bool pf_array_read_table(pinfeed_array *array, pf_array_place place, pinfeed_error *err)
{
    reader self = {{place.options, false, place.member, &array->warnings, err}};
    pf_labels classes = {0};
    pf_storage values = {0};
    bool ok = pf_table_open(&self.table, &array->bytes) &&
              read_table(&self, array, place, &classes, &values);
    pf_table_close(&self.table);
    pf_labels_free(&classes);
    free(self.steps);
    pf_storage_replace(&array->bytes, values);
    return ok;
}
