#include "lib/sample/mask_stages.h"

#include "lib/sample/image_cache.h"
#include "lib/sample/intake.h"
#include "lib/source/mask/masks.h"
#include "workers/base/clock.h"
#include "workers/codec/mask/fit.h"
#include "workers/codec/upright.h"
#include "workers/transform/mask.h"

/* One mask on its way into the slot. */
typedef struct mask_work {
    pf_worker *worker;
    pinfeed_loader *loader;
    pf_item *item;
    int64_t index;
    const pf_draw *draw;
    pf_masked_image image;
    pf_mask_job job;
} mask_work;

static bool probe(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err)
{
    (void)limit;
    mask_work *mask = user;
    const pinfeed_source *source = mask->loader->source;
    pf_probe_options options = pf_settings_probe(&mask->loader->settings);
    mask->job =
        (pf_mask_job){file, pf_mask_map_at(source, mask->loader->layout.mask.field, mask->index),
                      mask->loader->layout.mask.dtype};
    if (!pf_mask_probe(&mask->job, &options, err) ||
        !pf_mask_fits(&mask->job.plane, mask->image, err))
        return false;
    *need = pf_add(pf_arena_cost(pf_mask_scratch(mask->draw)), pf_mask_decode_scratch(&mask->job));
    return true;
}

/* The image's loan is kept for the next image: mapping it anew costs more than a mask does. */
static size_t at_least_the_loan(const mask_work *mask, size_t need)
{
    return pf_scratch_guess(&mask->worker->scratch, need);
}

static bool decode(mask_work *mask, pf_arena *for_transform, pinfeed_error *err)
{
    pf_intake intake = {mask->item, .least = at_least_the_loan(mask, 0), probe, mask};
    pf_arena scratch;
    if (!pf_backlog_await(&mask->worker->backlog, mask->item, err) ||
        !pf_take_in(mask->worker, &intake, &scratch, err))
        return false;
    size_t size = pf_mask_scratch(mask->draw);
    *for_transform = (pf_arena){pf_arena_take(&scratch, size), pf_arena_cost(size)};
    if (!pf_mask_decode(&mask->job, scratch, mask->loader->settings.simd, err))
        return false;
    if (!mask->job.plane.damaged)
        pf_image_cache_add_mask(&mask->loader->images, mask->index, &mask->job.plane);
    return true;
}

static bool obtain(mask_work *mask, pf_arena *for_transform, pinfeed_error *err)
{
    const pf_mask_plane *cached = pf_image_cache_mask(&mask->loader->images, mask->index);
    if (!cached)
        return decode(mask, for_transform, err);
    mask->job.plane = *cached;
    size_t need = at_least_the_loan(mask, pf_mask_scratch(mask->draw));
    return pf_mask_fits(&mask->job.plane, mask->image, err) &&
           pf_scratch_reserve(&mask->worker->scratch, need, for_transform, err);
}

static void transform(const mask_work *mask, pf_arena scratch)
{
    const pf_mask_plane *plane = &mask->job.plane;
    const pf_mask_layout *wanted = &mask->loader->layout.mask;
    pf_image view = pf_upright_view(plane->values, pf_mask_orientation(plane, mask->image));
    pf_mask upright = {
        .data = view.data,
        .wide = plane->values.pixel_stride == sizeof(uint16_t),
        .row_stride = view.row_stride,
        .pixel_stride = view.pixel_stride,
        .classes = plane->classes,
    };
    pf_mask_output out = {
        .data = pf_run_target(&mask->item->run, wanted->field, 0),
        .dtype = wanted->dtype,
        .fill = wanted->fill,
    };
    pf_mask_apply(mask->draw, &upright, scratch, &out);
}

bool pf_stages_mask(pf_worker *worker, pf_item *item, const pf_draw *draw, int orientation,
                    pinfeed_error *err)
{
    pinfeed_loader *loader = item->task.slot->loader;
    pf_masked_image image = {draw->geometry.source_width, draw->geometry.source_height, orientation,
                             loader->settings.config.upright_masks};
    mask_work mask = {worker, loader, item, item->run.indices[0], draw, image};
    pf_tally *tally = &item->tally;
    int64_t start = pf_now();
    int64_t read_before = tally->read_time;
    int64_t waited_before = worker->scratch.waited;
    pf_arena scratch;
    if (!obtain(&mask, &scratch, err)) {
        pf_blame_mask(loader->source, loader->layout.mask.field, mask.index, err);
        return false;
    }
    int64_t decoded = pf_now();
    int64_t waited = worker->scratch.waited - waited_before;
    tally->scratch_wait_time += waited;
    tally->decode_time += decoded - start - (tally->read_time - read_before) - waited;

    transform(&mask, scratch);
    tally->transform_time += pf_now() - decoded;
    return true;
}
