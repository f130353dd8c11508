/* A table or a list, delimited or in JSON, as rows of cells. docs/tables.md has the rules. */
#pragma once

#include <limits.h>

#include "workers/base/dictionary.h"
#include "workers/base/size.h"
#include "workers/formats/table/scan.h"
#include "workers/formats/table/text.h"

#define PF_NO_COLUMN SIZE_MAX
#define PF_LONGEST_LINE (16 * PF_MIB)
enum { PF_MOST_COLUMNS = 1000000 };

typedef struct pf_table_column {
    pf_cell name;      /* may be empty */
    pf_cell cell;      /* for pf_table_cell */
    pf_cell_kind kind; /* of most of its first cells: EMPTY, NUMBER, DATE, IMAGE or WORD */
    unsigned traits;   /* PF_NAMED_PATH and the rest */
    uint8_t votes[PF_CELL_KINDS];
    bool is_string; /* that cell, in JSON */
} pf_table_column;

/* One of the values that `where` lists. */
typedef struct pf_table_term {
    size_t column;
    pf_cell name, value;
    pf_cell whole; /* all that follows the equals sign, since a value may have commas */
    bool is_seen;
} pf_table_term;

/* The caller sets the first group, and zeroes the rest. */
typedef struct pf_table {
    const pinfeed_source_options *options;
    bool is_manifest;
    const char *wanted; /* the columns that will be chosen, whose names help to find the header */
    pf_warnings *warnings;
    pinfeed_error *err; /* errors name the line, and leave naming the file to the caller */

    const char *encoding;
    pf_allowance *allowance;
    pf_table_column *columns;
    size_t width;
    size_t margin; /* columns at the left that seem blank */
    size_t fewest; /* cells in a row: the others are in columns that seem blank */
    bool is_json, has_header;
    bool is_list;    /* a manifest with blanks between its cells, and perhaps within them */
    size_t path_at;  /* a list's column that runs on up to an image's extension */
    bool joins_rest; /* the column after that runs on to the end of the line */
    bool seems_manifest;
    pf_dictionary keys;

    size_t *chosen, chosen_count; /* by pf_table_choose */
    pf_table_term *terms, *terms_end;
    char mark; /* the decimal one, or 0 if no number has settled it */

    pf_cursor top, row, next; /* before all rows, before the one last read, and after it */
    bool is_left_out;         /* that row, by `where` */
    bool has_failed;
    int64_t gap, note; /* lines: the first empty row between others, and of notes below the rows */
} pf_table;

/* Reads the first row, too. `file` must outlive the table; close both, also after a failure. */
bool pf_table_open(pf_table *table, pf_storage *file);
void pf_table_close(pf_table *table);

/* In place of opening it as a manifest: whether its first rows say that it is one. */
bool pf_table_lists_images(pf_table *table, pf_storage *file);

/* ---- Rows ---- */

/* False at the end, and then the next call starts again from the top; or on an error, and then
 * `has_failed` is set. The second also gives the rows that `where` leaves out. */
bool pf_table_next(pf_table *table);
bool pf_table_next_of_all(pf_table *table);

static inline void pf_table_rewind(pf_table *table)
{
    table->next = table->top;
}

/* A JSON object sets only the cells of its own keys, so a cell from elsewhere counts as empty. */
static inline pf_cell pf_table_cell(const pf_table *table, size_t column)
{
    pf_cell cell = table->columns[column].cell;
    return cell.length && cell.text >= table->row.at && cell.text < table->next.at ? cell
                                                                                   : (pf_cell){""};
}

/* Whether the option `missing` lists it. */
bool pf_table_is_stated_missing(const pf_table *table, pf_cell cell);

/* With that option applied. */
pf_cell_kind pf_table_kind(const pf_table *table, pf_cell cell);

/* A cell as a path or a name: its quotes undoubled, and with no control character. */
bool pf_table_text(pf_table *table, size_t column, char text[PATH_MAX]);

/* Call the first on every row before the second, which gives NaN for a missing value. */
void pf_table_look_for_mark(pf_table *table);
bool pf_table_number(pf_table *table, size_t column, double *value);

/* Fails with the line, the column and the cell, and then the cause. */
PINFEED_PRINTF(3) bool pf_table_fail(pf_table *table, size_t column, const char *cause, ...);

/* ---- Columns ---- */

/* By its name, in any case, or else by its number from 1. `option` is for the error. */
bool pf_table_find(pf_table *table, const char *option, pf_cell name, size_t *column);

/* Finds each of "a,b" or "2-5", and adds it to `chosen`. */
bool pf_table_choose(pf_table *table, const char *option, pf_cell list);

/* How many columns have all the traits `with` and none `without`. If one, it is put in `column`. */
size_t pf_table_count(const pf_table *table, unsigned with, unsigned without, size_t *column);

typedef struct pf_column_list {
    char text[400];
} pf_column_list;

/* The same columns for a message: by name, or else by number and cell. */
pf_column_list pf_table_list(const pf_table *table, unsigned with, unsigned without);

/* ---- JSON ---- */

/* In place of opening a table, with `top` at a JSON text that may be changed. It puts the rows in
 * `file`, in place of what that held. */
bool pf_json_lay_out(pf_table *table, pf_storage *file);
bool pf_json_next(pf_table *table);

/* ---- Within this folder ---- */

bool pf_table_add_columns(pf_table *table, size_t width);
bool pf_table_split_list(const pf_table *table, pf_cursor *row, size_t column, pf_cell *cell);
bool pf_table_lay_out(pf_table *table);
bool pf_table_read_where(pf_table *table);

bool pf_json_detect(pf_cursor text);

static inline bool pf_table_split(const pf_table *table, pf_cursor *row, size_t column,
                                  pf_cell *cell)
{
    return table->is_list ? pf_table_split_list(table, row, column, cell) : pf_next_cell(row, cell);
}
