/* Arrays that were tables, and what their columns mean for a source. */
#pragma once

#include "lib/source/array/array.h"

typedef struct pf_array_table {
    pf_stat file;
    int64_t memory;   /* the option */
    bool is_chosen;   /* the user said which columns */
    bool is_narrowed; /* to the columns that no other field takes */
    bool has_moved;   /* a row, to put the dates in order */
    bool is_by_date;  /* the user asked for that */
    pinfeed_error windows,
        overflow; /* why it makes no windows, or no f32; if their status is set */
    size_t width;
    struct {
        size_t number;
        char name[64]; /* may be empty, or cut */
    } columns[];
} pf_array_table;

/* Replaces the text in the array's bytes by its numbers: f64 [rows, columns], or [rows] if there is
 * one column. A column of names becomes i64 classes. */
bool pf_array_read_table(pinfeed_array *array, pf_array_place place, pinfeed_error *err);

/* The array to use for one of a source's fields, with a reference for the caller: the field's own,
 * or a copy without the columns that the others take. NULL if the table cannot serve so. */
pinfeed_array *pf_array_for_field(const pinfeed_array_field *field, const pinfeed_array_field *all,
                                  int count, bool windows, pinfeed_error *err);

/* Whether the second, of which either may be NULL, can be concatenated to the first. */
bool pf_array_tables_agree(const pf_array_table *first, const pf_array_table *second,
                           pinfeed_error *err);
