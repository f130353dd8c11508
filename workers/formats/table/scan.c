#include "workers/formats/table/scan.h"

#include <endian.h>

#include "workers/formats/table/text.h"

static const char *skip_blanks(const pf_cursor *cursor, const char *at)
{
    while (at < cursor->end && (*at == ' ' || (*at == '\t' && cursor->delimiter != '\t')))
        at++;
    return at;
}

void pf_skip_line(pf_cursor *cursor)
{
    const char *at = pf_line_end(cursor->at, cursor->end);
    /* Python's csv module ends lines in CR CR LF on Windows. */
    if (cursor->end - at >= 3 && memcmp(at, "\r\r\n", 3) == 0)
        at++;
    at += at < cursor->end && *at == '\r';
    cursor->at = at + (at < cursor->end && *at == '\n');
    cursor->line++;
}

bool pf_next_row(pf_cursor *cursor)
{
    for (const char *at; (at = skip_blanks(cursor, cursor->at)) < cursor->end;) {
        if (!pf_ends_line(*at)) {
            bool has_mark = cursor->end - at >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0;
            cursor->at = has_mark ? at + 3 : at; /* of a file that was joined to this one */
            return cursor->in_row = true;
        }
        pf_skip_line(cursor);
    }
    return false;
}

static bool ends_cell(const pf_cursor *cursor, const char *at)
{
    return at == cursor->end || *at == cursor->delimiter || pf_ends_line(*at) ||
           (*at == '\t' && cursor->delimiter == ' ');
}

/* Eight bytes at a time, up to the first that is the delimiter or a control character. */
static const char *find_end_of_cell(const pf_cursor *cursor, const char *at)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; cursor->end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word = le64toh(word);
        uint64_t others = word ^ ones * (uint8_t)cursor->delimiter;
        uint64_t found = (((others - ones) & ~others) | ((word - ones * ' ') & ~word)) & ones << 7;
        if (found) {
            at += __builtin_ctzll(found) / 8;
            break;
        }
    }
    while (!ends_cell(cursor, at))
        at++;
    return at;
}

/* The closing quote of a cell that is quoted properly. Any other quote is an ordinary letter, so
 * that a stray one cannot swallow the rows below it. */
static const char *closing_quote(const pf_cursor *cursor, const char *at)
{
    if (at == cursor->end || *at != '"')
        return NULL;
    while ((at = memchr(at + 1, '"', (size_t)(cursor->end - at - 1))) && at + 1 < cursor->end &&
           at[1] == '"')
        at++;
    bool proper =
        at && (ends_cell(cursor, at + 1) || ends_cell(cursor, skip_blanks(cursor, at + 1)));
    return proper ? at : NULL;
}

bool pf_next_cell(pf_cursor *cursor, pf_cell *cell)
{
    if (!cursor->in_row)
        return false;
    const char *start = skip_blanks(cursor, cursor->at), *quote = closing_quote(cursor, start);
    const char *at = find_end_of_cell(cursor, quote ? quote + 1 : start);
    cursor->line += quote ? pf_line_ends(start, quote) : 0;
    *cell = quote ? pf_cell_between(start + 1, quote) : pf_cell_between(start, at);

    if (cursor->delimiter == ' ')
        at = skip_blanks(cursor, at);
    cursor->in_row = at < cursor->end && !pf_ends_line(*at);
    cursor->at = at + (cursor->in_row && cursor->delimiter != ' ');
    return true;
}
