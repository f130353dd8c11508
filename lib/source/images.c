#include "lib/source/images.h"

#include <stdlib.h>

#include "workers/base/size.h"

enum { IMAGE, LABEL };

static const pf_field fields[] = {
    [IMAGE] = {.name = "image", .kind = PF_FIELD_FILES, .shape = {PINFEED_U8}},
    [LABEL] = {.name = "label", .kind = PF_FIELD_VALUES, .shape = {PINFEED_I64}},
};

void pf_class_list_free(pf_class_list *classes)
{
    pf_names_free(&classes->names);
    free(classes->pointers);
}

bool pf_accept_loss(const pinfeed_error *loss, const pinfeed_source_options *options,
                    pf_warnings *warnings, pinfeed_error *err)
{
    if (!options->classes)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s, or to go on without, " PF_SET_OWN_CLASSES " or to a class list",
                       loss->message);
    pf_warn(warnings, "%s", loss->message);
    return true;
}

bool pf_images_describe(pinfeed_source *source, bool is_labelled, pf_class_list *classes,
                        pinfeed_error *err)
{
    source->fields = fields;
    source->field_count = is_labelled ? PF_COUNT(fields) : 1;
    source->label_field = is_labelled ? LABEL : 0;
    return pf_class_list_give(classes, source, err);
}

bool pf_class_list_give(pf_class_list *classes, pinfeed_source *source, pinfeed_error *err)
{
    size_t count = classes->names.count;
    if (count == 0)
        return true;
    source->resident_bytes += pf_names_trim(&classes->names) + count * sizeof *classes->pointers;
    classes->pointers = calloc(count, sizeof *classes->pointers);
    if (!classes->pointers)
        return pf_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        classes->pointers[i] = pf_names_at(&classes->names, i);
    source->class_count = (int64_t)count;
    source->class_names = classes->pointers;
    return true;
}

bool pf_fill_labels(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    for (int64_t i = 0; source->label_field && run->columns[LABEL].data && i < run->count; i++)
        *(int64_t *)pf_run_target(run, LABEL, i) = source->ops->label(source, run->indices[i]);
    return true;
}
