/* Readers for the values of options. */
#pragma once

#include <stdint.h>

/* Stores what `text` means in `*value`, and returns NULL. If it means nothing, the result ends the
 * sentence "--option needs ...". */
typedef const char *value_reader(const char *text, void *value);

typedef struct value_list {
    int count;
    int64_t items[64];
} value_list;

typedef struct text_list {
    int count;
    const char *items[64];
} text_list;

value_reader read_text;         /* const char *, not empty */
value_reader read_another_text; /* text_list, for an option that may be repeated */
value_reader read_signed;       /* int64_t */
value_reader read_int;          /* int */
value_reader read_small_count;  /* int, from 1 */
value_reader read_whole;        /* int64_t, from 0 */
value_reader read_count;        /* int64_t, from 1 */
value_reader read_unsigned;     /* uint64_t */
value_reader read_decimal;      /* double, from 0 */
value_reader read_share;        /* double, from 0 to 1: "0.05", "5%" */
value_reader read_size;         /* int64_t bytes, from 1: "4096", "512M", "1.5G" */
value_reader read_size_or_zero; /* the same, from 0 */
value_reader read_count_list;   /* value_list: "64,128" */
value_reader read_size_list;    /* value_list: "4K,1M" */

/* Reads items between commas, each with `read_item`, which must store an int64_t. */
const char *read_list(const char *text, value_list *list, value_reader *read_item);
