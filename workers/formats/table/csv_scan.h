/* Splits delimited text into rows and cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A place in the text. Copy it to come back there. */
typedef struct pf_csv_cursor {
    const char *at, *end;
    int64_t line;   /* from 1 */
    char delimiter; /* a space stands for any run of them, and a newline for none */
    bool in_row;    /* the row has another cell */
    bool has_words; /* rows may start with any word, so "#word" is no comment */
} pf_csv_cursor;

/* Without its quotes, and without the blanks around it. */
typedef struct pf_csv_cell {
    const char *text;
    size_t length;
} pf_csv_cell;

/* Spreadsheets may name the delimiter in a first line, "sep=;". Takes it, and moves past. */
bool pf_csv_take_stated_delimiter(pf_csv_cursor *cursor);

/* Moves to the next row, past the rest of this one, blank lines and `#` comments. */
bool pf_csv_next_row(pf_csv_cursor *cursor);

/* False at the end of the row. */
bool pf_csv_next_cell(pf_csv_cursor *cursor, pf_csv_cell *cell);

/* The length of `token` if the cell starts with it, in either case; otherwise 0. */
size_t pf_csv_starts_with(pf_csv_cell cell, const char *token);

/* Without the blanks at either end. */
pf_csv_cell pf_csv_trimmed(const char *start, const char *end);

static inline bool pf_csv_is(pf_csv_cell cell, const char *token)
{
    return cell.length > 0 && pf_csv_starts_with(cell, token) == cell.length;
}

static inline pf_csv_cell pf_csv_after(pf_csv_cell cell, size_t length)
{
    return (pf_csv_cell){cell.text + length, cell.length - length};
}

/* For "%.*s" in a message. */
static inline int pf_csv_shown(pf_csv_cell cell)
{
    return cell.length < 60 ? (int)cell.length : 60;
}
