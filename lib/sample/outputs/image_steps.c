#include "lib/sample/outputs/image_steps.h"

#include "lib/cuda/steps.h"
#include "lib/sample/outputs/scans.h"

/* The device's scratch. Less of it means fewer images at a time, and an idle GPU. */
#define USUAL_SCRATCH (128 * PF_MIB)
#define LEAST_SCRATCH (16 * PF_MIB)

static void cross_as_u8(pf_output *image, const pf_device_steps *steps)
{
    const pf_conversion *form = &image->conversion;
    image->wire = (pf_shape){PINFEED_U8, 3, {form->height, form->width, form->channels}};
    image->steps = steps;
}

/* ---- The conversion ---- */

static bool prepare_conversion(pf_device *device, const pf_output *image, pinfeed_error *err)
{
    return pf_device_prepare_conversion(device, &image->conversion, err);
}

static bool convert(const pf_device_part *part, const pf_output *image, pinfeed_error *err)
{
    return pf_device_convert(part->device, &image->conversion, part->memory + image->tensor.offset,
                             part->memory + image->wire_offset, part->rows, err);
}

static void convert_on_host(pf_output *image, const pf_pipeline *pipeline, const char *why,
                            pf_warnings *warnings)
{
    (void)pipeline;
    pf_warn(warnings, "images are converted on the host: %s", why);
    pf_output_keep_on_host(image);
}

static const pf_device_steps converting = {prepare_conversion, NULL, convert, convert_on_host};

static void choose_conversion(pf_output *image, const pf_pipeline *pipeline, const char *why_not,
                              pf_warnings *warnings)
{
    pf_output_keep_on_host(image);
    if (pf_recipe_ends_in_map(image->recipe))
        cross_as_u8(image, &converting);
    else
        convert_on_host(image, pipeline, why_not, warnings);
}

/* ---- The tails: what follows the resize ---- */

static bool prepare_tails(pf_device *device, const pf_output *image, pinfeed_error *err)
{
    return pf_device_prepare_steps(device, &image->tails, err);
}

static bool has_level_stages(const pf_device_part *part, const pf_output *image)
{
    for (int64_t row = 0; image->tails.level_stages && row < part->rows; row++) {
        const pf_tail *tail = pf_output_side(image, PF_SIDE_TAILS, part->host, row);
        if (tail->stage_count)
            return true;
    }
    return false;
}

static bool run_tails(const pf_device_part *part, const pf_output *image, pinfeed_error *err)
{
    pf_device_rows rows = {part->memory + image->wire_offset,
                           pf_output_side(image, PF_SIDE_TAILS, part->memory, 0), part->rows};
    return (!has_level_stages(part, image) ||
            pf_device_change_levels(part->device, &image->tails, &rows, part->scratch,
                                    part->scratch_size, err)) &&
           pf_device_finish_images(part->device, &image->tails, &rows,
                                   pf_output_side(image, PF_SIDE_MIXES, part->memory, 0),
                                   part->memory + image->tensor.offset, err);
}

static void finish_on_host(pf_output *image, const pf_pipeline *pipeline, const char *why,
                           pf_warnings *warnings)
{
    if (pf_recipe_ends_in_map(image->recipe))
        pf_warn(warnings, "images are mixed on the host: %s", why);
    choose_conversion(image, pipeline, why, warnings);
}

static const pf_device_steps finishing = {prepare_tails, NULL, run_tails, finish_on_host};

/* False, with the reason, if the host must do the recipe up to its conversion or beyond. */
static bool plan_tails(pf_output *image, const pf_pipeline *pipeline, bool levels,
                       pinfeed_error *why)
{
    const pf_conversion *form = &image->conversion;
    bool mixes = pf_recipe_mixes(image->recipe);
    const char *lacking =
        pf_plan_tails(image->recipe, form->width, form->height, levels, &image->tails);
    if (lacking)
        return pf_fail(why, PINFEED_ERROR_USAGE, "a GPU cannot do %s on floats", lacking);
    if (mixes && pipeline->layout.parts > 1)
        return pf_fail(why, PINFEED_ERROR_USAGE, "they are mixed with those of other GPUs");
    image->sides[PF_SIDE_TAILS].row_bytes = image->tails.bytes;
    image->sides[PF_SIDE_MIXES].row_bytes = mixes ? sizeof(pf_row_mix) : 0;
    return true;
}

/* NULL if a GPU may have a part in making images at all. */
static const char *why_no_steps(const pf_output *image, const pf_settings *settings)
{
    if (pf_recipe_is_all_floats(image->recipe, image->depth))
        return "they are deep, or have a range or other channels than RGB";
    return settings->device_count == 0     ? "batches do not go to a GPU"
           : settings->config.manual_copy  ? "manual_copy is set"
           : settings->config.host_convert ? "host_convert is set"
           : !pf_device_has_kernel()       ? "this build has no kernels"
                                           : NULL;
}

/* A u8 result stays the host's, where it has the same size and the caller may read it. */
static void choose_after_decoding(pf_output *image, const pf_pipeline *pipeline,
                                  pf_warnings *warnings)
{
    pf_output_keep_on_host(image);
    if (why_no_steps(image, &pipeline->settings) || !pf_dtype_is_float(image->conversion.dtype))
        return;
    pinfeed_error why = {.message = "the recipe goes on to work on floats"};
    if (plan_tails(image, pipeline, false, &why) &&
        (image->tails.erasures || pf_recipe_mixes(image->recipe)))
        cross_as_u8(image, &finishing);
    else
        choose_conversion(image, pipeline, why.message, warnings);
}

/* ---- Decoding ---- */

static bool prepare_decoding(pf_device *device, const pf_output *image, pinfeed_error *err)
{
    return pf_device_prepare_decoder(device, err) && prepare_tails(device, image, err);
}

static bool decode(const pf_device_part *part, const pf_output *image, pinfeed_error *err)
{
    return pf_scans_decode(part, image, err) && run_tails(part, image, err);
}

static void decode_on_host(pf_output *image, const pf_pipeline *pipeline, const char *why,
                           pf_warnings *warnings)
{
    pf_warn(warnings, "images are decoded on the host: %s", why);
    choose_after_decoding(image, pipeline, warnings);
}

static const pf_device_steps decoding = {prepare_decoding, pf_scans_send_pixels, decode,
                                         decode_on_host};

/* NULL if the loader is of a kind whose images a GPU can decode. */
static const char *why_no_decoding(const pf_output *image, const pf_pipeline *pipeline)
{
    const pf_input *input = image->input;
    const char *why = why_no_steps(image, &pipeline->settings);
    if (why)
        return why;
    if (pf_narrows_by_range(image->recipe))
        return "they have a range";
    /* A doubted row is read again, and a callback need not give the same bytes twice. */
    if (input->file < 0)
        return "they do not come from files";
    if (input->output_count > 1)
        return "one decoding there serves all their views";
    return pipeline->layout.image ? "a GPU decodes only the first field of images" : NULL;
}

static void choose_decoding(pf_output *image, const pf_pipeline *pipeline, pf_warnings *warnings)
{
    pinfeed_error why;
    if (!plan_tails(image, pipeline, true, &why)) {
        decode_on_host(image, pipeline, why.message, warnings);
        return;
    }
    if (image->tails.host_step)
        pf_warn(warnings, "images that go through %s are decoded on the host: a GPU lacks it",
                image->tails.host_step);
    cross_as_u8(image, &decoding);
    size_t for_one_row = pf_steps_scratch(&image->tails, 1, 0);
    image->sides[PF_SIDE_SCANS].row_bytes = sizeof(pf_wire_row);
    image->payloads = (pf_payloads){
        .row_bytes = pf_scans_usual_bytes(pipeline->source, image),
        .least_scratch = PF_MAX(LEAST_SCRATCH, for_one_row),
        .usual_scratch = PF_MAX(USUAL_SCRATCH, for_one_row),
    };
}

void pf_choose_image_steps(pf_output *image, const pf_pipeline *pipeline, pf_warnings *warnings)
{
    pf_decoder decoder = pipeline->settings.decoder;
    const char *why = why_no_decoding(image, pipeline);
    bool wanted = decoder == PF_DEVICE_DECODES ||
                  (decoder == PF_EITHER_DECODES && pf_dtype_is_float(image->conversion.dtype));
    if (wanted && !why)
        choose_decoding(image, pipeline, warnings);
    else if (decoder == PF_DEVICE_DECODES && image == image->input->outputs)
        decode_on_host(image, pipeline, why, warnings);
    else
        choose_after_decoding(image, pipeline, warnings);
}
