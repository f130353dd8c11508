/* Pairs: second images, which share an image's recipe and take only the geometry of its draws. */
#include "lib/sample/outputs/pair.h"

#include "lib/plan/outputs.h"
#include "lib/sample/bad_samples.h"
#include "lib/sample/outputs/image_depth.h"
#include "lib/sample/outputs/image_size.h"
#include "lib/sample/outputs/image_steps.h"
#include "lib/sample/outputs/kinds.h"
#include "workers/codec/loss.h"
#include "workers/codec/upright.h"
#include "workers/transform/pair.h"

enum { MOST_TRIES = 1000 };

/* `err` names the image already. */
static bool blame_pair(const pinfeed_source *source, int field, int64_t index, pinfeed_error *err)
{
    char path[PATH_MAX];
    pinfeed_error cause = *err;
    pf_source_path(source, field, index, path, sizeof path);
    pf_error_set(err, cause.status, "%s, the pair of %s", path, cause.message);
    err->system_error = cause.system_error;
    err->index = cause.index;
    return false;
}

int pf_pair_scale(const pf_header *image, const pf_header *pair, pinfeed_error *err)
{
    int shorter = PF_MIN(image->width, image->height), longer = PF_MAX(image->width, image->height);
    int scale = PF_MIN(pair->width, pair->height) / shorter;
    if (scale >= 1 && scale <= PF_MOST_PAIR_SCALE &&
        PF_MIN(pair->width, pair->height) == scale * shorter &&
        PF_MAX(pair->width, pair->height) == scale * longer)
        return scale;
    pf_error_set(err, PINFEED_ERROR_DATA, "it is %d x %d pixels, but the image is %d x %d; %s",
                 pair->width, pair->height, image->width, image->height,
                 scale ? "a pair has its image's size, or up to 16 whole times that, so crop it"
                       : "a pair is no smaller than its image, so swap the two");
    return 0;
}

/* ---- At open ---- */

static bool suits(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted)
{
    (void)pipeline, (void)wanted;
    return field->kind == PF_FIELD_PAIR;
}

/* That of the first good sample, which all must have. It also gives the pair its depth. */
static int find_scale(pf_output *pair, const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pf_output *model = pf_output_model(pipeline, pair);
    if (model)
        return model->conversion.width / model->leader->conversion.width;
    const pinfeed_source *source = pipeline->source;
    const pinfeed_config *config = &pipeline->settings.config;
    pf_examiner examiner = {source, config->max_file_bytes, pf_settings_probe(&pipeline->settings),
                            pf_budget_cap(config->memory) / 2};
    int64_t tries = config->on_error == PINFEED_FAIL ? 1 : PF_MIN(source->count, MOST_TRIES);
    int scale = 0;
    for (int64_t index = 0; !scale && index < tries; index++) {
        pf_header first, second;
        bool has_image =
            pf_probe_sample(&examiner, pipeline, pair->leader->input->field, 0, index, &first, err);
        if (has_image &&
            pf_probe_sample(&examiner, pipeline, pair->input->field, 0, index, &second, err) &&
            (scale = pf_pair_scale(&first, &second, err))) {
            pair->depth = (pf_depth){second.dtype, second.white};
            break;
        }
        pf_sample_blame(source, index, err);
        if (has_image)
            blame_pair(source, pair->input->field, index, err);
        tries = pf_is_bad_sample(err) ? tries : 0;
    }
    pf_examiner_free(&examiner);
    return scale;
}

static bool shape(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings; /* its image has had them */
    const pf_layout *layout = &pipeline->layout;
    const pf_output *image =
        wanted->follows ? pf_outputs_find(layout, wanted->follows) : layout->image;
    if (pipeline->source->fields[output->input->field].kind != PF_FIELD_PAIR)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "outputs: \"%s\" is no pair; give it to the source in `pairs`",
                       wanted->name);
    if (!image || !image->recipe || image->leader || wanted->transform ||
        (wanted->dtype && wanted->dtype != image->shape.dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "\"%s\" is a pair, so it follows an image, and has that one's transform and "
                       "dtype",
                       wanted->name);
    pf_output own = *output;
    *output = *image;
    output->input = own.input;
    output->tensor = own.tensor;
    output->leader = image;
    int scale = find_scale(output, pipeline, err);
    int rows = output->conversion.layout == PINFEED_NCHW;
    output->shape.dims[rows] = output->conversion.height *= scale;
    output->shape.dims[rows + 1] = output->conversion.width *= scale;
    if (scale)
        pf_choose_image_steps(output, pipeline, &(pf_warnings){0});
    return scale > 0;
}

/* ---- For each sample ---- */

static int scale_of(const pf_output *pair)
{
    return pair->conversion.width / pair->leader->conversion.width;
}

static bool fits_channels(const pf_header *header, int channels)
{
    pf_decode_job job = {.header = *header, .channels = channels, .deep = true};
    return pf_check_header_loss(&job, NULL);
}

/* A decoder would ask for the pair's number of channels, which the image may not bear. */
static bool check_bands(const pf_header *image, const pf_header *pair, int channels,
                        pinfeed_error *err)
{
    return fits_channels(pair, channels) || fits_channels(image, pair->channels) ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "it has %d band%s and the image %d, but channels is one number for both; save "
                   "them as the bands of one file",
                   pair->channels, pair->channels == 1 ? "" : "s", image->channels);
}

/* A pair with no EXIF orientation of its own lies over its image as a mask would. */
bool pf_pair_fit(pf_sample *sample, const pf_output *pair, pf_header *header, pinfeed_error *err)
{
    const pinfeed_config *config = &sample->pipeline->settings.config;
    const pf_header *image = pf_sample_image(sample, pair->leader->input);
    int scale = pf_pair_scale(image, header, err);
    if (scale != scale_of(pair))
        return scale && pf_fail(err, PINFEED_ERROR_DATA,
                                "it is %d times the image's size, but the first pair is %d times; "
                                "give all one scale",
                                scale, scale_of(pair));
    if (!check_bands(image, header, pair->decoded_channels, err))
        return false;
    bool is_turned = pf_orientation_transposes(header->orientation);
    pf_mask_plane stored = {
        .values = {.width = is_turned ? header->height : header->width,
                   .height = is_turned ? header->width : header->height},
        .orientation = header->orientation,
    };
    pf_masked_image under = {image->width * scale, image->height * scale, image->orientation,
                             config->upright_masks, config->stored_masks};
    header->orientation = pf_mask_orientation(&stored, under, err);
    header->width = under.width;
    header->height = under.height;
    return header->orientation != 0;
}

const pf_draw *pf_pair_draw(pf_sample *sample, const pf_output *pair, pinfeed_error *err)
{
    const pf_header *header = pf_sample_image(sample, pair->input);
    pf_subject subject = {header->width, header->height,
                          sample->pipeline->settings.config.exact ? 1 : header->max_shrink};
    bool ok = pf_depth_for(pair, sample->pipeline, header, &subject.depth, err) &&
              pf_sample_draw(sample, pair->leader, err) &&
              pf_draw_for_pair(pair->recipe, &subject, &sample->draw, err);
    sample->drawn = ok ? pair : NULL;
    return ok ? &sample->draw : NULL;
}

static bool write_pairs(pf_sample *sample, const pf_input *input, pinfeed_error *err)
{
    return pf_image_kind.write(sample, input, err) ||
           blame_pair(sample->pipeline->source, input->field, sample->index, err);
}

const pf_output_kind pf_pair_kind = {PINFEED_KIND_PAIR, suits, shape, write_pairs};
