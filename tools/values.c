#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"

#define DIGITS "0123456789"

static bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno && *value >= least && *value <= most;
}

/* Returns what follows a plain decimal such as "1.5", or NULL. strtod alone would also take "nan",
 * "-1" and hexadecimal. */
static const char *parse_decimal(const char *text, long double *value)
{
    char *end;
    errno = 0;
    *value = strtold(text, &end);
    return end != text && !errno && end == text + strspn(text, DIGITS ".") ? end : NULL;
}

/* The bytes in "", "B", "K", "KB", "KiB", "M" and so on, in either case; 0 for anything else. */
static int64_t bytes_in_unit(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return 0;
    return INT64_C(1024) << 10 * (prefix - prefixes);
}

const char *read_text(const char *text, void *value)
{
    *(const char **)value = text;
    return *text ? NULL : "a value";
}

const char *read_another_text(const char *text, void *value)
{
    text_list *list = value;
    if (list->count == (int)COUNT(list->items))
        return "to be given at most 64 times";
    return read_text(text, &list->items[list->count++]);
}

const char *read_signed(const char *text, void *value)
{
    return parse_integer(text, INT64_MIN, INT64_MAX, value) ? NULL : "a whole number";
}

const char *read_int(const char *text, void *value)
{
    int64_t wide;
    if (!parse_integer(text, INT_MIN, INT_MAX, &wide))
        return "a whole number";
    *(int *)value = (int)wide;
    return NULL;
}

const char *read_small_count(const char *text, void *value)
{
    return read_int(text, value) || *(int *)value < 1 ? "a whole number from 1 to 2^31 - 1" : NULL;
}

const char *read_whole(const char *text, void *value)
{
    return parse_integer(text, 0, INT64_MAX, value) ? NULL : "a whole number from 0 to 2^63 - 1";
}

const char *read_count(const char *text, void *value)
{
    return parse_integer(text, 1, INT64_MAX, value) ? NULL : "a whole number from 1 to 2^63 - 1";
}

const char *read_unsigned(const char *text, void *value)
{
    errno = 0;
    *(uint64_t *)value = strtoull(text, NULL, 10);
    bool is_digits = *text && !text[strspn(text, DIGITS)];
    return is_digits && !errno ? NULL : "a whole number from 0 to 2^64 - 1";
}

const char *read_decimal(const char *text, void *value)
{
    long double number;
    const char *end = parse_decimal(text, &number);
    if (!end || *end || number > INT_MAX)
        return "a number from 0 to 2^31 - 1, such as 2.5";
    *(double *)value = (double)number;
    return NULL;
}

const char *read_share(const char *text, void *value)
{
    long double number;
    const char *end = parse_decimal(text, &number);
    if (end && *end == '%') {
        number /= 100;
        end++;
    }
    if (!end || *end || number > 1)
        return "a share from 0 to 1, such as 0.05 or 5%";
    *(double *)value = (double)number;
    return NULL;
}

const char *read_size_or_zero(const char *text, void *value)
{
    long double number;
    const char *unit = parse_decimal(text, &number);
    int64_t scale = unit ? bytes_in_unit(unit) : 0;
    long double bytes = number * scale;
    if (scale == 0 || (bytes > 0 && bytes < 1))
        return "a size such as 4096, 512M or 1.5G";
    if (bytes >= 0x1p63L)
        return "a size under 2^63 bytes";
    *(int64_t *)value = (int64_t)bytes;
    return NULL;
}

const char *read_size(const char *text, void *value)
{
    const char *need = read_size_or_zero(text, value);
    return need || *(int64_t *)value > 0 ? need : "a size above 0";
}

const char *read_list(const char *text, value_list *list, value_reader *read_item)
{
    for (list->count = 0; list->count < (int)COUNT(list->items); text++) {
        char item[64] = ""; /* stays empty, which no reader takes, if the item is too long */
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        if (length < sizeof item)
            memcpy(item, text, length);
        const char *need = read_item(item, &list->items[list->count++]);
        text += length;
        if (need || !*text)
            return need;
    }
    return "at most 64 items";
}

const char *read_count_list(const char *text, void *value)
{
    return read_list(text, value, read_count);
}

const char *read_size_list(const char *text, void *value)
{
    return read_list(text, value, read_size);
}
