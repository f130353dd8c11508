#include "workers/transform/parse/value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"

enum { MAX_DEPTH = 16, MAX_DIGITS = 64, MAX_EXPONENT = 9999 };

static bool scan_product(pf_scanner *scanner, pf_value *value, int depth);

static size_t count_digits(const char *at)
{
    return strspn(at, "0123456789");
}

/* strtod wants the locale's decimal point, so it is given none: 1.25 becomes 125e-2. */
static bool scan_number(pf_scanner *scanner, pf_value *value)
{
    const char *whole = scanner->at;
    size_t whole_digits = count_digits(whole);
    const char *fraction = whole + whole_digits + (whole[whole_digits] == '.');
    size_t fraction_digits = count_digits(fraction);
    if (whole_digits + fraction_digits == 0)
        return pf_scan_expected(scanner, "a value");
    if (whole_digits + fraction_digits > MAX_DIGITS)
        return pf_fail_at(scanner, whole, "a number may have at most %d digits", MAX_DIGITS);

    const char *end = fraction + fraction_digits;
    long exponent = 0;
    if ((*end == 'e' || *end == 'E') && count_digits(end + 1 + (end[1] == '-' || end[1] == '+'))) {
        char *after;
        exponent = strtol(end + 1, &after, 10);
        end = after;
    }
    char plain[MAX_DIGITS + 32];
    snprintf(plain, sizeof plain, "%.*s%.*se%ld", (int)whole_digits, whole, (int)fraction_digits,
             fraction, PF_CLAMP(exponent, -MAX_EXPONENT, MAX_EXPONENT) - (long)fraction_digits);
    *value = (pf_value){PF_VALUE_NUMBER, .count = 1, .numbers = {strtod(plain, NULL)}};
    scanner->at = end;
    return true;
}

static bool scan_string(pf_scanner *scanner, pf_value *value)
{
    const char *end = strchr(scanner->at + 1, *scanner->at);
    if (!end)
        return pf_fail_at(scanner, scanner->at, "this quote is never closed");
    *value = (pf_value){PF_VALUE_WORD, .word = {scanner->at + 1, end - scanner->at - 1}};
    scanner->at = end + 1;
    return true;
}

static bool require_number(const pf_scanner *scanner, const pf_value *value)
{
    return value->kind == PF_VALUE_NUMBER ||
           pf_fail_at(scanner, value->text.start, "expected a number, not \"%.*s\"",
                      PF_TEXT(value->text));
}

static bool append(const pf_scanner *scanner, const char *at, pf_value *sequence, double number)
{
    if (sequence->count == (int)PF_COUNT(sequence->numbers))
        return pf_fail_at(scanner, at, "no argument takes more than %d numbers", sequence->count);
    sequence->numbers[sequence->count++] = number;
    return true;
}

/* What follows an opening bracket. As in Python, (x) is x, and (x,) is a tuple. */
static bool scan_sequence(pf_scanner *scanner, pf_value *value, char closer, int depth)
{
    *value = (pf_value){closer == ')' ? PF_VALUE_TUPLE : PF_VALUE_LIST};
    while (!pf_scan_take(scanner, closer)) {
        pf_value item;
        if (!scan_product(scanner, &item, depth + 1))
            return false;
        if (closer == ')' && value->count == 0 && pf_scan_take(scanner, ')')) {
            *value = item;
            return true;
        }
        if (!require_number(scanner, &item) ||
            !append(scanner, item.text.start, value, item.numbers[0]))
            return false;
        if (pf_scan_take(scanner, ',') || pf_scan_peek(scanner) == closer)
            continue;
        if (closer == ')' || !count_digits(scanner->at)) /* NumPy prints [0.5 0.25] */
            return pf_scan_expected(scanner, closer == ')' ? "\",\" or \")\"" : "\",\" or \"]\"");
    }
    return true;
}

static bool is_sequence(const pf_value *value)
{
    return value->kind == PF_VALUE_TUPLE || value->kind == PF_VALUE_LIST;
}

/* What follows "tensor(". Its dtype and device make no difference. */
static bool scan_wrapped(pf_scanner *scanner, pf_value *value, int depth)
{
    if (!scan_product(scanner, value, depth + 1))
        return false;
    if (is_sequence(value))
        value->kind = PF_VALUE_ARRAY;
    pf_text keyword;
    pf_value unused;
    while (pf_scan_take(scanner, ',') && pf_scan_keyword(scanner, &keyword)) {
        if (!scan_product(scanner, &unused, depth + 1))
            return false;
    }
    return pf_scan_take(scanner, ')') || pf_scan_expected(scanner, "\")\"");
}

/* A word, or one of the wrappers that torch and NumPy print around numbers. */
static bool scan_word(pf_scanner *scanner, pf_value *value, pf_text name, int depth)
{
    static const char *const wrappers[] = {"tensor", "array", "float32", "float64", "int64"};
    for (size_t i = 0; i < PF_COUNT(wrappers); i++) {
        if (pf_text_resembles(name, wrappers[i]) && pf_scan_take(scanner, '('))
            return scan_wrapped(scanner, value, depth);
    }
    /* Printed without quotes, nearest-exact is still one word. */
    pf_text rest;
    if (*scanner->at == '-' && pf_scan_take(scanner, '-') && pf_scan_name(scanner, &rest))
        name.length = scanner->at - name.start;
    *value = (pf_value){PF_VALUE_WORD, .word = name};
    return true;
}

static bool scan_factor(pf_scanner *scanner, pf_value *value, int depth)
{
    *value = (pf_value){0};
    char next = pf_scan_peek(scanner);
    const char *start = scanner->at;
    if (depth > MAX_DEPTH)
        return pf_fail_at(scanner, start, "this value is nested too deeply");

    pf_text name;
    bool ok;
    if (pf_scan_take(scanner, '-') || pf_scan_take(scanner, '+')) {
        ok = scan_factor(scanner, value, depth + 1) && require_number(scanner, value);
        if (ok && next == '-')
            value->numbers[0] = -value->numbers[0];
    } else if (pf_scan_take(scanner, '(') || pf_scan_take(scanner, '[')) {
        ok = scan_sequence(scanner, value, next == '(' ? ')' : ']', depth);
    } else if (next == '{') {
        ok = pf_fail_at(scanner, start,
                        "a recipe has no dictionaries; give the image's value alone, and a "
                        "mask's in mask_fill or mask_dtype, or in Python pass the transform");
    } else if (next == '"' || next == '\'') {
        ok = scan_string(scanner, value);
    } else if (pf_scan_name(scanner, &name)) {
        ok = scan_word(scanner, value, name, depth);
    } else {
        ok = scan_number(scanner, value);
    }
    value->text = (pf_text){start, scanner->at - start};
    return ok;
}

/* [0.5] * 3 */
static bool repeat(const pf_scanner *scanner, pf_value *sequence, const pf_value *times)
{
    double count = times->numbers[0];
    if (count < 1 || count != floor(count) || sequence->count == 0)
        return pf_fail_at(scanner, times->text.start, "cannot repeat %.*s %.*s times",
                          PF_TEXT(sequence->text), PF_TEXT(times->text));
    count *= sequence->count;
    for (int i = 0; sequence->count < count; i++) {
        if (!append(scanner, times->text.start, sequence, sequence->numbers[i]))
            return false;
    }
    return true;
}

static bool scale(const pf_scanner *scanner, pf_value *value, double by, bool divide)
{
    if (value->kind != PF_VALUE_ARRAY && !require_number(scanner, value))
        return false;
    for (double *number = value->numbers; number < value->numbers + value->count; number++)
        *number = !divide ? *number * by : by ? *number / by : NAN;
    return true;
}

static bool scan_product(pf_scanner *scanner, pf_value *value, int depth)
{
    if (!scan_factor(scanner, value, depth))
        return false;
    for (;;) {
        bool divide = pf_scan_take(scanner, '/');
        if (!divide && !pf_scan_take(scanner, '*'))
            break;
        pf_value operand;
        if (!scan_factor(scanner, &operand, depth) || !require_number(scanner, &operand))
            return false;
        if (!(!divide && is_sequence(value) ? repeat(scanner, value, &operand)
                                            : scale(scanner, value, operand.numbers[0], divide)))
            return false;
        value->text.length = scanner->at - value->text.start;
    }
    for (int i = 0; i < value->count; i++) {
        if (!isfinite(value->numbers[i]))
            return pf_fail_at(scanner, value->text.start, "%.*s is not a finite number",
                              PF_TEXT(value->text));
    }
    return true;
}

bool pf_scan_value(pf_scanner *scanner, pf_value *value)
{
    return scan_product(scanner, value, 0);
}
