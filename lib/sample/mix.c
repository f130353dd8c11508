#include "lib/sample/mix.h"

#include <inttypes.h>
#include <string.h>

#include "lib/ring/ring.h"
#include "workers/transform/mix.h"

/* Of the key of the batch's first position, after the recipe's, the callback's and a replacement's.
 * That position follows from the batch's number and the rank. */
enum { MIX_BRANCH = 3 };

static bool check_can_mix(const pf_layout *layout, const pinfeed_source *source,
                          const pf_settings *settings, pinfeed_error *err)
{
    int classes = pf_recipe_mix_classes(layout->recipe);
    if (settings->batching.micro_batch < settings->batching.batch_size)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: MixUp and CutMix need the whole batch at once; leave out "
                       "micro_batch, and accumulate over smaller batches");
    if (layout->mask.field)
        return pf_fail(err, PINFEED_ERROR_USAGE, "transform: MixUp and CutMix cannot mix masks");
    if (!source->label_field)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: MixUp and CutMix need a class label for each image, and this "
                       "source has none");
    if (classes && classes < source->class_count)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: num_classes is %d, but the source has %" PRId64 " classes",
                       classes, source->class_count);
    return true;
}

/* Returns its number. */
static int add_field(pf_layout *layout, const char *name, pf_shape shape)
{
    int number = layout->field_count++ - 1;
    layout->fields[number + 1] = layout->fields[number];
    layout->fields[number] = (pf_place){{.name = name}, shape};
    return number;
}

static bool check_names(const pf_layout *layout, pinfeed_error *err)
{
    for (int i = 0; i < layout->field_count; i++) {
        const char *name = layout->fields[i].tensor.name;
        for (int before = 0; before < i; before++) {
            if (strcmp(layout->fields[before].tensor.name, name) == 0)
                return pf_fail(err, PINFEED_ERROR_USAGE,
                               "transform: MixUp and CutMix add the field \"%s\", which the source "
                               "has already; rename the source's",
                               name);
        }
    }
    return true;
}

bool pf_mix_add_fields(pf_layout *layout, const pinfeed_source *source, const pf_settings *settings,
                       pinfeed_error *err)
{
    if (!pf_recipe_mixes(layout->recipe))
        return true;
    if (!check_can_mix(layout, source, settings, err))
        return false;
    pf_mix_fields *mix = &layout->mix;
    mix->own = source->label_field;
    int classes = pf_recipe_mix_classes(layout->recipe);
    if (classes) {
        if (strcmp(layout->fields[mix->own].tensor.name, "label") == 0)
            layout->fields[mix->own].tensor.name = "hard_label";
        mix->soft = add_field(layout, "label", (pf_shape){PINFEED_F32, 1, {classes}});
    }
    mix->other = add_field(layout, "mixed_label", (pf_shape){PINFEED_I64});
    mix->weight = add_field(layout, "mix_weight", (pf_shape){PINFEED_F32});
    return check_names(layout, err);
}

static void *column(const pinfeed_batch *part, int field)
{
    return part->host + part->slot->loader->layout.fields[field].staged_offset;
}

static pf_mix_draw draw_for(const pf_slot *slot)
{
    const pinfeed_loader *loader = slot->loader;
    const pf_conversion *image = &loader->layout.conversion;
    int64_t position = pf_span_position(&loader->settings.batching, &slot->span, 0);
    int64_t index;
    uint64_t epoch_key =
        pf_sampler_fill(&loader->sampler, slot->span.start.epoch, position, 1, 1, &index);
    uint64_t key = pf_subkey(pf_subkey(epoch_key, (uint64_t)position), MIX_BRANCH);
    return pf_recipe_draw_mix(loader->layout.recipe, key, image->width, image->height);
}

static bool check_labels(const pinfeed_batch *part, int64_t classes, pinfeed_error *err)
{
    const pf_layout *layout = &part->slot->loader->layout;
    const int64_t *labels = column(part, layout->mix.own);
    const int64_t *indices = column(part, layout->field_count - 1);
    for (int64_t row = 0; row < part->count; row++) {
        if (labels[row] < 0 || labels[row] >= classes)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "sample %" PRId64 " has the label %" PRId64
                           ", but the recipe's num_classes is %" PRId64,
                           indices[row], labels[row], classes);
    }
    return true;
}

/* `before` is the label of the row before the part's first. */
static void mix_labels(const pinfeed_batch *part, int64_t before, double weight, int64_t classes)
{
    const pf_mix_fields *mix = &part->slot->loader->layout.mix;
    const int64_t *own = column(part, mix->own);
    int64_t *other = column(part, mix->other);
    float *weights = column(part, mix->weight);
    for (int64_t row = 0; row < part->count; row++) {
        other[row] = row ? own[row - 1] : before;
        weights[row] = (float)weight;
    }
    for (int64_t row = 0; classes && row < part->count; row++) {
        float *soft = (float *)column(part, mix->soft) + row * classes;
        memset(soft, 0, (size_t)classes * sizeof *soft);
        soft[other[row]] = (float)(1 - weight);
        soft[own[row]] += (float)weight;
    }
}

static int64_t last_label(const pinfeed_batch *part, int64_t if_empty)
{
    const int64_t *labels = column(part, part->slot->loader->layout.mix.own);
    return part->count ? labels[part->count - 1] : if_empty;
}

bool pf_mix_slot(const pf_slot *slot, pinfeed_error *err)
{
    const pf_layout *layout = &slot->loader->layout;
    const pf_conversion *image = &layout->conversion;
    int classes = pf_recipe_mix_classes(layout->recipe);
    pf_mix_batch batch = {
        .width = image->width,
        .height = image->height,
        .channels = image->channels,
        .dtype = layout->device_converts ? PINFEED_U8 : image->dtype,
        .layout = layout->device_converts ? PINFEED_NHWC : image->layout,
        .part_count = slot->part_count,
    };
    int64_t before = 0;
    for (int i = 0; i < slot->part_count; i++) {
        const pinfeed_batch *part = &slot->parts[i];
        if (classes && !check_labels(part, classes, err))
            return false;
        batch.parts[i].data = column(part, 0);
        batch.parts[i].count = part->count;
        before = last_label(part, before);
    }
    pf_mix_draw draw = draw_for(slot);
    for (int i = 0; i < slot->part_count; i++) {
        mix_labels(&slot->parts[i], before, draw.weight, classes);
        before = last_label(&slot->parts[i], before);
    }
    pf_mix_images(&draw, &batch, slot->loader->settings.simd);
    return true;
}
