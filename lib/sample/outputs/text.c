/* Text, which the source writes straight into the slot, and the caller reads on the host. */
#include "lib/sample/outputs/kinds.h"

static bool suits(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted)
{
    (void)pipeline, (void)wanted;
    return field->kind == PF_FIELD_TEXT;
}

/* Its lengths are found by its name, so that stays too. */
static bool shape(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings;
    const pf_field *field = &pipeline->source->fields[output->input->field];
    if (field->kind != PF_FIELD_TEXT)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "outputs: the field \"%s\" is no text; end it with :text in `fields`",
                       field->name);
    return (strcmp(wanted->name, field->name) == 0 && !wanted->dtype && !wanted->transform &&
            !wanted->follows) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "outputs: the field \"%s\" is text, which comes as it is, and under that name",
                   field->name);
}

const pf_output_kind pf_text_kind = {PINFEED_KIND_TEXT, suits, shape};
