/* Images: each output is a view of its input, through a recipe of its own. The views are all drawn
 * first, what they need is decoded once for each scale, and each is then applied. */
#include "lib/sample/caches.h"
#include "lib/sample/decoding.h"
#include "lib/sample/load.h"
#include "lib/sample/outputs/boxes.h"
#include "lib/sample/outputs/image_depth.h"
#include "lib/sample/outputs/image_size.h"
#include "lib/sample/outputs/image_steps.h"
#include "lib/sample/outputs/kinds.h"
#include "lib/sample/outputs/pair.h"
#include "lib/sample/outputs/scans.h"
#include "lib/sample/sizes/sizes.h"
#include "lib/source/runs.h"
#include "workers/base/clock.h"
#include "workers/base/digest.h"

/* ---- At open ---- */

static const char *recipe_for(const pf_pipeline *pipeline, const pinfeed_output *wanted)
{
    const char *text = wanted->transform ? wanted->transform : pipeline->settings.config.transform;
    return pipeline->bucket && pf_recipe_is_blank(text) ? "Bucket()" : text;
}

static bool suits(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted)
{
    return field->kind == PF_FIELD_FILES || field->kind == PF_FIELD_ENCODED ||
           (field->kind == PF_FIELD_PIXELS &&
            (!pf_recipe_is_blank(recipe_for(pipeline, wanted)) || pipeline->settings.config.range));
}

static bool parse_recipe(pf_output *output, const pinfeed_output *wanted,
                         const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    const pf_field *field = &pipeline->source->fields[output->input->field];
    if (field->kind == PF_FIELD_VALUES || field->kind == PF_FIELD_MASK ||
        field->kind == PF_FIELD_TEXT || wanted->follows)
        return pf_fail(err, PINFEED_ERROR_USAGE, "outputs: \"%s\" %s", wanted->name,
                       wanted->follows ? "is an image, and only a mask follows another"
                                       : "is not made from an image");
    pf_recipe_options options = {
        .dtype = wanted->dtype,
        .layout = config->layout,
        .simd = pipeline->settings.simd,
        .customs = config->custom_transforms,
        .custom_count = config->custom_transform_count,
        .max_bytes = config->max_recipe_bytes,
        .bucket = pipeline->bucket,
    };
    if (!pf_prepare_depth(output, pipeline, &options, err))
        return false;
    output->recipe = pf_recipe_parse(recipe_for(pipeline, wanted), &options, err);
    return output->recipe || (wanted->transform && pf_fail_in(err, "%s", wanted->name));
}

static bool shape(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    if (!parse_recipe(output, wanted, pipeline, err) ||
        !pf_check_first_depth(output, pipeline, err))
        return false;
    pf_conversion *image = &output->conversion;
    *image = (pf_conversion){
        .channels = pf_recipe_channels(output->recipe),
        .dtype = pf_recipe_dtype(output->recipe),
        .layout = config->layout,
        .map = pf_recipe_map(output->recipe),
    };
    if (!pf_recipe_fixed_size(output->recipe, &image->width, &image->height) &&
        !pf_first_image_size(pipeline, output, &image->width, &image->height, err))
        return false;
    output->shape =
        config->layout == PINFEED_NCHW
            ? (pf_shape){image->dtype, 3, {image->channels, image->height, image->width}}
            : (pf_shape){image->dtype, 3, {image->height, image->width, image->channels}};
    output->digest = pf_digest_number(pf_recipe_digest(output->recipe), config->exact);
    output->digest = pf_digest_number(output->digest, config->ignore_exif);
    pf_choose_image_steps(output, pipeline, warnings);
    return true;
}

/* ---- Applying a view ---- */

static bool blame(const pf_sample *sample, pinfeed_error *err)
{
    return pf_sample_blame(sample->pipeline->source, sample->index, err);
}

static void note_geometry(const pf_sample *sample, const pf_output *view)
{
    const pf_task *task = &sample->job->task;
    if (view == sample->pipeline->layout.image)
        task->slot->geometry[task->row + sample->row] = sample->draw.geometry;
    if (view->geometry)
        pf_write_geometry(sample, view, &sample->draw.geometry);
}

/* `pixels` are the part of the image, at the draw's scale, that starts at (x, y). */
static bool apply(pf_sample *sample, const pf_output *view, const pf_image *pixels, int x, int y,
                  pf_arena scratch, pinfeed_error *err)
{
    const pf_draw *draw = &sample->draw;
    pf_rect shown = {draw->region.x - x, draw->region.y - y, draw->region.width,
                     draw->region.height};
    pf_image region = pf_rect_area(shown) ? pf_image_crop(*pixels, shown) : (pf_image){0};
    pf_destination destination = {
        .data = pf_sample_target(sample, view),
        .before_map = pf_output_has_steps(view),
        .cold = sample->job->run.cold,
        .unfenced = true,
    };
    note_geometry(sample, view);
    if (pf_output_has_steps(view))
        pf_scans_cut_draw(sample, view);
    return pf_recipe_apply(view->recipe, draw, &region, scratch, &destination, err);
}

static bool apply_to_whole(pf_sample *sample, const pf_output *view, const pf_image *whole,
                           pinfeed_error *err)
{
    pf_arena scratch;
    return pf_sample_reserve(sample, pf_recipe_scratch(view->recipe, &sample->draw), &scratch,
                             err) &&
           apply(sample, view, whole, 0, 0, scratch, err);
}

static void begin_image(pf_sample *sample, const pf_input *input, const pf_header *header)
{
    *pf_sample_image(sample, input) = *header;
    sample->drawn = NULL;
}

static bool write_pixels(pf_sample *sample, const pf_input *input, pf_image *pixels,
                         pinfeed_error *err)
{
    const pf_field *field = &sample->pipeline->source->fields[input->field];
    pf_choose_channel_axis(pixels, field, input->outputs->decoded_channels);
    if (sample->row == 0) /* all of a field's are alike */
        pf_describe_pixels(pf_sample_image(sample, input), field, pixels);
    sample->drawn = NULL;
    for (const pf_output *view = input->outputs; view < input->outputs + input->output_count;
         view++) {
        if (!pf_sample_draw(sample, view, err) || !apply_to_whole(sample, view, pixels, err))
            return blame(sample, err);
    }
    return true;
}

/* ---- Encoded images ---- */

/* A bit for each of an input's outputs. */
typedef uint64_t view_set;

typedef struct encoded_image {
    pf_sample *sample;
    const pf_input *input;
    view_set missing; /* that the cache did not serve */
    view_set views[PF_SCALES];
    pf_decoding decodings[PF_SCALES];
    bool for_device; /* its one view, which the host takes only if the device then cannot */
} encoded_image;

static const pf_output *first_of(const encoded_image *image, view_set views)
{
    return &image->input->outputs[__builtin_ctzll(views)];
}

static bool serve_from_cache(encoded_image *image, pinfeed_error *err)
{
    pf_sample *sample = image->sample;
    const pf_caches *caches = sample->pipeline->caches;
    size_t key = pf_caches_key(caches, image->input, sample->index);
    const pf_header *header = pf_caches_header(caches, key);
    if (!header)
        return true;
    begin_image(sample, image->input, header);
    for (view_set left = image->missing; left; left &= left - 1) {
        const pf_draw *draw = pf_sample_draw(sample, first_of(image, left), err);
        pf_image whole;
        if (draw && !pf_caches_image(caches, key, draw->shrink, &whole))
            continue;
        if (!draw || !apply_to_whole(sample, first_of(image, left), &whole, err))
            return false;
        image->missing &= ~(left & -left);
    }
    sample->job->counts.cache_hits += !image->missing;
    return true;
}

static pf_rect cover(pf_rect a, pf_rect b)
{
    if (!pf_rect_area(a) || !pf_rect_area(b))
        return pf_rect_area(a) ? a : b;
    int x = PF_MIN(a.x, b.x), y = PF_MIN(a.y, b.y);
    return (pf_rect){x, y, PF_MAX(a.x + a.width, b.x + b.width) - x,
                     PF_MAX(a.y + a.height, b.y + b.height) - y};
}

/* Sorts the views by their scales, each of which gets a job. */
static bool draw_views(encoded_image *image, pf_decode_job job, size_t *for_recipes,
                       pinfeed_error *err)
{
    for (int scale = 0; scale < PF_SCALES; scale++)
        image->views[scale] = 0;
    for (view_set left = image->missing; left; left &= left - 1) {
        const pf_output *view = first_of(image, left);
        const pf_draw *draw = pf_sample_draw(image->sample, view, err);
        if (!draw)
            return false;
        int scale = __builtin_ctz((unsigned)draw->shrink);
        pf_decode_job *shared = &image->decodings[scale].job;
        if (!image->views[scale])
            *shared = job;
        image->views[scale] |= left & -left;
        shared->shrink = draw->shrink;
        shared->prefers_planes &= pf_draw_prefers_planes(draw);
        shared->region = cover(shared->region, draw->region);
        size_t need = pf_recipe_scratch(view->recipe, draw);
        *for_recipes = PF_MAX(*for_recipes, need);
    }
    return true;
}

/* The host's need comes first: whether an image fits must not depend on who decodes it. */
static void plan_for_device(encoded_image *image, size_t limit, size_t *need)
{
    const pf_sample *sample = image->sample;
    const pf_decoding *decoding = &image->decodings[__builtin_ctz((unsigned)sample->draw.shrink)];
    size_t size = pf_scans_scratch(sample, image->input->outputs, decoding);
    image->for_device = size > 0 && size <= limit;
    if (image->for_device)
        *need = PF_MAX(*need, size);
}

static bool plan_work(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err)
{
    encoded_image *image = user;
    pf_sample *sample = image->sample;
    int64_t start = pf_now();
    pf_probe_options options = pf_settings_probe(&sample->pipeline->settings);
    pf_decode_job job = {.file = file,
                         .channels = image->input->outputs->decoded_channels,
                         .deep = pf_input_is_deep(image->input),
                         .prefers_planes = true};
    const pf_output *first = image->input->outputs;
    if (!pf_probe(file, &options, &job.header, err) ||
        !(first->leader ? pf_pair_fit(sample, first, &job.header, err)
                        : pf_check_measured(sample, image->input, &job.header, err)))
        return false;
    sample->job->counts.decode_time += pf_now() - start;
    begin_image(sample, image->input, &job.header);
    size_t for_recipes = 0, for_decoding = 0;
    if (!draw_views(image, job, &for_recipes, err))
        return false;
    for (int scale = 0; scale < PF_SCALES; scale++) {
        size_t size = image->views[scale]
                          ? pf_decoding_plan(&image->decodings[scale], sample, image->input,
                                             limit - PF_MIN(for_recipes, limit))
                          : 0;
        for_decoding = PF_MAX(for_decoding, size);
    }
    *need = pf_add(for_decoding, for_recipes);
    plan_for_device(image, limit, need);
    return true;
}

static bool write_scale(encoded_image *image, int scale, pf_arena scratch, pinfeed_error *err)
{
    pf_sample *sample = image->sample;
    const pf_decode_job *job = &image->decodings[scale].job;
    const pf_output *only = image->input->outputs;
    if (image->for_device && pf_scans_write(sample, only, image->decodings[scale], scratch)) {
        note_geometry(sample, only);
        return true;
    }
    if (!pf_decoding_run(&image->decodings[scale], sample, image->input, &scratch, err))
        return false;
    for (view_set left = image->views[scale]; left; left &= left - 1) {
        const pf_output *view = first_of(image, left);
        if (!pf_sample_draw(sample, view, err) ||
            !apply(sample, view, &job->pixels, job->region.x, job->region.y, scratch, err))
            return blame(sample, err);
    }
    return true;
}

static bool write_encoded(pf_sample *sample, const pf_input *input, pf_bytes handed,
                          pinfeed_error *err)
{
    encoded_image image = {sample, input, UINT64_MAX >> (64 - input->output_count)};
    pf_load load = {input, handed, 0, plan_work, &image};
    pf_arena scratch = {0};
    if (!serve_from_cache(&image, err) ||
        (image.missing && !pf_load_file(sample, &load, &scratch, err)))
        return blame(sample, err);
    for (int scale = 0; scale < PF_SCALES; scale++) {
        if (image.views[scale] && !write_scale(&image, scale, scratch, err))
            return false;
    }
    return true;
}

static bool write_views(pf_sample *sample, const pf_input *input, pinfeed_error *err)
{
    const pinfeed_source *source = sample->pipeline->source;
    pf_job *job = sample->job;
    if (input->file >= 0)
        return write_encoded(sample, input, (pf_bytes){0}, err);
    pf_image_ref image;
    if (source->fields[input->field].kind == PF_FIELD_PIXELS)
        return pf_source_image(source, input->field, &job->run, sample->row, &image, err) &&
               write_pixels(sample, input, &image.pixels, err);

    int64_t start = pf_now();
    bool handed = pf_source_image(source, input->field, &job->run, sample->row, &image, err);
    job->counts.read_time += pf_now() - start;
    return handed && write_encoded(sample, input, (pf_bytes){image.data, image.size}, err) &&
           pf_source_drawn(source, input->field, &job->run, sample->row,
                           &job->task.slot->geometry[job->task.row + sample->row], err);
}

const pf_output_kind pf_image_kind = {PINFEED_KIND_IMAGE, suits, shape, write_views};
