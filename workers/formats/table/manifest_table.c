#include "workers/formats/table/manifest_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/table/manifest_layout.h"
#include "workers/formats/table/manifest_words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { SAMPLE_OBJECTS = 1000, MOST_KEYS = 4096 };

static bool are_equal(pf_csv_cell a, pf_csv_cell b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

static bool fail_cell(const pf_table *table, size_t column, pf_csv_cell cell, const char *cause,
                      pinfeed_error *err)
{
    const char *text = cell.length ? cell.text : "";
    if (table->format != PF_TABLE_JSON)
        return pf_fail(err, PINFEED_ERROR_DATA, "line %" PRId64 ", column %zu: \"%.*s\" %s",
                       table->line, column + 1, pf_csv_shown(cell), text, cause);
    pf_csv_cell key = table->names[column];
    return pf_fail(err, PINFEED_ERROR_DATA, "line %" PRId64 ", key %.*s: \"%.*s\" %s", table->line,
                   pf_csv_shown(key), key.text, pf_csv_shown(cell), text, cause);
}

bool pf_table_fail(const pf_table *table, size_t column, const char *cause, pinfeed_error *err)
{
    return fail_cell(table, column, table->cells[column], cause, err);
}

/* ---- JSON: each key is a column ---- */

/* The width if there is none. Objects mostly have their keys in one order, hence the guess. */
static size_t column_of(const pf_table *table, pf_csv_cell key, size_t guess)
{
    if (guess < table->width && are_equal(table->names[guess], key))
        return guess;
    size_t column = 0;
    while (column < table->width && !are_equal(table->names[column], key))
        column++;
    return column;
}

/* A fault in the text is left for the reading of the rows to find. */
static void gather_keys(pf_table *table)
{
    pf_jsonl_cursor cursor = table->json;
    pinfeed_status status = PINFEED_END;
    for (int n = 0; n < SAMPLE_OBJECTS && status == PINFEED_END &&
                    pf_jsonl_next_object(&cursor, NULL) == PINFEED_OK;
         n++) {
        pf_jsonl_member member;
        for (size_t at = 0; (status = pf_jsonl_next_member(&cursor, &member, NULL)) == PINFEED_OK;
             at++) {
            if (table->width < MOST_KEYS && column_of(table, member.key, at) == table->width)
                table->names[table->width++] = member.key;
        }
    }
}

static pinfeed_status next_object(pf_table *table, pinfeed_error *err)
{
    pinfeed_status status = pf_jsonl_next_object(&table->json, err);
    if (status != PINFEED_OK)
        return status;
    table->line = table->json.line;
    memset(table->cells, 0, table->width * sizeof *table->cells);
    pf_jsonl_member member;
    for (size_t at = 0; (status = pf_jsonl_next_member(&table->json, &member, err)) == PINFEED_OK;
         at++) {
        size_t column = column_of(table, member.key, at);
        if (column == table->width)
            continue;
        if (table->cells[column].text) {
            fail_cell(table, column, member.value, "is the second value of this key", err);
            return PINFEED_ERROR_DATA;
        }
        table->cells[column] = member.value;
    }
    return status == PINFEED_END ? PINFEED_OK : status;
}

/* ---- Delimited text and lists ---- */

static bool is_blank_or_header(const pf_table *table)
{
    bool is_blank = true, is_header = table->has_header;
    for (size_t at = 0; at < table->width && (is_blank || is_header); at++) {
        is_blank &= table->cells[at].length == 0;
        is_header &= are_equal(table->cells[at], table->names[at]);
    }
    return is_blank || is_header;
}

/* Gives the number of cells in `count`. */
static bool split_row(pf_table *table, size_t *count, pinfeed_error *err)
{
    pf_csv_cursor *row = &table->text;
    pf_csv_cell cell = {row->at, (size_t)(row->end - row->at)};
    row->at += pf_csv_starts_with(cell, BYTE_ORDER_MARK); /* of a joined file */
    table->line = row->line;
    memset(table->cells, 0, table->width * sizeof *table->cells);
    for (*count = 0; pf_table_next_cell(table, row, *count, &cell); ++*count) {
        if (*count < table->width)
            table->cells[*count] = cell;
        else if (cell.length > 0)
            return fail_cell(table, *count, cell,
                             "lies beyond the last column of the first row; fill in that row, or "
                             "put quotes around a cell that holds the delimiter",
                             err);
    }
    return true;
}

/* Captions that were written without escapes may open a quote in one row and close it in a later
 * one. Such a cell has lines as wide as the table, with an image where the row has its own. */
static bool swallows_rows(const pf_table *table, size_t column)
{
    pf_csv_cell whole = table->cells[column], cell;
    pf_csv_cursor inner = {whole.text, whole.text + whole.length,
                           .delimiter = table->text.delimiter, .in_row = true, .has_words = true};
    bool has_image = false;
    for (size_t at = column, lines = 1;; at = 0, lines++) {
        for (; at < table->width && pf_csv_next_cell(&inner, &cell); at++)
            has_image |=
                at != column && pf_ends_like_image(cell) && pf_ends_like_image(table->cells[at]);
        if (inner.at == inner.end)
            return has_image && lines > 1 && at == column + 1;
        if (at < table->width || inner.in_row || !pf_csv_next_row(&inner))
            return false;
    }
}

static bool check_row(const pf_table *table, size_t count, pinfeed_error *err)
{
    if (count < table->width)
        return pf_table_fail(table, count - 1, "ends the row, which has fewer cells than the first",
                             err);
    for (size_t at = 0; table->text.line > table->line && at < table->width; at++) {
        if (swallows_rows(table, at))
            return pf_table_fail(table, at,
                                 "is in quotes that reach over other rows; remove a stray quote, "
                                 "or save the file with a CSV writer, which escapes them",
                                 err);
    }
    return true;
}

static pinfeed_status next_row(pf_table *table, pinfeed_error *err)
{
    size_t count;
    do {
        if (!pf_csv_next_row(&table->text))
            return PINFEED_END;
        if (!split_row(table, &count, err))
            return PINFEED_ERROR_DATA;
    } while (is_blank_or_header(table));
    return check_row(table, count, err) ? PINFEED_OK : PINFEED_ERROR_DATA;
}

/* ---- Any format ---- */

bool pf_table_lists_images(const char *start, const char *end)
{
    pf_table table = {0};
    return pf_jsonl_start(&table.json, start, end) ||
           pf_table_lay_out(&table, start, end, NULL).lists_images;
}

bool pf_table_open(pf_table *table, const char *start, const char *end, const char *path_name,
                   pinfeed_error *err)
{
    *table = (pf_table){.format = PF_TABLE_JSON};
    bool is_json = pf_jsonl_start(&table->json, start, end);
    pf_table_layout layout = {0};
    if (!is_json)
        layout = pf_table_lay_out(table, start, end, path_name);
    size_t room = is_json ? MOST_KEYS : table->width + 1;
    table->names = calloc(room, sizeof *table->names);
    table->cells = calloc(room, sizeof *table->cells);
    if (!table->names || !table->cells)
        return pf_fail_memory(err);
    for (size_t at = 0; at < table->width; at++)
        pf_csv_next_cell(&layout.header, &table->names[at]);
    if (is_json) {
        table->has_header = true;
        gather_keys(table);
    }
    return true;
}

void pf_table_close(pf_table *table)
{
    free(table->names);
    free(table->cells);
    *table = (pf_table){0};
}

pinfeed_status pf_table_next(pf_table *table, pinfeed_error *err)
{
    if (table->format == PF_TABLE_JSON)
        return next_object(table, err);
    return table->width > 0 ? next_row(table, err) : PINFEED_END;
}

static char *undouble_quotes(pf_csv_cell cell, char *out)
{
    for (size_t at = 0; at < cell.length; at++) {
        *out++ = cell.text[at];
        at += cell.text[at] == '"' && at + 1 < cell.length && cell.text[at + 1] == '"';
    }
    return out;
}

bool pf_table_decode(const pf_table *table, pf_csv_cell cell, pf_table_text *out)
{
    if (cell.length >= sizeof out->text)
        return false;
    bool is_json = table->format == PF_TABLE_JSON;
    char *end = out->text;
    if (cell.length > 0 && is_json && pf_jsonl_is_string(cell))
        end = pf_jsonl_unescape(cell, end);
    else if (cell.length > 0)
        end = memchr(cell.text, '"', cell.length) ? undouble_quotes(cell, end)
                                                  : mempcpy(end, cell.text, cell.length);
    pf_csv_cell kept = pf_csv_trimmed(out->text, end);
    memmove(out->text, kept.text, kept.length);
    out->length = kept.length;
    out->text[kept.length] = '\0';
    return true;
}

bool pf_table_get(const pf_table *table, size_t column, pf_table_text *out, pinfeed_error *err)
{
    if (!pf_table_decode(table, table->cells[column], out))
        return pf_table_fail(table, column, "is too long", err);
    for (size_t at = 0; at < out->length; at++) {
        if ((uint8_t)out->text[at] < ' ')
            return pf_table_fail(table, column,
                                 "holds a line break or another control character; look for a "
                                 "stray quote, or in JSON for a backslash that is not doubled",
                                 err);
    }
    return true;
}
