#include "lib/plan/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "lib/config/sized.h"
#include "lib/plan/detection.h"
#include "lib/plan/mixing.h"

/* The caller's outputs. */
typedef struct wishes {
    int count;
    pinfeed_output outputs[PINFEED_MAX_OUTPUTS];
} wishes;

static bool is_for(const pinfeed_output *wanted, const pf_field *field)
{
    return strcmp(wanted->field, field->name) == 0;
}

static bool read_wish(pinfeed_output *wanted, const void *theirs, const pinfeed_source *source,
                      pinfeed_error *err)
{
    if (!pf_sized_read(wanted, sizeof *wanted, theirs, "pinfeed_output", err))
        return false;
    if (!wanted->name || !*wanted->name)
        return pf_fail(err, PINFEED_ERROR_USAGE, "one has no name");
    if (wanted->dtype && !pinfeed_dtype_name(wanted->dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE, "the dtype of \"%s\" is no type", wanted->name);
    bool is_view = !wanted->field && wanted->kind == PINFEED_KIND_IMAGE;
    wanted->field = wanted->field ? wanted->field : wanted->name;
    for (int field = 0; field < source->field_count; field++) {
        if (is_for(wanted, &source->fields[field]))
            return true;
    }
    if (is_view)
        wanted->field = source->fields->name;
    return is_view ||
           pf_fail(err, PINFEED_ERROR_USAGE, "the source has no field \"%s\"", wanted->field);
}

static bool read_wishes(wishes *all, const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    const char *theirs = (const char *)config->outputs;
    for (all->count = 0; theirs && all->count < config->output_count; all->count++) {
        if (!read_wish(&all->outputs[all->count], theirs, pipeline->source, err))
            return pf_fail_in(err, "outputs");
        theirs += config->outputs->size;
    }
    return all->count == config->output_count ||
           pf_fail(err, PINFEED_ERROR_USAGE, "outputs is NULL, but output_count is not 0");
}

/* What is wanted of a field, one output after another: the usual one if nothing is. */
static pinfeed_output wish_for(const wishes *all, const pf_field *field, int number)
{
    for (const pinfeed_output *each = all->outputs; each < all->outputs + all->count; each++) {
        if (is_for(each, field) && number-- == 0)
            return *each;
    }
    return (pinfeed_output){.name = field->name, .field = field->name};
}

pf_output *pf_outputs_find(const pf_layout *layout, const char *name)
{
    for (pf_output *each = layout->outputs; each < layout->outputs + layout->output_count; each++) {
        if (strcmp(each->tensor.name, name) == 0)
            return each;
    }
    return NULL;
}

pf_output *pf_outputs_add(pf_layout *layout, const char *name, pf_shape shape, pinfeed_error *err)
{
    if (pf_outputs_find(layout, name)) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "two of a batch's fields would be called \"%s\"; rename one", name);
        return NULL;
    }
    pf_output *added = &layout->outputs[layout->output_count];
    *added = (pf_output){
        .shape = shape, .wire = shape, .tensor = {strdup(name), .kind = PINFEED_KIND_ARRAY}};
    layout->output_count += added->tensor.name != NULL;
    if (!added->tensor.name)
        pf_error_set_memory(err);
    return added->tensor.name ? added : NULL;
}

/* A batch's fields stand in the source's order. `of_field` gets each one's outputs. */
static bool name_outputs(pf_pipeline *pipeline, const wishes *all, pf_input *of_field,
                         pinfeed_error *err)
{
    pf_layout *layout = &pipeline->layout;
    for (int number = 0; number < pipeline->source->field_count; number++) {
        const pf_field *field = &pipeline->source->fields[number];
        int count = 0;
        for (int i = 0; i < all->count; i++)
            count += is_for(&all->outputs[i], field);
        of_field[number] =
            (pf_input){NULL, number, -1, layout->outputs + layout->output_count, PF_MAX(count, 1)};
        for (int i = 0; i < of_field[number].output_count; i++) {
            if (!pf_outputs_add(layout, wish_for(all, field, i).name, field->shape, err))
                return false;
        }
    }
    return true;
}

static bool shape_input(pf_pipeline *pipeline, const wishes *all, pf_input *input,
                        pf_warnings *warnings, pinfeed_error *err)
{
    pf_layout *layout = &pipeline->layout;
    const pf_field *field = &pipeline->source->fields[input->field];
    if (pf_field_is_in_files(field))
        input->file = layout->file_count++;
    if (layout->file_count > PF_MOST_FILES)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a sample may have %d files", PF_MOST_FILES);
    for (int i = 0; i < input->output_count; i++) {
        pf_output *output = &input->outputs[i];
        pinfeed_output wanted = wish_for(all, field, i);
        if (wanted.kind && wanted.kind != input->kind->number)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "outputs: those of the field \"%s\" must be of one kind", field->name);
        /* The config's `dtype` is the short way to give the first field's. */
        if (!wanted.dtype && input->field == 0)
            wanted.dtype = pipeline->settings.config.dtype;
        output->input = input;
        if (!input->kind->shape(output, &wanted, pipeline, warnings, err))
            return false;
        if (!pf_output_has_steps(output))
            pf_output_keep_on_host(output);
        if (output->recipe && !layout->image)
            layout->image = output;
    }
    return true;
}

/* Inputs stand in the order of their kinds, so an image is ready before what follows it. */
static bool shape_inputs(pf_pipeline *pipeline, const wishes *all, pf_input *of_field,
                         const pf_output_kind *const *kinds, pf_warnings *warnings,
                         pinfeed_error *err)
{
    const pinfeed_source *source = pipeline->source;
    pf_layout *layout = &pipeline->layout;
    for (; *kinds; kinds++) {
        for (pf_input *input = of_field; input < of_field + source->field_count; input++) {
            const pf_field *field = &source->fields[input->field];
            pinfeed_output wanted = wish_for(all, field, 0);
            if (input->kind || !(wanted.kind ? wanted.kind == (*kinds)->number
                                             : (*kinds)->suits(pipeline, field, &wanted)))
                continue;
            input->kind = *kinds;
            layout->inputs[layout->input_count++] = *input;
            if (!shape_input(pipeline, all, &layout->inputs[layout->input_count - 1], warnings,
                             err))
                return false;
        }
    }
    return layout->input_count == source->field_count ||
           pf_fail(err, PINFEED_ERROR_USAGE, "outputs: one's kind is not a pinfeed_kind");
}

static bool check_without_images(const pf_pipeline *pipeline, pf_warnings *warnings,
                                 pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    const char *name = pipeline->layout.outputs->tensor.name;
    if (!pf_recipe_is_blank(config->transform))
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "transform: a recipe needs images, or unscaled arrays of up to 64 channels, and "
            "the field \"%s\" is neither; if a table lists images by their ids, set "
            "root to their folder",
            name);
    if (config->range)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "range: it is for images, and \"%s\" holds none; give its field a scaling",
                       name);
    if (config->channels || config->layout != PINFEED_NCHW)
        pf_warn(warnings, "channels and layout apply only with a recipe: \"%s\" keeps its shape",
                name);
    return true;
}

static bool fits(const pf_pipeline *pipeline, pinfeed_error *why)
{
    return pf_plan_make(&(pf_plan){0}, pipeline, why);
}

static bool only_device_memory_is_short(const pf_pipeline *pipeline, pinfeed_error *why)
{
    pf_pipeline unlimited = *pipeline;
    unlimited.settings.config.device_memory = 0;
    return fits(&unlimited, why) && !fits(pipeline, why);
}

/* Device steps that the caller did not insist on give way to the budgets. Decoding costs memory of
 * every kind. Erasing and mixing cost only the device's, and save the host's. */
static void fit_budgets(pf_pipeline *pipeline, pf_output *output, pf_warnings *warnings)
{
    pinfeed_error why;
    if (pf_output_has_payloads(output) && pipeline->settings.decoder == PF_EITHER_DECODES &&
        !fits(pipeline, &why))
        output->steps->fall_back(output, pipeline, why.message, warnings);
    if (!pf_output_has_payloads(output) && output->sides[PF_SIDE_TAILS].row_bytes &&
        only_device_memory_is_short(pipeline, &why))
        output->steps->fall_back(output, pipeline, why.message, warnings);
}

bool pf_outputs_choose(pf_pipeline *pipeline, const pf_output_kind *const *kinds,
                       pf_warnings *warnings, pinfeed_error *err)
{
    wishes all;
    if (!read_wishes(&all, pipeline, err))
        return false;
    size_t fields = (size_t)pipeline->source->field_count;
    size_t most = (fields + (size_t)all.count) * (1 + PF_MOST_BESIDE) + PF_MIX_OUTPUTS + 1;
    pf_layout *layout = &pipeline->layout;
    *layout = (pf_layout){
        .parts = PF_MAX(pipeline->settings.device_count, 1),
        .outputs = calloc(most, sizeof(pf_output)),
        .inputs = calloc(fields, sizeof(pf_input)),
    };
    pf_input *of_field = calloc(fields, sizeof *of_field);
    bool ok = layout->outputs && layout->inputs && of_field
                  ? name_outputs(pipeline, &all, of_field, err) &&
                        shape_inputs(pipeline, &all, of_field, kinds, warnings, err)
                  : pf_fail_memory(err);
    free(of_field);
    ok = ok &&
         (layout->image ? pf_mixing_add_outputs(pipeline, err)
                        : check_without_images(pipeline, warnings, err)) &&
         pf_detection_add_outputs(pipeline, warnings, err) &&
         (layout->index = pf_outputs_add(layout, "index", (pf_shape){PINFEED_I64}, err));
    for (int i = 0; ok && i < layout->output_count; i++)
        fit_budgets(pipeline, &layout->outputs[i], warnings);
    return ok;
}
