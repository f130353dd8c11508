/* Works out how a table is written, from its first rows: the delimiter, the header, where the data
 * starts, and which columns hold numbers. */
#pragma once

#include "workers/base/error.h"
#include "workers/formats/table/csv_cell.h"

typedef struct pf_csv_column {
    pf_csv_kind kind; /* NUMBER, DATE or WORD; EMPTY for one in the margin */
    pf_csv_cell name; /* may be empty */
} pf_csv_column;

typedef struct pf_csv_layout {
    pf_csv_cursor body; /* before the first row of data */
    size_t width;       /* without the empty columns at the right */
    pf_csv_column *columns;
    bool has_titles;         /* more than a header stands above the data */
    int64_t doubtful_header; /* the line of a header that could also be data, or 0 */
} pf_csv_layout;

/* Free `columns` whether or not this succeeds. */
bool pf_csv_find_layout(const char *start, const char *end, pf_csv_layout *layout,
                        pinfeed_error *err);
