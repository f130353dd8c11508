/* What a cell of a table says. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Without its quotes, and without the blanks around it. */
typedef struct pf_cell {
    const char *text;
    size_t length;
} pf_cell;

/* The arguments of "%.*s" in a message. */
#define PF_SHOWN(cell)                                                                             \
    (int)((cell).length < 60 ? (cell).length : 60), (cell).length ? (cell).text : ""

pf_cell pf_cell_trim(const char *start, const char *end);
pf_cell pf_cell_of(const char *text); /* which may be NULL */

/* As pf_cell_trim, but quick for a cell that has printable ASCII at both ends. */
static inline pf_cell pf_cell_between(const char *start, const char *end)
{
    bool is_bare = start < end && (int8_t)*start > ' ' && (int8_t)end[-1] > ' ';
    return is_bare ? (pf_cell){start, (size_t)(end - start)} : pf_cell_trim(start, end);
}

static inline bool pf_is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static inline bool pf_cell_has_digit(pf_cell cell)
{
    while (cell.length > 0 && !pf_is_digit(cell.text[cell.length - 1]))
        cell.length--;
    return cell.length > 0;
}

static inline bool pf_cells_equal(pf_cell a, pf_cell b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

/* These ignore the case of ASCII letters. `words` has commas between them. The last moves the cell
 * past the first of them with which it starts, and gives that one's place from 1; or else 0. */
bool pf_cells_match(pf_cell a, pf_cell b);
bool pf_cell_is(pf_cell cell, const char *words);
int pf_cell_take(pf_cell *cell, const char *words);

typedef enum pf_cell_kind {
    PF_CELL_EMPTY,
    PF_CELL_MISSING, /* NA, NaN, null and the like */
    PF_CELL_SIGN,    /* neither letters nor digits: ".", "-" */
    PF_CELL_GARBLED, /* meant as a number, but not one: "12%", "$5", "1.2.3" */
    PF_CELL_NUMBER,  /* with one decimal mark or the other */
    PF_CELL_DATE,    /* or a time */
    PF_CELL_IMAGE,
    PF_CELL_WORD,
    PF_CELL_KINDS
} pf_cell_kind;

pf_cell_kind pf_cell_kind_of(pf_cell cell);

/* Also for formats that cannot be decoded, whose rows are bad samples and not stray text. */
bool pf_cell_is_image(pf_cell cell);

/* A number whose decimal mark is `mark`, perhaps with its thousands set apart; or inf, true or
 * false. */
bool pf_cell_number(pf_cell cell, char mark, double *value);

/* A whole number in bare digits. One that is too large gives SIZE_MAX. */
bool pf_cell_digits(pf_cell cell, size_t *number);

/* A date can have its day, month and year in several orders. Gives for each of those a key that
 * rises with time, or NaN if the cell cannot be read so. False if it is no date. */
enum { PF_DATE_READINGS = 8 };
bool pf_cell_date(pf_cell cell, double keys[PF_DATE_READINGS]);

/* The seconds since midnight, if it is a time with no date; or else NaN. */
double pf_cell_clock(pf_cell cell);

/* For a date that is spread over columns: what this cell adds to a key that rises with the time
 * within a year. 0 unless it is a time of day, or its column is called month, hour or the like. */
double pf_cell_date_part(pf_cell cell, pf_cell name);

/* What a column's name says, as one of these bits; and from PF_FILLED on, what else is known. */
enum {
    PF_NAMED_PATH = 1 << 0,
    PF_NAMED_ID = 1 << 1, /* may be a path without its extension, or just a row's number */
    PF_NAMED_LABEL = 1 << 2,
    PF_NAMED_MASK = 1 << 3,
    PF_NAMED_SPLIT = 1 << 4,
    PF_NAMED_DATE = 1 << 5, /* its numbers are dates: 20240131, or a spreadsheet's 45322 */
    PF_NAMED_TIME = 1 << 6, /* its numbers are data, and tell the time too */
    PF_NAMED_X = 1 << 7,
    PF_NAMED_Y = 1 << 8,
    PF_FILLED = 1 << 9, /* it has a name or a value */
    PF_IMAGES = 1 << 10,
    PF_ROW_NUMBERS = 1 << 11,
    PF_WORDS = 1 << 12,
    PF_TAKEN = 1 << 13,
    PF_SELECTS = 1 << 14, /* `where` names it */
    PF_DATE_PART = 1 << 15,
};

/* Case, spaces and punctuation do not count. */
unsigned pf_usual_name(pf_cell name);
