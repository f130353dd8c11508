/* Splits delimited text into rows and cells. */
#pragma once

#include "workers/formats/table/cell.h"

/* A place in the text. Copy it to come back there. */
typedef struct pf_cursor {
    const char *at, *end;
    int64_t line;   /* from 1 */
    char delimiter; /* a space stands for any run of blanks, and a newline for none */
    bool in_row;    /* the row has another cell */
} pf_cursor;

/* Moves to the start of the next line. */
void pf_skip_line(pf_cursor *cursor);

/* From the end of a row to the next that is not blank. */
bool pf_next_row(pf_cursor *cursor);

/* False at the end of the row. */
bool pf_next_cell(pf_cursor *cursor, pf_cell *cell);

/* Over the items of an option such as "a, b". */
static inline pf_cursor pf_items_of(pf_cell list)
{
    return (pf_cursor){list.text, list.text + list.length, 1, ',', list.length > 0};
}
