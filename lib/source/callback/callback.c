/* A source whose samples the program makes. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/sized.h"
#include "lib/source/callback/fields.h"
#include "workers/base/digest.h"

enum { NO_LENGTH = -1 };

typedef struct callback_source {
    pinfeed_source base;
    pinfeed_callbacks callbacks; /* its arrays are the caller's, and may be gone */
    pf_callback_fields fields;
    char **class_names;
} callback_source;

/* One call of a callback. The pinfeed_sample functions cast their argument back to this. */
typedef struct call {
    pinfeed_sample sample;
    const pf_callback_fields *layout;
    const pf_run *run;
    int64_t row; /* in the run */
    bool failed;
    pinfeed_error *err;
    void *fields[PINFEED_MAX_CALLBACK_FIELDS];
    int64_t lengths[PINFEED_MAX_CALLBACK_FIELDS];
} call;

bool pinfeed_sample_fail(pinfeed_sample *sample, const char *format, ...)
{
    call *self = (call *)sample;
    bool is_first = !self->failed;
    self->failed = true;
    if (!is_first || !self->err)
        return false;

    char cause[sizeof self->err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);

    int64_t index = self->run->indices[self->row];
    pf_error_set(self->err, PINFEED_ERROR_CALLBACK, "sample %lld: %s", (long long)index, cause);
    self->err->index = index;
    return false;
}

bool pinfeed_sample_set_length(pinfeed_sample *sample, int field, int64_t length)
{
    call *self = (call *)sample;
    const pf_callback_fields *layout = self->layout;
    if (field < 0 || field >= layout->declared_count || !layout->declared[field].padded)
        return pinfeed_sample_fail(sample, "field %d is not a padded field, so it has no length",
                                   field);
    const pf_field *padded = &layout->all[layout->declared[field].column];
    if (length < 0)
        return pinfeed_sample_fail(sample, "`%s` cannot have %lld rows", padded->name,
                                   (long long)length);
    if (length > padded->shape.dims[0])
        return pinfeed_sample_fail(
            sample, "`%s` has %lld rows, and room for %lld; raise its shape[0]", padded->name,
            (long long)length, (long long)padded->shape.dims[0]);
    self->lengths[field] = length;
    return true;
}

/* Points the call at its row, whose padded fields have the lengths that the row holds. */
static void begin(call *self, const callback_source *source, const pf_run *run, int64_t row,
                  pinfeed_error *err)
{
    self->sample = (pinfeed_sample){
        .index = run->indices[row],
        .epoch = run->epoch,
        .key = pf_subkey(pf_run_key(run, row), 1),
        .fields = self->fields,
        .lengths = self->lengths,
        .buffer = source->callbacks.buffer_size ? run->scratch.next : NULL,
    };
    self->layout = &source->fields;
    self->run = run;
    self->row = row;
    self->failed = false;
    self->err = err;
    for (int i = 0; i < source->fields.declared_count; i++) {
        const pf_declared_field *field = &source->fields.declared[i];
        self->fields[i] = pf_run_target(run, field->column, row);
        self->lengths[i] =
            field->padded ? *(int64_t *)pf_run_target(run, field->column + 1, row) : NO_LENGTH;
    }
}

/* Fills `size` bytes with copies of an element, doubling what is there. */
static void repeat(uint8_t *target, size_t size, const uint8_t *element, size_t element_size)
{
    memcpy(target, element, PF_MIN(size, element_size));
    for (size_t done = element_size; done < size; done *= 2)
        memcpy(target + done, target, PF_MIN(done, size - done));
}

static bool pad(call *self, int number)
{
    const pf_declared_field *declared = &self->layout->declared[number];
    const pf_field *field = &self->layout->all[declared->column];
    int64_t length = self->lengths[number];
    if (length == NO_LENGTH)
        return pinfeed_sample_fail(
            &self->sample, "`%s` has no length; call pinfeed_sample_set_length", field->name);

    size_t size = self->run->columns[declared->column].sample_bytes;
    size_t used = size / (size_t)field->shape.dims[0] * (size_t)length;
    repeat((uint8_t *)self->fields[number] + used, size - used, declared->pad,
           pinfeed_dtype_size(field->shape.dtype));
    *(int64_t *)pf_run_target(self->run, declared->column + 1, self->row) = length;
    return true;
}

static bool finish(call *self, bool result)
{
    if (!result || self->failed)
        return pinfeed_sample_fail(&self->sample, "the callback failed, and gave no reason");
    for (int i = 0; i < self->layout->declared_count; i++) {
        if (self->layout->declared[i].padded && !pad(self, i))
            return false;
    }
    return true;
}

static bool fill_row(call *self, const callback_source *source, const pf_run *run, int64_t row,
                     pinfeed_error *err)
{
    /* What the callback leaves unwritten must not be what the slot held before. */
    for (int i = 0; i < source->fields.declared_count; i++) {
        const pf_declared_field *field = &source->fields.declared[i];
        memset(pf_run_target(run, field->column, row), 0, run->columns[field->column].sample_bytes);
        if (field->padded)
            *(int64_t *)pf_run_target(run, field->column + 1, row) = NO_LENGTH;
    }
    begin(self, source, run, row, err);
    return finish(self, source->callbacks.fill(source->callbacks.user, &self->sample));
}

static bool fill(const pinfeed_source *base, const pf_run *run, pinfeed_error *err)
{
    const callback_source *source = (const callback_source *)base;
    if (source->callbacks.images)
        return true; /* each row is filled along with its image */
    for (int64_t row = 0; row < run->count && !pf_run_is_dropped(run); row++) {
        call self;
        if (!fill_row(&self, source, run, row, err))
            return false;
        if (self.sample.image)
            return pinfeed_sample_fail(&self.sample, "the callback gave an image; set `images`");
    }
    return true;
}

static bool give_image(const pinfeed_source *base, const pf_run *run, int64_t row,
                       pf_image_ref *image, pinfeed_error *err)
{
    const callback_source *source = (const callback_source *)base;
    call self;
    if (!fill_row(&self, source, run, row, err))
        return false;
    if (!self.sample.image)
        return pinfeed_sample_fail(&self.sample, "the callback gave no image");
    *image = (pf_image_ref){.data = self.sample.image, .size = self.sample.image_size};

    size_t room = source->callbacks.buffer_size;
    size_t offset = (uintptr_t)image->data - (uintptr_t)run->scratch.next;
    if (offset < room && image->size > room - offset)
        return pinfeed_sample_fail(&self.sample,
                                   "its image of %zu bytes passes the end of the buffer of %zu; "
                                   "raise buffer_size",
                                   image->size, room);
    return true;
}

static bool drawn(const pinfeed_source *base, const pf_run *run, int64_t row,
                  const pinfeed_geometry *geometry, pinfeed_error *err)
{
    const callback_source *source = (const callback_source *)base;
    call self;
    begin(&self, source, run, row, err);
    return finish(&self,
                  source->callbacks.annotate(source->callbacks.user, &self.sample, geometry));
}

static void release(callback_source *source)
{
    for (int64_t i = 0; source->class_names && i < source->base.class_count; i++)
        free(source->class_names[i]);
    free(source->class_names);
    pf_callback_fields_free(&source->fields);
    free(source);
}

static void destroy(pinfeed_source *base)
{
    callback_source *source = (callback_source *)base;
    if (source->callbacks.destroy)
        source->callbacks.destroy(source->callbacks.user);
    release(source);
}

static bool check(const pinfeed_callbacks *callbacks, pinfeed_error *err)
{
    const char *problem = NULL;
    if (!callbacks->fill)
        problem = "`fill` is NULL";
    else if (callbacks->count < 1)
        problem = "`count` must be at least 1";
    else if (callbacks->annotate && !callbacks->images)
        problem = "`annotate` follows an image; set `images`";
    else if (callbacks->class_count < (callbacks->class_names ? 1 : 0))
        problem = "`class_count` must be the number of classes";
    else if (callbacks->buffer_size > PTRDIFF_MAX)
        problem = "`buffer_size` is too large";
    return !problem || pf_fail(err, PINFEED_ERROR_USAGE, "pinfeed_callbacks: %s", problem);
}

static bool copy_class_names(callback_source *source, pinfeed_error *err)
{
    const char *const *names = source->callbacks.class_names;
    if (!names)
        return true;
    source->class_names = calloc((size_t)source->base.class_count, sizeof(char *));
    if (!source->class_names)
        return pf_fail_memory(err);
    for (int64_t i = 0; i < source->base.class_count; i++) {
        if (!names[i])
            return pf_fail(err, PINFEED_ERROR_USAGE, "pinfeed_callbacks: class_names[%lld] is NULL",
                           (long long)i);
        source->class_names[i] = strdup(names[i]);
        if (!source->class_names[i])
            return pf_fail_memory(err);
        source->base.resident_bytes += sizeof(char *) + pf_align(strlen(names[i]) + 1, 32);
    }
    source->base.class_names = (const char *const *)source->class_names;
    return true;
}

/* Only the callback knows the samples, so their form has to stand for them. */
static void describe_fields(pinfeed_source *source)
{
    for (int number = 0; number < source->field_count; number++) {
        const pf_field *field = &source->fields[number];
        source->identity = pf_digest_text(source->identity, field->name);
        source->identity = pf_digest_number(source->identity, pf_shape_bytes(&field->shape));
        if (source->class_count && strcmp(field->name, "label") == 0 && field->shape.ndim == 0 &&
            field->shape.dtype == PINFEED_I64)
            source->label_field = number;
    }
}

pinfeed_source *pinfeed_source_callback(const pinfeed_callbacks *callbacks, pinfeed_error *err)
{
    static const pf_source_ops plain = {.fill = fill, .image = give_image, .destroy = destroy};
    static const pf_source_ops annotated = {
        .fill = fill, .image = give_image, .drawn = drawn, .destroy = destroy};
    pinfeed_callbacks ours;
    if (!pf_sized_read(&ours, sizeof ours, callbacks, "pinfeed_callbacks", err) ||
        !check(&ours, err))
        return NULL;
    callback_source *source = calloc(1, sizeof *source);
    if (!source) {
        (void)pf_fail_memory(err);
        return NULL;
    }

    pinfeed_source *base = &source->base;
    pf_source_init(base, ours.annotate ? &annotated : &plain);
    source->callbacks = ours;
    base->count = ours.count;
    base->class_count = ours.class_count;
    base->resident_bytes = sizeof *source;
    base->scratch_bytes = pf_arena_cost(ours.buffer_size);
    base->slow = true;
    if (!pf_callback_fields_read(&source->fields, &ours, err) || !copy_class_names(source, err)) {
        release(source);
        return NULL;
    }
    base->field_count = source->fields.count;
    base->fields = source->fields.all;
    describe_fields(base);
    return base;
}
