#include "workers/formats/table/csv_cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "workers/base/size.h"

/* No more digits than these can decide how a double rounds. */
enum { MOST_DIGITS = 780, EXACT_DIGITS = 15, EXACT_POWER = 22, LARGEST_EXPONENT = 100000 };

static const char *const minus_signs[] = {"-", "\xe2\x88\x92", "\xe2\x80\x93", NULL};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_letter(char letter)
{
    return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z';
}

static bool take(pf_csv_cell *rest, char letter)
{
    bool found = rest->length > 0 && rest->text[0] == letter;
    *rest = pf_csv_after(*rest, found);
    return found;
}

static bool take_any(pf_csv_cell *rest, const char *const *tokens)
{
    size_t length = 0;
    while (*tokens && length == 0)
        length = pf_csv_starts_with(*rest, *tokens++);
    *rest = pf_csv_after(*rest, length);
    return length > 0;
}

static bool is_any(pf_csv_cell cell, const char *const *tokens)
{
    while (*tokens && !pf_csv_is(cell, *tokens))
        tokens++;
    return *tokens;
}

/* True for a minus. */
static bool take_sign(pf_csv_cell *rest)
{
    return rest->length > 0 && !is_digit(rest->text[0]) && !take(rest, '+') &&
           take_any(rest, minus_signs);
}

/* digits * 10^exponent, without leading zeroes. */
typedef struct decimal {
    char digits[MOST_DIGITS + sizeof "e-9223372036854775808"];
    size_t count;
    int64_t exponent;
} decimal;

/* Gives the number of digits that it passed. */
static size_t take_digits(pf_csv_cell *rest, decimal *number)
{
    size_t at = 0, count = number->count;
    for (; at < rest->length && is_digit(rest->text[at]); at++) {
        char digit = rest->text[at];
        if (count == MOST_DIGITS) {
            number->exponent++;
            number->digits[count - 1] |= (char)(digit != '0'); /* breaks a false tie */
        } else if (count > 0 || digit != '0') {
            number->digits[count++] = digit;
        }
    }
    number->count = count;
    *rest = pf_csv_after(*rest, at);
    return at;
}

static bool take_thousands(pf_csv_cell *rest, char mark, decimal *number)
{
    static const char *const spacers[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99",
                                          NULL};
    while (rest->length > 0 && rest->text[0] != mark &&
           (take(rest, mark == '.' ? ',' : '.') || take_any(rest, spacers))) {
        if (take_digits(rest, number) != 3)
            return false;
    }
    return true;
}

static bool take_exponent(pf_csv_cell *rest, decimal *number)
{
    if (!take(rest, 'e') && !take(rest, 'E'))
        return true;
    bool negative = take_sign(rest);
    int64_t exponent = 0;
    size_t at = 0;
    for (; at < rest->length && is_digit(rest->text[at]); at++)
        exponent = PF_MIN(exponent * 10 + rest->text[at] - '0', LARGEST_EXPONENT);
    number->exponent += negative ? -exponent : exponent;
    *rest = pf_csv_after(*rest, at);
    return at > 0;
}

static double value_of(decimal *number)
{
    static const double powers[EXACT_POWER + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    };
    if (number->count == 0)
        return 0;
    if (number->count <= EXACT_DIGITS && llabs(number->exponent) <= EXACT_POWER) {
        /* Both operands are exact, so there is one rounding. */
        int64_t whole = 0;
        for (size_t at = 0; at < number->count; at++)
            whole = whole * 10 + number->digits[at] - '0';
        double power = powers[llabs(number->exponent)];
        return number->exponent < 0 ? (double)whole / power : (double)whole * power;
    }
    /* With no decimal mark in it, strtod reads this alike in every locale. */
    snprintf(number->digits + number->count, sizeof number->digits - number->count, "e%lld",
             (long long)number->exponent);
    return strtod(number->digits, NULL);
}

static bool parse_magnitude(pf_csv_cell rest, char mark, double *value)
{
    decimal number;
    number.count = 0;
    number.exponent = 0;
    size_t whole = take_digits(&rest, &number);
    bool may_group = whole >= 1 && whole <= 3 && number.count == whole;
    if (may_group && !take_thousands(&rest, mark, &number))
        return false;
    size_t fraction = take(&rest, mark) ? take_digits(&rest, &number) : 0;
    number.exponent -= (int64_t)fraction;
    if (whole + fraction == 0 || !take_exponent(&rest, &number) || rest.length > 0)
        return false;
    *value = value_of(&number);
    return true;
}

bool pf_csv_number(pf_csv_cell cell, char mark, double *value)
{
    pf_csv_cell rest = cell;
    bool negative = take_sign(&rest);
    if (parse_magnitude(rest, mark, value)) {
        *value = negative ? -*value : *value;
        return true;
    }
    if (pf_csv_is(rest, "inf") || pf_csv_is(rest, "infinity")) {
        *value = negative ? -INFINITY : INFINITY;
        return true;
    }
    *value = pf_csv_is(cell, "true");
    return *value != 0 || pf_csv_is(cell, "false");
}

/* Runs of digits with a dash, slash, colon or word between them, or three with a year and dots. */
static bool looks_like_date(pf_csv_cell cell)
{
    int runs = 0, dots = 0;
    bool has_year = false, has_divider = false;
    for (size_t at = 0; at < cell.length;) {
        bool divided = false;
        for (; at < cell.length && !is_digit(cell.text[at]); at++) {
            char letter = cell.text[at];
            divided |= letter == '-' || letter == '/' || letter == ':' || is_letter(letter);
            dots += letter == '.';
        }
        if (at == cell.length)
            break;
        has_divider |= divided && runs > 0;
        size_t start = at;
        while (at < cell.length && is_digit(cell.text[at]))
            at++;
        has_year |= at - start == 4 || (at - start == 2 && runs == 2);
        runs++;
    }
    return has_divider || (runs == 3 && dots >= 2 && has_year);
}

static bool is_spreadsheet_error(pf_csv_cell cell)
{
    char last = cell.text[cell.length - 1];
    return cell.text[0] == '#' && (last == '!' || last == '?');
}

/* U+FF10 to U+FF19, as East Asian keyboards type them. */
static bool starts_with_wide_digit(pf_csv_cell cell)
{
    return cell.length >= 3 && pf_csv_starts_with(cell, "\xef\xbc") &&
           (uint8_t)(cell.text[2] - 0x90) < 10;
}

pf_csv_kind pf_csv_kind_of(pf_csv_cell cell)
{
    /* Not "-", which in accounts is a zero. */
    static const char *const missing[] = {"na",   "n/a",  "#n/a", "<na>", "nan", "-nan",
                                          "null", "none", "\\n",  "?",    NULL};
    double value;
    if (cell.length == 0)
        return PF_CSV_EMPTY;
    if (pf_csv_number(cell, '.', &value) || pf_csv_number(cell, ',', &value))
        return PF_CSV_NUMBER;
    if (is_any(cell, missing))
        return PF_CSV_MISSING;
    if (is_spreadsheet_error(cell) || starts_with_wide_digit(cell))
        return PF_CSV_MALFORMED;
    size_t first = 0;
    while (first < cell.length && !is_digit(cell.text[first]) && !is_letter(cell.text[first]))
        first++;
    if (first == cell.length || is_letter(cell.text[first]))
        return PF_CSV_WORD;
    return looks_like_date(cell) ? PF_CSV_DATE : PF_CSV_MALFORMED;
}
