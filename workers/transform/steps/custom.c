#include "workers/transform/steps/custom.h"

#include <stdlib.h>

#include "workers/transform/parse/parse.h"

enum { LARGEST_ENTRY = 16384 };

enum { MOST_NUMBERS = 32 };

typedef struct custom_arguments {
    int count;
    double numbers[MOST_NUMBERS];
} custom_arguments;

static size_t canvas_size(const pf_stage *stage, int channels)
{
    return pf_array_cost(pf_rect_area(stage->in), channels);
}

static bool call_out(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                     pf_arena scratch, pinfeed_error *err)
{
    const pf_custom *custom = (const pf_custom *)stage->callout.step->transform;
    const custom_arguments *arguments = stage->callout.step->arguments;
    uint8_t *pixels = pf_must_take(&scratch, canvas_size(stage, in->channels));
    pf_writer packer = {pixels,       in->width, in->height, PINFEED_U8,
                        PINFEED_NHWC, false,     out->ops,   out->scratch};
    pf_write(&packer, 0, in);
    pinfeed_canvas canvas = {pixels,           in->width,          in->height,        in->channels,
                             arguments->count, arguments->numbers, stage->callout.key};
    if (!custom->apply(custom->user, &canvas))
        return pf_fail(err, PINFEED_ERROR_CALLBACK, "the transform %s failed", custom->name);
    ptrdiff_t row_stride = (ptrdiff_t)in->width * in->channels;
    pf_image changed = pf_image_packed(pixels, in->width, in->height, in->channels, row_stride);
    changed.padded = false;
    changed = pf_image_view(stage, changed);
    pf_write(out, 0, &changed);
    return true;
}

static const pf_operation custom_operation = {
    pf_needs_whole,
    canvas_size,
    .attempt = call_out,
    .moves_no_pixel = true,
};

/* Sequences are laid end to end with the single numbers. */
static bool read_custom(const pf_call *call, void *arguments, pf_flow *flow)
{
    custom_arguments *custom = arguments;
    call->step->needs_levels = true;
    if (flow->tensor)
        return pf_fail_at(call->scanner, call->name.start,
                          "%.*s works on u8, so it must come before ToTensor and Normalize",
                          PF_TEXT(call->name));
    for (int i = 0; i < PF_MAX_PARAMETERS && call->values[i].kind != PF_VALUE_ABSENT; i++) {
        const pf_value *value = &call->values[i];
        if (value->kind == PF_VALUE_WORD || custom->count + value->count > MOST_NUMBERS)
            return pf_fail_argument(call, i, "numbers, and at most %d in all", MOST_NUMBERS);
        memcpy(custom->numbers + custom->count, value->numbers, value->count * sizeof(double));
        custom->count += value->count;
    }
    return true;
}

static bool draw_custom(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    (void)err;
    pf_stage *stage = pf_draw_stage(draw, step, &custom_operation, draw->width, draw->height);
    stage->callout = (pf_callout){step, pf_random_bits(random)};
    return true;
}

/* No keyword can spell these parameters, so arguments go by position. */
static const pf_transform model = {
    .parameters = {"argument 1", "argument 2", "argument 3", "argument 4", "argument 5",
                   "argument 6", "argument 7", "argument 8"},
    .arguments_size = sizeof(custom_arguments),
    .read = read_custom,
    .draw = draw_custom,
};

static bool is_usable_name(const char *text)
{
    pf_text name;
    return text && pf_scan_name(&(pf_scanner){text, text}, &name) && pf_text_is(name, text) &&
           !pf_names_container(name);
}

/* What is wrong with an entry of an array whose entries have `size` bytes, or NULL. */
static const char *find_fault(const pinfeed_custom_transform *entry, size_t size,
                              const pf_custom *list)
{
    if (entry->size != size || size < sizeof *entry || size > LARGEST_ENTRY ||
        size % sizeof(size_t))
        return "set size to sizeof(pinfeed_custom_transform)";
    for (size_t at = sizeof *entry; at < size; at++) {
        if (((const uint8_t *)entry)[at])
            return "it sets an option that this release does not have; upgrade the library";
    }
    if (!is_usable_name(entry->name))
        return "name must be a C identifier, and not that of a container such as Compose";
    for (; list; list = list->next) {
        if (strcmp(list->name, entry->name) == 0)
            return "an earlier one has the same name";
    }
    return entry->apply ? NULL : "apply is NULL";
}

bool pf_customs_copy(pf_custom **list, const pinfeed_custom_transform *given, int count,
                     pinfeed_error *err)
{
    if (count < 0 || (count > 0 && !given))
        return pf_fail(err, PINFEED_ERROR_USAGE, "custom_transform_count is %d%s", count,
                       count > 0 ? ", but custom_transforms is NULL" : "");
    for (int i = 0; i < count; i++) {
        const pinfeed_custom_transform *entry =
            (const void *)((const char *)given + i * given->size);
        const char *fault = find_fault(entry, given->size, *list);
        if (fault)
            return pf_fail(err, PINFEED_ERROR_USAGE, "custom_transforms[%d]: %s", i, fault);
        size_t name_size = strlen(entry->name) + 1;
        pf_custom *custom = malloc(sizeof *custom + name_size);
        if (!custom)
            return pf_fail_memory(err);
        *custom = (pf_custom){model, entry->apply, entry->user, *list};
        custom->transform.name = memcpy(custom->name, entry->name, name_size);
        *list = custom;
    }
    return true;
}

void pf_customs_free(pf_custom *list)
{
    for (pf_custom *next; list; list = next) {
        next = list->next;
        free(list);
    }
}
