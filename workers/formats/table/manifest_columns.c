#include "workers/formats/table/manifest_columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/table/manifest_words.h"

typedef struct chooser {
    const pf_table *table; /* with its first row read */
    pf_columns *columns;
    bool *taken; /* for each column */
    pinfeed_error *err;
} chooser;

/* ---- Columns that fit a description ---- */

typedef bool column_test(const pf_table *table, size_t column);

static bool is_filled(const pf_table *table, size_t column)
{
    return table->names[column].length > 0 || table->cells[column].length > 0;
}

static bool holds_images(const pf_table *table, size_t column)
{
    return pf_ends_like_image(table->cells[column]);
}

static bool is_named_path(const pf_table *table, size_t column)
{
    return pf_usual_role(table->names[column]) == PF_COLUMN_PATH;
}

static bool is_named_id(const pf_table *table, size_t column)
{
    return pf_usual_role(table->names[column]) == PF_COLUMN_ID;
}

static bool is_named_label(const pf_table *table, size_t column)
{
    return pf_usual_role(table->names[column]) == PF_COLUMN_LABEL;
}

static bool is_named_x(const pf_table *table, size_t column)
{
    return pf_csv_is(table->names[column], "x");
}

/* Beside an `x`, a `y` is a coordinate. */
static bool is_named_label_but_not_y(const pf_table *table, size_t column)
{
    return is_named_label(table, column) && !pf_csv_is(table->names[column], "y");
}

static bool holds_named_images(const pf_table *table, size_t column)
{
    return holds_images(table, column) && is_named_path(table, column);
}

/* A column called "mask" may also say who wears one. */
static bool holds_masks(const pf_table *table, size_t column)
{
    return holds_images(table, column) && pf_usual_role(table->names[column]) == PF_COLUMN_MASK;
}

static bool leads_list(const pf_table *table, size_t column)
{
    return table->format == PF_TABLE_LIST && column == 0;
}

/* Not row numbers, which pandas and R write under no name. */
static bool may_be_label(const pf_table *table, size_t column)
{
    pf_csv_cell name = table->names[column];
    bool counts_rows = table->has_header && (name.length == 0 || pf_csv_is(name, "unnamed: 0"));
    return is_filled(table, column) && !counts_rows && !is_named_id(table, column) &&
           !holds_masks(table, column);
}

/* How many free columns pass the test. If that is one, it is in `column`. */
static size_t find(const chooser *self, column_test *test, size_t *column)
{
    size_t count = 0, last = 0;
    for (size_t at = 0; at < self->table->width; at++) {
        if (!self->taken[at] && test(self->table, at)) {
            last = at;
            count++;
        }
    }
    if (count == 1)
        *column = last;
    return count;
}

typedef struct column_list {
    char text[400];
} column_list;

/* By name, or else by number and first cell. */
static column_list list_of(const chooser *self, column_test *test)
{
    column_list list = {"no other"};
    for (size_t at = 0, used = 0; at < self->table->width && used < sizeof list.text; at++) {
        if (self->taken[at] || !test(self->table, at))
            continue;
        pf_csv_cell name = self->table->names[at], cell = self->table->cells[at];
        char *end = list.text + used;
        size_t room = sizeof list.text - used;
        const char *comma = used ? ", " : "";
        used += (size_t)(name.length ? snprintf(end, room, "%s\"%.*s\"", comma, pf_csv_shown(name),
                                                name.text)
                                     : snprintf(end, room, "%s%zu (%.*s)", comma, at + 1,
                                                pf_csv_shown(cell), cell.text));
    }
    return list;
}

/* ---- Columns that the options name ---- */

static size_t by_name(const pf_table *table, pf_csv_cell name, size_t *column)
{
    size_t count = 0;
    for (size_t at = 0; name.length > 0 && at < table->width; at++) {
        pf_table_text known;
        if (pf_table_decode(table, table->names[at], &known) && known.length == name.length &&
            memcmp(known.text, name.text, name.length) == 0) {
            *column = at;
            count++;
        }
    }
    return count;
}

static bool by_number(const pf_table *table, pf_csv_cell digits, size_t *column)
{
    size_t number = 0;
    for (size_t at = 0; at < digits.length; at++) {
        if (digits.text[at] < '0' || digits.text[at] > '9')
            return false;
        number = pf_add(pf_mul(number, 10), (size_t)(digits.text[at] - '0'));
    }
    *column = number - 1;
    return number >= 1 && number <= table->width;
}

static bool look_up(const chooser *self, const char *option, pf_csv_cell name, size_t *column)
{
    size_t count = by_name(self->table, name, column);
    if (count > 1)
        return pf_fail(self->err, PINFEED_ERROR_USAGE,
                       "%s: %zu columns are called \"%.*s\"; give the number of one, from 1",
                       option, count, pf_csv_shown(name), name.text);
    return count == 1 || by_number(self->table, name, column) ||
           pf_fail(self->err, PINFEED_ERROR_USAGE, "%s: there is no column \"%.*s\"; there is %s",
                   option, pf_csv_shown(name), name.text, list_of(self, is_filled).text);
}

static bool take(chooser *self, const char *option, size_t column)
{
    if (self->taken[column])
        return pf_fail(self->err, PINFEED_ERROR_USAGE, "%s: column %zu is named twice", option,
                       column + 1);
    self->taken[column] = true;
    return true;
}

static pf_csv_cell cell_of(const char *text)
{
    return pf_csv_trimmed(text, text + strlen(text));
}

static bool take_named(chooser *self, const char *option, const char *name, size_t *column)
{
    return look_up(self, option, cell_of(name), column) && take(self, option, *column);
}

static bool says_none(const chooser *self, pf_csv_cell name)
{
    size_t column;
    return pf_csv_is(name, "none") && by_name(self->table, name, &column) == 0;
}

/* A name, a number, or a range of numbers such as "2-5". */
static bool take_label_item(chooser *self, pf_csv_cell item)
{
    size_t first = 0, last = 0;
    const char *dash = memchr(item.text, '-', item.length);
    bool is_range =
        dash && by_name(self->table, item, &first) == 0 &&
        by_number(self->table, pf_csv_trimmed(item.text, dash), &first) &&
        by_number(self->table, pf_csv_trimmed(dash + 1, item.text + item.length), &last) &&
        first <= last;
    if (!is_range && !look_up(self, "label_columns", item, &first))
        return false;
    for (size_t column = first; column <= (is_range ? last : first); column++) {
        if (!take(self, "label_columns", column))
            return false;
        self->columns->labels[self->columns->label_count++] = column;
    }
    return true;
}

static bool take_label_list(chooser *self, pf_csv_cell list)
{
    size_t column;
    if (by_name(self->table, list, &column) > 0) /* with a comma, perhaps */
        return take_label_item(self, list);
    pf_csv_cursor items = {list.text, list.text + list.length, .delimiter = ',', .in_row = true};
    for (pf_csv_cell item; list.length > 0 && pf_csv_next_cell(&items, &item);) {
        if (!take_label_item(self, item))
            return false;
    }
    pf_label_type type = self->columns->label_type;
    return self->columns->label_count <= 1 || type == PF_LABEL_ANY || type == PF_LABEL_F32 ||
           pf_fail(self->err, PINFEED_ERROR_USAGE,
                   "label_columns: several columns can only be f32");
}

static pf_label_type cut_label_type(pf_csv_cell *list)
{
    static const char *const suffixes[] = {
        [PF_LABEL_NAMES] = ":names", [PF_LABEL_I64] = ":i64", [PF_LABEL_F32] = ":f32"};
    for (size_t type = PF_LABEL_NAMES; type < PF_COUNT(suffixes); type++) {
        size_t length = strlen(suffixes[type]);
        if (list->length >= length &&
            pf_csv_is(pf_csv_after(*list, list->length - length), suffixes[type])) {
            list->length -= length;
            return (pf_label_type)type;
        }
    }
    return PF_LABEL_ANY;
}

/* ---- Columns that are left to be found ---- */

static bool find_path(chooser *self)
{
    size_t *path = &self->columns->path;
    size_t images = find(self, holds_images, path);
    if (images > 1 && find(self, holds_named_images, path) != 1)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "the columns %s all hold images; set path_column, or mask_column for masks",
                       list_of(self, holds_images).text);
    static column_test *const clues[] = {is_named_path, is_named_id, leads_list, is_filled};
    size_t found = images > 0;
    for (size_t n = 0; found == 0 && n < PF_COUNT(clues); n++)
        found = find(self, clues[n], path);
    if (found != 1)
        return pf_fail(self->err, PINFEED_ERROR_DATA,
                       "which column holds the images' paths? Set path_column; there is %s",
                       list_of(self, is_filled).text);
    return take(self, "path_column", *path);
}

static bool find_label(chooser *self)
{
    pf_columns *columns = self->columns;
    size_t x;
    column_test *is_named = find(self, is_named_x, &x) ? is_named_label_but_not_y : is_named_label;
    size_t named = find(self, is_named, columns->labels);
    size_t possible = named ? named : find(self, may_be_label, columns->labels);
    columns->label_count = possible == 1 && (named || !self->table->has_header);
    bool needs_none = possible == 0 || (named == 0 && columns->mask != PF_NO_COLUMN);
    if (columns->label_count == 1 || (needs_none && columns->label_type == PF_LABEL_ANY))
        return true;
    return pf_fail(self->err, PINFEED_ERROR_DATA,
                   "which column holds the labels? Set label_columns, if need be to \"none\"%s; "
                   "there is %s",
                   self->table->format == PF_TABLE_LIST ? ", or put a tab before names with spaces"
                                                        : "",
                   list_of(self, named ? is_named : may_be_label).text);
}

/* What is stated comes first, so that the search is among the rest. */
static bool choose(chooser *self, const pinfeed_source_options *options)
{
    pf_columns *columns = self->columns;
    const char *path = options->path_column, *mask = options->mask_column;
    pf_csv_cell labels = cell_of(options->label_columns ? options->label_columns : "");
    columns->label_type = cut_label_type(&labels);
    if ((path && !take_named(self, "path_column", path, &columns->path)) ||
        (mask && !says_none(self, cell_of(mask)) &&
         !take_named(self, "mask_column", mask, &columns->mask)) ||
        (!says_none(self, labels) && !take_label_list(self, labels)))
        return false;
    if (!mask && !options->masks && find(self, holds_masks, &columns->mask) == 1)
        self->taken[columns->mask] = true;
    return (path || find_path(self)) && (labels.length > 0 || find_label(self));
}

bool pf_columns_choose(pf_table table, const pinfeed_source_options *options, pf_columns *columns,
                       pinfeed_error *err)
{
    *columns = (pf_columns){.mask = PF_NO_COLUMN};
    pinfeed_status status = pf_table_next(&table, err);
    if (status == PINFEED_END)
        return pf_fail(err, PINFEED_ERROR_DATA, "it lists no images");
    if (status != PINFEED_OK)
        return false;
    chooser self = {&table, columns, calloc(table.width + 1, sizeof *self.taken), err};
    columns->labels = calloc(table.width + 1, sizeof *columns->labels);
    bool ok = self.taken && columns->labels ? choose(&self, options) : pf_fail_memory(err);
    free(self.taken);
    return ok;
}
