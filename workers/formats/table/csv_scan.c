#include "workers/formats/table/csv_scan.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '\r';
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

size_t pf_csv_starts_with(pf_csv_cell cell, const char *token)
{
    size_t at = 0;
    for (; token[at]; at++) {
        if (at == cell.length)
            return 0;
        char letter = cell.text[at];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != token[at])
            return 0;
    }
    return at;
}

bool pf_csv_take_stated_delimiter(pf_csv_cursor *cursor)
{
    size_t length = pf_csv_starts_with((pf_csv_cell){cursor->at, cursor->end - cursor->at}, "sep=");
    if (length == 0 || cursor->at + length == cursor->end)
        return false;
    cursor->delimiter = cursor->at[length];
    cursor->at += length + 1;
    return true;
}

static const char *skip_blanks(const pf_csv_cursor *cursor, const char *at)
{
    while (at < cursor->end && is_blank(*at) && !(*at == '\t' && cursor->delimiter == '\t'))
        at++;
    return at;
}

static bool ends_cell(const pf_csv_cursor *cursor, const char *at)
{
    return at == cursor->end || *at == cursor->delimiter || ends_line(*at) ||
           (*at == '\t' && cursor->delimiter == ' ');
}

/* Moves to `to`, counting the lines on the way. */
static void pass(pf_csv_cursor *cursor, const char *to)
{
    for (const char *at = cursor->at; at < to; at++)
        cursor->line += *at == '\n' || (*at == '\r' && (at + 1 == cursor->end || at[1] != '\n'));
    cursor->at = to;
}

/* A spreadsheet's "#N/A" is no comment, and nor is a first column called "#". */
static bool starts_comment(const pf_csv_cursor *cursor, const char *at)
{
    return *at == '#' && (at + 1 == cursor->end || at[1] == ' ' || at[1] == '#' ||
                          ends_line(at[1]) || (!cursor->has_words && at[1] >= 'a' && at[1] <= 'z'));
}

bool pf_csv_next_row(pf_csv_cursor *cursor)
{
    pf_csv_cell unread;
    while (pf_csv_next_cell(cursor, &unread))
        continue;
    for (;;) {
        const char *at = skip_blanks(cursor, cursor->at);
        if (at == cursor->end)
            return false;
        if (!ends_line(*at) && !starts_comment(cursor, at)) {
            cursor->in_row = true;
            return true;
        }
        while (at < cursor->end && !ends_line(*at))
            at++;
        pass(cursor, at + (at < cursor->end));
    }
}

/* The closing quote of a cell that is quoted properly. Any other quote is an ordinary letter, so
 * that a stray one cannot swallow the rows below it. */
static const char *closing_quote(const pf_csv_cursor *cursor, const char *at)
{
    if (at == cursor->end || *at != '"')
        return NULL;
    while ((at = memchr(at + 1, '"', (size_t)(cursor->end - at - 1)))) {
        if (at + 1 == cursor->end || at[1] != '"')
            break;
        at++;
    }
    bool proper =
        at && (ends_cell(cursor, at + 1) || ends_cell(cursor, skip_blanks(cursor, at + 1)));
    return proper ? at : NULL;
}

pf_csv_cell pf_csv_trimmed(const char *start, const char *end)
{
    for (;;) {
        if (start < end && is_blank(*start))
            start++;
        else if (start < end && is_blank(end[-1]))
            end--;
        else if (end - start >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0)
            start += 2;
        else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            return (pf_csv_cell){start, (size_t)(end - start)};
    }
}

bool pf_csv_next_cell(pf_csv_cursor *cursor, pf_csv_cell *cell)
{
    if (!cursor->in_row)
        return false;
    const char *start = skip_blanks(cursor, cursor->at);
    const char *quote = closing_quote(cursor, start);
    const char *at = start;
    if (quote) {
        pass(cursor, quote);
        at = quote + 1;
    }
    while (!ends_cell(cursor, at))
        at++;
    *cell = quote ? pf_csv_trimmed(start + 1, quote) : pf_csv_trimmed(start, at);

    if (cursor->delimiter == ' ')
        at = skip_blanks(cursor, at);
    cursor->in_row = at < cursor->end && !ends_line(*at);
    cursor->at = at + (cursor->in_row && cursor->delimiter != ' ');
    return true;
}
