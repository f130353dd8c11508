/* Works out how delimited text is laid out, from its first rows: the delimiter, what each column
 * holds, the header, and where the data starts. */
#include <inttypes.h>

#include "workers/formats/table/table.h"

enum { SAMPLE_ROWS = 200, MOST_SPARSE_TITLES = 2, FIRST_YEAR = 1800, LAST_YEAR = 2200 };
enum { FEWEST_ROWS = 10, BYTES_FOR_DELIMITER = 1 << 17 };
enum { NAMED_FOR_PATHS = PF_NAMED_PATH | PF_NAMED_ID };
_Static_assert(SAMPLE_ROWS <= UINT8_MAX, "a byte counts a column's votes");

typedef struct row {
    pf_cursor start, end;
    pf_cursor comment;           /* the last one above it, from after its # */
    pf_cell first;               /* after any margin */
    size_t cells, filled, reach; /* the last counts those up to the last that is filled */
    size_t covered;              /* those that are filled, in columns that are */
    size_t kinds[PF_CELL_KINDS];
    pf_cell_kind last; /* of the last that is filled */
    bool is_apart;     /* an empty row is above it */
    size_t values;     /* what marks a row of data: images in a manifest, else numbers and dates */
    unsigned names;    /* what its cells would say as a header; PF_TAKEN for one that is wanted */
    size_t path_at;
    size_t whole, years;     /* its numbers in bare digits, and those that could be years */
    size_t lowest, counting; /* the first of them, and how many count on from it */

    /* In the columns of numbers, dates and images, once those are known */
    size_t agreeing, words;
    pf_cell word;       /* the last of those */
    bool is_anchored;   /* it has a date or an image where the others do */
    bool lacks_anchor;  /* it has a word there */
    bool has_two_words; /* that differ */
} row;

/* The first rows that are not empty. */
typedef struct sample {
    pf_table *table;
    row rows[SAMPLE_ROWS], *stop;
    const row *body; /* below the last empty row that has no data above it */
    size_t values;
    size_t used; /* columns that are not empty */
    bool has_dates;
    bool has_kinds; /* some column can tell a header from a row; else only names can */
} sample;

/* ---- Looking at rows ---- */

static void survey_cell(const pf_table *table, row *next, pf_cell cell, pf_cell_kind kind)
{
    next->kinds[kind]++;
    next->first = next->first.length || next->cells > table->margin ? next->first : cell;
    next->last = cell.length ? kind : next->last;
    next->reach = cell.length ? next->cells + 1 : next->reach;
    size_t number;
    if (kind == PF_CELL_NUMBER && pf_cell_digits(cell, &number)) {
        next->lowest = next->whole ? next->lowest : number;
        next->counting += number == next->lowest + next->whole++;
        next->years += number >= FIRST_YEAR && number <= LAST_YEAR;
    } else if (kind == PF_CELL_WORD) {
        const char *path = table->options->path_column;
        bool is_path = path ? pf_cell_is(cell, path) : pf_usual_name(cell) == PF_NAMED_PATH;
        bool is_wanted = table->wanted && pf_cell_is(cell, table->wanted);
        next->names |= is_path ? PF_NAMED_PATH : is_wanted ? PF_TAKEN : pf_usual_name(cell);
        next->path_at = is_path ? next->cells : next->path_at;
    }
}

static row survey_row(const sample *self, pf_cursor *cursor)
{
    const pf_table *table = self->table;
    row next = {*cursor};
    for (pf_cell cell; pf_table_split(table, cursor, next.cells, &cell); next.cells++) {
        pf_cell_kind kind = pf_table_kind(table, cell), column = PF_CELL_EMPTY;
        survey_cell(table, &next, cell, kind);
        if (next.cells < table->width)
            column = table->columns[next.cells].kind;
        next.covered += cell.length && column != PF_CELL_EMPTY;
        if (!self->has_kinds || column == PF_CELL_EMPTY || column == PF_CELL_WORD)
            continue;
        if (kind == PF_CELL_DATE && column == kind && !pf_is_digit(*cell.text) &&
            pf_is_digit(*table->columns[next.cells].cell.text))
            kind = PF_CELL_WORD; /* "March 2024" above 2024-03-01 */
        bool is_word =
            kind != column && kind > (column == PF_CELL_IMAGE ? PF_CELL_MISSING : PF_CELL_NUMBER);
        next.agreeing += kind == column;
        next.words += is_word;
        next.is_anchored |= kind == column && column != PF_CELL_NUMBER;
        next.lacks_anchor |= is_word && column != PF_CELL_NUMBER;
        next.has_two_words |= is_word && next.word.length && !pf_cells_equal(next.word, cell);
        next.word = is_word ? cell : next.word;
    }
    next.end = *cursor;
    pf_cell rest = next.first; /* "#2,4,5" is no title, and reading the rows refuses it */
    next.is_anchored |= self->has_kinds && next.cells == table->width && pf_cell_take(&rest, "#") &&
                        rest.length > 0 && pf_is_digit(*rest.text) &&
                        pf_cell_kind_of(rest) == table->columns[0].kind;
    next.filled = next.cells - next.kinds[PF_CELL_EMPTY];
    size_t dates = next.filled > 1 ? next.kinds[PF_CELL_DATE] : 0; /* a lone one may be a title */
    next.values =
        table->is_manifest ? next.kinds[PF_CELL_IMAGE] : next.kinds[PF_CELL_NUMBER] + dates;
    return next;
}

/* Past FEWEST_ROWS, it stops at `most` bytes. */
static void take_sample(sample *self, char delimiter, size_t most)
{
    self->table->top.delimiter = delimiter;
    self->table->is_list = self->table->is_manifest && delimiter == ' ';
    self->stop = self->rows;
    self->values = 0;
    int64_t line = 0; /* the last that is not empty */
    for (pf_cursor at = self->table->top, comment = {0};
         self->stop < self->rows + SAMPLE_ROWS && pf_next_row(&at);) {
        if (pf_cell_take(&(pf_cell){at.at, (size_t)(at.end - at.at)}, "# ,#\n,#\r")) {
            if (at.at[1] == ' ') {
                comment = at;
                comment.at++;
            }
            line++;
            pf_skip_line(&at);
            continue;
        }
        row next = survey_row(self, &at);
        if (next.filled == 0 && next.cells > 1) /* but a lone "" is an empty value */
            continue;
        next.comment = comment;
        next.is_apart = next.start.line > line + 1;
        line = next.end.line;
        self->values += next.values;
        *self->stop++ = next;
        if (self->stop - self->rows >= FEWEST_ROWS && (size_t)(at.at - self->table->top.at) > most)
            break;
    }
}

static bool contains(const row *next, const char *text)
{
    return memmem(next->start.at, (size_t)(next->end.at - next->start.at), text, strlen(text));
}

/* ---- The delimiter and the columns ---- */

/* The one that sets the most values free, and then that splits the most rows. Blanks also stand
 * within cells, and so does a stated decimal mark, so they count less. */
static char find_delimiter(sample *self)
{
    const pf_table *table = self->table;
    char best = table->is_manifest ? ' ' : '\n';
    size_t best_score = 0;
    for (const char *each = table->is_manifest ? "\t;|, " : "\t;|, \n"; *each; each++) {
        take_sample(self, *each, BYTES_FOR_DELIMITER);
        size_t freed = 0, splits = 0, weight = *each == table->mark ? 1 : *each == ' ' ? 2 : 4;
        for (const row *next = self->rows; next < self->stop; next++) {
            freed += next->cells > 1 || *each == '\n' || table->is_list ? next->values : 0;
            bool is_prose = *each == ' ' ? !table->is_list
                                         : *each == ',' && self->values && contains(next, ", ");
            splits += next->cells > 1 && (next->values || !is_prose);
        }
        size_t score = freed ? freed * weight * 8 * SAMPLE_ROWS + splits : splits * weight;
        best = (char)(score > best_score ? *each : best);
        best_score = PF_MAX(score, best_score);
    }
    return best;
}

/* A list's path comes first, unless the option or a header says otherwise. */
static size_t find_path_in_list(sample *self)
{
    const char *stated = self->table->options->path_column;
    size_t number;
    if (pf_cell_digits(pf_cell_of(stated), &number) && number > 0)
        return PF_MIN(number - 1, PF_MOST_COLUMNS);
    take_sample(self, ' ', BYTES_FOR_DELIMITER);
    for (const row *next = self->rows; next + 1 < self->stop && next->values == 0; next++) {
        if (next->path_at &&
            (stated || (next[1].values && next[1].cells + next->path_at == next->cells)))
            return next->path_at;
    }
    return 0;
}

/* What is garbled counts as a number, so that it is refused and not left out. */
static pf_cell_kind winner_of(const uint8_t *votes)
{
    int numbers = votes[PF_CELL_NUMBER] + votes[PF_CELL_GARBLED], words = votes[PF_CELL_WORD];
    *(votes[PF_CELL_NUMBER] ? &numbers : &words) += votes[PF_CELL_SIGN];
    if (numbers >= words + votes[PF_CELL_DATE] + votes[PF_CELL_IMAGE])
        return numbers + votes[PF_CELL_MISSING] ? PF_CELL_NUMBER : PF_CELL_EMPTY;
    if (votes[PF_CELL_IMAGE] >= words + votes[PF_CELL_DATE])
        return PF_CELL_IMAGE;
    return votes[PF_CELL_DATE] >= words ? PF_CELL_DATE : PF_CELL_WORD;
}

static bool may_vote(const sample *self, const row *next)
{
    return next->values > 0 || self->values == 0;
}

static size_t vote_on_width(const sample *self)
{
    size_t width = 0, lead = 0;
    for (const row *next = self->rows; next < self->stop; next++) {
        width = lead == 0 && may_vote(self, next) ? next->cells : width;
        lead += !may_vote(self, next) ? 0 : next->cells == width ? 1 : -1;
    }
    return width;
}

/* The rows of the body say what each column holds. Then all rows are looked at in that light. */
static void vote_on_kinds(sample *self)
{
    pf_table *table = self->table;
    memset(table->columns, 0, table->width * sizeof *table->columns);
    for (const row *next = self->body; next < self->stop; next++) {
        pf_cursor cursor = next->start;
        pf_cell cell;
        bool counts = may_vote(self, next) && next->cells == table->width;
        for (size_t at = 0; counts && pf_table_split(table, &cursor, at, &cell); at++) {
            table->columns[at].votes[pf_table_kind(table, cell)]++;
            table->columns[at].cell = cell.length ? cell : table->columns[at].cell;
        }
    }
    self->used = self->has_dates = self->has_kinds = 0;
    for (size_t at = 0; at < table->width; at++) {
        pf_cell_kind kind = table->columns[at].kind = winner_of(table->columns[at].votes);
        if (kind == PF_CELL_EMPTY)
            continue;
        table->margin = self->used++ ? table->margin : at;
        table->fewest = table->is_list ? PF_MIN(at + 1, table->path_at + 2) : at + 1;
        self->has_dates |= kind == PF_CELL_DATE;
        self->has_kinds |= kind != PF_CELL_WORD;
    }
    /* The words of a list's labels do not keep to columns. */
    self->has_kinds &= !table->is_list || self->values > 0;
    take_sample(self, table->top.delimiter, SIZE_MAX);
}

/* ---- The header ---- */

static bool has_hash(const row *next)
{
    return next->filled > 0 && *next->start.at == '#';
}

static bool is_named(const sample *self, const row *next)
{
    bool is_weak = !self->has_kinds && self->table->is_manifest && self->table->width > 1;
    return next->names &
           (NAMED_FOR_PATHS | PF_TAKEN | (is_weak ? 0 : PF_NAMED_LABEL | PF_NAMED_MASK));
}

static bool is_data(const sample *self, const row *next)
{
    if (!self->has_kinds)
        return next->reach >= self->table->fewest && !is_named(self, next) && !has_hash(next);
    bool needs_image = self->table->is_manifest && self->values > 0;
    return next->is_anchored || (!needs_image && next->agreeing > 0 && next->words == 0 &&
                                 next->cells >= self->table->fewest);
}

static bool is_all_text(const row *next)
{
    return next->filled > 0 &&
           next->kinds[PF_CELL_WORD] + next->kinds[PF_CELL_DATE] == next->filled;
}

static bool is_misshapen(const sample *self, const row *next)
{
    return next->cells < self->table->fewest || next->reach > self->table->width;
}

static const row *find_body(const sample *self)
{
    const row *body = self->rows;
    for (const row *next = self->rows; self->has_kinds && next < self->stop; next++) {
        /* With an empty row below it too, the file may just be double-spaced. */
        body = next->is_apart && (next + 1 == self->stop || !next[1].is_apart) ? next : body;
        if (is_data(self, next) && (next->is_anchored || !is_misshapen(self, next)))
            return body;
    }
    return self->rows;
}

/* One name may head two columns, if the first has the rows' own names. */
static bool fits_as_header(const sample *self, const row *next)
{
    const pf_table *table = self->table;
    bool is_alone = next->filled == 1 && next->reach <= table->margin + 1;
    bool may_be_alone =
        self->used == 1 || (table->width == 2 && next->cells == 1 && !has_hash(next) &&
                            table->is_manifest == table->is_list);
    return next->cells + 1 >= table->fewest && (!is_alone || may_be_alone) &&
           (table->top.delimiter != ' ' || next->cells <= table->width);
}

/* Lines such as "Station,Oslo" pay no heed to the table's columns, and seldom come alone. */
static bool is_among_titles(const sample *self, const row *next)
{
    const row *below = PF_MIN(next + 1, self->stop - 1);
    size_t fewest = self->table->fewest;
    if (next->covered < next->filled && (next->covered < self->used || next->kinds[PF_CELL_NUMBER]))
        return true;
    if (self->table->is_manifest && next->cells < fewest && next < self->body)
        return true;
    if (next->filled == 1 && below > next && below->lacks_anchor)
        return true;
    return PF_MAX(next->reach, below->reach) < fewest && is_all_text(below) &&
           !below->is_anchored && !pf_cells_equal(next->word, below->word);
}

/* How well the row would do as the header; 0 if not at all. */
static size_t rank_as_header(const sample *self, const row *next)
{
    if (!fits_as_header(self, next))
        return 0;
    if (is_named(self, next) && (next->agreeing == 0 || (next->words && !next->is_anchored)))
        return next->covered + PF_MOST_COLUMNS;
    return next->words && !next->agreeing && !is_among_titles(self, next) ? next->covered : 0;
}

static bool may_be_missing(const row *next)
{
    return pf_cell_is(next->word, "nd,nr,n.a.,n.d.,bdl,nil,missing,unknown");
}

/* A capital first, and none in a later word. */
static bool is_sentence(const row *next)
{
    return next->first.length && *next->first.text >= 'A' && *next->first.text <= 'Z' &&
           next->word.length && *next->word.text >= 'a';
}

/* Of two rows as full, the upper mostly has the names, and the lower units or missing values. */
static bool is_title_of(const sample *self, const row *upper, const row *lower)
{
    bool is_narrow = self->used <= (has_hash(upper) || contains(upper, " ") ? 2 : 1) &&
                     (lower->filled >= upper->filled || contains(upper, " "));
    bool is_prose = upper->start.delimiter == ' ' && !lower->has_two_words && is_sentence(upper) &&
                    !is_sentence(lower);
    return self->table->is_manifest ||
           (!may_be_missing(lower) && (lower->is_apart || is_narrow || is_prose));
}

/* The fullest row of names above the first that is surely data. */
static const row *find_header(const sample *self)
{
    const row *header = NULL;
    size_t best = 0, sparse = 0;
    for (const row *next = self->rows; next < self->stop; next++) {
        bool ends_titles = next->covered < self->used && next + 1 < self->stop && next[1].is_apart;
        bool is_full = self->table->is_manifest || (2 * next->filled > self->used && !ends_titles);
        if (next >= self->body && is_data(self, next) && (is_full || ++sparse > MOST_SPARSE_TITLES))
            break;
        size_t rank = rank_as_header(self, next);
        if (rank > best ||
            (rank == best && header && self->has_kinds && is_title_of(self, header, next)))
            header = next;
        best = PF_MAX(best, rank);
    }
    return header;
}

/* A row below the header. The same word in every cell is likelier a missing value, unless the row
 * lacks the date or the name that the others have. */
static bool has_units(const sample *self, const row *next)
{
    const pf_table *table = self->table;
    bool is_nameless = self->has_dates || (next->first.length == 0 &&
                                           table->columns[table->margin].kind == PF_CELL_WORD);
    return !table->is_manifest && next->agreeing == 0 && !may_be_missing(next) &&
           (next->has_two_words || (is_nameless && next->words + next->kinds[PF_CELL_SIGN] > 0));
}

/* Whether a later row starts with the same cell, or likewise has no values amid the data. */
static bool has_its_like(const sample *self, const row *next)
{
    for (const row *other = PF_MAX(next + 1, self->body); other < self->stop; other++) {
        bool is_amid = other + 1 < self->stop && other[1].values;
        if (other->values ? pf_cells_equal(other->first, next->first)
                          : is_amid && !next->values && !other->words && !other->is_anchored)
            return true;
    }
    return false;
}

/* A row above a table with no header. One flaw may be a slip in a row of data, so it takes two:
 * text in place of a value, no value at all, another shape, or an empty row below. */
static bool is_title(const sample *self, const row *next)
{
    const pf_table *table = self->table;
    bool wants_header = table->options->header == PINFEED_HEADER_YES;
    if (table->is_manifest && self->values == 0 && !wants_header) /* it may be an image's id */
        return false;
    if (next->is_anchored || may_be_missing(next) ||
        (wants_header && next->covered == self->used && !is_misshapen(self, next)))
        return false;
    bool has_text = next->words > 0 && (next->agreeing == 0 || !pf_is_digit(*next->word.text));
    if (next < self->body)
        return has_text || (is_all_text(next) && next->first.length && !has_its_like(self, next)) ||
               ((is_all_text(next) || next->kinds[PF_CELL_WORD]) &&
                (is_misshapen(self, next) || next->covered < next->filled));
    if (next->reach > table->width) /* but "New York 5" is a row */
        return has_text &&
               (next->last != PF_CELL_NUMBER || table->columns[table->margin].kind != PF_CELL_WORD);
    if (next->cells < table->fewest)
        return has_text || next->agreeing == 0;
    if (next->start.delimiter == ' ' && next->agreeing > 0) /* "Report 2024" */
        return has_text && (next->has_two_words || (next->years && !self->stop[-1].years));
    return self->has_kinds && is_all_text(next) &&
           (next->covered < next->filled ||
            (next->filled == 1 && self->used > 1 && (has_text || table->is_manifest)));
}

static bool is_aside(const sample *self, const row *next, const row *header)
{
    if (has_hash(next) && (!header || has_hash(header)))
        return !is_data(self, next) && pf_cell_kind_of(next->first) == PF_CELL_WORD;
    return header ? has_units(self, next) : is_title(self, next);
}

/* Whether the first column counts the rows from `top` on, from 0 or 1. */
static bool counts_rows(const sample *self, const row *top)
{
    size_t number, first = top < self->stop && pf_cell_is(top->first, "1");
    for (const row *next = top; next < self->stop; next++) {
        if (!pf_cell_digits(next->first, &number) || number != first + (size_t)(next - top))
            return false;
    }
    return top + first < self->stop && self->used > 1;
}

static bool names_rows(const sample *self, const row *top)
{
    pf_cell_kind kind = self->table->columns[self->table->margin].kind;
    return kind == PF_CELL_NUMBER
               ? counts_rows(self, top)
               : kind != PF_CELL_IMAGE && top < self->stop && top->first.length > 0;
}

typedef enum verdict { DATA, IN_DOUBT, HEADER } verdict;

/* Columns are also named by numbers: by pandas as 0, 1, 2, by years, or by sensors' ids. */
static verdict judge_first_row(const sample *self, const row *top)
{
    if (!self->has_kinds || top->is_anchored)
        return DATA;
    const row *below = PF_MIN(top + 1, self->stop - 1);
    size_t numbers = top->kinds[PF_CELL_NUMBER];
    bool over_decimals = below->whole == 0, beside_text = top->kinds[PF_CELL_WORD] > 0;
    bool has_corner = numbers > 0 && top->first.length == 0 &&
                      self->table->margin + top->filled + 1 == top->reach &&
                      names_rows(self, top + 1);
    bool counts = numbers > 1 && top->counting == numbers && below->counting < numbers;
    bool by_pandas = counts && top->lowest == 0;
    bool has_years = numbers > 0 && top->years == numbers;
    bool by_years =
        has_years && below->years < numbers && (numbers > 1) + over_decimals + beside_text > 1;
    if ((has_corner && top->whole == numbers && !has_its_like(self, top)) ||
        (top->lacks_anchor && numbers > 1) ||
        (by_pandas && (top->words > 0 || numbers + over_decimals > 3)) ||
        (by_years && counts && beside_text))
        return HEADER;
    bool is_numbered_title = top->start.delimiter == ' ' && top->cells == 2 && beside_text &&
                             top->last == PF_CELL_NUMBER && top->whole > below->whole &&
                             below->is_apart && !has_its_like(self, top); /* "Run 3" */
    bool in_doubt = top->words > 0 || has_corner || by_years ||
                    (has_years && numbers > 1 && (counts || (beside_text && numbers > 2))) ||
                    (by_pandas && numbers + over_decimals > 2) ||
                    (is_all_text(top) && top->first.length && self->used > 1) ||
                    (beside_text && is_misshapen(self, top) && !self->table->is_list) ||
                    is_numbered_title;
    return in_doubt ? IN_DOUBT : DATA;
}

/* numpy.savetxt writes the names as a comment. So do people their remarks, so it must be asked
 * for, and the row below must look like the rest. */
static bool is_headed_by_comment(const sample *self, const row *top, row *names)
{
    const pf_table *table = self->table;
    pf_cursor cursor = top->comment;
    *names = survey_row(self, &cursor);
    bool is_stated = table->options->header == PINFEED_HEADER_YES &&
                     top->whole <= PF_MIN(top + 1, self->stop - 1)->whole;
    return names->cells == table->width && names->kinds[PF_CELL_WORD] == names->cells &&
           (is_stated || (!table->options->header && names->names & PF_TAKEN));
}

/* R and CelebA write no name over the rows' own names, which R quotes. */
static bool lacks_corner(const sample *self, const row *header, const row *top)
{
    const pf_table *table = self->table;
    if (header->filled + 1 != table->width || header->filled < header->cells ||
        table->columns[header->cells].kind == PF_CELL_EMPTY || top == self->stop)
        return false;
    if (table->is_manifest && !counts_rows(self, top))
        return table->is_list && !(header->names & NAMED_FOR_PATHS);
    pf_cursor second = top->start;
    pf_next_cell(&second, &(pf_cell){0});
    return names_rows(self, top) ||
           (*top->start.at == '"' && second.at < second.end && *second.at != '"');
}

static bool name_columns(const sample *self, const row *header, const row *top, bool is_headed)
{
    pf_table *table = self->table;
    pf_table_column *columns = table->columns;
    pf_cursor cursor = header->start;
    size_t at = lacks_corner(self, header, top);
    while (at < table->width && pf_next_cell(&cursor, &columns[at].name))
        at++;
    table->has_header = true;
    table->width = table->is_manifest && is_headed ? at : table->width;
    table->fewest = PF_MIN(table->fewest, table->width);
    pf_table_column *first = &columns[table->margin];
    if (first->kind != PF_CELL_NUMBER || table->width <= table->margin + 1)
        return true;
    if (first[1].name.length &&
        (columns->name.length + first->name.length == 0 || pf_cell_is(first->name, "unnamed: 0")))
        first->traits = PF_ROW_NUMBERS;
    return header->cells > 1 || cursor.delimiter != ',' || table->options->delimiter ||
           memchr(cursor.at, '.', (size_t)(cursor.end - cursor.at)) ||
           pf_fail(table->err, PINFEED_ERROR_DATA,
                   "line %" PRId64 ": is this one column with decimal commas, or two? For one, set "
                   "decimal to a comma; for two, set delimiter to a comma",
                   header->end.line + 1);
}

/* Two words after every path are two columns. If their number varies, they are one name. */
static void settle_list(pf_table *table, bool is_headed)
{
    size_t joined = table->path_at + 2;
    for (pf_cursor cursor = table->top;
         !is_headed && table->width > joined && pf_next_row(&cursor);) {
        bool is_comment = cursor.at < cursor.end && *cursor.at == '#';
        size_t count = 0;
        for (pf_cell cell; pf_table_split(table, &cursor, count, &cell);)
            count++;
        table->width = count == table->width || is_comment ? table->width : joined;
    }
    table->joins_rest = table->width == joined;
    table->fewest = table->width;
}

/* A table of numbers may mention an image in a title or a note. Kaggle's "id,label" lists images,
 * but an id among more columns is likelier to go with features. */
static bool seems_manifest(const sample *self, const row *header)
{
    size_t others = 0;
    for (const row *next = self->rows; next < self->stop; next++)
        others += !next->values && pf_cell_has_digit(pf_cell_between(next->start.at, next->end.at));
    return self->values >= PF_MAX(others, 1) ||
           (header && header + 1 < self->stop && header->names & (PF_NAMED_LABEL | PF_NAMED_Y) &&
            header[1].kinds[PF_CELL_NUMBER] < header[1].filled &&
            header->names & (header->filled == 2 ? NAMED_FOR_PATHS : PF_NAMED_PATH));
}

static bool find_top(const sample *self)
{
    pf_table *table = self->table;
    pinfeed_header stated = table->options->header;
    const row *header = stated == PINFEED_HEADER_NO ? NULL : find_header(self);
    const row *top = header ? header + 1 : self->rows;
    table->seems_manifest = seems_manifest(self, header);
    while (top < self->stop && is_aside(self, top, header))
        top++;
    row comment;
    if (!header && top < self->stop) {
        verdict first = judge_first_row(self, top);
        if (first == IN_DOUBT && !stated)
            return pf_fail(
                table->err, PINFEED_ERROR_DATA,
                "line %" PRId64
                ", which starts with \"%.*s\", could be a header, a title or a row of "
                "data; set header to yes or no, or for a title set skip_rows to %" PRId64,
                top->start.line, PF_SHOWN(top->first), top->end.line);
        if (first == HEADER && !stated)
            pf_warn(table->warnings, "line %" PRId64 " was taken for a header of numbered columns",
                    top->start.line);
        if (first == DATA && is_headed_by_comment(self, top, &comment))
            header = &comment;
        else if (stated ? stated == PINFEED_HEADER_YES : first == HEADER)
            header = top++;
    }
    bool is_headed = header && (!table->is_list || is_named(self, header)); /* or else a title */
    if (top < self->stop && top - self->rows > is_headed && !has_hash(self->rows))
        pf_warn(table->warnings, "the rows start at line %" PRId64 "; the text above was left out",
                top->start.line);
    if (!header && table->is_manifest && counts_rows(self, top))
        table->columns[table->margin].traits = PF_ROW_NUMBERS;
    table->top = header && header != &comment ? top[-1].end
                 : top < self->stop           ? top->start
                                              : (pf_cursor){table->top.end, table->top.end};
    if (header && !name_columns(self, header, top, is_headed))
        return false;
    if (table->is_list)
        settle_list(table, is_headed);
    return true;
}

bool pf_table_lay_out(pf_table *table)
{
    sample self = {table};
    pf_cursor *top = &table->top;
    pf_cell line = {top->at, (size_t)(top->end - top->at)};
    if (pf_cell_take(&line, "sep=") && line.length > 0) { /* as spreadsheets name it */
        top->delimiter = (char)(top->delimiter ? top->delimiter : line.text[0]);
        pf_skip_line(top);
    }
    char delimiter = (char)(top->delimiter ? top->delimiter : find_delimiter(&self));
    table->path_at = table->is_manifest && delimiter == ' ' ? find_path_in_list(&self) : 0;
    take_sample(&self, delimiter, SIZE_MAX);
    if (!pf_table_add_columns(table, vote_on_width(&self)))
        return false;
    self.body = self.rows;
    vote_on_kinds(&self);
    self.body = find_body(&self);
    if (self.body > self.rows) /* without the titles' numbers */
        vote_on_kinds(&self);
    return find_top(&self);
}
