#include "lib/sample/mix.h"

#include <inttypes.h>
#include <string.h>

#include "lib/sample/keys.h"
#include "workers/transform/mix.h"

static void *column(const pinfeed_batch *part, const pf_output *output)
{
    return pf_part_column(part, output);
}

/* The position of the batch's first row follows from the batch's number and the rank. */
static pf_mix_draw draw_for(const pf_slot *slot)
{
    const pf_pipeline *pipeline = slot->pipeline;
    const pf_conversion *image = &pipeline->layout.image->conversion;
    int64_t position = pf_span_position(&pipeline->batching, &slot->span, 0);
    int64_t index;
    uint64_t epoch_key =
        pf_sampler_fill(&pipeline->sampler, slot->span.start.epoch, position, 1, 1, &index);
    uint64_t key = pf_subkey(pf_subkey(epoch_key, (uint64_t)position), PF_MIX_BRANCH);
    return pf_recipe_draw_mix(pipeline->layout.image->recipe, key, image->width, image->height);
}

static bool check_labels(const pinfeed_batch *part, int64_t classes, pinfeed_error *err)
{
    const pf_layout *layout = &part->slot->pipeline->layout;
    const int64_t *labels = column(part, layout->mix.own);
    const int64_t *indices = column(part, layout->index);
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
    const pf_mix_outputs *mix = &part->slot->pipeline->layout.mix;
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
    const int64_t *labels = column(part, part->slot->pipeline->layout.mix.own);
    return part->count ? labels[part->count - 1] : if_empty;
}

bool pf_mix_slot(const pf_slot *slot, pinfeed_error *err)
{
    const pf_layout *layout = &slot->pipeline->layout;
    const pf_conversion *image = &layout->image->conversion;
    int classes = pf_recipe_mix_classes(layout->image->recipe);
    pf_mix_batch batch = {
        .width = image->width,
        .height = image->height,
        .channels = image->channels,
        .dtype = layout->image->wire.dtype,
        .layout = pf_output_has_steps(layout->image) ? PINFEED_NHWC : image->layout,
        .part_count = slot->part_count,
    };
    int64_t before = 0;
    for (int i = 0; i < slot->part_count; i++) {
        const pinfeed_batch *part = &slot->parts[i];
        if (classes && !check_labels(part, classes, err))
            return false;
        batch.parts[i].data = column(part, layout->image);
        batch.parts[i].count = part->count;
        before = last_label(part, before);
    }
    pf_mix_draw draw = draw_for(slot);
    for (int i = 0; i < slot->part_count; i++) {
        mix_labels(&slot->parts[i], before, draw.weight, classes);
        before = last_label(&slot->parts[i], before);
    }
    pf_mix_images(&draw, &batch, slot->pipeline->settings.simd);
    return true;
}
