#include "lib/sample/outputs/image_size.h"

#include "lib/sample/bad_samples.h"
#include "lib/sample/outputs/image_depth.h"
#include "lib/sample/sample.h"
#include "lib/source/runs.h"

enum { MOST_TRIES = 1000 };

/* The source writes the sample's other fields as it hands over the image: they need a place. */
static bool take_from_source(pf_examiner *examiner, const pf_pipeline *pipeline, int field,
                             int64_t epoch, int64_t index, pinfeed_error *err)
{
    const pinfeed_source *source = pipeline->source;
    size_t columns_size = (size_t)source->field_count * sizeof(pf_column);
    size_t size = pf_add(pf_arena_cost(columns_size), pf_arena_cost(source->scratch_bytes));
    for (int i = 0; i < source->field_count; i++)
        size = pf_add(size, pf_arena_cost(pf_shape_bytes(&source->fields[i].shape)));
    pf_run run = {
        .count = 1,
        .indices = &index,
        .slices = 1,
        .epoch = epoch,
        .simd = pipeline->settings.simd,
    };
    if (!pf_examiner_scratch(examiner, size, &run.scratch, err))
        return false;
    pf_column *columns = pf_arena_take(&run.scratch, columns_size);
    for (int i = 0; columns && i < source->field_count; i++) {
        const pf_shape *shape = &source->fields[i].shape;
        size_t bytes = pf_shape_bytes(shape);
        columns[i] = (pf_column){i == field ? NULL : pf_arena_take(&run.scratch, bytes), bytes,
                                 shape->dtype};
    }
    run.columns = columns;
    pf_image_ref image = {0};
    return pf_source_fill(source, &run, err) &&
           pf_source_image(source, field, &run, 0, &image, err) &&
           pf_examiner_take(examiner, (pf_bytes){image.data, image.size}, err);
}

/* A file that would take much of the budget is probed by its ends. */
static bool take_from_file(pf_examiner *examiner, int field, int64_t index, pinfeed_error *err)
{
    bool is_read = pf_examiner_read(examiner, field, index, err);
    if (examiner->problem.status == PINFEED_ERROR_MEMORY && examiner->bytes > 0)
        return pf_examiner_read_ends(examiner, err);
    return is_read;
}

bool pf_probe_sample(pf_examiner *examiner, const pf_pipeline *pipeline, int number, int64_t epoch,
                     int64_t index, pf_header *header, pinfeed_error *err)
{
    const pf_field *field = &pipeline->source->fields[number];
    if (field->kind == PF_FIELD_PIXELS) {
        pf_image form = pf_pixels_form(field, pipeline);
        *header = (pf_header){.width = form.width, .height = form.height};
        return true;
    }
    if (!(pf_field_is_in_files(field)
              ? take_from_file(examiner, number, index, err)
              : take_from_source(examiner, pipeline, number, epoch, index, err)))
        return false;
    if (pf_examiner_probe(examiner, header))
        return true;
    *err = examiner->problem;
    return false;
}

bool pf_first_image_size(const pf_pipeline *pipeline, const pf_output *image, int *width,
                         int *height, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    pf_examiner examiner = {pipeline->source, config->max_file_bytes,
                            pf_settings_probe(&pipeline->settings)};
    int field = image->input->field;
    if (pipeline->source->fields[field].kind == PF_FIELD_FILES)
        examiner.most_scratch = pf_budget_cap(config->memory) / 2;
    int64_t tries =
        config->on_error == PINFEED_FAIL ? 1 : PF_MIN(pipeline->source->count, MOST_TRIES);
    bool found = false;
    for (int64_t index = 0; !found && index < tries; index++) {
        pf_header header;
        pf_draw draw;
        found = pf_probe_sample(&examiner, pipeline, field, config->epoch, index, &header, err) &&
                pf_recipe_draw(image->recipe, 0, header.width, header.height, 1, &draw, err);
        if (found) {
            *width = draw.width;
            *height = draw.height;
            continue;
        }
        pf_sample_blame(pipeline->source, index, err);
        tries = pf_is_bad_sample(err) ? tries : 0;
    }
    pf_examiner_free(&examiner);
    return found;
}
