#include "lib/source/manifest/columns.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/source/fields/coordinates.h"

enum { LONGEST_NUMBER = 32 };

bool pf_columns_find(pf_named_columns *columns, const pf_request *request, pf_table *table)
{
    bool is_pair = request->type == PF_TYPE_PAIR;
    if (pf_request_names_files(request) || (!is_pair && *request->from == '.'))
        return true;
    if (!pf_table_choose(table,
                         is_pair ? "pairs (a folder's name needs a slash)"
                                 : "fields (a sidecar's extension needs its dot)",
                         pf_cell_of(request->from)))
        return false;
    columns->count = table->chosen_count;
    table->chosen_count = 0;
    if (columns->count != 1 && (!columns->count || is_pair || pf_type_is_of_words(request->type)))
        return pf_fail(table->err, PINFEED_ERROR_USAGE, "the field `%s`: name one column",
                       request->name);
    if (!(columns->all = calloc(columns->count, sizeof *columns->all)))
        return pf_fail_memory(table->err);
    for (size_t i = 0; i < columns->count; i++) {
        columns->all[i] = table->chosen[i];
        table->columns[table->chosen[i]].traits &= ~(unsigned)PF_TAKEN;
    }
    return true;
}

void pf_columns_take(const pf_named_columns *columns, pf_table *table)
{
    for (size_t i = 0; i < columns->count; i++)
        table->columns[columns->all[i]].traits |= PF_TAKEN;
}

/* A number with the table's own marks is written as C would. */
static bool spell_plainly(pf_table *table, size_t column, pf_cell *cell,
                          char digits[static LONGEST_NUMBER])
{
    bool has_marks = memchr(cell->text, ',', cell->length) ||
                     (table->mark != '.' && memchr(cell->text, '.', cell->length));
    double value;
    if (!has_marks || pf_table_kind(table, *cell) != PF_CELL_NUMBER)
        return true;
    if (!pf_table_number(table, column, &value))
        return false;
    bool has_decimals = table->mark && memchr(cell->text, table->mark, cell->length);
    *cell = (pf_cell){digits, (size_t)snprintf(digits, LONGEST_NUMBER, "%#.17g", value)};
    size_t point = strspn(digits, "-0123456789");
    digits[point] = '.'; /* whatever the locale's is */
    if (!has_decimals && value == floor(value) && !strchr(digits, 'e'))
        cell->length = point;
    return true;
}

/* Several columns make a list. */
static bool add_row(const pf_named_columns *columns, pf_request *request, pf_table *table)
{
    pf_names *texts = table->is_left_out ? &request->cells.left_out : &request->cells.texts;
    for (const size_t *at = columns->all; at < columns->all + columns->count; at++) {
        const pf_table_column *column = &table->columns[*at];
        pf_cell cell = pf_table_cell(table, *at);
        char digits[LONGEST_NUMBER];
        if (pf_table_is_stated_missing(table, cell))
            cell.length = 0;
        bool may_be_number = !pf_type_is_of_words(request->type) && !table->is_json &&
                             (request->type || column->kind == PF_CELL_NUMBER);
        if (may_be_number && !table->is_left_out && !spell_plainly(table, *at, &cell, digits))
            return false;
        request->cells.are_strings |= cell.length && column->is_string && columns->count == 1;
        if (!pf_texts_add(texts, cell.length || columns->count == 1 ? cell : pf_cell_of("NaN"),
                          !table->is_json, table->err))
            return false;
        if (at > columns->all) /* it goes on from the text before */
            texts->text[texts->starts[--texts->count] - 1] = ',';
    }
    return pf_allowance_fits(table->allowance, texts->text_size + texts->count * sizeof(size_t),
                             table->err);
}

static void settle_mark(const pf_named_columns *columns, pf_table *table)
{
    table->chosen_count = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (table->columns[columns->all[i]].kind == PF_CELL_NUMBER)
            table->chosen[table->chosen_count++] = columns->all[i];
    }
    while (table->chosen_count && !table->mark && pf_table_next(table))
        pf_table_look_for_mark(table);
    pf_table_rewind(table);
}

bool pf_columns_judge_names(const pf_table *table, const size_t *columns, size_t count,
                            pf_field_type type, const char **like_coordinates)
{
    for (size_t i = 0; i < count; i++) {
        pf_cell name = table->columns[columns[i]].name;
        if (!pf_check_coordinate_name(type, name, i, table->err))
            return false;
        if (!*like_coordinates)
            *like_coordinates = pf_named_like_coordinates(name);
    }
    return true;
}

bool pf_columns_read(pf_named_columns *columns, pf_request *request, pf_table *table)
{
    if (columns->count == 0)
        return true;
    if (!pf_columns_judge_names(table, columns->all, columns->count, request->type,
                                &request->like_coordinates))
        return pf_fail_in(table->err, "the field `%s`", request->name);
    pf_table_rewind(table);
    pf_table_next(table);
    pf_cell first = pf_table_cell(table, *columns->all);
    bool are_words = pf_type_is_of_words(request->type);
    bool are_files = request->type == PF_TYPE_PAIR ||
                     (!are_words && first.length > strlen("npy") && pf_is_npy(first));
    pf_table_rewind(table);
    if (!are_words)
        settle_mark(columns, table);

    bool has_classes = request->type == PF_TYPE_NAMES || request->type == PF_TYPE_TAGS ||
                       pf_request_is_label(request);
    while ((has_classes && !are_files ? pf_table_next_of_all : pf_table_next)(table)) {
        if (!(are_files ? pf_paths_add(&columns->files, table, *columns->all)
                        : add_row(columns, request, table)))
            return false;
    }
    return !table->has_failed;
}

void pf_columns_free(pf_named_columns *columns)
{
    free(columns->all);
    pf_paths_free(&columns->files);
}
