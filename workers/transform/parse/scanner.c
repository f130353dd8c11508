/* Nothing here depends on the locale: hence no <ctype.h>. */
#include "workers/transform/parse/scanner.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "workers/base/size.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

enum { MAX_NAME = 40 };

static char fold(char letter)
{
    if (letter == '-')
        return '_';
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool pf_text_is(pf_text text, const char *word)
{
    return strlen(word) == text.length && memcmp(text.start, word, text.length) == 0;
}

bool pf_text_resembles(pf_text text, const char *word)
{
    size_t i = 0;
    while (i < text.length && fold(text.start[i]) == fold(word[i]))
        i++;
    return i == text.length && !word[i];
}

static size_t edit_distance(pf_text name, const char *other)
{
    size_t length = PF_MIN(name.length, MAX_NAME);
    size_t costs[MAX_NAME + 1];
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    for (; *other; other++) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (fold(name.start[i - 1]) != fold(*other));
            diagonal = costs[i];
            costs[i] = PF_MIN(replaced, PF_MIN(costs[i], costs[i - 1]) + 1);
        }
    }
    return costs[length];
}

const char *pf_nearest_name(pf_text name, const char *const *names)
{
    const char *nearest = *names;
    for (; *names; names++) {
        if (edit_distance(name, *names) < edit_distance(name, nearest))
            nearest = *names;
    }
    return nearest;
}

void pf_scan_error(const pf_scanner *scanner, const char *at, const char *format, ...)
{
    char cause[512];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);

    size_t line = 1;
    size_t column = 1;
    for (const char *before = scanner->text; before < at; before++) {
        line += *before == '\n';
        column = *before == '\n' ? 1 : column + ((*before & 0xc0) != 0x80);
    }
    if (strchr(scanner->text, '\n'))
        pf_error_set(scanner->err, PINFEED_ERROR_USAGE, "transform: line %zu, column %zu: %s", line,
                     column, cause);
    else
        pf_error_set(scanner->err, PINFEED_ERROR_USAGE, "transform: column %zu: %s", column, cause);
}

bool pf_scan_expected(pf_scanner *scanner, const char *wanted)
{
    if (!pf_scan_peek(scanner))
        return pf_fail_at(scanner, scanner->at, "expected %s, but the recipe ends", wanted);
    pf_text found = {scanner->at, 1 + strcspn(scanner->at + 1, " \t\r\n,()[]")};
    return pf_fail_at(scanner, scanner->at, "expected %s, not \"%.*s\"", wanted, PF_TEXT(found));
}

char pf_scan_peek(pf_scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\r\n\\");
        if (*scanner->at != '#')
            return *scanner->at;
        scanner->at += strcspn(scanner->at, "\n");
    }
}

bool pf_scan_take(pf_scanner *scanner, char symbol)
{
    pf_scanner ahead = *scanner;
    if (pf_scan_peek(&ahead) != symbol)
        return false;
    scanner->at = ahead.at + 1;
    return true;
}

static size_t name_length(const char *at)
{
    return *at >= '0' && *at <= '9' ? 0 : strspn(at, NAME_CHARACTERS);
}

bool pf_scan_name(pf_scanner *scanner, pf_text *name)
{
    pf_scan_peek(scanner);
    *name = (pf_text){scanner->at, name_length(scanner->at)};
    if (!name->length)
        return false;
    scanner->at += name->length;
    while (*scanner->at == '.' && name_length(scanner->at + 1)) {
        *name = (pf_text){scanner->at + 1, name_length(scanner->at + 1)};
        scanner->at = name->start + name->length;
    }
    return true;
}

bool pf_scan_keyword(pf_scanner *scanner, pf_text *name)
{
    pf_scanner ahead = *scanner;
    if (!pf_scan_name(&ahead, name) || !pf_scan_take(&ahead, '='))
        return false;
    *scanner = ahead;
    return true;
}
