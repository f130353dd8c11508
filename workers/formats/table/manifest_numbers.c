#include "workers/formats/table/manifest_numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "workers/formats/table/csv_cell.h"

/* The first number that can be read in one way only settles the decimal mark; 0 if none does. */
static char find_mark(pf_table table, const pf_columns *columns)
{
    while (pf_table_next(&table, NULL) == PINFEED_OK) {
        for (size_t n = 0; n < columns->label_count; n++) {
            pf_csv_cell cell = table.cells[columns->labels[n]];
            double value;
            bool by_point = pf_csv_number(cell, '.', &value);
            if (by_point != pf_csv_number(cell, ',', &value))
                return by_point ? '.' : ',';
        }
    }
    return '\0';
}

/* Gives what is wrong with the cell, or NULL. Semicolons go with decimal commas. */
static const char *read_number(const pf_table *table, pf_csv_cell cell, char mark,
                               bool may_be_missing, float *out)
{
    char usual = table->format == PF_TABLE_DELIMITED && table->text.delimiter == ';' ? ',' : '.';
    double value;
    if (pf_csv_number(cell, mark ? mark : usual, &value)) {
        if (!mark && memchr(cell.text, usual == '.' ? ',' : '.', cell.length))
            return "could be thousands or decimals; save the numbers without thousands "
                   "separators, or with more or fewer than three decimals";
        if (fabs(value) > FLT_MAX)
            return "is infinite, or too large for f32";
        *out = (float)value;
        return NULL;
    }
    *out = NAN;
    switch (pf_csv_kind_of(cell)) {
    case PF_CSV_EMPTY:
    case PF_CSV_MISSING:
        return may_be_missing
                   ? NULL
                   : "is no label; fill it in, or end label_columns with :f32 to get NaN";
    case PF_CSV_NUMBER:
        return "has another decimal mark than the numbers above";
    default:
        return "is not a number";
    }
}

bool pf_table_read_numbers(pf_table table, const pf_columns *columns, float *values,
                           pinfeed_error *err)
{
    char mark = find_mark(table, columns);
    pinfeed_status status;
    while ((status = pf_table_next(&table, err)) == PINFEED_OK) {
        for (size_t n = 0; n < columns->label_count; n++) {
            size_t column = columns->labels[n];
            const char *fault = read_number(&table, table.cells[column], mark,
                                            columns->label_type == PF_LABEL_F32, values++);
            if (fault)
                return pf_table_fail(&table, column, fault, err);
        }
    }
    return status == PINFEED_END;
}
