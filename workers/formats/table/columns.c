/* Finding a table's columns: by what an option says, or by their traits. */
#include <stdio.h>
#include <stdlib.h>

#include "workers/formats/table/table.h"

static bool has_traits(const pf_table_column *column, unsigned with, unsigned without)
{
    return (column->traits & (with | without)) == with;
}

size_t pf_table_count(const pf_table *table, unsigned with, unsigned without, size_t *column)
{
    size_t count = 0, last = 0;
    for (size_t at = 0; at < table->width; at++) {
        last = has_traits(&table->columns[at], with, without) ? at : last;
        count += has_traits(&table->columns[at], with, without);
    }
    *column = count == 1 ? last : *column;
    return count;
}

pf_column_list pf_table_list(const pf_table *table, unsigned with, unsigned without)
{
    pf_column_list list = {"no other"};
    for (size_t at = 0, used = 0; at < table->width && used < sizeof list.text; at++) {
        pf_cell name = table->columns[at].name, cell = table->columns[at].cell;
        char *end = list.text + used;
        size_t room = sizeof list.text - used;
        const char *comma = used ? ", " : "";
        if (has_traits(&table->columns[at], with, without))
            used += (size_t)(name.length ? snprintf(end, room, "%s\"%.*s\"", comma, PF_SHOWN(name))
                                         : snprintf(end, room, "%s%zu (%.*s)", comma, at + 1,
                                                    PF_SHOWN(cell)));
    }
    return list;
}

/* Another case counts only if no name is exact. */
static size_t by_name(const pf_table *table, pf_cell name, size_t *column)
{
    size_t count = 0;
    for (int exact = 1; count == 0 && exact >= 0 && name.length > 0; exact--) {
        for (size_t at = 0; at < table->width; at++) {
            if ((exact ? pf_cells_equal : pf_cells_match)(table->columns[at].name, name) &&
                !count++)
                *column = at;
        }
    }
    return count;
}

static bool by_number(const pf_table *table, pf_cell digits, size_t *column)
{
    return pf_cell_digits(digits, column) && --*column < table->width;
}

bool pf_table_find(pf_table *table, const char *option, pf_cell name, size_t *column)
{
    size_t count = by_name(table, name, column);
    if (count > 1)
        return pf_fail(table->err, PINFEED_ERROR_USAGE,
                       "%s: %zu columns are called \"%.*s\"; give the number of one, from 1",
                       option, count, PF_SHOWN(name));
    return count == 1 || by_number(table, name, column) ||
           pf_fail(table->err, PINFEED_ERROR_USAGE,
                   "%s: there is no column \"%.*s\"; there is %s%s", option, PF_SHOWN(name),
                   pf_table_list(table, PF_FILLED, 0).text,
                   table->has_header ? "" : "; if the first row names them, set header to yes");
}

/* "2-5", or else names, as in "1990-2020". */
static bool is_range(const pf_table *table, pf_cell item, size_t *first, size_t *last)
{
    const char *dash = memchr(item.text, '-', item.length);
    if (!dash || by_name(table, item, first))
        return false;
    pf_cell from = pf_cell_between(item.text, dash);
    pf_cell to = pf_cell_between(dash + 1, item.text + item.length);
    return ((by_number(table, from, first) && by_number(table, to, last)) ||
            (by_name(table, from, first) == 1 && by_name(table, to, last) == 1)) &&
           *first <= *last;
}

bool pf_table_choose(pf_table *table, const char *option, pf_cell list)
{
    size_t first = 0, last = 0;
    pf_cursor items = pf_items_of(list);
    items.delimiter = by_name(table, list, &first) ? '\n' : ','; /* a name may have a comma */
    for (pf_cell item; pf_next_cell(&items, &item);) {
        bool is_one = !is_range(table, item, &first, &last);
        if (is_one && !pf_table_find(table, option, item, &first))
            return false;
        for (size_t at = first; at <= (is_one ? first : last); at++) {
            if (table->columns[at].traits & PF_TAKEN)
                return pf_fail(table->err, PINFEED_ERROR_USAGE, "%s: column %zu is named twice",
                               option, at + 1);
            table->columns[at].traits |= PF_TAKEN;
            table->chosen[table->chosen_count++] = at;
        }
    }
    return true;
}

/* "a=1,2,b=3". A later item starts with a column only if there is one, as in "pay=>9,<=9". */
bool pf_table_read_where(pf_table *table)
{
    pf_cursor items = pf_items_of(pf_cell_of(table->options->where));
    table->terms = table->terms_end =
        calloc((size_t)(items.end - items.at) + 1, sizeof *table->terms);
    if (!table->terms)
        return pf_fail_memory(table->err);
    for (pf_table_term term = {0}; items.in_row; *table->terms_end++ = term) {
        const char *equals = memchr(items.at, '=', (size_t)(items.end - items.at));
        pf_cell name = pf_cell_between(items.at, equals ? equals : items.at);
        size_t column;
        if (equals &&
            (!term.name.text || by_name(table, name, &column) || by_number(table, name, &column))) {
            if (!pf_table_find(table, "where", name, &term.column))
                return false;
            table->columns[term.column].traits |= PF_SELECTS;
            items.at = equals + 1;
            term.name = name;
            term.whole = pf_cell_between(items.at, items.end);
        }
        pf_next_cell(&items, &term.value);
    }
    return true;
}
