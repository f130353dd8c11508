/* Writing an array source's samples into a batch. */
#include <fenv.h>
#include <string.h>

#include "lib/source/array/source.h"

enum {

    SMALL_ROW = 4096,      /* bytes: up to here, a row's cache misses outweigh its copying */
    GATHER_BYTES = 16384,  /* of small rows that are gathered, then converted while in L1 */
    PREFETCH_BYTES = 4096, /* how far ahead of the copy small rows are asked for, */
    PREFETCH_ROWS = 16,    /* at most */
    SCATTERED_LINE = 512,  /* bytes */
    PREFETCH_LINES = 4,    /* how far ahead such lines are asked for */
    COLD_PROBES = 2,       /* samples of a run that tell whether its file is cached */
};

/* One field of one run. */
typedef struct job {
    const pf_array_field *field;
    const int64_t *indices;
    int64_t count;
    int slice, slices;
    pf_recast recast;
    uint8_t *out;
    size_t out_element_size;
    uint8_t *tile;
} job;

static int64_t origin_of(const pf_array_field *field, int64_t index)
{
    return field->origin + index * field->pitch;
}

/* A sample's size if its elements follow one another in the array, or else 0. */
static size_t dense_size(const pf_array_field *field)
{
    const pf_box *box = &field->box;
    int64_t size = (int64_t)box->element_size;
    for (int axis = box->ndim - 1; axis >= 0; size *= box->axes[axis--].length) {
        if (box->axes[axis].step.from != size)
            return 0;
    }
    return (size_t)size;
}

static uint8_t *target_of(const job *work, int64_t sample)
{
    return work->out + (size_t)(sample * work->field->elements) * work->out_element_size;
}

/* ---- Any layout, any conversion ---- */

typedef struct writer {
    const job *work;
    uint8_t *out;
} writer;

static void write_line(void *context, const pf_line *line)
{
    const writer *to = context;
    size_t size = to->work->out_element_size;
    uint8_t *out = to->out + (size_t)line->to * size;
    /* A transposition scatters short lines, where the hardware does not see them coming. */
    if (line->onward > line->length && (size_t)line->length * size <= SCATTERED_LINE)
        pf_prefetch(out + PREFETCH_LINES * (size_t)line->onward * size,
                    (size_t)line->length * size);
    pf_recast_line(&to->work->recast, line, out);
}

/* `count` samples that lie `pitch` bytes apart, as one box. */
static void plan_block(pf_tiling *tiling, const pf_array_field *field, int64_t count, int64_t pitch,
                       bool in_file)
{
    pf_box block = {field->box.element_size, field->box.ndim + 1};
    block.axes[0] = (pf_box_axis){count, {.from = pitch, .to = field->elements}};
    memcpy(block.axes + 1, field->box.axes, (size_t)field->box.ndim * sizeof *block.axes);
    pf_tiling_plan(tiling, block, in_file);
}

static bool write_block(const job *work, const pf_tiling *tiling, const pf_storage *bytes,
                        int64_t origin, int64_t sample, pinfeed_error *err)
{
    writer to = {work, target_of(work, sample)};
    pf_box_walk walk = {tiling,       bytes,      origin,     work->slice,
                        work->slices, work->tile, write_line, &to};
    return pf_box_walk_run(&walk, err);
}

/* Samples that follow one another in a file are read together. */
static bool fill_by_walking(const job *work, pinfeed_error *err)
{
    const pf_array_field *field = work->field;
    const pf_storage *bytes = &field->array->bytes;
    pf_tiling tiling;
    for (int64_t sample = 0, planned = 0, count; sample < work->count; sample += count) {
        const int64_t *index = &work->indices[sample];
        count = 1;
        while (bytes->in_file && sample + count < work->count && index[count] == *index + count)
            count++;
        if (count != planned)
            plan_block(&tiling, field, count, field->pitch, bytes->in_file);
        planned = count;
        if (!write_block(work, &tiling, bytes, origin_of(field, *index), sample, err)) {
            if (err && !pf_store_blames_system(err))
                err->index = *index;
            return false;
        }
    }
    return true;
}

/* ---- Dense rows in a file ---- */

/* Read one by one, shuffled rows would each wait for the disk. Asking for them all at once costs a
 * system call a row, so it is done only if a few show that they are not cached. */
static void read_ahead(const pf_array_field *field, const pf_run *run)
{
    const pf_storage *bytes = &field->array->bytes;
    size_t size = dense_size(field);
    if (!bytes->in_file || size == 0 || run->count <= COLD_PROBES ||
        run->indices[1] == run->indices[0] + 1)
        return;
    bool cold = false;
    for (int sample = 0; !cold && sample < COLD_PROBES; sample++)
        cold = pf_storage_is_cold(bytes, (uint64_t)origin_of(field, run->indices[sample]));
    for (int64_t sample = 0; cold && sample < run->count; sample++)
        pf_storage_expect(bytes, (uint64_t)origin_of(field, run->indices[sample]), size);
}

/* ---- Small dense rows in memory ---- */

static inline __attribute__((always_inline)) void gather_sized(const pf_array_field *field,
                                                               const int64_t *indices,
                                                               int64_t count, size_t size,
                                                               uint8_t *out)
{
    const uint8_t *first = field->array->bytes.data + field->origin;
    int64_t pitch = field->pitch;
    int64_t ahead = (int64_t)PF_MIN(PREFETCH_BYTES / size, PREFETCH_ROWS);
    for (int64_t sample = -ahead; sample < count; sample++) {
        if (sample + ahead < count)
            pf_prefetch(first + indices[sample + ahead] * pitch, size);
        if (sample >= 0)
            memcpy(out + (size_t)sample * size, first + indices[sample] * pitch, size);
    }
}

/* A label is not worth a call to memcpy. */
static void gather(const pf_array_field *field, const int64_t *indices, int64_t count, size_t size,
                   uint8_t *out)
{
    if (size == 1)
        gather_sized(field, indices, count, 1, out);
    else if (size == 4)
        gather_sized(field, indices, count, 4, out);
    else if (size == 8)
        gather_sized(field, indices, count, 8, out);
    else
        gather_sized(field, indices, count, size, out);
}

static bool fill_by_gathering(const job *work, size_t size, pinfeed_error *err)
{
    if (pf_recast_is_copy(&work->recast)) {
        gather(work->field, work->indices, work->count, size, work->out);
        return true;
    }
    _Alignas(PF_CACHE_LINE) uint8_t rows[GATHER_BYTES];
    for (int64_t sample = 0, count; sample < work->count; sample += count) {
        count = PF_MIN((int64_t)(sizeof rows / size), work->count - sample);
        gather(work->field, work->indices + sample, count, size, rows);
        pf_tiling tiling;
        plan_block(&tiling, work->field, count, (int64_t)size, false);
        if (!write_block(work, &tiling, &(pf_storage){.data = rows}, 0, sample, err))
            return false;
    }
    return true;
}

/* ---- The operations ---- */

static bool fill_field(const job *work, pinfeed_error *err)
{
    const pinfeed_array *array = work->field->array;
    size_t size = dense_size(work->field);
    if (!array->bytes.in_file && size > 0 && size <= SMALL_ROW && work->slices == 1)
        return fill_by_gathering(work, size, err);
    return fill_by_walking(work, err) || pf_fail_in(err, "%s", array->name);
}

/* The processor notes a cast that overflows, so this takes no second pass over the values. */
static bool fill_within_range(const job *work, pinfeed_error *err)
{
    const pf_array_field *field = work->field;
    if (field->request.dtype || work->recast.from != PINFEED_F64 || work->recast.to != PINFEED_F32)
        return fill_field(work, err);
    if (fetestexcept(FE_OVERFLOW))
        feclearexcept(FE_OVERFLOW);
    return fill_field(work, err) &&
           (!fetestexcept(FE_OVERFLOW) ||
            pf_fail(err, PINFEED_ERROR_DATA,
                    "%s: a value is too large for f32; set its field's dtype to f64",
                    field->array->name ? field->array->name : field->name));
}

static job job_for(const pf_array_field *field, const pf_run *run, pinfeed_dtype dtype, void *out)
{
    job work = {
        .field = field,
        .indices = run->indices,
        .count = run->count,
        .slice = run->slice,
        .slices = PF_MAX(run->slices, 1),
        .recast = field->recast,
        .out = out,
        .out_element_size = pinfeed_dtype_size(dtype),
        .tile = run->scratch.next,
    };
    work.recast.to = dtype;
    work.recast.kernels = pf_cast_kernels_for(run->simd);
    return work;
}

bool pf_array_fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    const pf_array_source *self = (const pf_array_source *)source;
    for (int number = 0; number < source->field_count; number++)
        read_ahead(&self->arrays[number], run);
    bool ok = true;
    for (int number = 0; ok && number < source->field_count; number++) {
        const pf_column *column = &run->columns[number];
        if (!column->data)
            continue;
        job work =
            job_for(&self->arrays[number], run, column->dtype, pf_run_target(run, number, 0));
        work.recast.cold = run->cold;
        ok = fill_within_range(&work, err);
    }
    if (run->cold)
        pf_cast_kernels_for(run->simd)->fence();
    return ok;
}

bool pf_array_image(const pinfeed_source *source, const pf_run *run, int64_t sample,
                    pf_image_ref *image, pinfeed_error *err)
{
    const pf_array_source *self = (const pf_array_source *)source;
    const pf_array_field *field = &self->arrays[0];
    const pf_storage *bytes = &field->array->bytes;
    *image = (pf_image_ref){.pixels = self->image};
    if (!self->copies_image) {
        image->pixels.data = bytes->data + origin_of(field, run->indices[sample]);
        size_t size = PF_MIN(dense_size(field), SMALL_ROW);
        if (size > 0 && sample + 1 < run->count)
            pf_prefetch(bytes->data + origin_of(field, run->indices[sample + 1]), size);
        return true;
    }
    pf_run one = {
        .count = 1, .indices = &run->indices[sample], .simd = run->simd, .scratch = run->scratch};
    uint8_t *pixels = pf_arena_take(&one.scratch, source->fields[0].image_scratch);
    image->pixels.data = pixels;
    job work = job_for(field, &one, self->image.dtype, pixels);
    return fill_within_range(&work, err);
}

bool pf_array_check(const pinfeed_source *source, pinfeed_error *err)
{
    const pf_array_field *fields = ((const pf_array_source *)source)->arrays;
    for (int number = 0; number < source->field_count; number++) {
        const pinfeed_array *array = fields[number].array;
        bool is_checked = number > 0 && array == fields[number - 1].array;
        if (!is_checked && !pf_storage_check(&array->bytes, err))
            return pf_fail_in(err, "%s", array->name);
    }
    return true;
}

bool pf_array_read_element(const pf_array_field *field, int64_t at, void *out, pinfeed_error *err)
{
    const pf_storage *bytes = &field->array->bytes;
    if (bytes->in_file)
        return pf_storage_read(bytes, (uint64_t)at, out, field->box.element_size, err);
    memcpy(out, bytes->data + at, field->box.element_size);
    return true;
}

int64_t pf_array_label(const pinfeed_source *source, int64_t index)
{
    const pf_array_field *field = &((const pf_array_source *)source)->arrays[source->label_field];
    _Alignas(double) uint8_t stored[sizeof(double)];
    if (!pf_array_read_element(field, origin_of(field, index), stored, NULL))
        return -1;
    int64_t label;
    job work = job_for(field, &(pf_run){.simd = PF_SIMD_SCALAR}, PINFEED_I64, &label);
    pf_line line = {stored, 1, {(int64_t)field->box.element_size, 1}};
    pf_recast_line(&work.recast, &line, &label);
    return PF_MAX(label, -1);
}
