/* JSON Lines, or one JSON list of objects, as a table whose columns are the keys. The text is
 * parsed once, into records: one that starts each object, and one for each of its members. */
#include <inttypes.h>

#include "workers/base/growth.h"
#include "workers/formats/json.h"
#include "workers/formats/table/table.h"

#define NEW_ROW UINT32_MAX

/* A member's value follows it. For a new row, the length is its line. */
typedef struct record {
    uint32_t column, length : 31, is_string : 1;
} record;

typedef struct parser {
    pf_table *table;
    yajl_handle yajl;
    pf_cursor counted;   /* the text, as far as its lines are */
    int brackets, depth; /* those that are open; and those of them from a row's own on */
    const char *nested;  /* the start of a value that is a list or an object */
    uint32_t column;
    pf_storage records;
    size_t capacity;
} parser;

/* Blanks out comments, joined files' byte order marks and spare commas, and spells Python's NaN and
 * Infinity as JSON can. Gives a bound on the length of any value that is not a list or an object.
 */
static size_t make_standard(char *at, const char *end)
{
    static const char *const spellings[] = {"", "\"\" ", "1e999   ", "   "};
    size_t longest = 0;
    int64_t depth = 0;
    for (char *comma = NULL, *start = at; at < end; at++) {
        pf_cell rest = {at, (size_t)(end - at)};
        if (*at == 'N' || *at == 'I' || *at == '\xef') {
            const char *spelling = spellings[pf_cell_take(&rest, "NaN,Infinity,\xef\xbb\xbf")];
            memcpy(at, spelling, (size_t)(rest.text - at));
        } else if (*at == '#' || *at == '/' || *at == '`' || (*at == ',' && depth == 0)) {
            memset(at, ' ', *at == ',' ? 1 : (size_t)(pf_line_end(at, end) - at));
        }
        if (comma && (*at == ']' || *at == '}'))
            *comma = ' ';
        comma = *at == ',' ? at : (uint8_t)*at <= ' ' ? comma : NULL;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        start = *at == ',' || (uint8_t)*at <= ' ' ? at : start;
        for (bool in_string = *at == '"'; in_string && at + 1 < end;) {
            in_string = *++at != '"';
            at += *at == '\\' && at + 1 < end;
        }
        longest = PF_MAX(longest, (size_t)(at - start));
    }
    return longest;
}

/* Just past what YAJL has read. */
static const char *place_of(parser *self)
{
    const char *at = self->table->top.at + yajl_get_bytes_consumed(self->yajl);
    self->counted.line += pf_line_ends(self->counted.at, at);
    return self->counted.at = PF_MAX(at, self->counted.at);
}

static bool fail(parser *self, const char *cause)
{
    place_of(self);
    return pf_fail(self->table->err, PINFEED_ERROR_DATA, "line %" PRId64 ": JSON: %.*s%s",
                   self->counted.line, (int)strcspn(cause, "\n"), cause,
                   strstr(cause, "'\\'") ? " Double a path's backslashes." : "");
}

static bool append(parser *self, record head, pf_cell value)
{
    pf_storage *out = &self->records;
    size_t size = out->size + sizeof head + value.length;
    uint8_t *grown = pf_grow(out->owned, &self->capacity, size, 1);
    if (!grown)
        return pf_fail_memory(self->table->err);
    memcpy(mempcpy(grown + out->size, &head, sizeof head), value.text, value.length);
    *out = (pf_storage){size, grown, grown, .allowance = self->table->allowance};
    return pf_allowance_fits(out->allowance, size, self->table->err);
}

static int add_value(parser *self, pf_cell value, bool is_string)
{
    value.length = PF_MIN(value.length, PF_LONGEST_LINE);
    return self->depth == 0
               ? fail(self, "each row must be an object, {...}")
               : self->depth > 1 ||
                     append(self, (record){self->column, value.length, is_string}, value);
}

static int on_boolean(void *self, int truth)
{
    return add_value(self, pf_cell_of(truth ? "true" : "false"), false);
}

static int on_number(void *self, const char *text, size_t length)
{
    return add_value(self, (pf_cell){text, length}, false);
}

static int on_string(void *self, const uint8_t *text, size_t length)
{
    return add_value(self, pf_cell_between((const char *)text, (const char *)text + length), true);
}

static int on_key(void *context, const uint8_t *text, size_t length)
{
    parser *self = context;
    char key[NAME_MAX + 1];
    *(char *)mempcpy(key, text, PF_MIN(length, NAME_MAX)) = '\0';
    if (self->table->keys.names.count > PF_MOST_COLUMNS)
        return fail(self, "there are more keys than the limit of a million");
    return self->depth > 1 ||
           pf_dictionary_add(&self->table->keys, key, &self->column, self->table->err);
}

/* The brackets of a list of rows do not count. */
static int on_start(void *context)
{
    parser *self = context;
    const char *bracket = place_of(self) - 1;
    self->nested = self->depth == 1 ? bracket : self->nested;
    self->depth += self->depth > 0 || *bracket == '{';
    if (++self->brackets > PF_JSON_DEEPEST)
        return fail(self, "it is nested deeper than the limit of 200 levels");
    return self->depth != 1 ||
           append(self, (record){NEW_ROW, self->counted.line}, pf_cell_of(NULL));
}

static int on_end(void *context)
{
    parser *self = context;
    self->brackets--;
    self->depth -= self->depth > 0;
    return self->depth != 1 ||
           add_value(self, pf_cell_between(self->nested, place_of(self)), false);
}

static bool parse(parser *self, pf_json_parser *json, size_t longest)
{
    static const yajl_callbacks callbacks = {NULL,      on_boolean, NULL,     NULL,
                                             on_number, on_string,  on_start, on_key,
                                             on_end,    on_start,   on_end};
    pf_cursor text = self->counted;
    if (!pf_json_parser_open(json, longest, &callbacks, self, self->table->err))
        return false;
    self->yajl = json->yajl;
    yajl_config(self->yajl, yajl_allow_multiple_values, 1);
    yajl_status status =
        yajl_parse(self->yajl, (const uint8_t *)text.at, (size_t)(text.end - text.at));
    if (status == yajl_status_error)
        return fail(self, (const char *)yajl_get_error(self->yajl, false, NULL, 0));
    return status == yajl_status_ok && (self->brackets == 0 || fail(self, "it breaks off"));
}

bool pf_json_detect(pf_cursor text)
{
    while (pf_next_row(&text) && text.at < text.end && strchr("#/`", *text.at))
        pf_skip_line(&text);
    char lead[4] = "";
    for (size_t n = 0; n < 3 && pf_next_row(&text) && text.at < text.end; text.at++) {
        lead[n] = *text.at;
        n += (uint8_t)*text.at > ' ';
    }
    return pf_cell_take(&(pf_cell){lead, 3}, "{\",{',[{\",[{'");
}

bool pf_json_lay_out(pf_table *table, pf_storage *file)
{
    parser self = {table, .counted = table->top};
    size_t longest = make_standard((char *)table->top.at, table->top.end);
    pf_json_parser json = {0};
    bool ok = (longest <= PF_LONGEST_LINE ||
               pf_fail(table->err, PINFEED_ERROR_DATA,
                       "a JSON value is longer than the limit of 16 MiB")) &&
              parse(&self, &json, longest);
    pf_json_parser_close(&json);
    pf_storage_replace(file, self.records);
    if (!ok || !pf_table_add_columns(table, table->keys.names.count) ||
        !pf_allowance_take(file->allowance, file->size, table->err))
        return false;
    file->counted = file->size;
    table->has_header = true;
    table->next = table->top =
        (pf_cursor){(const char *)file->data, (const char *)file->data + file->size};
    for (size_t at = 0; at < table->width; at++)
        table->columns[at].name = pf_cell_of(pf_names_at(&table->keys.names, at));
    while (pf_json_next(table)) /* for the columns' kinds */
        continue;
    return !table->has_failed;
}

bool pf_json_next(pf_table *table)
{
    const char *start = table->next.at;
    for (record head; table->next.at < table->next.end;) {
        memcpy(&head, table->next.at, sizeof head);
        if (head.column == NEW_ROW && table->next.at > start)
            break;
        table->next.at += sizeof head;
        if (head.column == NEW_ROW) {
            table->row = (pf_cursor){start, .line = head.length};
            continue;
        }
        pf_table_column *column = &table->columns[head.column];
        bool is_second = pf_table_cell(table, head.column).length > 0;
        column->cell = (pf_cell){table->next.at, head.length};
        column->is_string = head.is_string;
        table->next.at += head.length;
        if (is_second)
            return pf_table_fail(table, head.column, "is the second value of this key");
        if (column->kind <= PF_CELL_MISSING)
            column->kind = pf_table_kind(table, column->cell);
    }
    return table->next.at > start;
}
