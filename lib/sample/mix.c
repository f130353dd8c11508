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
static pf_batch_mix mix_for(const pf_slot *slot)
{
    const pf_pipeline *pipeline = slot->pipeline;
    const pf_conversion *image = &pipeline->layout.image->conversion;
    int64_t position = pf_span_position(&pipeline->batching, &slot->span, 0);
    int64_t index;
    uint64_t epoch_key =
        pf_sampler_fill(&pipeline->sampler, slot->span.start.epoch, position, 1, 1, &index);
    uint64_t key = pf_subkey(pf_subkey(epoch_key, (uint64_t)position), PF_MIX_BRANCH);
    pf_batch_mix mix = {pipeline->layout.image->recipe, key, image->width, image->height};
    for (int i = 0; i < slot->part_count; i++)
        mix.rows += slot->parts[i].count;
    return mix;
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

static int64_t label_of_row(const pf_slot *slot, int64_t row)
{
    const pinfeed_batch *part = slot->parts;
    for (; row >= part->count; part++)
        row -= part->count;
    return ((const int64_t *)column(part, slot->pipeline->layout.mix.own))[row];
}

/* `first` is the part's first row in the batch. */
static void mix_labels(const pinfeed_batch *part, int64_t first, const pf_batch_mix *mix,
                       int classes)
{
    const pf_mix_outputs *outputs = &part->slot->pipeline->layout.mix;
    const int64_t *own = column(part, outputs->own);
    int64_t *other = column(part, outputs->other);
    float *weights = column(part, outputs->weight);
    double smoothing = pf_recipe_label_smoothing(mix->recipe);
    for (int64_t row = 0; row < part->count; row++) {
        double weight = pf_mix_of_row(mix, first + row).weight;
        other[row] = label_of_row(part->slot, pf_mix_partner(mix, first + row));
        weights[row] = (float)weight;
        if (!classes)
            continue;
        float *soft = (float *)column(part, outputs->soft) + row * classes;
        for (int i = 0; i < classes; i++)
            soft[i] = (float)(smoothing / classes);
        soft[other[row]] += (float)((1 - weight) * (1 - smoothing));
        soft[own[row]] += (float)(weight * (1 - smoothing));
    }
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
    for (int i = 0; i < slot->part_count; i++) {
        const pinfeed_batch *part = &slot->parts[i];
        if (classes && !check_labels(part, classes, err))
            return false;
        batch.parts[i].data = column(part, layout->image);
        batch.parts[i].count = part->count;
    }
    pf_batch_mix mix = mix_for(slot);
    for (int64_t i = 0, first = 0; i < slot->part_count; first += slot->parts[i++].count)
        mix_labels(&slot->parts[i], first, &mix, classes);
    pf_row_mix *for_device = pf_output_side(layout->image, PF_SIDE_MIXES, slot->parts->host, 0);
    for (int64_t row = 0; for_device && row < slot->parts->count; row++) {
        pf_mix_draw draw = pf_mix_of_row(&mix, row);
        for_device[row] = pf_row_mix_of(&draw, pf_mix_partner(&mix, row));
    }
    if (!for_device)
        pf_mix_rows(&mix, &batch, slot->pipeline->settings.simd);
    return true;
}
