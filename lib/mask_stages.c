#include "lib/mask_stages.h"

#include "lib/image_cache.h"
#include "lib/intake.h"
#include "workers/base/clock.h"
#include "workers/codec/upright.h"
#include "workers/transform/mask.h"

enum { AS_STORED = 1 };

/* One mask on its way into the slot. */
typedef struct mask_work {
    pf_worker *worker;
    pinfeed_loader *loader;
    pf_item *item;
    int64_t index;
    const pf_draw *draw;
    int image_orientation;
    pf_mask_job job;
} mask_work;

/* A mask that says which way is up is believed. Any other is turned with its image. */
static int orientation_of(const mask_work *mask)
{
    int own = mask->job.plane.orientation;
    bool upright = mask->loader->settings.config.upright_masks;
    return own != AS_STORED || upright ? own : mask->image_orientation;
}

static bool check_size(const mask_work *mask, pinfeed_error *err)
{
    const pf_image *values = &mask->job.plane.values;
    const pinfeed_geometry *image = &mask->draw->geometry;
    bool turned = pf_orientation_transposes(orientation_of(mask));
    int width = turned ? image->source_height : image->source_width;
    int height = turned ? image->source_width : image->source_height;
    if (values->width == width && values->height == height)
        return true;

    const char *hint = "";
    if (values->width == height && values->height == width) {
        if (mask->job.plane.orientation != AS_STORED)
            hint = " once each is turned by its own EXIF tag";
        else if (turned)
            hint = " as stored; if masks were drawn on the photos as EXIF turns them, set "
                   "upright_masks";
        else if (pf_orientation_transposes(mask->image_orientation))
            hint = " once upright; if masks were drawn on the photos as stored, do not set "
                   "upright_masks";
    }
    return pf_fail(err, PINFEED_ERROR_DATA, "is %d x %d pixels, but the image is %d x %d%s",
                   values->width, values->height, width, height, hint);
}

static bool probe(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err)
{
    (void)limit;
    mask_work *mask = user;
    const pinfeed_source *source = mask->loader->source;
    pf_probe_options options = pf_settings_probe(&mask->loader->settings);
    mask->job = (pf_mask_job){file, source->ops->mask_map(source, mask->index),
                              mask->loader->layout.mask.dtype};
    if (!pf_mask_probe(&mask->job, &options, err) || !check_size(mask, err))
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
    return check_size(mask, err) &&
           pf_scratch_reserve(&mask->worker->scratch, need, for_transform, err);
}

static void transform(const mask_work *mask, pf_arena scratch)
{
    const pf_mask_plane *plane = &mask->job.plane;
    const pf_mask_layout *wanted = &mask->loader->layout.mask;
    pf_image view = pf_upright_view(plane->values, orientation_of(mask));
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
    mask_work mask = {worker,     item->task.slot->loader, item, item->run.indices[0], draw,
                      orientation};
    pf_tally *tally = &item->tally;
    int64_t start = pf_now();
    int64_t read_before = tally->read_time;
    int64_t waited_before = worker->scratch.waited;
    pf_arena scratch;
    if (!obtain(&mask, &scratch, err)) {
        char path[PATH_MAX];
        mask.loader->source->ops->mask_path(mask.loader->source, mask.index, path, sizeof path);
        return pf_fail_in(err, "its mask %s", path);
    }
    int64_t decoded = pf_now();
    int64_t waited = worker->scratch.waited - waited_before;
    tally->scratch_wait_time += waited;
    tally->decode_time += decoded - start - (tally->read_time - read_before) - waited;

    transform(&mask, scratch);
    tally->transform_time += pf_now() - decoded;
    return true;
}
