/* What a cell of a table says. Nothing here depends on the locale. */
#pragma once

#include "workers/formats/table/csv_scan.h"

typedef enum pf_csv_kind {
    PF_CSV_EMPTY,
    PF_CSV_MISSING,   /* NA, NaN, null and the like */
    PF_CSV_NUMBER,    /* with one decimal mark or the other */
    PF_CSV_MALFORMED, /* meant as a number, but not one: "12%", "$5", "1.2.3" */
    PF_CSV_DATE,      /* or a time */
    PF_CSV_WORD,
    PF_CSV_KIND_COUNT
} pf_csv_kind;

pf_csv_kind pf_csv_kind_of(pf_csv_cell cell);

/* A number whose decimal mark is `mark`, perhaps with its thousands set apart; or inf, true or
 * false. The value is correctly rounded. */
bool pf_csv_number(pf_csv_cell cell, char mark, double *value);
