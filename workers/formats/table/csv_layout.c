#include "workers/formats/table/csv_layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"

enum { SAMPLE_ROWS = 200, MOST_NUMBERED_TITLES = 2, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

typedef struct row {
    pf_csv_cursor cursor;
    size_t cells, filled, numbers;
    size_t reach; /* cells up to the last that is filled */
} row;

/* The first rows that are not empty. */
typedef struct sample {
    row rows[SAMPLE_ROWS];
    int count;
} sample;

static void take_sample(pf_csv_cursor cursor, sample *first)
{
    first->count = 0;
    while (first->count < SAMPLE_ROWS && pf_csv_next_row(&cursor)) {
        row next = {cursor};
        for (pf_csv_cell cell; pf_csv_next_cell(&cursor, &cell); next.cells++) {
            next.filled += cell.length > 0;
            next.reach = cell.length > 0 ? next.cells + 1 : next.reach;
            next.numbers += pf_csv_kind_of(cell) == PF_CSV_NUMBER;
        }
        if (next.filled > 0 || next.cells == 1) /* a lone "" is how an empty value is written */
            first->rows[first->count++] = next;
    }
}

/* ---- The delimiter ---- */

/* The one that sets the most numbers free. A decimal comma looks like a delimiter too, so those
 * that never occur in a number come first, and win if they come close. */
static char find_delimiter(pf_csv_cursor cursor, sample *first)
{
    static const char candidates[] = {'\t', ';', '|', ',', ' ', '\n'};
    size_t scores[sizeof candidates] = {0};
    size_t best = 0;
    for (size_t n = 0; n < sizeof candidates; n++) {
        cursor.delimiter = candidates[n];
        take_sample(cursor, first);
        for (const row *next = first->rows; next < first->rows + first->count; next++)
            scores[n] += next->cells > 1 || candidates[n] == '\n' ? next->numbers : 0;
        best = PF_MAX(best, scores[n]);
    }
    size_t n = 0;
    while (5 * scores[n] < 3 * best)
        n++;
    return candidates[n];
}

/* ---- The columns ---- */

/* The commonest number of cells among the rows that have a number, or 0. */
static size_t usual_width(const sample *first)
{
    size_t width = 0;
    int most = 0;
    for (const row *one = first->rows; one < first->rows + first->count; one++) {
        int alike = 0;
        for (const row *other = one; other < first->rows + first->count; other++)
            alike += other->numbers > 0 && other->cells == one->cells;
        if (alike > most) {
            most = alike;
            width = one->cells;
        }
    }
    return width;
}

/* Each column is what most of its cells are. */
static bool vote_on_columns(const sample *first, pf_csv_layout *layout, pinfeed_error *err)
{
    uint8_t(*votes)[PF_CSV_KIND_COUNT] = calloc(layout->width, sizeof *votes);
    _Static_assert(SAMPLE_ROWS <= UINT8_MAX, "a byte counts a column's votes");
    if (!votes)
        return pf_fail_memory(err);
    for (const row *next = first->rows; next < first->rows + first->count; next++) {
        if (next->numbers == 0 || next->cells != layout->width)
            continue;
        pf_csv_cursor cursor = next->cursor;
        pf_csv_cell cell;
        for (size_t at = 0; pf_csv_next_cell(&cursor, &cell); at++)
            votes[at][pf_csv_kind_of(cell)]++;
    }
    for (size_t at = 0; at < layout->width; at++) {
        const uint8_t *got = votes[at];
        bool numeric =
            got[PF_CSV_NUMBER] + got[PF_CSV_MALFORMED] >= got[PF_CSV_DATE] + got[PF_CSV_WORD];
        layout->columns[at].kind = numeric                                ? PF_CSV_NUMBER
                                   : got[PF_CSV_DATE] >= got[PF_CSV_WORD] ? PF_CSV_DATE
                                                                          : PF_CSV_WORD;
    }
    free(votes);
    return true;
}

static bool widen_to_filled(pf_csv_cursor cursor, size_t *first, size_t *end, size_t width)
{
    pf_csv_cell cell;
    for (size_t at = 0; at < width && pf_csv_next_cell(&cursor, &cell); at++) {
        if (cell.length > 0) {
            *first = PF_MIN(*first, at);
            *end = PF_MAX(*end, at + 1);
        }
    }
    return *first == 0 && *end == width;
}

/* Columns at either edge with neither a name nor a value are a spreadsheet's margin. */
static void trim_margins(pf_csv_layout *layout, const row *header)
{
    size_t first = layout->width, end = 0;
    bool full = header && widen_to_filled(header->cursor, &first, &end, layout->width);
    for (pf_csv_cursor cursor = layout->body; !full && pf_csv_next_row(&cursor);)
        full = widen_to_filled(cursor, &first, &end, layout->width);
    layout->width = end;
    for (size_t at = 0; at < PF_MIN(first, end); at++)
        layout->columns[at].kind = PF_CSV_EMPTY;
}

/* ---- The header ---- */

/* How a row fits the columns. */
typedef struct fit {
    size_t found[PF_CSV_KIND_COUNT]; /* in the columns of numbers */
    size_t dates, words_for_dates;   /* in the columns of dates */
    size_t words;                    /* in the other columns */
} fit;

static fit fit_of(const row *next, const pf_csv_layout *layout)
{
    fit tally = {0};
    pf_csv_cursor cursor = next->cursor;
    pf_csv_cell cell;
    for (size_t at = 0; at < layout->width && pf_csv_next_cell(&cursor, &cell); at++) {
        pf_csv_kind kind = pf_csv_kind_of(cell);
        if (layout->columns[at].kind == PF_CSV_NUMBER) {
            tally.found[kind]++;
        } else if (layout->columns[at].kind == PF_CSV_DATE) {
            tally.dates += kind == PF_CSV_DATE;
            tally.words_for_dates += kind == PF_CSV_WORD;
        } else {
            tally.words += kind == PF_CSV_WORD;
        }
    }
    return tally;
}

static size_t texts_in(const fit *tally)
{
    return tally->found[PF_CSV_WORD] + tally->found[PF_CSV_DATE];
}

/* The fullest row of names above the first row that is surely data. Of two as full, the upper is a
 * title in a narrow table, and the lower gives units in a wide one. */
static const row *find_header(const sample *first, const pf_csv_layout *layout)
{
    const row *header = NULL;
    int sparse_rows = 0;
    for (const row *next = first->rows; next < first->rows + first->count; next++) {
        fit tally = fit_of(next, layout);
        bool has_numbers = tally.found[PF_CSV_NUMBER] > 0;
        bool fits = has_numbers && next->cells >= layout->width &&
                    texts_in(&tally) + tally.words_for_dates == 0;
        if (fits && (2 * next->filled > layout->width || ++sparse_rows > MOST_NUMBERED_TITLES))
            break;
        if (!has_numbers && texts_in(&tally) > 0 && next->cells >= layout->width - 1 &&
            (next->filled > 1 || layout->width <= 2) &&
            (!header || next->filled + (layout->width <= 2) > header->filled))
            header = next;
    }
    return header;
}

static bool may_be_data(const row *next, const pf_csv_layout *layout)
{
    fit tally = fit_of(next, layout);
    if (next->numbers > 0 || next->filled == 0)
        return true;
    return next->cells >= layout->width &&
           (tally.found[PF_CSV_MISSING] > 0 || tally.dates > 0 ||
            (tally.found[PF_CSV_MALFORMED] > 0 && 2 * next->filled > layout->width));
}

/* How a row's numbers run. */
typedef struct progression {
    double first;
    bool counts_up; /* by one, in bare digits */
    bool all_marked;
} progression;

static progression progression_of(const row *next)
{
    progression run = {.counts_up = true, .all_marked = true};
    pf_csv_cursor cursor = next->cursor;
    double value, seen = 0;
    for (pf_csv_cell cell; pf_csv_next_cell(&cursor, &cell);) {
        if (!pf_csv_number(cell, '.', &value) && !pf_csv_number(cell, ',', &value))
            continue;
        bool marked = memchr(cell.text, '.', cell.length) || memchr(cell.text, ',', cell.length);
        run.first = seen == 0 ? value : run.first;
        run.counts_up &= !marked && value == run.first + seen++;
        run.all_marked &= marked;
    }
    return run;
}

static pf_csv_cell first_cell(const row *next)
{
    pf_csv_cursor cursor = next->cursor;
    pf_csv_cell cell = {0};
    pf_csv_next_cell(&cursor, &cell);
    return cell;
}

/* Whether the first column names the rows from `top` on: by dates, by words, or by counting. */
static bool has_row_names(const row *top, const row *last, const pf_csv_layout *layout)
{
    if (layout->columns[0].kind != PF_CSV_NUMBER)
        return first_cell(top).length > 0;
    bool from_zero = pf_csv_is(first_cell(top), "0");
    return (from_zero || pf_csv_is(first_cell(top), "1")) &&
           (top == last ? from_zero : pf_csv_is(first_cell(top + 1), from_zero ? "1" : "2"));
}

/* Columns are also named by numbers: 0, 1, 2, as pandas does by default, years, or sensors' ids. */
static bool is_numbered_header(const row *top, const row *last, pf_csv_layout *layout)
{
    progression names = progression_of(top), below = progression_of(top + 1);
    fit tally = fit_of(top, layout);
    if (top->numbers == 0)
        return false;
    bool several = top->numbers > 1, over_dates = several && tally.words_for_dates > 0;
    if (over_dates && names.counts_up)
        return true;
    bool has_corner = first_cell(top).length == 0 && top->filled + 1 == layout->width &&
                      has_row_names(top + 1, last, layout);
    bool by_pandas =
        names.first == 0 && (below.all_marked || (top->numbers > 3 && !below.counts_up));
    bool by_years = names.first >= FIRST_YEAR && names.first <= LAST_YEAR && tally.words > 0 &&
                    !below.counts_up;
    bool with_names = tally.found[PF_CSV_WORD] > 0;
    if (over_dates || has_corner ||
        (several && names.counts_up && (by_pandas || by_years || with_names)))
        layout->doubtful_header = top->cursor.line;
    return layout->doubtful_header != 0;
}

static bool quotes_first_cell_but_not_second(const row *next)
{
    pf_csv_cursor cursor = next->cursor;
    pf_csv_cell cell;
    return *cursor.at == '"' && pf_csv_next_cell(&cursor, &cell) && cursor.at < cursor.end &&
           *cursor.at != '"';
}

/* R writes no cell over its rows' names, which it quotes. But a header is also one cell short if
 * only the rows below it end in a delimiter. */
static bool lacks_corner(const row *header, const row *top, const row *last,
                         const pf_csv_layout *layout)
{
    bool fills_last = false;
    for (const row *next = top; next <= last; next++)
        fills_last |= next->reach == layout->width;
    return header->cells + 1 == layout->width && header->filled == header->cells && fills_last &&
           (quotes_first_cell_but_not_second(top) || has_row_names(top, last, layout));
}

static void name_columns(pf_csv_layout *layout, const row *header, size_t at)
{
    pf_csv_cursor cursor = header->cursor;
    for (pf_csv_cell name; at < layout->width && pf_csv_next_cell(&cursor, &name); at++)
        layout->columns[at].name = name;
}

static bool check_header(const row *header, const pf_csv_layout *layout, pinfeed_error *err)
{
    if (layout->body.delimiter == ',' && layout->width == 2 && header->cells == 1 &&
        layout->columns[0].kind == PF_CSV_NUMBER &&
        !memchr(layout->body.at, '.', layout->body.end - layout->body.at))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "line %" PRId64 ", column 1: is this one column with decimal commas, or two "
                       "columns? Make the first line \"sep=;\" for one, or name both",
                       layout->body.line);
    return true;
}

bool pf_csv_find_layout(const char *start, const char *end, pf_csv_layout *layout,
                        pinfeed_error *err)
{
    sample first;
    pf_csv_cursor text = {start, end, .line = 1};
    if (!pf_csv_take_stated_delimiter(&text))
        text.delimiter = find_delimiter(text, &first);
    take_sample(text, &first);
    *layout = (pf_csv_layout){.width = usual_width(&first)};
    if (layout->width == 0)
        return pf_fail(err, PINFEED_ERROR_DATA, "text with no number in its first %d rows",
                       first.count);
    layout->columns = calloc(layout->width, sizeof *layout->columns);
    if (!layout->columns)
        return pf_fail_memory(err);
    if (!vote_on_columns(&first, layout, err))
        return false;

    const row *last = &first.rows[first.count - 1];
    const row *header = find_header(&first, layout);
    const row *top = header ? header + 1 : first.rows;
    while (top <= last && !may_be_data(top, layout))
        top++;
    if (top > last)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "text with no table of numbers in its first %d rows", first.count);
    if (!header && top < last && is_numbered_header(top, last, layout))
        header = top++;

    layout->has_titles = top - first.rows > (header ? 1 : 0);
    layout->body = top->cursor;
    layout->body.in_row = false;
    if (header)
        name_columns(layout, header, lacks_corner(header, top, last, layout));
    trim_margins(layout, header);
    return !header || check_header(header, layout, err);
}
