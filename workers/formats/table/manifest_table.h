/* A manifest's text as rows of cells, whichever of the formats it has. Errors name the line. */
#pragma once

#include <limits.h>

#include "workers/formats/table/jsonl.h"

typedef enum pf_table_format {
    PF_TABLE_DELIMITED,
    PF_TABLE_LIST, /* a path, which may have spaces, and then perhaps a label */
    PF_TABLE_JSON,
} pf_table_format;

/* A copy reads on from the same place, but shares `cells`. */
typedef struct pf_table {
    pf_table_format format;
    pf_csv_cursor text;
    pf_jsonl_cursor json;
    bool splits_words; /* of a list: each word after the path is a cell */

    size_t width;
    pf_csv_cell *names; /* may be empty */
    pf_csv_cell *cells; /* of the row that was read last */
    int64_t line;       /* where that row starts */
    bool has_header;
    bool has_titles; /* other text stands above the rows */
} pf_table;

/* Whether text that starts so lists images, and is no table of numbers. */
bool pf_table_lists_images(const char *start, const char *end);

/* `path_name`, if given, is a column's name by which to know the header. The text must outlive the
 * table. Close it whether or not this succeeds. */
bool pf_table_open(pf_table *table, const char *start, const char *end, const char *path_name,
                   pinfeed_error *err);
void pf_table_close(pf_table *table);

/* PINFEED_OK, PINFEED_END or an error. Empty rows and repeats of the header are passed over. */
pinfeed_status pf_table_next(pf_table *table, pinfeed_error *err);

typedef struct pf_table_text {
    size_t length;
    char text[PATH_MAX];
} pf_table_text;

/* What a cell or a name says, with its escapes undone. False if that is too long. */
bool pf_table_decode(const pf_table *table, pf_csv_cell cell, pf_table_text *out);

/* The same for a cell of the last row, which must have no control character. */
bool pf_table_get(const pf_table *table, size_t column, pf_table_text *out, pinfeed_error *err);

/* Fails with the line, the column and the cell, and then the cause. */
bool pf_table_fail(const pf_table *table, size_t column, const char *cause, pinfeed_error *err);
