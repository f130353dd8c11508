#include "lib/source/manifest/labels.h"

#include <math.h>
#include <stdlib.h>

#include "lib/source/folder/classes.h"
#include "workers/base/dictionary.h"
#include "workers/base/digest.h"
#include "workers/formats/table/csv_cell.h"
#include "workers/formats/table/manifest_numbers.h"
#include "workers/formats/table/manifest_words.h"

#define AS_NAMES "end label_columns with :names"
#define LARGEST_WHOLE 0x1p53

/* ---- What a label looks like ---- */

typedef enum look { WORD, WHOLE, FRACTION, MISSING, GARBLED, LOOK_COUNT } look;

/* Numbers with signs and no letter, such as "12%" or a list of classes, but not a range of ages. */
static bool is_garbled(pf_csv_cell cell, const char *text)
{
    bool has_letter = false;
    for (const char *at = text; *at; at++)
        has_letter |= (uint8_t)*at >= 0x80 || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z');
    bool is_nested = (text[0] == '[' && text[cell.length - 1] == ']') ||
                     (text[0] == '{' && text[cell.length - 1] == '}');
    return is_nested || (pf_csv_kind_of(cell) == PF_CSV_MALFORMED && (!has_letter || *text == '#'));
}

static look look_of(const char *text)
{
    pf_csv_cell cell = {text, strlen(text)};
    const char *digits = text + (*text == '-' || *text == '+');
    if ((*digits && !digits[strspn(digits, "0123456789")]) || pf_csv_is(cell, "true") ||
        pf_csv_is(cell, "false"))
        return WHOLE;
    if (is_garbled(cell, text))
        return GARBLED;
    pf_csv_kind kind = pf_csv_kind_of(cell);
    if (kind == PF_CSV_NUMBER) /* "16 100" is likelier two classes than thousands */
        return strchr(text, ' ') ? GARBLED : FRACTION;
    return kind == PF_CSV_MISSING ? MISSING : WORD;
}

/* Also "3.0" and "3,00", but not "3.000", which may be thousands. */
static bool whole_value(const char *text, int64_t *whole)
{
    pf_csv_cell cell = {text, strlen(text)};
    double by_point = NAN, by_comma = NAN;
    bool has_point = pf_csv_number(cell, '.', &by_point);
    bool has_comma = pf_csv_number(cell, ',', &by_comma);
    double value = has_point ? by_point : by_comma;
    if (!(has_point || has_comma) || (has_point && has_comma && by_point != by_comma) ||
        fabs(value) >= LARGEST_WHOLE)
        return false;
    *whole = (int64_t)value;
    return (double)*whole == value;
}

static bool is_folder_in(const char *path, const char *name)
{
    size_t length = strlen(name);
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        if ((size_t)(slash - path) == length && memcmp(path, name, length) == 0)
            return true;
    }
    return false;
}

/* ---- One column's distinct labels ---- */

typedef struct survey {
    const pf_label_request *request;
    pf_labels *labels;
    pinfeed_error *err;

    pf_dictionary spellings;
    uint32_t first[LOOK_COUNT]; /* the first spelling of each look, or PF_NO_ENTRY */
    size_t count[LOOK_COUNT];
    bool are_folders;      /* each is a folder in its image's path */
    bool are_text;         /* some are written as no number would be */
    pf_dictionary classes; /* the names, once they are known, in the order of their labels */
} survey;

static const char *spelling_of(const survey *self, uint32_t number)
{
    return pf_names_at(&self->spellings.names, number);
}

static bool has(const survey *self, look which)
{
    return self->count[which] > 0;
}

/* Blames the first row that has the spelling. */
static bool fail_spelling(const survey *self, uint32_t number, const char *cause)
{
    pf_table table = self->request->table;
    for (size_t row = 0; pf_table_next(&table, NULL) == PINFEED_OK; row++) {
        if (self->labels->spellings[row] == number)
            break;
    }
    return pf_table_fail(&table, self->request->columns->labels[0], cause, self->err);
}

static bool survey_row(survey *self, const pf_table *table, size_t row)
{
    size_t column = self->request->columns->labels[0];
    pf_table_text label;
    if (!pf_table_get(table, column, &label, self->err))
        return false;
    if (label.length == 0)
        return pf_table_fail(table, column, "is no label; fill it in, or remove the row",
                             self->err);
    size_t known = self->spellings.names.count;
    uint32_t *number = &self->labels->spellings[row];
    if (!pf_dictionary_add(&self->spellings, label.text, number, self->err))
        return false;
    self->are_folders =
        self->are_folders && is_folder_in(pf_paths_folder(self->request->images, row), label.text);
    if (*number < known)
        return true;

    if (pf_ends_like_image((pf_csv_cell){label.text, label.length}))
        return pf_table_fail(table, column, "is an image and no label; for masks, set mask_column",
                             self->err);
    look which = look_of(label.text);
    self->first[which] = PF_MIN(self->first[which], *number);
    self->count[which]++;
    self->are_text |= (label.text[0] == '0' && label.length > 1) ||
                      (table->format == PF_TABLE_JSON && pf_jsonl_is_string(table->cells[column]));
    return true;
}

static bool survey_rows(survey *self)
{
    pf_labels *labels = self->labels;
    labels->spellings = calloc(self->request->images->files.count, sizeof *labels->spellings);
    if (!labels->spellings)
        return pf_fail_memory(self->err);
    pf_table table = self->request->table;
    for (size_t row = 0; pf_table_next(&table, NULL) == PINFEED_OK; row++) {
        if (!survey_row(self, &table, row))
            return false;
    }
    labels->spelling_count = self->spellings.names.count;
    labels->classes = calloc(labels->spelling_count + 1, sizeof *labels->classes);
    return labels->classes || pf_fail_memory(self->err);
}

/* ---- The two readings of a class ---- */

/* Those of the list, or else the labels in ImageFolder's order. */
static bool name_classes(survey *self)
{
    const char *list = self->request->class_list;
    pf_names names = {0};
    bool ok = !list || pf_classes_read(list, PF_AS_UTF8, &names, self->err);
    for (uint32_t n = 0; ok && !list && n < self->labels->spelling_count; n++)
        ok = pf_names_add(&names, spelling_of(self, n), self->err);
    if (!list)
        pf_names_sort(&names, 0);
    uint32_t label;
    for (size_t n = 0; ok && n < names.count; n++)
        ok = pf_dictionary_add(&self->classes, pf_names_at(&names, n), &label, self->err);
    pf_names_free(&names);
    return ok;
}

static bool is_below_classes(const survey *self, int64_t label)
{
    return !self->request->class_list || (label >= 0 && label < (int64_t)self->classes.names.count);
}

/* A class that is spelled in two ways shifts the label of every later one. */
static bool warn_of_twins(const survey *self)
{
    pf_dictionary keys = {0};
    bool ok = true;
    for (uint32_t n = 0, twin; n < self->labels->spelling_count; n++) {
        char key[PATH_MAX];
        pf_spelling_key(spelling_of(self, n), key);
        ok = pf_dictionary_add(&keys, key, &twin, self->err);
        if (ok && twin != n)
            pf_warn(self->request->warnings,
                    "\"%s\" and \"%s\" are two classes, but differ only in case, signs or accents",
                    spelling_of(self, twin), spelling_of(self, n));
        if (!ok || twin != n)
            break;
    }
    pf_dictionary_free(&keys);
    return ok;
}

static bool label_by_name(survey *self)
{
    pf_labels *labels = self->labels;
    for (uint32_t n = 0; n < labels->spelling_count; n++) {
        uint32_t label = pf_dictionary_find(&self->classes, spelling_of(self, n));
        if (label == PF_NO_ENTRY)
            return fail_spelling(self, n,
                                 "is not in the class list; add it there, or remove its rows");
        labels->classes[n] = label;
    }
    labels->class_count = (int64_t)self->classes.names.count;
    labels->class_names = pf_dictionary_finish(&self->classes);
    return self->request->class_list || self->are_folders || warn_of_twins(self);
}

static bool label_by_number(survey *self)
{
    pf_labels *labels = self->labels;
    for (uint32_t n = 0; n < labels->spelling_count; n++) {
        if (!whole_value(spelling_of(self, n), &labels->classes[n]))
            return fail_spelling(self, n, "is not plainly a whole number of up to 15 digits");
        if (!is_below_classes(self, labels->classes[n]))
            return fail_spelling(
                self, n, "is no name in the class list, nor the number of one, counted from 0");
        labels->class_count = PF_MAX(labels->class_count, labels->classes[n] + 1);
    }
    if (self->request->class_list) {
        labels->class_count = (int64_t)self->classes.names.count;
        labels->class_names = pf_dictionary_finish(&self->classes);
    }
    return true;
}

/* ---- Choosing the type ---- */

/* "10" is class 10 as a number, but as a name it sorts before "2". */
static bool choose_for_digits(const survey *self, pf_label_type *type)
{
    uint32_t differs = PF_NO_ENTRY;
    bool any_is_name = false, all_are_numbers = true;
    for (uint32_t n = 0; n < self->labels->spelling_count; n++) {
        int64_t by_number = -1;
        uint32_t by_name = pf_dictionary_find(&self->classes, spelling_of(self, n));
        all_are_numbers &=
            whole_value(spelling_of(self, n), &by_number) && is_below_classes(self, by_number);
        any_is_name |= by_name != PF_NO_ENTRY;
        if (by_name != by_number)
            differs = PF_MIN(differs, n);
    }
    bool has_list = self->request->class_list;
    bool may_be_names = has_list ? any_is_name : self->are_folders || self->are_text;
    *type = may_be_names ? PF_LABEL_NAMES : PF_LABEL_I64;
    if (!may_be_names || differs == PF_NO_ENTRY ||
        (has_list && (self->are_folders || !all_are_numbers)))
        return true;
    return fail_spelling(
        self, differs,
        "could be a class's number or its name, and the labels would differ; " AS_NAMES
        " to label them as folders are, or with :i64 to keep the numbers");
}

static bool choose_type(const survey *self, pf_label_type *type)
{
    bool has_numbers = has(self, WHOLE) || has(self, FRACTION);
    bool has_text = has(self, WORD) || has(self, MISSING) || has(self, GARBLED);
    if (!has_text && !has(self, FRACTION))
        return choose_for_digits(self, type);
    *type = PF_LABEL_NAMES;
    if (self->request->class_list || self->are_folders)
        return true;
    if (has(self, MISSING))
        return fail_spelling(
            self, self->first[MISSING],
            "looks like a missing label; remove the row, or if it is a class, " AS_NAMES);
    if (has(self, GARBLED))
        return fail_spelling(self, self->first[GARBLED],
                             "is not one plain number; give each number a column of its own, or if "
                             "this is a class, " AS_NAMES);
    if (has_numbers && has_text) {
        uint32_t number = PF_MIN(self->first[WHOLE], self->first[FRACTION]);
        bool words_are_rarer = self->count[WORD] <= self->count[WHOLE] + self->count[FRACTION];
        return fail_spelling(self, words_are_rarer ? self->first[WORD] : number,
                             "makes the labels a mix of numbers and words; correct it, or if all "
                             "are classes, " AS_NAMES);
    }
    *type = has_text ? PF_LABEL_NAMES : PF_LABEL_F32;
    return true;
}

/* Leaves the labels unmade if the type turns out to be f32. */
static bool read_classes(survey *self, pf_label_type *type)
{
    memset(self->first, 0xff, sizeof self->first);
    if (!survey_rows(self))
        return false;
    bool may_be_names = self->request->class_list || self->are_folders || *type == PF_LABEL_NAMES ||
                        has(self, WORD) || (self->are_text && !has(self, FRACTION));
    if ((may_be_names && !name_classes(self)) ||
        (*type == PF_LABEL_ANY && !choose_type(self, type)))
        return false;
    return *type == PF_LABEL_F32 ||
           (*type == PF_LABEL_NAMES ? label_by_name : label_by_number)(self);
}

bool pf_labels_read(pf_labels *labels, const pf_label_request *request, pinfeed_error *err)
{
    const pf_columns *columns = request->columns;
    if (columns->label_count == 0) {
        bool ok = !request->class_list ||
                  pf_classes_read(request->class_list, PF_AS_UTF8, &labels->class_names, err);
        labels->class_count = (int64_t)labels->class_names.count;
        return ok;
    }
    pf_label_type type = columns->label_count > 1 ? PF_LABEL_F32 : columns->label_type;
    if (type != PF_LABEL_F32) {
        survey self = {request, labels, err, .are_folders = true};
        bool ok = read_classes(&self, &type);
        pf_dictionary_free(&self.spellings);
        pf_dictionary_free(&self.classes);
        if (!ok || type != PF_LABEL_F32)
            return ok;
        pf_labels_free(labels);
    }
    if (request->class_list)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the option `classes` does not go with labels that are f32; leave it out");
    labels->width = columns->label_count;
    labels->values = calloc(request->images->files.count, labels->width * sizeof *labels->values);
    return labels->values ? pf_table_read_numbers(request->table, columns, labels->values, err)
                          : pf_fail_memory(err);
}

uint64_t pf_labels_digest(const pf_labels *labels, size_t rows, uint64_t digest)
{
    for (size_t row = 0; labels->spellings && row < rows; row++)
        digest = pf_digest_number(digest, (uint64_t)pf_labels_class(labels, row));
    return pf_digest_bytes(digest, labels->values, rows * labels->width * sizeof *labels->values);
}

size_t pf_labels_trim(pf_labels *labels, size_t rows)
{
    return pf_names_trim(&labels->class_names) + labels->spelling_count * sizeof *labels->classes +
           rows * (labels->spellings ? sizeof *labels->spellings
                                     : labels->width * sizeof *labels->values);
}

void pf_labels_free(pf_labels *labels)
{
    free(labels->spellings);
    free(labels->classes);
    pf_names_free(&labels->class_names);
    free(labels->values);
    *labels = (pf_labels){0};
}
