/* A field of numbers. A cell has one, or several with blanks or commas between them, or lists in
 * brackets as JSON, Python and NumPy print them. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "lib/source/fields/leaf.h"
#include "workers/arrays/recast.h"
#include "workers/base/digest.h"

#define BETWEEN " \t\n,;"
#define LARGEST_WHOLE 0x1p53
enum { MOST_CLASSES = 1 << 24 };

/* ---- One cell ---- */

typedef struct number {
    double value;
    int64_t whole;  /* the same, if it `is_whole`; it may be more exact */
    bool is_whole;  /* by its value, as 3.0 is */
    bool in_digits; /* by its spelling */
} number;

typedef struct numbers {
    pf_shape shape;
    bool has_fraction, has_gap;
    bool is_code;    /* one starts with a 0 or is too long, as in an id */
    const char *why; /* one does not fit `out` */
    uint8_t *out;    /* where the next goes, as the shape's type; or NULL */
} numbers;

static bool read_number(pf_cell word, number *found, numbers *all)
{
    if (!pf_cell_number(word, '.', &found->value)) {
        *found = (number){NAN};
        all->has_gap = true;
        return pf_cell_kind_of(word) == PF_CELL_MISSING;
    }
    const char *digits = word.text + (*word.text == '-' || *word.text == '+');
    size_t length = strspn(digits, "0123456789");
    found->in_digits = digits + length == word.text + word.length;
    found->is_whole = fabs(found->value) < LARGEST_WHOLE && found->value == floor(found->value);
    found->whole = found->is_whole ? (int64_t)found->value : 0;
    if (found->in_digits && !found->is_whole) {
        errno = 0;
        found->whole = strtoll(word.text, NULL, 10);
        found->is_whole = errno == 0;
    }
    all->is_code |= found->in_digits && (!found->is_whole || (*digits == '0' && length > 1));
    all->has_fraction |= !found->is_whole || memchr(word.text, '.', word.length);
    return true;
}

static void store(numbers *all, number value)
{
    pinfeed_dtype dtype = all->shape.dtype;
    if (dtype == PINFEED_I64 && !value.is_whole)
        all->why = "is no whole number; correct it, or end the field with :f32";
    else if (dtype == PINFEED_F32 && isfinite(value.value) && fabs(value.value) > FLT_MAX)
        all->why = "is too large for f32; end the field with :f64";
    else if (dtype == PINFEED_F32)
        *(float *)all->out = (float)value.value;
    else
        memcpy(all->out, dtype == PINFEED_I64 ? (void *)&value.whole : &value.value,
               sizeof(double));
    all->out += pinfeed_dtype_size(dtype);
}

/* Gives `all` the cell's shape. False unless it has only numbers, in lists of equal lengths. */
static bool read_cell(const char *at, numbers *all)
{
    int64_t counts[PINFEED_MAX_DIMS] = {0}, lengths[PINFEED_MAX_DIMS] = {0};
    int depth = 0, deepest = -1;
    for (number value; *(at += strspn(at, BETWEEN));) {
        pf_cell word = {at, strcspn(at, BETWEEN "[]()")};
        at += PF_MAX(word.length, 1);
        if (word.length > 0) {
            if ((deepest >= 0 && depth != deepest) || !read_number(word, &value, all))
                return false;
            if (all->out)
                store(all, value);
            deepest = depth;
            counts[depth]++;
        } else if (strchr("[(", *word.text)) {
            if (depth + 2 == PINFEED_MAX_DIMS || depth == deepest)
                return false;
            counts[depth++]++;
            counts[depth] = 0;
        } else if (depth == 0 || !counts[depth] ||
                   (lengths[depth] && lengths[depth] != counts[depth])) {
            return false;
        } else {
            lengths[depth] = counts[depth];
            depth--;
        }
    }
    lengths[0] = counts[0];
    all->shape = (pf_shape){all->shape.dtype};
    for (int axis = counts[0] == 1; axis <= deepest; axis++)
        all->shape.dims[all->shape.ndim++] = lengths[axis];
    return depth == 0 && deepest >= 0;
}

static bool is_missing(const char *text)
{
    return !*text || (!pf_is_digit(*text) && pf_cell_kind_of(pf_cell_of(text)) == PF_CELL_MISSING);
}

bool pf_cells_are_numbers(const pf_request *request, bool *are_numbers, pinfeed_error *err)
{
    const pf_names *texts = &request->cells.texts;
    size_t counted = 0, words = 0, first_word = 0;
    numbers all = {0};
    for (size_t row = 0; !request->cells.are_strings && row < texts->count; row++) {
        const char *text = pf_names_at(texts, row);
        if (is_missing(text))
            continue;
        counted++;
        if (!read_cell(text, &all) && words++ == 0)
            first_word = row;
    }
    *are_numbers = 2 * words < counted && !all.is_code;
    return !*are_numbers || words == 0 ||
           pf_fail_cell(request, first_word, err,
                        "is not a number, as most others are; correct it, or end the field with "
                        ":text, :names or :tags");
}

/* ---- The leaf ---- */

typedef struct numbers_leaf {
    pf_field_leaf leaf;
    pf_source_ops ops; /* `label` only if it is that */
    uint8_t *values;
} numbers_leaf;

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    return PF_MAX(((const int64_t *)((const numbers_leaf *)source)->values)[index], -1);
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    const pf_shape *shape = &source->fields->shape;
    pf_recast how = {shape->dtype, run->columns->dtype, .kernels = pf_cast_kernels_for(run->simd)};
    int64_t size = (int64_t)pinfeed_dtype_size(shape->dtype),
            bytes = (int64_t)pf_shape_bytes(shape);
    for (int64_t i = 0; run->columns->data && i < run->count; i++) {
        const uint8_t *row = ((const numbers_leaf *)source)->values + run->indices[i] * bytes;
        pf_recast_line(&how, &(pf_line){row, bytes / size, {size, 1}}, pf_run_target(run, 0, i));
    }
    return true;
}

static void destroy(pinfeed_source *source)
{
    free(((numbers_leaf *)source)->values);
    pf_field_leaf_free(source);
}

static bool same_shape(const pf_shape *a, const pf_shape *b)
{
    return a->ndim == b->ndim && memcmp(a->dims, b->dims, sizeof a->dims) == 0;
}

/* A gap becomes NaN only if the type says that floats are meant. */
static bool find_shape(pf_field *field, const pf_request *request, pinfeed_error *err)
{
    const pf_names *texts = &request->cells.texts;
    bool may_have_gaps = request->type > PF_TYPE_I64 && request->type != PF_TYPE_NUMBERS;
    const char *first = NULL;
    numbers all = {0};
    for (size_t row = 0; row < texts->count; row++) {
        const char *text = pf_names_at(texts, row);
        bool is_there = !is_missing(text);
        if (is_there && !read_cell(text, &all))
            return pf_fail_cell(request, row, err,
                                "is not a number, nor a list of them; correct it");
        if ((all.has_gap || !is_there) && !may_have_gaps)
            return pf_fail_cell(request, row, err,
                                "lacks a value; fill it in, or end the field with :f32 to get NaN");
        if (is_there && first && !same_shape(&all.shape, &field->shape))
            return pf_fail_cell(request, row, err,
                                "has another count of numbers than \"%.60s\"; pad them all to one "
                                "length, or end the field with :tags or :text",
                                first);
        first = first || !is_there ? first : text;
        field->shape = all.shape;
    }
    field->shape.dtype = all.has_fraction ? PINFEED_F32 : PINFEED_I64;
    return first || pf_fail(err, PINFEED_ERROR_DATA, "no sample has a value for it");
}

static bool read_values(numbers_leaf *self, const pf_request *request, pinfeed_error *err)
{
    pf_field *field = self->leaf.fields;
    const pf_names *texts = &request->cells.texts;
    size_t bytes = pf_shape_bytes(&field->shape);
    if (!(self->values = calloc(texts->count, bytes)))
        return pf_fail_memory(err);
    numbers all = {field->shape, .out = self->values};
    for (size_t row = 0; row < texts->count; row++) {
        if (!is_missing(pf_names_at(texts, row)))
            read_cell(pf_names_at(texts, row), &all);
        while (all.out < self->values + (row + 1) * bytes)
            store(&all, (number){NAN});
        if (all.why)
            return pf_fail_cell(request, row, err, "%s", all.why);
    }
    field->castable = !field->coordinates || field->coordinates == PINFEED_KIND_ARRAY;
    field->digest = pf_digest_bytes(0, self->values, texts->count * bytes);
    self->leaf.base.resident_bytes += texts->count * bytes;
    return true;
}

static bool become_label(numbers_leaf *self, const pf_request *request, pinfeed_error *err)
{
    pinfeed_source *source = &self->leaf.base;
    self->ops.label = label_of;
    for (int64_t row = 0; row < source->count; row++) {
        if (label_of(source, row) >= MOST_CLASSES)
            return pf_fail_cell(request, (size_t)row, err,
                                "is too large for a class's number; end the field with :names or "
                                ":f32");
        source->class_count = PF_MAX(source->class_count, label_of(source, row) + 1);
    }
    return true;
}

pinfeed_source *pf_numbers_leaf(const pf_request *request, pinfeed_error *err)
{
    numbers_leaf *self =
        pf_field_leaf_new(sizeof *self, NULL, request, (int64_t)request->cells.texts.count, err);
    if (!self)
        return NULL;
    self->ops = (pf_source_ops){.fill = fill, .destroy = destroy};
    self->leaf.base.ops = &self->ops;
    pf_field *field = self->leaf.fields;
    bool ok = find_shape(field, request, err) && pf_field_declare(field, request->type, err) &&
              read_values(self, request, err);
    bool is_class = field->shape.dtype == PINFEED_I64 && field->shape.ndim == 0;
    return pf_field_leaf_finish(self, ok && (!is_class || !pf_request_is_label(request) ||
                                             become_label(self, request, err)));
}
