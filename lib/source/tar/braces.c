#include "lib/source/tar/braces.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"

#define DIGITS "0123456789"

enum { MOST_GROUPS = 16, LONGEST_NUMBER = 18 };

typedef struct expansion {
    pf_names *names;
    pinfeed_error *err;
    int depth;
} expansion;

/* A pair of braces in a pattern. */
typedef struct group {
    const char *pattern, *open, *close;
} group;

/* The comma or closing brace that ends the choice at `text`; NULL if none does. */
static const char *end_of_choice(const char *text)
{
    for (int depth = 0; *text; text++) {
        if (depth == 0 && (*text == ',' || *text == '}'))
            return text;
        depth += (*text == '{') - (*text == '}');
    }
    return NULL;
}

static bool is_range(const group *braces)
{
    const char *first = braces->open + 1;
    size_t first_length = strspn(first, DIGITS);
    if (first_length == 0 || strncmp(first + first_length, "..", 2) != 0)
        return false;
    const char *last = first + first_length + 2;
    size_t last_length = strspn(last, DIGITS);
    return last_length > 0 && last + last_length == braces->close &&
           PF_MAX(first_length, last_length) <= LONGEST_NUMBER;
}

static bool find_group(const char *pattern, group *found)
{
    for (const char *open = strchr(pattern, '{'); open; open = strchr(open + 1, '{')) {
        const char *close = end_of_choice(open + 1);
        bool is_list = close && *close == ',';
        while (close && *close == ',')
            close = end_of_choice(close + 1);
        *found = (group){pattern, open, close};
        if (close && (is_list || is_range(found)))
            return true;
    }
    return false;
}

static bool expand(expansion *self, const char *pattern);

/* No choice is longer than its group, so the result fits where the pattern did. */
static bool expand_with(expansion *self, const group *braces, const char *choice, size_t length)
{
    char pattern[PATH_MAX];
    char *end = mempcpy(pattern, braces->pattern, (size_t)(braces->open - braces->pattern));
    stpcpy(mempcpy(end, choice, length), braces->close + 1);
    self->depth++;
    bool ok = expand(self, pattern);
    self->depth--;
    return ok;
}

static bool expand_range(expansion *self, const group *braces)
{
    const char *first = braces->open + 1;
    size_t first_length = strspn(first, DIGITS);
    const char *last = first + first_length + 2;
    size_t last_length = (size_t)(braces->close - last);
    bool is_padded = (*first == '0' && first_length > 1) || (*last == '0' && last_length > 1);
    int width = is_padded ? (int)PF_MAX(first_length, last_length) : 0;

    long long end = strtoll(last, NULL, 10);
    for (long long number = strtoll(first, NULL, 10);; number += number < end ? 1 : -1) {
        char text[32];
        int length = snprintf(text, sizeof text, "%0*lld", width, number);
        if (!expand_with(self, braces, text, (size_t)length))
            return false;
        if (number == end)
            return true;
    }
}

static bool expand(expansion *self, const char *pattern)
{
    if (self->names->count == PF_MOST_EXPANSIONS)
        return pf_fail(self->err, PINFEED_ERROR_USAGE, "the pattern stands for over %d names",
                       PF_MOST_EXPANSIONS);
    group braces;
    if (!find_group(pattern, &braces))
        return pf_names_add(self->names, pattern, self->err);
    if (self->depth == MOST_GROUPS)
        return pf_fail(self->err, PINFEED_ERROR_USAGE, "the pattern has over %d pairs of braces",
                       MOST_GROUPS);
    if (is_range(&braces))
        return expand_range(self, &braces);
    for (const char *end = braces.open; end < braces.close;) {
        const char *choice = end + 1;
        end = end_of_choice(choice);
        if (!expand_with(self, &braces, choice, (size_t)(end - choice)))
            return false;
    }
    return true;
}

bool pf_braces_expand(const char *pattern, pf_names *names, pinfeed_error *err)
{
    if (strlen(pattern) >= PATH_MAX)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the pattern is too long for a path");
    return expand(&(expansion){names, err}, pattern);
}
