#include "lib/source/manifest/labels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "lib/source/fields/vocabulary.h"
#include "lib/source/folder/classes.h"
#include "lib/source/images.h"

#define LARGEST_WHOLE 0x1p53
enum { MOST_LONE_CLASSES = 20 };

pf_label_type pf_cut_label_type(pf_cell *columns)
{
    const char *colon = memrchr(columns->text, ':', columns->length);
    pf_cell suffix =
        colon ? pf_cell_between(colon, columns->text + columns->length) : pf_cell_of(NULL);
    int type = pf_cell_take(&suffix, ":names,:i64,:f32");
    if (!type || suffix.length > 0)
        return PF_AS_FOUND;
    columns->length = (size_t)(colon - columns->text);
    return (pf_label_type)type;
}

/* ---- One column's distinct labels ---- */

typedef enum look { WORD, WHOLE, FRACTION, MISSING, GARBLED, LOOK_COUNT } look;

typedef struct reader {
    pf_labels *labels;
    pf_table *table;
    size_t rows, column, paths;
    pf_label_type type;
    const char *class_list;
    const char *as_names; /* the remedy */

    pf_dictionary spellings; /* in the rows that are kept */
    pf_dictionary all;       /* in any row; in the end, the classes in the order of their labels */
    uint32_t first[LOOK_COUNT], count[LOOK_COUNT]; /* of the spellings */
    size_t phrases;                                /* those of three words or more */
    bool are_folders;                              /* each is a folder in its image's path */
    bool are_text;                                 /* some are written as no number would be */
} reader;

static look look_of(const pf_table *table, const char *text)
{
    pf_cell cell = pf_cell_of(text);
    pf_cell_kind kind = pf_table_kind(table, cell);
    if (kind == PF_CELL_NUMBER && strchr(text, ' ')) /* "16 100" is likelier two classes */
        return GARBLED;
    if (kind == PF_CELL_NUMBER)
        return !text[strspn(text, "+-'0123456789")] || pf_cell_is(cell, "true,false") ? WHOLE
                                                                                      : FRACTION;
    bool is_nested = strchr("[{", text[0]) && text[cell.length - 1] == text[0] + (']' - '[');
    return is_nested || kind == PF_CELL_GARBLED ? GARBLED
           : kind == PF_CELL_MISSING            ? MISSING
                                                : WORD;
}

/* Also "3.0" and "3,00", but not "3.000", which may be thousands. */
static bool whole_value(const char *text, int64_t *whole)
{
    double value, other;
    bool by_point = pf_cell_number(pf_cell_of(text), '.', &value);
    bool by_comma = pf_cell_number(pf_cell_of(text), ',', by_point ? &other : &value);
    if ((by_point ? by_comma && value != other : !by_comma) || fabs(value) >= LARGEST_WHOLE)
        return false;
    *whole = (int64_t)value;
    return (double)*whole == value;
}

static bool is_folder_in(pf_cell path, const char *name)
{
    for (const char *at = path.text, *start = at; at < path.text + path.length; at++) {
        if (*at != '/' && *at != '\\')
            continue;
        if (pf_cells_equal((pf_cell){start, (size_t)(at - start)}, pf_cell_of(name)))
            return true;
        start = at + 1;
    }
    return false;
}

/* Cuts the path down to the name of the folder that holds its file, which may be none. */
static const char *folder_of(char *path)
{
    const char *folder = "";
    for (char *rest, *name = strtok_r(path, "/\\", &rest), *next; name; name = next)
        folder = (next = strtok_r(NULL, "/\\", &rest)) && strcmp(name, ".") != 0 ? name : folder;
    return folder;
}

/* Blames the first row that has the spelling. */
static bool fail_spelling(const reader *self, uint32_t number, const char *cause,
                          const char *remedy)
{
    for (size_t row = 0; pf_table_next(self->table) && self->labels->spellings[row] != number;)
        row++;
    return pf_table_fail(self->table, self->column, "%s%s", cause, remedy);
}

static bool add_row(reader *self, uint32_t *number)
{
    pf_table *table = self->table;
    char text[PATH_MAX];
    if (!pf_table_text(table, self->column, text))
        return false;
    const char *label = self->column == self->paths ? folder_of(text) : text;
    if (table->is_left_out)
        return !*label || table->columns[self->column].traits & PF_SELECTS ||
               (self->type != PF_AS_NAMES && look_of(table, label) == MISSING) ||
               pf_dictionary_add(&self->all, label, &(uint32_t){0}, table->err);
    if (!*label)
        return pf_table_fail(table, self->column, "%s, or remove the row",
                             label == text ? "is no label; fill it in" : "has no folder; add one");
    size_t known = self->spellings.names.count;
    self->are_folders = self->are_folders && is_folder_in(pf_table_cell(table, self->paths), label);
    if (!pf_dictionary_add(&self->spellings, label, number, table->err))
        return false;
    if (*number < known)
        return true;
    if (pf_cell_is_image(pf_cell_of(label)))
        return pf_table_fail(table, self->column,
                             "is an image and no label; for masks, set mask_column");
    look which = look_of(table, label);
    self->first[which] = self->count[which]++ ? self->first[which] : *number;
    self->phrases += strchr(label, ' ') != strrchr(label, ' ');
    self->are_text |= (label[0] == '0' && label[1]) || table->columns[self->column].is_string;
    return pf_dictionary_add(&self->all, label, &(uint32_t){0}, table->err);
}

/* ---- The two readings of a class ---- */

/* Those of the list, or else the labels in ImageFolder's order. */
static bool name_classes(reader *self)
{
    pinfeed_error *err = self->table->err;
    pf_names names = pf_dictionary_finish(&self->all);
    pf_names_sort(&names, 0);
    const pf_names *order = self->class_list ? &self->labels->class_names : &names;
    bool ok = true;
    for (size_t n = 0; ok && n < order->count; n++)
        ok = pf_dictionary_add(&self->all, pf_names_at(order, n), &(uint32_t){0}, err);
    pf_names_free(&names);
    return ok;
}

static bool number_classes(reader *self)
{
    pf_labels *labels = self->labels;
    bool by_name = self->type == PF_AS_NAMES;
    for (uint32_t n = 0; n < self->spellings.names.count; n++) {
        const char *spelling = pf_names_at(&self->spellings.names, n);
        int64_t *label = &labels->classes[n];
        *label = pf_dictionary_find(&self->all, spelling);
        if (!by_name && !whole_value(spelling, label))
            return fail_spelling(self, n, "is not plainly a whole number of up to 15 digits", "");
        if (self->class_list && (*label < 0 || *label >= labels->class_count))
            return fail_spelling(self, n,
                                 "is not in the class list, by name or by its place from 0",
                                 "; add it there, or remove its rows");
    }
    if (self->class_list)
        return true;
    int64_t label = (int64_t)self->all.names.count - 1;
    for (size_t n = 0; n < self->all.names.count; n++) {
        if (by_name || whole_value(pf_names_at(&self->all.names, n), &label))
            labels->class_count = PF_MAX(labels->class_count, label + 1);
    }
    labels->class_names = by_name ? pf_dictionary_finish(&self->all) : (pf_names){0};
    return self->are_folders ||
           pf_warn_of_twins(&labels->class_names, self->table->warnings, self->table->err);
}

/* ---- Choosing the type ---- */

/* "10" is class 10 as a number, but as a name it sorts before "2". */
static bool choose_for_digits(reader *self)
{
    uint32_t differs = PF_NO_ENTRY;
    bool any_is_name = false, all_are_places = true;
    for (uint32_t n = 0; n < self->spellings.names.count; n++) {
        const char *spelling = pf_names_at(&self->spellings.names, n);
        int64_t by_number = -1, by_name = pf_dictionary_find(&self->all, spelling);
        all_are_places &= whole_value(spelling, &by_number) && by_number >= 0 &&
                          by_number < self->labels->class_count;
        any_is_name |= by_name != PF_NO_ENTRY;
        differs = by_name != by_number ? PF_MIN(differs, n) : differs;
    }
    bool may_be_names = self->class_list ? any_is_name : self->are_folders || self->are_text;
    self->type = may_be_names ? PF_AS_NAMES : PF_AS_I64;
    return !may_be_names || differs == PF_NO_ENTRY ||
           (self->class_list && (self->are_folders || !all_are_places)) ||
           fail_spelling(self, differs,
                         "could be a class's number or its name, and the labels would differ; add "
                         ":i64 to keep the numbers, or to label them as folders are, ",
                         self->as_names);
}

static bool choose_type(reader *self)
{
    const uint32_t *count = self->count, *first = self->first;
    size_t numbers = count[WHOLE] + count[FRACTION], distinct = self->spellings.names.count;
    if (count[WHOLE] == distinct)
        return choose_for_digits(self);
    self->type = PF_AS_NAMES;
    if (self->class_list || self->are_folders)
        return true;
    if (count[MISSING])
        return fail_spelling(self, first[MISSING],
                             "looks like a missing label; remove the row, or if it is a class, ",
                             self->as_names);
    if (count[GARBLED])
        return fail_spelling(self, first[GARBLED],
                             "is not one plain number; give each number a column of its own, or if "
                             "this is a class, ",
                             self->as_names);
    if (numbers && count[WORD])
        return fail_spelling(
            self,
            first[count[WORD] <= numbers ? WORD
                  : count[WHOLE]         ? WHOLE
                                         : FRACTION],
            "makes the labels a mix of numbers and words; correct it, or if all are classes, ",
            self->as_names);
    self->type = numbers ? PF_AS_F32 : PF_AS_NAMES;
    bool too_many = distinct > MOST_LONE_CLASSES || (distinct > 1 && 2 * self->phrases > distinct);
    return numbers || !too_many || 10 * distinct <= 9 * self->rows ||
           fail_spelling(self, 0,
                         "is no class: nearly every row is its own class, as with ids, captions or "
                         "boxes; choose another column or none, or if these are classes, ",
                         self->as_names);
}

/* Leaves the labels unmade if the type turns out to be f32. */
static bool read_classes(reader *self)
{
    pf_labels *labels = self->labels;
    pf_table *table = self->table;
    if (!(labels->spellings = calloc(self->rows + 1, sizeof *labels->spellings)))
        return pf_fail_memory(table->err);
    for (size_t row = 0; pf_table_next_of_all(table); row += !table->is_left_out) {
        if (!add_row(self, &labels->spellings[row]))
            return false;
    }
    size_t distinct = self->spellings.names.count;
    if (!(labels->classes = calloc(distinct + 1, sizeof *labels->classes)))
        return pf_fail_memory(table->err);
    bool are_measures = self->count[FRACTION] && !self->count[WORD] && !self->type &&
                        !self->class_list && !self->are_folders;
    if ((!are_measures && !name_classes(self)) || (!self->type && !choose_type(self)) ||
        (self->type != PF_AS_F32 && !number_classes(self)))
        return false;
    labels->bytes = self->rows * sizeof *labels->spellings + distinct * sizeof *labels->classes +
                    pf_names_trim(&labels->class_names);
    return true;
}

static bool read_values(pf_labels *labels, pf_table *table, size_t rows, bool may_be_missing)
{
    pf_labels_free(labels);
    labels->width = table->chosen_count;
    labels->bytes = pf_mul(rows, labels->width * sizeof *labels->values);
    if (!pf_allowance_fits(table->allowance, labels->bytes, table->err))
        return false;
    float *out = labels->values = calloc(rows, labels->width * sizeof *out);
    while (!table->mark && pf_table_next(table))
        pf_table_look_for_mark(table);
    for (pf_table_rewind(table); out && pf_table_next(table);) {
        for (const size_t *at = table->chosen; at < table->chosen + labels->width; at++) {
            double value;
            if (!pf_table_number(table, *at, &value))
                return false;
            if (fabs(value) > FLT_MAX)
                return pf_table_fail(table, *at, "is infinite, or too large for f32");
            if (isnan(value) && !may_be_missing)
                return pf_table_fail(
                    table, *at,
                    "is no label; fill it in, or end label_columns with :f32 to get NaN");
            *out++ = (float)value;
        }
    }
    return out || pf_fail_memory(table->err);
}

bool pf_labels_read(pf_labels *labels, pf_table *table, size_t rows, size_t paths,
                    pf_label_type type)
{
    reader self = {labels,
                   table,
                   rows,
                   table->chosen[0],
                   paths,
                   table->chosen_count > 1 ? PF_AS_F32 : type,
                   pf_class_list_path(table->options),
                   table->is_manifest ? "end label_columns with :names"
                                      : "give it as FILE:COLUMN:names",
                   .are_folders = table->is_manifest};
    if (self.class_list &&
        !pf_classes_read(self.class_list, table->encoding, &labels->class_names, table->err))
        return false;
    labels->class_count = (int64_t)labels->class_names.count;
    labels->bytes = pf_names_trim(&labels->class_names);
    if (table->chosen_count == 0)
        return true;
    if (self.type != type && type != PF_AS_FOUND)
        return pf_fail(table->err, PINFEED_ERROR_USAGE,
                       "several columns of labels can only be f32");
    bool ok = self.type == PF_AS_F32 || read_classes(&self);
    pf_dictionary_free(&self.spellings);
    pf_dictionary_free(&self.all);
    if (ok && self.type == PF_AS_F32 && self.class_list)
        return pf_fail(table->err, PINFEED_ERROR_USAGE,
                       "the option `classes` does not go with labels that are f32; leave it out");
    return ok && (self.type != PF_AS_F32 || read_values(labels, table, rows, type == PF_AS_F32));
}

void pf_labels_free(pf_labels *labels)
{
    free(labels->spellings);
    free(labels->classes);
    pf_names_free(&labels->class_names);
    free(labels->values);
    *labels = (pf_labels){0};
}
