#include "workers/formats/table/jsonl.h"

#include <inttypes.h>
#include <string.h>

#include "workers/base/utf8.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ESCAPES "\"\\/bfnrt"
#define ESCAPED "\"\\/\b\f\n\r\t"

enum { UNIT_ESCAPE = sizeof "\\u0000" - 1 };

static pf_csv_cell rest_of(const pf_jsonl_cursor *cursor)
{
    return (pf_csv_cell){cursor->at, (size_t)(cursor->end - cursor->at)};
}

static pinfeed_status fail_expecting(const pf_jsonl_cursor *cursor, const char *what,
                                     pinfeed_error *err)
{
    pf_csv_cell rest = rest_of(cursor);
    int shown = 0;
    while (shown < pf_csv_shown(rest) && rest.text[shown] != '\n' && rest.text[shown] != '\r')
        shown++;
    if (shown == 0)
        pf_error_set(err, PINFEED_ERROR_DATA,
                     "line %" PRId64 ": the JSON breaks off where it needs %s", cursor->line, what);
    else
        pf_error_set(err, PINFEED_ERROR_DATA, "line %" PRId64 ": JSON needs %s at: %.*s",
                     cursor->line, what, shown, rest.text);
    return PINFEED_ERROR_DATA;
}

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

/* Moves past any space, and gives the letter after it, or 0 at the end. */
static char peek(pf_jsonl_cursor *cursor)
{
    const char *at = cursor->at;
    for (; at < cursor->end && is_space(*at); at++)
        cursor->line += *at == '\n' || (*at == '\r' && (at + 1 == cursor->end || at[1] != '\n'));
    cursor->at = at;
    return at < cursor->end ? *at : '\0';
}

static bool take(pf_jsonl_cursor *cursor, char letter)
{
    bool found = peek(cursor) == letter;
    cursor->at += found;
    return found;
}

/* Between objects: comments, Markdown's fences, and the byte order marks of joined files. */
static void skip_asides(pf_jsonl_cursor *cursor)
{
    while (peek(cursor) != '{') {
        pf_csv_cell rest = rest_of(cursor);
        size_t mark = pf_csv_starts_with(rest, BYTE_ORDER_MARK);
        if (!mark && !pf_csv_starts_with(rest, "#") && !pf_csv_starts_with(rest, "//") &&
            !pf_csv_starts_with(rest, "```"))
            return;
        cursor->at += mark;
        while (!mark && cursor->at < cursor->end && *cursor->at != '\n' && *cursor->at != '\r')
            cursor->at++;
    }
}

/* The UTF-16 unit that "\uXXXX" stands for, or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < UNIT_ESCAPE || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < UNIT_ESCAPE; i++) {
        int letter = (at[i] | 0x20) - 'a', digit = at[i] - '0';
        if (letter >= 0 && letter < 6)
            digit = 10 + letter;
        else if (digit < 0 || digit > 9)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

/* Each of these gives what it lacked, or NULL. */
static const char *take_string(pf_jsonl_cursor *cursor, pf_csv_cell *string)
{
    if (!take(cursor, '"'))
        return "a key in double quotes";
    const char *at = cursor->at, *end = cursor->end;
    for (; at < end && *at != '"' && *at != '\n' && *at != '\r'; at++) {
        if (*at != '\\' || at + 1 == end)
            continue;
        if (!(at[1] && strchr(ESCAPES, at[1])) && escaped_unit(at, end) < 0) {
            cursor->at = at;
            return "a backslash to be doubled";
        }
        at++;
    }
    *string = (pf_csv_cell){cursor->at, (size_t)(at - cursor->at)};
    bool closed = at < end && *at == '"';
    cursor->at = at + closed;
    return closed ? NULL : "a closing quote";
}

/* No label is a list or an object, so only their ends matter. */
static const char *take_nested(pf_jsonl_cursor *cursor)
{
    size_t depth = 0;
    do {
        char letter = peek(cursor);
        if (!letter)
            return "a closing bracket";
        pf_csv_cell string;
        const char *lacked = letter == '"' ? take_string(cursor, &string) : NULL;
        if (lacked)
            return lacked;
        cursor->at += letter != '"';
        depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    } while (depth > 0);
    return NULL;
}

/* A number, true, false or null; or NaN or Infinity, which Python writes. */
static const char *take_bare(pf_jsonl_cursor *cursor)
{
    pf_csv_cell word = {cursor->at, 0};
    for (const char *at = word.text; at < cursor->end && *at != ',' && *at != '}' && !is_space(*at);
         at++)
        word.length++;
    bool is_number =
        word.length > 0 && ((*word.text >= '0' && *word.text <= '9') || *word.text == '-');
    if (!is_number && !pf_csv_is(word, "true") && !pf_csv_is(word, "false") &&
        !pf_csv_is(word, "null") && !pf_csv_is(word, "nan") && !pf_csv_is(word, "infinity"))
        return "a value";
    cursor->at += word.length;
    return NULL;
}

static const char *take_value(pf_jsonl_cursor *cursor, pf_csv_cell *value)
{
    char first = peek(cursor);
    if (first == '"')
        return take_string(cursor, value);
    const char *start = cursor->at;
    const char *lacked = first == '[' || first == '{' ? take_nested(cursor) : take_bare(cursor);
    *value = (pf_csv_cell){start, (size_t)(cursor->at - start)};
    if (pf_csv_is(*value, "null"))
        value->length = 0;
    return lacked;
}

bool pf_jsonl_start(pf_jsonl_cursor *cursor, const char *start, const char *end)
{
    *cursor = (pf_jsonl_cursor){start, end, .line = 1};
    skip_asides(cursor);
    cursor->in_list = take(cursor, '[');
    pf_jsonl_cursor ahead = *cursor;
    return take(&ahead, '{') && (take(&ahead, '"') || take(&ahead, '\''));
}

pinfeed_status pf_jsonl_next_object(pf_jsonl_cursor *cursor, pinfeed_error *err)
{
    take(cursor, ',');
    if (cursor->in_list && take(cursor, ']'))
        cursor->in_list = false;
    skip_asides(cursor);
    cursor->after_member = false;
    if (take(cursor, '{'))
        return PINFEED_OK;
    if (cursor->at == cursor->end && !cursor->in_list)
        return PINFEED_END;
    return fail_expecting(cursor, cursor->in_list ? "{ or ]" : "{", err);
}

pinfeed_status pf_jsonl_next_member(pf_jsonl_cursor *cursor, pf_jsonl_member *member,
                                    pinfeed_error *err)
{
    bool may_go_on = !cursor->after_member || take(cursor, ',');
    if (take(cursor, '}'))
        return PINFEED_END;
    cursor->after_member = true;
    const char *lacked = may_go_on ? take_string(cursor, &member->key) : "a comma or }";
    if (!lacked)
        lacked = take(cursor, ':') ? take_value(cursor, &member->value) : "a colon";
    return lacked ? fail_expecting(cursor, lacked, err) : PINFEED_OK;
}

static char *put_escaped_character(const char **at, const char *end, char *out)
{
    int32_t code = escaped_unit(*at, end);
    *at += UNIT_ESCAPE;
    int32_t low = escaped_unit(*at, end);
    if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        *at += UNIT_ESCAPE;
    } else if ((code & 0xff80) == 0xdc80) { /* Python's stand-in for a byte of a file's name */
        *out = (char)(code & 0xff);
        return out + 1;
    }
    return (char *)pf_utf8_put((uint8_t *)out, (uint32_t)code);
}

char *pf_jsonl_unescape(pf_csv_cell string, char *out)
{
    for (const char *at = string.text, *end = at + string.length; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (at[1] == 'u') {
            out = put_escaped_character(&at, end, out);
        } else {
            *out++ = ESCAPED[strcspn(ESCAPES, (char[]){at[1], '\0'})];
            at += 2;
        }
    }
    return out;
}
