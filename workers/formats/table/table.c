#include "workers/formats/table/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool pf_table_fail(pf_table *table, size_t column, const char *cause, ...)
{
    char text[sizeof table->err->message], place[100];
    va_list args;
    va_start(args, cause);
    vsnprintf(text, sizeof text, cause, args);
    va_end(args);
    pf_cell cell = pf_table_cell(table, column);
    if (table->is_json)
        snprintf(place, sizeof place, "key %.*s", PF_SHOWN(table->columns[column].name));
    else
        snprintf(place, sizeof place, "column %zu", column + 1);
    table->has_failed = true;
    return pf_fail(table->err, PINFEED_ERROR_DATA, "line %" PRId64 ", %s: \"%.*s\" %s",
                   table->row.line, place, PF_SHOWN(cell), text);
}

/* ---- Opening ---- */

static bool read_form(pf_table *table)
{
    const pinfeed_source_options *options = table->options;
    const char *delimiter = options->delimiter, *decimal = options->decimal, *fault = NULL;
    if (delimiter && pf_cell_is(pf_cell_of(delimiter), "tab,\\t,space"))
        delimiter = pf_cell_is(pf_cell_of(delimiter), "space") ? " " : "\t";
    if (delimiter && (strlen(delimiter) != 1 || strchr("\"\r\n", *delimiter)))
        fault = "delimiter: give one character that is no quote, or tab, or space";
    else if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        fault = "decimal: give a point or a comma";
    else if (options->where && !strchr(options->where, '='))
        fault = "where: give a column and a value, as in split=train";
    else if (options->skip_rows < 0)
        fault = "skip_rows cannot be negative";
    else if ((unsigned)options->header > PINFEED_HEADER_NO ||
             (unsigned)options->row_order > PINFEED_ROW_ORDER_DATE)
        fault = "header or row_order is not one of its enum's values";
    table->top.delimiter = (char)(delimiter ? *delimiter : 0);
    table->mark = (char)(decimal ? *decimal : 0);
    return !fault || pf_fail(table->err, PINFEED_ERROR_USAGE, "%s", fault);
}

static bool check_line_lengths(const pf_table *table)
{
    for (const char *at = table->top.at; (size_t)(table->top.end - at) > PF_LONGEST_LINE;) {
        const char *end = at + PF_LONGEST_LINE;
        while (end >= at && !pf_ends_line(*end))
            end--;
        if (end < at)
            return pf_fail(table->err, PINFEED_ERROR_DATA,
                           "line %" PRId64 " is longer than the limit of 16 MiB; save so wide a "
                           "table with numpy.save",
                           table->top.line + pf_line_ends(table->top.at, at));
        at = end + 1;
    }
    return true;
}

bool pf_table_add_columns(pf_table *table, size_t width)
{
    if (width > PF_MOST_COLUMNS)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "it has more columns than the limit of %d; save it with numpy.save",
                       PF_MOST_COLUMNS);
    if (!pf_allowance_fits(table->allowance, width * sizeof *table->columns, table->err))
        return false;
    table->width = width;
    table->columns = calloc(width + 1, sizeof *table->columns);
    table->chosen = calloc(width + 1, sizeof *table->chosen);
    return (table->columns && table->chosen) || pf_fail_memory(table->err);
}

static bool load(pf_table *table, pf_storage *file)
{
    const pinfeed_source_options *options = table->options;
    pf_cursor *top = &table->top;
    table->encoding = options->encoding ? options->encoding : "UTF-8";
    table->allowance = file->allowance;
    if (!read_form(table) || !pf_text_load(file, table->encoding, &top->at, &top->end, table->err))
        return false;
    for (top->line = 1; top->line <= options->skip_rows && top->at < top->end;)
        pf_skip_line(top);
    table->is_json = pf_json_detect(*top);
    return table->is_json || (check_line_lengths(table) && pf_table_lay_out(table));
}

bool pf_table_lists_images(pf_table *table, pf_storage *file)
{
    load(table, file);
    return table->is_json || table->seems_manifest;
}

/* A value that is misspelt would leave its rows out unnoticed. */
static bool check_terms(pf_table *table)
{
    for (const pf_table_term *term = table->terms; term < table->terms_end; term++) {
        while (!term->is_seen && pf_table_next_of_all(table))
            continue;
        if (!term->is_seen)
            return !table->has_failed &&
                   pf_fail(table->err, PINFEED_ERROR_USAGE,
                           "where: no row has %.*s=%.*s; the last has \"%.*s\"",
                           PF_SHOWN(term->name), PF_SHOWN(term->value),
                           PF_SHOWN(table->columns[term->column].cell));
    }
    return true;
}

bool pf_table_open(pf_table *table, pf_storage *file)
{
    if (!load(table, file) || (table->is_json && !pf_json_lay_out(table, file)))
        return false;
    for (pf_table_column *column = table->columns; column < table->columns + table->width; column++)
        column->traits |= pf_usual_name(column->name) |
                          (column->name.length || column->kind != PF_CELL_EMPTY ? PF_FILLED : 0) |
                          (column->kind == PF_CELL_IMAGE ? PF_IMAGES : 0) |
                          (column->kind == PF_CELL_WORD ? PF_WORDS : 0);
    pf_table_rewind(table);
    if (!pf_table_read_where(table) || !check_terms(table))
        return false;
    pf_table_rewind(table);
    if (pf_table_next(table) || table->has_failed)
        return !table->has_failed;
    return pf_fail(table->err, PINFEED_ERROR_DATA, "%s",
                   table->options->where ? "where: no row meets all its conditions"
                   : table->is_manifest  ? "it lists no images"
                                         : "it has no rows of data");
}

void pf_table_close(pf_table *table)
{
    free(table->columns);
    free(table->chosen);
    free(table->terms);
    pf_dictionary_free(&table->keys);
}

/* ---- Rows ---- */

bool pf_table_split_list(const pf_table *table, pf_cursor *row, size_t column, pf_cell *cell)
{
    if (column == table->path_at) {
        pf_cursor ahead = *row;
        const char *start = NULL;
        for (pf_cell word; pf_next_cell(&ahead, &word);) {
            start = start ? start : word.text;
            if (pf_cell_is_image(word)) {
                *cell = (pf_cell){start, (size_t)(word.text + word.length - start)};
                *row = ahead;
                return true;
            }
        }
    }
    char delimiter = row->delimiter;
    if (table->joins_rest && column == table->path_at + 1)
        row->delimiter = '\n';
    bool found = pf_next_cell(row, cell);
    row->delimiter = delimiter;
    return found;
}

typedef struct shape {
    size_t cells, filled, reach; /* the last counts those up to the last that is filled */
    bool repeats_header;         /* as in files that were joined */
} shape;

/* The spare column after the last takes a cell that lies beyond it. */
static shape split_row(pf_table *table)
{
    shape row = {.repeats_header = table->has_header};
    bool has_word = false;
    table->row = table->next;
    for (pf_cell cell; pf_table_split(table, &table->next, row.cells, &cell);) {
        pf_table_column *column = &table->columns[PF_MIN(row.cells, table->width)];
        row.cells++;
        if (cell.length > 0 || row.cells <= table->width)
            column->cell = cell;
        row.filled += cell.length > 0;
        row.reach = cell.length > 0 ? row.cells : row.reach;
        row.repeats_header = row.repeats_header && pf_cells_equal(cell, column->name);
        has_word |= row.repeats_header && pf_cell_kind_of(cell) == PF_CELL_WORD;
    }
    row.repeats_header &= has_word && row.cells >= table->fewest;
    return row;
}

/* A cell may start with # too, so a comment must be unlike a row. */
static bool is_comment(pf_table *table, shape row)
{
    if (table->row.at == table->row.end || *table->row.at != '#')
        return false;
    pf_cell first = pf_table_cell(table, 0);
    pf_cell_kind column = table->columns[0].kind;
    bool fits = row.cells >= table->fewest && row.reach <= table->width;
    bool is_spaced = first.length == 1 || first.text[1] == ' ' || first.text[1] == '#';
    bool is_text = is_spaced || pf_cell_kind_of(first) == PF_CELL_WORD; /* and not #N/A */
    bool is_prose = is_spaced || !pf_cell_has_digit(pf_cell_between(table->row.at, table->next.at));
    if (!fits)
        return is_text;
    if (column == PF_CELL_NUMBER || column == PF_CELL_DATE)
        return is_text &&
               (is_prose ||
                !pf_table_fail(
                    table, 0,
                    "may start a comment or a row; put a blank after the #, or remove the #"));
    if (column == PF_CELL_IMAGE || table->row.delimiter == ' ')
        return is_spaced;
    return first.length > 1 && first.text[1] == ' ' &&
           !pf_table_fail(table, 0,
                          "may start a comment or a row; remove the line, or put quotes around the "
                          "cell");
}

/* "Source: ...", below a table of numbers. */
static bool is_note(const pf_table *table, shape row)
{
    if (table->is_manifest || row.filled != 1 || row.reach > table->margin + 1 ||
        row.reach == table->width)
        return false;
    pf_cell text = pf_table_cell(table, row.reach - 1);
    pf_cell_kind kind = pf_table_kind(table, text);
    bool may_name_row = table->columns[row.reach - 1].kind == PF_CELL_WORD &&
                        row.cells >= table->fewest && !memmem(text.text, text.length, ": ", 2);
    return !may_name_row && (kind == PF_CELL_WORD || (kind == PF_CELL_SIGN && row.cells == 1));
}

/* Captions that were written without escapes may open a quote in one row and close it in a later
 * one. Such a cell has lines as wide as the table, with an image where the row has its own. */
static bool swallows_rows(const pf_table *table, size_t column)
{
    pf_cell whole = pf_table_cell(table, column), cell;
    pf_cursor inner = {whole.text, whole.text + whole.length, 0, table->row.delimiter, true};
    bool has_image = false;
    for (size_t at = column;; at = 0) {
        for (; at < table->width && pf_next_cell(&inner, &cell); at++)
            has_image |=
                at != column && table->columns[at].kind == PF_CELL_IMAGE && pf_cell_is_image(cell);
        if (inner.at == inner.end)
            return has_image && inner.line > 0 && at == column + 1;
        if (at < table->width || inner.in_row || !pf_next_row(&inner))
            return false;
    }
}

static bool check_row(pf_table *table, shape row)
{
    if (row.reach > table->width)
        return pf_table_fail(table, table->width,
                             "lies beyond the last column of the other rows; put quotes around a "
                             "cell that holds the delimiter, or set delimiter");
    if (row.cells < table->fewest)
        return pf_table_fail(table, row.cells - 1,
                             "ends the row after %zu of its %zu cells; fill it in, or if it is "
                             "above the table, set skip_rows",
                             row.cells, table->fewest);
    for (size_t at = 0; table->next.line > table->row.line && at < table->width; at++) {
        if (swallows_rows(table, at))
            return pf_table_fail(table, at,
                                 "is in quotes that reach over other rows; remove a stray quote, "
                                 "or save the file with a CSV writer, which escapes them");
    }
    return true;
}

static bool next_delimited(pf_table *table)
{
    pf_cursor *next = &table->next, note = {0};
    bool is_first = next->at == table->top.at;
    int64_t gap = 0;
    for (int64_t line = next->line + 1; !table->has_failed && pf_next_row(next);
         line = next->line + 1) {
        /* With one column, a blank line is how a spreadsheet writes an empty row. */
        gap = !gap && table->width == 1 && next->line > line ? line : gap;
        shape row = split_row(table);
        if (row.reach == 0 && row.cells > 1) {
            gap = gap ? gap : table->row.line;
        } else if (row.repeats_header || is_comment(table, row)) {
            continue;
        } else if (is_note(table, row)) {
            note = note.at ? note : table->row;
        } else if (note.at) {
            *next = note;
            return pf_table_fail(table, split_row(table).reach - 1,
                                 "is text among the rows of numbers; remove it");
        } else {
            table->gap = table->gap || is_first ? table->gap : gap;
            return !table->has_failed && check_row(table, row);
        }
    }
    table->note = note.line;
    return false;
}

/* Each column that `where` names must have one of its values, letter for letter. */
static bool meets_terms(pf_table *table)
{
    bool all = true, any = false;
    for (pf_table_term *term = table->terms; term < table->terms_end; term++) {
        pf_cell cell = pf_table_cell(table, term->column);
        if (pf_cells_equal(cell, term->value) || pf_cells_equal(cell, term->whole))
            any = term->is_seen = true;
        if (term + 1 == table->terms_end || term[1].column != term->column) {
            all &= any;
            any = false;
        }
    }
    return all;
}

bool pf_table_next_of_all(pf_table *table)
{
    if (!(table->is_json ? pf_json_next(table) : next_delimited(table))) {
        pf_table_rewind(table);
        return false;
    }
    table->is_left_out = !meets_terms(table);
    return true;
}

bool pf_table_next(pf_table *table)
{
    while (pf_table_next_of_all(table)) {
        if (!table->is_left_out)
            return true;
    }
    return false;
}

/* ---- Cells ---- */

/* Letter for letter: as the whole of the option, or as one of its items. */
bool pf_table_is_stated_missing(const pf_table *table, pf_cell cell)
{
    if (!table->options->missing || cell.length == 0)
        return false;
    pf_cell item = pf_cell_of(table->options->missing);
    for (pf_cursor items = pf_items_of(item); !pf_cells_equal(cell, item);) {
        if (!pf_next_cell(&items, &item))
            return false;
    }
    return true;
}

pf_cell_kind pf_table_kind(const pf_table *table, pf_cell cell)
{
    return pf_table_is_stated_missing(table, cell) ? PF_CELL_MISSING : pf_cell_kind_of(cell);
}

bool pf_table_text(pf_table *table, size_t column, char text[PATH_MAX])
{
    pf_cell cell = pf_table_cell(table, column);
    if (cell.length >= PATH_MAX)
        return pf_table_fail(table, column, "is too long for a path or a name");
    for (const char *at = cell.text, *end = at + cell.length; at < end; at++) {
        if ((uint8_t)*at < ' ')
            return pf_table_fail(table, column,
                                 "holds a line break or another control character; look for a "
                                 "stray quote, or in JSON for a backslash that is not doubled");
        *text++ = *at;
        /* U+DC80 and up are Python's stand-ins for the bytes of a file's name. */
        if (end - at > 2 && at[0] == '\xed' && (at[1] | 1) == '\xb3') {
            text[-1] = (char)((at[1] & 3) << 6 | (at[2] & 0x3f));
            at += 2;
        }
        at += *at == '"' && !table->is_json && at + 1 < end && at[1] == '"';
    }
    *text = '\0';
    return true;
}

/* Too short, as a rule, for memchr to pay. */
static bool has(pf_cell cell, char letter)
{
    while (cell.length > 0 && cell.text[cell.length - 1] != letter)
        cell.length--;
    return cell.length > 0;
}

/* The first number that can be read in one way only settles it. */
void pf_table_look_for_mark(pf_table *table)
{
    for (size_t n = 0; !table->mark && n < table->chosen_count; n++) {
        pf_cell cell = pf_table_cell(table, table->chosen[n]);
        double value;
        if (cell.length < 2 || !(has(cell, '.') || has(cell, ',')) ||
            pf_table_is_stated_missing(table, cell))
            continue;
        bool by_point = pf_cell_number(cell, '.', &value);
        if (by_point != pf_cell_number(cell, ',', &value))
            table->mark = by_point ? '.' : ',';
    }
}

/* Where all numbers are like 1.234, the delimiter decides: semicolons go with decimal commas. */
bool pf_table_number(pf_table *table, size_t column, double *value)
{
    pf_cell cell = pf_table_cell(table, column);
    char mark = (char)(table->mark ? table->mark : table->top.delimiter == ';' ? ',' : '.');
    double missing;
    if (!pf_table_is_stated_missing(table, cell) && pf_cell_number(cell, mark, value)) {
        const char *stated = table->options->missing;
        if (stated && pf_cell_number(pf_cell_of(stated), '.', &missing) && *value == missing)
            *value = NAN;
        return table->mark || cell.length < 5 || !has(cell, mark == '.' ? ',' : '.') ||
               pf_table_fail(table, column,
                             "could be thousands or decimals; set decimal to the decimal mark");
    }
    *value = NAN;
    pf_cell_kind kind = pf_table_kind(table, cell);
    if (kind == PF_CELL_NUMBER)
        return pf_table_fail(table, column, "has another decimal mark than \"%c\"; correct it",
                             mark);
    bool is_near_top = !table->is_json && table->row.line <= table->top.line + 2;
    return kind <= PF_CELL_MISSING ||
           pf_table_fail(table, column,
                         "is not a number; write it plainly, or set missing to it for NaN%s%s",
                         table->is_manifest ? "" : ", or name the other columns as FILE:a,b",
                         is_near_top ? "; if titles reach down to here, set skip_rows" : "");
}
