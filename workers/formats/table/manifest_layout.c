#include "workers/formats/table/manifest_layout.h"

#include <string.h>

#include "workers/base/size.h"
#include "workers/formats/table/csv_cell.h"
#include "workers/formats/table/manifest_words.h"

enum { SAMPLE_ROWS = 100 };

/* ---- Cells ---- */

/* A list's path runs up to the first word that ends like an image. */
static bool take_spaced_path(pf_csv_cursor *row, pf_csv_cell *path)
{
    pf_csv_cursor ahead = *row;
    pf_csv_cell first, word;
    if (!pf_csv_next_cell(&ahead, &first))
        return false;
    for (word = first; !pf_ends_like_image(word);) {
        if (!pf_csv_next_cell(&ahead, &word))
            return false;
    }
    *path = (pf_csv_cell){first.text, (size_t)(word.text + word.length - first.text)};
    *row = ahead;
    return true;
}

bool pf_table_next_cell(const pf_table *table, pf_csv_cursor *row, size_t column, pf_csv_cell *cell)
{
    if (table->format == PF_TABLE_LIST && column == 0 && take_spaced_path(row, cell))
        return true;
    char delimiter = row->delimiter;
    if (table->format == PF_TABLE_LIST && column == 1 && !table->splits_words)
        row->delimiter = '\n';
    bool found = pf_csv_next_cell(row, cell);
    row->delimiter = delimiter;
    return found;
}

/* ---- The first rows ---- */

typedef struct row {
    pf_csv_cursor cursor;
    size_t filled, width; /* cells that are not empty, and all up to the last of those */
    size_t numbers;
    bool has_image, has_digit, is_split;
    unsigned roles; /* a bit for each that a cell would have as a name */
} row;

/* The first rows that are not empty. */
typedef struct sample {
    row rows[SAMPLE_ROWS];
    int count;
} sample;

static bool has_digit(pf_csv_cell cell)
{
    size_t at = 0;
    while (at < cell.length && (cell.text[at] < '0' || cell.text[at] > '9'))
        at++;
    return at < cell.length;
}

static row survey_row(const pf_table *table, pf_csv_cursor *cursor, const char *path_name)
{
    row next = {*cursor};
    pf_csv_cell cell;
    for (size_t at = 0; pf_table_next_cell(table, cursor, at, &cell); at++) {
        next.is_split = at > 0;
        if (cell.length == 0)
            continue;
        bool is_asked = path_name && strlen(path_name) == cell.length &&
                        memcmp(path_name, cell.text, cell.length) == 0;
        bool is_number = pf_csv_kind_of(cell) == PF_CSV_NUMBER;
        next.filled++;
        next.width = at + 1;
        next.numbers += is_number;
        next.has_image |= pf_ends_like_image(cell);
        next.has_digit |= has_digit(cell);
        next.roles |= 1U << (is_asked && !is_number ? PF_COLUMN_PATH : pf_usual_role(cell));
    }
    return next;
}

static void take_sample(pf_table *table, char delimiter, const char *path_name, sample *first)
{
    table->text.delimiter = delimiter;
    table->format = delimiter == ' ' ? PF_TABLE_LIST : PF_TABLE_DELIMITED;
    first->count = 0;
    for (pf_csv_cursor cursor = table->text;
         first->count < SAMPLE_ROWS && pf_csv_next_row(&cursor);) {
        first->rows[first->count] = survey_row(table, &cursor, path_name);
        first->count += first->rows[first->count].filled > 0;
    }
}

/* The one that sets the most images free; or where none does, that splits the most rows. A list
 * finds an image wherever one ends a line, so it wins only if no other comes close. */
static char find_delimiter(pf_table *table, sample *first)
{
    static const char candidates[] = {'\t', ';', '|', ',', ' '};
    char best = ' ';
    int best_score = 0;
    for (size_t n = 0; n < sizeof candidates; n++) {
        take_sample(table, candidates[n], NULL, first);
        bool is_list = candidates[n] == ' ';
        int images = 0, splits = 0;
        for (const row *next = first->rows; next < first->rows + first->count; next++) {
            images += next->has_image && (next->is_split || is_list);
            splits += next->is_split;
        }
        int score = images ? images * SAMPLE_ROWS : splits;
        if (score > (is_list ? 2 * best_score : best_score)) {
            best = candidates[n];
            best_score = score;
        }
    }
    return best;
}

/* ---- The header ---- */

static bool has_role(const row *names, pf_column_role role)
{
    return names->roles >> role & 1;
}

static bool names_paths(const row *names)
{
    return has_role(names, PF_COLUMN_PATH) || has_role(names, PF_COLUMN_ID);
}

/* A title in a list falls into words as a header does, so there the counts must be alike. */
static bool may_head(const pf_table *table, const row *names, const row *data)
{
    return (names->filled > 1 || names->width >= data->width || data->filled == 1) &&
           (table->format != PF_TABLE_LIST || names->width <= data->width);
}

/* The nearest row above the first image that has a usual name, or else one as full as the data. */
static const row *header_above(const pf_table *table, const sample *first, const row *data)
{
    for (const row *names = data; names-- > first->rows;) {
        if (names->roles & ~(1U << PF_COLUMN_OTHER) && may_head(table, names, data))
            return names;
    }
    bool fits = data > first->rows && table->format != PF_TABLE_LIST &&
                data[-1].filled >= PF_MAX(data->filled - 1, 2);
    return fits ? data - 1 : NULL;
}

static const row *header_of_ids(const pf_table *table, const sample *first)
{
    for (const row *names = first->rows; names < first->rows + first->count; names++) {
        bool is_last = names + 1 == first->rows + first->count;
        if (names_paths(names) && (is_last || may_head(table, names, names + 1)))
            return names;
    }
    return NULL;
}

/* Two words after every path are two columns. If their number varies, they are names. */
static bool has_even_words(const pf_table *table, pf_csv_cursor cursor, size_t width)
{
    do {
        size_t count = 0;
        for (pf_csv_cell cell; pf_table_next_cell(table, &cursor, count, &cell);)
            count++;
        if (count != width)
            return false;
    } while (pf_csv_next_row(&cursor));
    return true;
}

/* ---- Images or numbers ---- */

/* A table of numbers may mention an image in its title or in a note. */
static bool has_mostly_images(const sample *first)
{
    int images = 0, others = 0;
    for (const row *next = first->rows; next < first->rows + first->count; next++) {
        images += next->has_image;
        others += !next->has_image && next->has_digit;
    }
    return images > 0 && images >= others;
}

/* As in Kaggle's "id,label". An id among more columns is likelier to go with features. */
static bool has_labelled_ids(const row *header, const row *data)
{
    return has_role(header, PF_COLUMN_LABEL) && data->numbers < data->filled &&
           (has_role(header, PF_COLUMN_PATH) || (names_paths(header) && header->filled == 2));
}

pf_table_layout pf_table_lay_out(pf_table *table, const char *start, const char *end,
                                 const char *path_name)
{
    sample first;
    table->text = (pf_csv_cursor){start, end, .line = 1, .has_words = true};
    table->splits_words = true;
    bool is_stated = pf_csv_take_stated_delimiter(&table->text);
    take_sample(table, is_stated ? table->text.delimiter : find_delimiter(table, &first), path_name,
                &first);

    const row *stop = first.rows + first.count, *data = first.rows;
    while (data < stop && !data->has_image)
        data++;
    const row *header =
        data < stop ? header_above(table, &first, data) : header_of_ids(table, &first);
    data = header ? header + 1 : data < stop ? data : first.rows;
    if (data == stop)
        return (pf_table_layout){0};

    table->has_header = header != NULL;
    table->has_titles = (header ? header : data) > first.rows;
    table->width = (header ? header : data)->width;
    if (table->format == PF_TABLE_LIST) {
        table->splits_words =
            table->width > 2 && (header || has_even_words(table, data->cursor, table->width));
        table->width = table->splits_words ? table->width : PF_MIN(table->width, 2);
    }
    table->text = data->cursor;
    table->text.in_row = false;
    return (pf_table_layout){
        .header = header ? header->cursor : (pf_csv_cursor){0},
        .lists_images = has_mostly_images(&first) || (header && has_labelled_ids(header, data)),
    };
}
