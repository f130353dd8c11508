/* Masks: values that move with an image, by nearest sampling. They come from files or an array. */
#include <inttypes.h>
#include <string.h>

#include "lib/plan/outputs.h"
#include "lib/sample/caches.h"
#include "lib/sample/load.h"
#include "lib/sample/outputs/kinds.h"
#include "lib/sample/outputs/mask_values.h"
#include "lib/source/mask/masks.h"
#include "workers/base/clock.h"
#include "workers/base/trace.h"
#include "workers/codec/mask/fit.h"
#include "workers/codec/upright.h"

/* ---- At open ---- */

static bool suits(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted)
{
    const pf_output *image = pipeline->layout.image;
    if (field->kind == PF_FIELD_OBJECTS || field->coordinates)
        return false;
    return field->kind == PF_FIELD_MASK || wanted->follows ||
           (image && strcmp(field->name, "mask") == 0 &&
            pf_rows_axis(&field->shape, pipeline, image) >= 0);
}

static bool shape_as_files(pf_output *output, pinfeed_dtype dtype, const pinfeed_config *config,
                           pinfeed_error *err)
{
    const pf_conversion *image = &output->leader->conversion;
    output->shape = (pf_shape){dtype ? dtype : PINFEED_I64, 2, {image->height, image->width}};
    if (dtype && dtype != PINFEED_U8 && dtype != PINFEED_I32 && dtype != PINFEED_I64)
        return pf_fail(err, PINFEED_ERROR_USAGE, "mask_dtype must be u8, i32 or i64");
    if (config->upright_masks && (config->ignore_exif || config->stored_masks))
        return pf_fail(err, PINFEED_ERROR_USAGE, "upright_masks cannot %s; set only one",
                       config->stored_masks ? "go with stored_masks, its opposite"
                                            : "match photos that ignore_exif leaves as stored");
    return true;
}

static bool is_signed(pinfeed_dtype dtype)
{
    return dtype == PINFEED_I8 || dtype == PINFEED_I16 || dtype == PINFEED_I32 ||
           dtype == PINFEED_I64;
}

/* A cast clamps what does not fit, which would make one class of another. */
static bool holds_every_value(pinfeed_dtype to, pinfeed_dtype from)
{
    bool is_wider = pinfeed_dtype_size(to) > pinfeed_dtype_size(from);
    if (pf_dtype_is_float(from) || pf_dtype_is_float(to))
        return to == from || (is_wider && pf_dtype_is_float(to));
    return to == from || from == PINFEED_BOOL || (is_wider && (is_signed(to) || !is_signed(from)));
}

/* It keeps its type and its other axes. */
static bool shape_as_array(pf_output *output, pinfeed_dtype dtype, const pf_pipeline *pipeline,
                           pinfeed_error *err)
{
    int rows = pf_rows_axis(&output->shape, pipeline, output->leader);
    if (rows < 0 || output->input->field == output->leader->input->field)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "\"%s\" can be a mask only beside an array of images, and with their "
                       "height and width",
                       output->tensor.name);
    if (dtype && !pinfeed_dtype_name(dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE, "mask_dtype is no type");
    if (dtype && !holds_every_value(dtype, output->shape.dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "mask_dtype: %s cannot hold every value of \"%s\", which is %s; leave it "
                       "out, or convert the array",
                       pinfeed_dtype_name(dtype), output->tensor.name,
                       pinfeed_dtype_name(output->shape.dtype));
    output->shape.dtype = dtype ? dtype : output->shape.dtype;
    output->shape.dims[rows] = output->leader->conversion.height;
    output->shape.dims[rows + 1] = output->leader->conversion.width;
    return output->shape.dtype == output->input->outputs->shape.dtype ||
           pf_fail(err, PINFEED_ERROR_USAGE, "outputs: those of one array must be of one type");
}

static bool shape(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings;
    const pf_layout *layout = &pipeline->layout;
    const pinfeed_config *config = &pipeline->settings.config;
    output->leader = wanted->follows ? pf_outputs_find(layout, wanted->follows) : layout->image;
    if (!output->leader || !output->leader->recipe || output->leader->leader || wanted->transform)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "\"%s\" is a mask, so it has no transform of its own, and needs an image "
                       "with one to follow",
                       wanted->name);
    pinfeed_dtype dtype = wanted->dtype ? wanted->dtype : config->mask_dtype;
    bool in_files = pipeline->source->fields[output->input->field].kind == PF_FIELD_MASK;
    return (in_files ? shape_as_files(output, dtype, config, err)
                     : shape_as_array(output, dtype, pipeline, err)) &&
           pf_mask_settle_values(output, pipeline, err);
}

/* ---- For each sample ---- */

typedef struct mask_work {
    pf_sample *sample;
    const pf_input *input;
    size_t for_transform; /* the most scratch that one of the outputs needs */
    pf_masked_image image;
    pf_mask_job job;
} mask_work;

static bool plan_outputs(mask_work *mask, pinfeed_error *err)
{
    const pf_input *input = mask->input;
    for (const pf_output *each = input->outputs; each < input->outputs + input->output_count;
         each++) {
        const pf_draw *draw = pf_sample_draw(mask->sample, each->leader, err);
        if (!draw || (each->unfillable && pf_mask_needs_fill(draw) && !pf_refuse_fill(each, err)))
            return false;
        size_t need = pf_arena_cost(pf_mask_scratch(draw));
        mask->for_transform = PF_MAX(mask->for_transform, need);
    }
    return true;
}

/* Moves `outer` dense blocks that follow one another, each of `inner` interleaved planes. */
static void move_planes(mask_work *mask, pf_mask first, int64_t outer, int64_t inner,
                        pf_arena scratch)
{
    const pf_input *input = mask->input;
    for (const pf_output *each = input->outputs; each < input->outputs + input->output_count;
         each++) {
        const pf_draw *draw = pf_sample_draw(mask->sample, each->leader, NULL);
        int size = (int)pinfeed_dtype_size(each->shape.dtype);
        for (int64_t plane = 0; plane < outer * inner; plane++) {
            int64_t block = plane / inner, within = plane % inner * size;
            pf_mask from = first;
            pf_mask_output out = {pf_sample_target(mask->sample, each), size, (int)inner,
                                  each->fill};
            from.data += block * first.row_stride * mask->image.height + within;
            out.data += block * ((int64_t)each->wire_bytes / outer) + within;
            pf_mask_apply(draw, &from, scratch, &out);
        }
    }
}

static bool write_from_array(mask_work *mask, pinfeed_error *err)
{
    pf_sample *sample = mask->sample;
    const pf_pipeline *pipeline = sample->pipeline;
    const pf_output *output = mask->input->outputs;
    pf_shape stored = pipeline->source->fields[mask->input->field].shape;
    stored.dtype = output->shape.dtype;
    pf_arena scratch;
    if (!pf_sample_reserve(
            sample, pf_add(pf_field_copy_cost(pipeline->source, &stored), mask->for_transform),
            &scratch, err))
        return false;
    const uint8_t *values = pf_field_copy(pipeline, mask->input->field, sample->index, stored.dtype,
                                          sample->job->run.scratch, &scratch, err);
    if (!values)
        return false;

    int rows = pf_rows_axis(&stored, pipeline, output->leader);
    int size = (int)pinfeed_dtype_size(stored.dtype);
    int64_t outer = 1, inner = 1;
    for (int axis = 0; axis < stored.ndim; axis++) {
        outer *= axis < rows ? stored.dims[axis] : 1;
        inner *= axis > rows + 1 ? stored.dims[axis] : 1;
    }
    move_planes(mask, (pf_mask){values, size, inner * size * mask->image.width, inner * size},
                outer, inner, scratch);
    return true;
}

static bool probe(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err)
{
    (void)limit;
    mask_work *mask = user;
    const pf_pipeline *pipeline = mask->sample->pipeline;
    const pf_input *input = mask->input;
    pf_probe_options options = pf_settings_probe(&pipeline->settings);
    mask->job = (pf_mask_job){
        file, pf_mask_map_at(pipeline->source, input->field, mask->sample->index), PINFEED_I64};
    for (int i = 0; i < input->output_count; i++) {
        if (input->outputs[i].shape.dtype == PINFEED_U8)
            mask->job.dtype = PINFEED_U8;
    }
    if (!pf_mask_probe(&mask->job, &options, err) ||
        !pf_mask_orientation(&mask->job.plane, mask->image, err))
        return false;
    *need = pf_add(mask->for_transform, pf_mask_decode_scratch(&mask->job));
    return true;
}

/* Gives the job its plane, and `scratch` the room for moving it. The image's loan is kept for the
 * next image: mapping it anew costs more than a mask does. */
static bool obtain(mask_work *mask, pf_arena *scratch, pinfeed_error *err)
{
    pf_sample *sample = mask->sample;
    pf_caches *caches = sample->pipeline->caches;
    size_t key = pf_caches_key(caches, mask->input, sample->index);
    size_t loan = pf_scratch_guess(&sample->worker->scratch, 0);
    const pf_mask_plane *cached = pf_caches_mask(caches, key);
    if (cached) {
        mask->job.plane = *cached;
        return pf_sample_reserve(sample, PF_MAX(mask->for_transform, loan), scratch, err);
    }
    pf_arena all;
    if (!pf_load_file(sample, &(pf_load){mask->input, .least = loan, probe, mask}, &all, err))
        return false;
    *scratch = (pf_arena){pf_arena_take(&all, mask->for_transform), mask->for_transform};
    PF_TRACE("decode");
    int64_t start = pf_now();
    bool ok = pf_mask_decode(&mask->job, all, sample->pipeline->settings.simd, err);
    if (ok && !mask->job.plane.damaged)
        pf_caches_add_mask(caches, key, &mask->job.plane);
    sample->job->counts.decode_time += pf_now() - start;
    return ok;
}

static bool write_from_file(mask_work *mask, pinfeed_error *err)
{
    const pf_mask_plane *plane = &mask->job.plane;
    pf_arena scratch;
    int orientation =
        obtain(mask, &scratch, err) ? pf_mask_orientation(plane, mask->image, err) : 0;
    if (!orientation) {
        pf_blame_mask(mask->sample->pipeline->source, mask->input->field, mask->sample->index, err);
        return false;
    }
    pf_image upright = pf_upright_view(plane->values, orientation);
    move_planes(mask,
                (pf_mask){upright.data, (int)plane->values.pixel_stride, upright.row_stride,
                          upright.pixel_stride, plane->classes},
                1, 1, scratch);
    return true;
}

static bool write_masks(pf_sample *sample, const pf_input *input, pinfeed_error *err)
{
    const pinfeed_config *config = &sample->pipeline->settings.config;
    const pf_header *image = pf_sample_image(sample, input->outputs->leader->input);
    mask_work mask = {sample, input,
                      .image = {image->width, image->height, image->orientation,
                                config->upright_masks, config->stored_masks}};
    return (plan_outputs(&mask, err) &&
            (input->file >= 0 ? write_from_file : write_from_array)(&mask, err)) ||
           pf_sample_blame(sample->pipeline->source, sample->index, err);
}

const pf_output_kind pf_mask_kind = {PINFEED_KIND_MASK, suits, shape, write_masks};
