#include "lib/sample/outputs/mask_values.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "lib/sample/examiner.h"
#include "lib/source/runs.h"
#include "workers/base/digest.h"

enum {
    USUAL_FILL = 255,
    NEARLY_WHITE = 200, /* no set of classes that marks 255 as "ignore" gets this far */
    MOST_LOOKS = 64,    /* masks, spread over the source */
    ENOUGH_LOOKS = 8,   /* of those that are not empty */
};

size_t pf_field_copy_cost(const pinfeed_source *source, const pf_shape *shape)
{
    return pf_add(pf_arena_cost((size_t)source->field_count * sizeof(pf_column)),
                  pf_arena_cost(pf_shape_bytes(shape)));
}

void *pf_field_copy(const pf_pipeline *pipeline, int field, int64_t index, pinfeed_dtype dtype,
                    pf_arena source_scratch, pf_arena *room, pinfeed_error *err)
{
    const pinfeed_source *source = pipeline->source;
    pf_shape shape = source->fields[field].shape;
    shape.dtype = dtype;
    size_t columns_size = (size_t)source->field_count * sizeof(pf_column);
    pf_column *columns = pf_arena_take(room, columns_size);
    uint8_t *values = pf_arena_take(room, pf_shape_bytes(&shape));
    if (!columns || !values) {
        pf_error_set_memory(err);
        return NULL;
    }
    memset(columns, 0, columns_size);
    columns[field] = (pf_column){values, pf_shape_bytes(&shape), dtype};
    pf_run run = {columns,
                  .count = 1,
                  &index,
                  .slices = 1,
                  .simd = pipeline->settings.simd,
                  .scratch = source_scratch};
    return pf_source_fill(source, &run, err) ? values : NULL;
}

/* ---- The fill ---- */

static int64_t bits_of_float(double value, pinfeed_dtype dtype)
{
    float single = (float)value;
    int64_t bits = dtype == PINFEED_F16 ? pf_to_f16(single) : pf_to_bf16(single);
    if (dtype == PINFEED_F32 || dtype == PINFEED_F64)
        memcpy(&bits, dtype == PINFEED_F32 ? (void *)&single : (void *)&value,
               pinfeed_dtype_size(dtype));
    return bits;
}

static bool fits(int64_t value, pinfeed_dtype dtype)
{
    int bits = dtype == PINFEED_BOOL ? 1 : 8 * (int)pinfeed_dtype_size(dtype);
    if (dtype == PINFEED_I8 || dtype == PINFEED_I16 || dtype == PINFEED_I32)
        return value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1);
    return dtype == PINFEED_I64 || pf_dtype_is_float(dtype) ||
           (value >= 0 && (bits == 64 || value < INT64_C(1) << bits));
}

bool pf_refuse_fill(const pf_output *mask, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "the recipe pads or turns \"%s\", and the usual fill of %d %s",
                   mask->tensor.name, USUAL_FILL, mask->unfillable);
}

/* ---- Looking at the masks ---- */

typedef struct census {
    pf_examiner examiner;
    const pf_pipeline *pipeline;
    pf_output *mask;
    int looks_left;
    uint64_t white, nearly_white, other; /* values that are not 0 */
    bool fills;                          /* the recipe does, for one of these sizes */
} census;

static void count_values(census *self, const pf_mask *values, int64_t width, int64_t height)
{
    uint64_t before = self->white + self->nearly_white + self->other;
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++) {
            int64_t value =
                pf_mask_value(values, y * values->row_stride + x * values->pixel_stride);
            bool nearly_white = value >= NEARLY_WHITE && value < USUAL_FILL;
            self->white += value == USUAL_FILL;
            self->nearly_white += nearly_white;
            self->other += value != 0 && value != USUAL_FILL && !nearly_white;
        }
    }
    self->looks_left -= self->white + self->nearly_white + self->other > before;
}

/* Black and white, perhaps with soft edges between them. */
static bool white_is_the_object(const census *self)
{
    uint64_t between = self->nearly_white + self->other;
    return self->white > 0 && (between == 0 || (self->nearly_white > 0 && between < self->white));
}

static void note_size(census *self, int width, int height)
{
    self->fills = self->fills || pf_recipe_may_fill(self->mask->leader->recipe, width, height);
}

/* A mask that cannot be read tells nothing, and gets its error when its sample is loaded. */
static void look_at_file(census *self, int64_t index)
{
    pf_examiner *examiner = &self->examiner;
    pf_output *mask = self->mask;
    if (!pf_examiner_read(examiner, mask->input->field, index, NULL))
        return;
    pf_bytes file = examiner->file;
    mask->digest = pf_digest_number(mask->digest, libdeflate_crc32(0, file.data, file.size));
    pf_mask_job job;
    if (self->looks_left == 0 || !pf_examiner_decode_mask(examiner, NULL, &job))
        return;
    const pf_image *values = &job.plane.values;
    count_values(self,
                 &(pf_mask){values->data, (int)values->pixel_stride, values->row_stride,
                            values->pixel_stride, job.plane.classes},
                 values->width, values->height);
    note_size(self, values->width, values->height);
}

static void look_at_array(census *self, int64_t index)
{
    const pinfeed_source *source = self->pipeline->source;
    int field = self->mask->input->field;
    pf_shape shape = source->fields[field].shape;
    shape.dtype = PINFEED_I32;
    size_t for_source = pf_arena_cost(source->scratch_bytes);
    pf_arena room;
    if (self->looks_left == 0 ||
        !pf_examiner_scratch(&self->examiner,
                             pf_add(for_source, pf_field_copy_cost(source, &shape)), &room, NULL))
        return;
    pf_arena source_scratch = {pf_arena_take(&room, for_source), for_source};
    const uint8_t *values =
        pf_field_copy(self->pipeline, field, index, PINFEED_I32, source_scratch, &room, NULL);
    if (values)
        count_values(self, &(pf_mask){values, sizeof(int32_t), 0, sizeof(int32_t)},
                     (int64_t)(pf_shape_bytes(&shape) / sizeof(int32_t)), 1);
}

/* Images come in any size, so the extremes stand for them all. */
static bool may_ever_fill(const pf_recipe *recipe)
{
    enum { LONG = 4096, SHORT = 64 };
    return pf_recipe_may_fill(recipe, 1, 1) || pf_recipe_may_fill(recipe, LONG, LONG) ||
           pf_recipe_may_fill(recipe, LONG, SHORT);
}

static bool look_at_masks(pf_output *mask, const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pinfeed_source *source = pipeline->source;
    const pinfeed_config *config = &pipeline->settings.config;
    const pf_field *image = &source->fields[mask->leader->input->field];
    bool in_files = mask->input->file >= 0;
    census self = {{source, config->max_file_bytes, pf_settings_probe(&pipeline->settings),
                    .most_scratch = pf_budget_cap(config->memory)},
                   pipeline,
                   mask};
    if (!in_files)
        note_size(&self, image->width, image->height);
    if (!config->mask_fill && !mask->unfillable &&
        (in_files ? may_ever_fill(mask->leader->recipe) : self.fills))
        self.looks_left = ENOUGH_LOOKS;

    /* A prime stride takes the looks out of order, so that the first few are spread too. */
    int64_t looks = PF_MIN(source->count, MOST_LOOKS);
    for (int64_t look = 0; look < looks; look++) {
        int64_t index =
            (int64_t)((double)(look * 89 % looks) / (double)looks * (double)source->count + 0.5);
        (in_files ? look_at_file : look_at_array)(&self, PF_MIN(index, source->count - 1));
    }
    pf_examiner_free(&self.examiner);
    if (white_is_the_object(&self))
        mask->unfillable = in_files ? "is the object in these black and white masks; set mask_fill "
                                      "to 0, or give classes with a mask_map such as "
                                      "\"0-127=0, 128-255=1\""
                                    : "is the object in these black and white masks; set mask_fill "
                                      "to 0, or to a value that the loss ignores";
    return !mask->unfillable || !self.fills || pf_refuse_fill(mask, err);
}

bool pf_mask_settle_values(pf_output *mask, const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    pinfeed_dtype dtype = mask->shape.dtype;
    int64_t fill = config->mask_fill ? *config->mask_fill : USUAL_FILL;
    if (config->mask_fill && !fits(fill, dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "mask_fill is %" PRId64 ", which does not fit the mask_dtype %s", fill,
                       pinfeed_dtype_name(dtype));
    if (!config->mask_fill && (!fits(fill, dtype) || pf_dtype_is_float(dtype)))
        mask->unfillable = "is for classes, which its type does not hold; set mask_fill";
    mask->fill = pf_dtype_is_float(dtype) ? bits_of_float((double)fill, dtype) : fill;
    mask->digest =
        pf_digest_number((uint64_t)fill, config->upright_masks + 2U * config->stored_masks);
    return look_at_masks(mask, pipeline, err);
}
