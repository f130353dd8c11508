/* Callback sources, called as a loader would call them. */
#include <math.h>
#include <stdalign.h>

#include "tests/lib/source/trees.h"

enum { ROWS = 3, MOST_BOXES = 4, COLUMNS = 5, ROW_BYTES = 64 };
enum { TAG, BOXES };

static const pinfeed_callback_field fields[] = {
    [TAG] = {sizeof fields[0], "tag", PINFEED_U64, 1, {4}},
    [BOXES] = {sizeof fields[0], "boxes", PINFEED_I16, 2, {MOST_BOXES, 2}, true, .pad = -7},
};

/* A slot that held something else before. */
typedef struct slot {
    alignas(PF_ARENA_ALIGN) uint8_t scratch[128];
    uint8_t data[COLUMNS][(1 + ROWS) * ROW_BYTES];
    pf_column columns[COLUMNS];
    int64_t indices[ROWS];
    pf_run run;
    pinfeed_error err;
} slot;

static pinfeed_source *open_run(slot *self, pinfeed_callbacks callbacks, int64_t first_index)
{
    callbacks.size = sizeof callbacks;
    callbacks.count = INT64_MAX;
    if (!callbacks.fields) {
        callbacks.fields = fields;
        callbacks.field_count = PF_COUNT(fields);
    }
    memset(self, 0xee, sizeof *self);
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &self->err);
    cr_assert(source, "%s", self->err.message);
    for (int i = 0; i < source->field_count; i++) {
        const pf_field *field = &source->fields[i];
        self->columns[i] = (pf_column){field->kind == PF_FIELD_VALUES ? self->data[i] : NULL,
                                       pf_shape_bytes(&field->shape), field->shape.dtype};
    }
    for (int i = 0; i < ROWS; i++)
        self->indices[i] = first_index + i;
    self->run = (pf_run){self->columns,
                         1,
                         ROWS,
                         self->indices,
                         .slices = 1,
                         .epoch = 5,
                         .epoch_key = 99,
                         .scratch = {self->scratch, sizeof self->scratch}};
    return source;
}

/* Sample i has i % 8 boxes, the last of which it leaves unwritten. */
static bool fill_boxes(void *user, pinfeed_sample *sample)
{
    (void)user;
    uint64_t *tag = sample->fields[TAG];
    tag[0] = (uint64_t)sample->index;
    tag[1] = (uint64_t)sample->epoch;
    tag[2] = sample->key;
    if (!pinfeed_sample_set_length(sample, BOXES, sample->index % 8))
        return false;
    int16_t *boxes = sample->fields[BOXES];
    for (int i = 0; i < 2 * (sample->lengths[BOXES] - 1); i++)
        boxes[i] = (int16_t)(i + 1);
    return true;
}

Test(callback, rows_are_written_padded_and_free_of_what_the_slot_held)
{
    static const int16_t boxes[ROWS][2 * MOST_BOXES] = {
        {1, 2, 0, 0, -7, -7, -7, -7}, {1, 2, 3, 4, 0, 0, -7, -7}, {1, 2, 3, 4, 5, 6, 0, 0}};
    const int64_t first = INT64_MAX - 5;
    slot s;
    pinfeed_source *source = open_run(&s, (pinfeed_callbacks){.fill = fill_boxes}, first);
    cr_assert_eq(source->field_count, 3);
    cr_assert_str_eq(source->fields[2].name, "boxes_length");
    cr_assert(source->ops->fill(source, &s.run, &s.err), "%s", s.err.message);
    for (int row = 0; row < ROWS; row++) {
        uint64_t tag[] = {(uint64_t)first + row, 5, pf_subkey(pf_run_key(&s.run, row), 1), 0};
        cr_assert_arr_eq(pf_run_target(&s.run, 0, row), tag, sizeof tag);
        cr_assert_arr_eq(pf_run_target(&s.run, 1, row), boxes[row], sizeof boxes[row]);
        cr_assert_eq(*(int64_t *)pf_run_target(&s.run, 2, row), 2 + row);
    }
    cr_assert_eq(s.data[0][0], 0xee);
    cr_assert_eq(*(uint8_t *)pf_run_target(&s.run, 1, ROWS), 0xee);
    pinfeed_source_close(source);
}

static bool fill_nothing(void *user, pinfeed_sample *sample)
{
    (void)user;
    return pinfeed_sample_set_length(sample, 0, 0);
}

Test(callback, a_pad_value_takes_the_field_s_type)
{
    static const struct {
        pinfeed_dtype dtype;
        double pad;
        uint64_t bits;
    } cases[] = {
        {PINFEED_U8, 255, 0xff},
        {PINFEED_I8, -128, 0x80},
        {PINFEED_BOOL, 1, 1},
        {PINFEED_I32, -100, 0xffffff9c},
        {PINFEED_I64, -0x1p63, 1ULL << 63},
        {PINFEED_U64, 0x1p63, 1ULL << 63},
        {PINFEED_F16, -1, 0xbc00},
        {PINFEED_BF16, -INFINITY, 0xff80},
        {PINFEED_F32, NAN, 0x7fc00000},
        {PINFEED_F64, 2, 1ULL << 62},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_callback_field field = {sizeof field, "x",  cases[i].dtype, 1,
                                        {7},          true, cases[i].pad};
        slot s;
        pinfeed_source *source =
            open_run(&s, (pinfeed_callbacks){.fields = &field, 1, .fill = fill_nothing}, 0);
        cr_assert(source->ops->fill(source, &s.run, NULL));
        size_t size = pinfeed_dtype_size(field.dtype);
        for (size_t at = 0; at < 7 * ROWS; at++)
            cr_assert_arr_eq(s.data[0] + (7 + at) * size, &cases[i].bits, size, "case %zu", i);
        pinfeed_source_close(source);
    }
}

/* Goes wrong at sample 41, in the way that the word at `user` says. */
static bool misbehave(void *user, pinfeed_sample *sample)
{
    if (sample->index != 41)
        return pinfeed_sample_set_length(sample, BOXES, 0);
    if (strcmp(user, "complain") == 0)
        return pinfeed_sample_fail(sample, "row %d is\n%s", 3, "locked");
    if (strcmp(user, "overflow") == 0)
        return !pinfeed_sample_set_length(sample, BOXES, MOST_BOXES + 1);
    if (strcmp(user, "underflow") == 0)
        return pinfeed_sample_set_length(sample, BOXES, -1);
    if (strcmp(user, "confuse") == 0)
        return pinfeed_sample_set_length(sample, TAG, 1);
    if (strcmp(user, "stray") == 0) {
        sample->image = user;
        return pinfeed_sample_set_length(sample, BOXES, 0);
    }
    return strcmp(user, "forget") == 0;
}

Test(callback, a_failure_comes_with_its_cause_and_index)
{
    static const char *const cases[][2] = {
        {"complain", "sample 41: row 3 is\\x0alocked"},
        {"overflow", "`boxes` has 5 rows, and room for 4"},
        {"underflow", "-1 rows"},
        {"confuse", "not a padded field"},
        {"stray", "set `images`"},
        {"forget", "`boxes` has no length"},
        {"refuse", "gave no reason"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        slot s;
        pinfeed_source *source =
            open_run(&s, (pinfeed_callbacks){.fill = misbehave, .user = (void *)cases[i][0]}, 40);
        cr_assert_not(source->ops->fill(source, &s.run, NULL));
        cr_assert_not(source->ops->fill(source, &s.run, &s.err));
        cr_assert_eq(s.err.status, PINFEED_ERROR_CALLBACK);
        cr_assert_eq(s.err.index, 41);
        assert_mentions(s.err.message, cases[i][1]);
        pinfeed_source_close(source);
    }
}

/* Sample 4's image is too large for the buffer, and sample 2 has none. */
static bool fill_image(void *user, pinfeed_sample *sample)
{
    sample->image = sample->index == 2 ? NULL : sample->buffer;
    sample->image_size = 97 + (size_t)sample->index;
    return fill_boxes(user, sample);
}

static bool keep_first_box(void *user, pinfeed_sample *sample, const pinfeed_geometry *geometry)
{
    (void)user;
    int16_t *boxes = sample->fields[BOXES];
    boxes[0] = (int16_t)(boxes[0] - geometry->x);
    return sample->lengths[BOXES] == 3 && pinfeed_sample_set_length(sample, BOXES, 1);
}

Test(callback, an_image_is_handed_over_and_its_annotations_follow)
{
    pinfeed_callbacks callbacks = {.images = true, fill_image, keep_first_box, .buffer_size = 100};
    slot s;
    pf_image_ref image;
    pinfeed_source *source = open_run(&s, callbacks, 2);
    cr_assert(source->fields[0].kind == PF_FIELD_ENCODED && source->scratch_bytes >= 100);
    cr_assert(source->ops->fill(source, &s.run, &s.err));
    cr_assert(source->ops->image(source, &s.run, 1, &image, &s.err));
    cr_assert(image.data == s.scratch && image.size == 100);

    cr_assert_not(source->ops->image(source, &s.run, 0, &image, &s.err));
    assert_mentions(s.err.message, "gave no image");
    cr_assert_not(source->ops->image(source, &s.run, 2, &image, &s.err));
    assert_mentions(s.err.message, "raise buffer_size");

    static const int16_t moved[] = {-9, 2, -7, -7, -7, -7, -7, -7};
    cr_assert(source->ops->drawn(source, &s.run, 1, &(pinfeed_geometry){.x = 10}, &s.err));
    cr_assert_arr_eq(pf_run_target(&s.run, 2, 1), moved, sizeof moved);
    cr_assert_eq(*(int64_t *)pf_run_target(&s.run, 3, 1), 1);
    pinfeed_source_close(source);
}

static void count_call(void *user)
{
    ++*(int *)user;
}

Test(callback, names_are_copied_and_the_last_reference_destroys)
{
    char name[] = "cat";
    int destroyed = 0;
    pinfeed_callback_field field = {sizeof field, name, PINFEED_I64};
    pinfeed_callbacks callbacks = {.fields = &field,
                                   1,
                                   .fill = fill_nothing,
                                   .destroy = count_call,
                                   &destroyed,
                                   .class_count = 2,
                                   NAMES(name, "dog")};
    slot s;
    pinfeed_source *source = open_run(&s, callbacks, 0);
    name[0] = 'b';
    cr_assert_str_eq(source->fields[0].name, "cat");
    cr_assert_str_eq(pinfeed_source_class_name(source, 0), "cat");
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL),
                 PINFEED_ERROR_USAGE);
    pinfeed_source_close(pf_source_retain(source));
    cr_assert_eq(destroyed, 0);
    pinfeed_source_close(source);
    cr_assert_eq(destroyed, 1);
}

static void assert_refused(pinfeed_callbacks callbacks, const char *cause)
{
    pinfeed_error err;
    int destroyed = 0;
    callbacks.size = sizeof callbacks;
    callbacks.destroy = count_call;
    callbacks.user = &destroyed;
    cr_assert_null(pinfeed_source_callback(&callbacks, &err), "%s", cause);
    cr_assert_eq(err.status, PINFEED_ERROR_USAGE);
    assert_mentions(err.message, cause);
    cr_assert_eq(destroyed, 0);
}

Test(callback, bad_fields_are_refused)
{
    enum { SIZE = sizeof(pinfeed_callback_field) };
    static const struct {
        const char *cause;
        pinfeed_callback_field field;
    } cases[] = {
        {"set it to sizeof", {0, "x", PINFEED_U8}},
        {"field 1 has no name", {SIZE, "", PINFEED_U8}},
        {"already has a field `index`", {SIZE, "index", PINFEED_U8}},
        {"called `image`", {SIZE, "image", PINFEED_U8}},
        {"called `boxes_length`", {SIZE, "boxes_length", PINFEED_U8}},
        {"field `x`: it has no type", {SIZE, "x"}},
        {"ndim is 8", {SIZE, "x", PINFEED_U8, 8}},
        {"ndim is 0; it must be from 1", {SIZE, "x", PINFEED_U8, .padded = true}},
        {"shape[0] is 3 and ndim is 0", {SIZE, "x", PINFEED_U8, .shape = {3}}},
        {"shape[1] is 0", {SIZE, "x", PINFEED_U8, 2, {3}}},
        {"overflows", {SIZE, "x", PINFEED_F32, 2, {1LL << 31, 1LL << 31}}},
        {"set `padded`", {SIZE, "x", PINFEED_U8, 1, {3}, .pad = 1}},
        {"u8 cannot hold the pad value -1", {SIZE, "x", PINFEED_U8, 1, {3}, true, -1}},
        {"cannot hold", {SIZE, "x", PINFEED_I8, 1, {3}, true, 128}},
        {"cannot hold", {SIZE, "x", PINFEED_I32, 1, {3}, true, 0.5}},
        {"cannot hold", {SIZE, "x", PINFEED_I64, 1, {3}, true, NAN}},
        {"cannot hold", {SIZE, "x", PINFEED_F16, 1, {3}, true, -1e9}},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const pinfeed_callback_field pair[] = {fields[BOXES], cases[i].field};
        assert_refused((pinfeed_callbacks){.count = 1, pair, 2, true, fill_image}, cases[i].cause);
    }
}

Test(callback, bad_declarations_are_refused)
{
    static const char *const names[] = {"cat", NULL};
    static const struct {
        const char *cause;
        pinfeed_callbacks callbacks;
    } cases[] = {
        {"`fill`", {.count = 1, fields, 2}},
        {"`count`", {.count = 0, fields, 2, .fill = fill_boxes}},
        {"field_count is 0", {.count = 1, fields, 0, .fill = fill_boxes}},
        {"field_count is 65", {.count = 1, fields, 65, .fill = fill_boxes}},
        {"`fields` is NULL", {.count = 1, NULL, 2, .fill = fill_boxes}},
        {"`annotate`", {.count = 1, fields, 2, .fill = fill_boxes, keep_first_box}},
        {"`buffer_size`", {.count = 1, fields, 2, .fill = fill_boxes, .buffer_size = SIZE_MAX}},
        {"`class_count`", {.count = 1, fields, 2, .fill = fill_boxes, .class_names = names}},
        {"class_names[1]", {.count = 1, fields, 2, .fill = fill_boxes, .class_count = 2, names}},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_refused(cases[i].callbacks, cases[i].cause);
    cr_assert_null(pinfeed_source_callback(NULL, NULL));
}
