#include "lib/source/splits/column.h"

#include <stdio.h>

#include "lib/source/splits/words.h"

#define FLAGS "0,1,true,false,yes,no"

enum { LONGEST_SPLIT_NAME = 24 };

/* A caption may mention a train, so the cell must be short. */
static pf_split_word split_word_in(pf_cell cell)
{
    char text[LONGEST_SPLIT_NAME + 1] = "";
    memcpy(text, cell.text, cell.length < sizeof text ? cell.length : 0);
    return pf_split_word_in(text);
}

/* "split", or "train" or "is_training_img" over flags; but not "test_score". */
static bool is_named_for_splits(const pf_table *table, size_t column)
{
    pf_cell name = table->columns[column].name;
    pf_split_word word = name.length ? split_word_in(name) : (pf_split_word){0};
    return table->columns[column].traits & PF_NAMED_SPLIT ||
           (word.split && (word.end == name.length || pf_cell_take(&name, "is")) &&
            pf_cell_is(pf_table_cell(table, column), FLAGS));
}

pf_split_column pf_find_split_column(const pf_table *table)
{
    size_t split = PF_NO_COLUMN;
    for (size_t at = 0; at < table->width; at++) {
        unsigned traits = table->columns[at].traits;
        bool is_named = is_named_for_splits(table, at);
        bool has_word = !(traits & (PF_IMAGES | PF_NAMED_PATH | PF_NAMED_ID)) &&
                        split_word_in(pf_table_cell(table, at)).split;
        if (traits & PF_TAKEN || !(is_named || has_word))
            continue;
        if (traits & PF_SELECTS)
            return (pf_split_column){PF_NO_COLUMN};
        split = is_named || split == PF_NO_COLUMN ? at : split;
    }
    return (pf_split_column){split, split == PF_NO_COLUMN ? pf_cell_of(NULL)
                                                          : pf_table_cell(table, split)};
}

bool pf_check_split_column(pf_table *table, const pf_split_column *column)
{
    size_t split = column->at;
    if (split == PF_NO_COLUMN)
        return true;
    pf_cell first = column->first;
    pf_cell cell = pf_table_cell(table, split), name = table->columns[split].name;
    if (pf_cells_match(cell, first))
        return true;
    pf_split kind = split_word_in(cell).split;
    if (!is_named_for_splits(table, split) && (!kind || kind == split_word_in(first).split))
        return true;
    const char *stated = table->options->where;
    char where[300];
    snprintf(where, sizeof where, "%.100s%s%.*s%.0zu=%.*s", stated ? stated : "", stated ? "," : "",
             PF_SHOWN(name), name.length ? 0 : split + 1, PF_SHOWN(first));
    return pf_table_fail(
        table, split,
        "is another split than the rows above; set where to %s, or for both to %s,%.*s", where,
        where, PF_SHOWN(cell));
}

/* "split=val", "is_test=1" or "is_train=0". */
static bool is_for_held_out(const pf_table_term *term)
{
    pf_split named = split_word_in(term->name).split;
    if (!named || !pf_cell_is(term->value, FLAGS))
        return pf_is_held_out(split_word_in(term->value).split);
    return pf_is_held_out(named) == pf_cell_is(term->value, "1,true,yes");
}

bool pf_selects_held_out(const pf_table *table)
{
    for (const pf_table_term *term = table->terms; term < table->terms_end;) {
        bool all = true;
        for (size_t column = term->column; term < table->terms_end && term->column == column;)
            all &= is_for_held_out(term++);
        if (all)
            return true;
    }
    return false;
}
