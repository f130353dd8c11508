#include "lib/sample/outputs/image_depth.h"

#include "lib/sample/outputs/image_size.h"
#include "lib/sample/sample.h"

/* A larger file is probed by its ends. */
#define MOST_READ_AT_OPEN (8 * PF_MIB)

static const pf_field *field_of(const pf_output *output, const pf_pipeline *pipeline)
{
    return &pipeline->source->fields[output->input->field];
}

static double white_of(pinfeed_dtype dtype)
{
    return dtype == PINFEED_U16   ? UINT16_MAX
           : dtype == PINFEED_U32 ? UINT32_MAX
           : dtype == PINFEED_U64 ? 0x1p64
                                  : 0;
}

static pf_depth depth_of_array(pinfeed_dtype dtype)
{
    return (pf_depth){dtype <= PINFEED_U8 || dtype == PINFEED_U16 ? dtype : PINFEED_F32,
                      white_of(dtype)};
}

static bool is_grey_or_rgb(int channels)
{
    return channels == 1 || channels == 3;
}

void pf_choose_channel_axis(pf_image *pixels, const pf_field *field, int channels)
{
    if (!channels || channels == pixels->channels || field->shape.ndim != 3 ||
        (is_grey_or_rgb(channels) && is_grey_or_rgb(pixels->channels)))
        return;
    const pf_image was = *pixels;
    bool planar = field->shape.dims[0] == was.channels && field->shape.dims[2] == was.width;
    if (planar && was.width == channels) { /* it is [H, W, C], and was taken for [C, H, W] */
        pixels->height = was.channels, pixels->row_stride = was.channel_stride;
        pixels->width = was.height, pixels->pixel_stride = was.row_stride;
        pixels->channels = was.width, pixels->channel_stride = was.pixel_stride;
    } else if (!planar && was.height == channels) { /* the other way round */
        pixels->channels = was.height, pixels->channel_stride = was.row_stride;
        pixels->height = was.width, pixels->row_stride = was.pixel_stride;
        pixels->width = was.channels, pixels->pixel_stride = was.channel_stride;
    }
}

pf_image pf_pixels_form(const pf_field *field, const pf_pipeline *pipeline)
{
    pf_image form = {NULL, field->width, field->height, field->channels};
    pf_choose_channel_axis(&form, field, pipeline->settings.config.channels);
    return form;
}

void pf_describe_pixels(pf_header *header, const pf_field *field, const pf_image *pixels)
{
    *header = (pf_header){
        .width = pixels->width,
        .height = pixels->height,
        .orientation = 1,
        .max_shrink = 1,
        .dtype = pixels->dtype,
        .white = white_of(pixels->dtype == PINFEED_F32 ? field->shape.dtype : pixels->dtype),
    };
}

/* A file that cannot be probed counts as 8-bit, and fails in its turn. A callback is not asked: it
 * may be slow, or not ready. */
static pf_depth first_depth(const pf_output *output, const pf_pipeline *pipeline)
{
    const pinfeed_config *config = &pipeline->settings.config;
    const pf_field *field = field_of(output, pipeline);
    if (pf_output_model(pipeline, output))
        return pf_output_model(pipeline, output)->depth;
    if (output != output->input->outputs)
        return output->input->outputs->depth;
    if (field->kind != PF_FIELD_FILES)
        return field->kind == PF_FIELD_PIXELS ? depth_of_array(field->shape.dtype) : (pf_depth){0};

    pf_examiner examiner = {pipeline->source, config->max_file_bytes,
                            pf_settings_probe(&pipeline->settings),
                            PF_MIN(pf_budget_cap(config->memory) / 2, MOST_READ_AT_OPEN)};
    pf_header header;
    pinfeed_error ignored;
    bool known = pf_probe_sample(&examiner, pipeline, output->input->field, config->epoch, 0,
                                 &header, &ignored);
    pf_examiner_free(&examiner);
    return known ? (pf_depth){header.dtype, header.white} : (pf_depth){0};
}

/* Many channels on a small image that is not square: either end could be they. */
static bool is_in_doubt(const pf_field *field)
{
    enum { MANY = 16 };
    const int64_t *dims = field->shape.dims;
    return field->channels > MANY && field->width != field->height && dims[0] != dims[2] &&
           PF_MAX(dims[0], dims[2]) <= PF_MAX_CHANNELS;
}

static bool check_array_channels(const pf_field *field, const pf_pipeline *pipeline,
                                 pinfeed_error *err)
{
    int stated = pipeline->settings.config.channels;
    int held = pf_pixels_form(field, pipeline).channels;
    if (!stated && is_in_doubt(field))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the images of \"%s\" may have %d channels or %d; set channels", field->name,
                       (int)field->shape.dims[0], (int)field->shape.dims[2]);
    bool converts =
        (held == 1 && stated == 3) || (held == 3 && stated == 1 && !pf_is_deep(field->shape.dtype));
    return !stated || stated == held || converts ||
           pf_fail(
               err, PINFEED_ERROR_USAGE,
               "channels: \"%s\" holds images with %d channel%s, not %d; leave channels out, or "
               "choose among them in the array",
               field->name, held, held == 1 ? "" : "s", stated);
}

bool pf_prepare_depth(pf_output *output, const pf_pipeline *pipeline, pf_recipe_options *options,
                      pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    const pf_field *field = field_of(output, pipeline);
    bool in_array = field->kind == PF_FIELD_PIXELS;
    options->channels = config->channels ? config->channels : in_array ? field->channels : 3;
    output->decoded_channels = options->channels;
    output->depth = first_depth(output, pipeline);
    options->deep = pf_is_deep(output->depth.dtype) || config->range;
    if (in_array && pf_is_deep(output->depth.dtype))
        options->usual_dtype = config->range ? PINFEED_F32 : output->depth.dtype;
    return pf_read_stated_range(config->range, &options->range, err) &&
           (!in_array || check_array_channels(field, pipeline, err));
}

bool pf_input_is_deep(const pf_input *input)
{
    for (int i = 0; i < input->output_count && input->outputs[i].recipe; i++) {
        if (pf_recipe_takes_stored_values(input->outputs[i].recipe))
            return true;
    }
    return false;
}

static bool is_given_stored_values(const pf_output *output, const pf_pipeline *pipeline)
{
    return field_of(output, pipeline)->kind == PF_FIELD_PIXELS || pf_input_is_deep(output->input);
}

bool pf_check_first_depth(pf_output *output, const pf_pipeline *pipeline, pinfeed_error *err)
{
    if (!is_given_stored_values(output, pipeline) ||
        pf_recipe_check_depth(output->recipe, output->depth, err))
        return true;
    if (output->input->file >= 0)
        pf_sample_blame(pipeline->source, 0, err);
    err->status = PINFEED_ERROR_USAGE;
    return pf_fail_in(err, "%s", output->tensor.name);
}

/* It is no bad sample, which could be skipped: the host alone would have delivered it. */
bool pf_depth_for(const pf_output *output, const pf_pipeline *pipeline, const pf_header *header,
                  pf_depth *depth, pinfeed_error *err)
{
    *depth = (pf_depth){0};
    if (!pf_is_deep(header->dtype) || !is_given_stored_values(output, pipeline))
        return true;
    *depth = (pf_depth){header->dtype, header->white};
    bool is_pair = output->leader; /* which passes by the colour steps */
    if (!(is_pair ? pf_recipe_check_fit : pf_recipe_check_depth)(output->recipe, *depth, err))
        return false;
    return !pf_output_has_steps(output) || !pf_recipe_is_all_floats(output->recipe, *depth) ||
           pf_fail(
               err, PINFEED_ERROR_USAGE,
               "it is deeper than 8 bits, but the loader was opened to send 8-bit images to the "
               "GPU; set host_convert to keep every level, or start the recipe with "
               "ToDtype(torch.uint8, scale=True) to keep the top 8 bits");
}
