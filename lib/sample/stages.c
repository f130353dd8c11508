#include "lib/sample/stages.h"

#include <inttypes.h>
#include <string.h>

#include "lib/index/reader.h"
#include "lib/sample/image_cache.h"
#include "lib/sample/intake.h"
#include "lib/sample/mask_stages.h"
#include "lib/source/runs.h"
#include "workers/base/clock.h"

enum { RECIPE_BRANCH = 0 };
enum { TABLE_SHARE = 32 }; /* a seek table takes less than this part of its file */

/* One image on its way into the slot. */
typedef struct image_work {
    pf_worker *worker;
    pinfeed_loader *loader;
    pf_item *item;
    int64_t sample; /* in the item's run */
    int64_t index;
    pf_image_ref ref;
    pf_decode_job job;
    size_t stored_table; /* the size of its table in the index file, if that is the one to use */
    bool fills_cache;    /* the whole image is decoded, to be kept */
    pf_draw *draw;
} image_work;

static bool blame(const image_work *image, pinfeed_error *err)
{
    char path[PATH_MAX];
    err->index = image->index;
    if (pinfeed_source_sample_path(image->loader->source, image->index, path, sizeof path))
        return pf_fail_in(err, "%s", path);
    return pf_fail_in(err, "sample %" PRId64, image->index);
}

static bool draw(image_work *image, int width, int height, int max_shrink, pinfeed_error *err)
{
    const pf_layout *layout = &image->loader->layout;
    const pf_conversion *wanted = &layout->conversion;
    pf_draw *draw = image->draw;
    uint64_t key = pf_subkey(pf_run_key(&image->item->run, image->sample), RECIPE_BRANCH);
    if (!pf_recipe_draw(layout->recipe, key, width, height,
                        image->loader->settings.config.exact ? 1 : max_shrink, draw, err))
        return false;
    if (draw->width != wanted->width || draw->height != wanted->height)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "comes out at %d x %d pixels, but the first image at %d x %d; give the "
                       "transform a fixed size, as with Resize(256), CenterCrop(224)",
                       draw->width, draw->height, wanted->width, wanted->height);
    return true;
}

static bool transform(const image_work *image, const pf_image *region, pf_arena scratch,
                      pinfeed_error *err)
{
    const pf_task *task = &image->item->task;
    pf_destination destination = pf_task_destination(task, image->sample);
    task->slot->geometry[task->row + image->sample] = image->draw->geometry;
    return pf_recipe_apply(image->loader->layout.recipe, image->draw, region, scratch, &destination,
                           err);
}

static bool transform_whole(const image_work *image, const pf_image *whole, pinfeed_error *err)
{
    pf_arena scratch;
    size_t need = pf_recipe_scratch(image->loader->layout.recipe, image->draw);
    if (!pf_scratch_reserve(&image->worker->scratch, need, &scratch, err))
        return false;
    pf_image region = pf_image_crop(*whole, image->draw->region);
    return transform(image, &region, scratch, err);
}

static bool tell_source(const image_work *image, pinfeed_error *err)
{
    const pinfeed_source *source = image->loader->source;
    return pf_source_drawn(source, 0, &image->item->run, image->sample, &image->draw->geometry,
                           err);
}

bool pf_stages_pixels(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    pf_draw choices;
    image_work image = {worker, item->task.slot->loader, item, .draw = &choices};
    const pinfeed_source *source = image.loader->source;
    const pf_image *pixels = &image.ref.pixels;
    int64_t start = pf_now();
    for (; image.sample < item->run.count; image.sample++) {
        image.index = item->run.indices[image.sample];
        if (!pf_source_image(source, 0, &item->run, image.sample, &image.ref, err))
            return false;
        if (!draw(&image, pixels->width, pixels->height, 1, err) ||
            !transform_whole(&image, pixels, err))
            return blame(&image, err);
        if (!tell_source(&image, err))
            return false;
    }
    item->tally.transform_time += pf_now() - start;
    return true;
}

static bool probe(image_work *image, pf_bytes file, pinfeed_error *err)
{
    pf_probe_options options = pf_settings_probe(&image->loader->settings);
    pf_decode_job *job = &image->job;
    *job = (pf_decode_job){.file = file, .channels = image->loader->layout.decoded_channels};
    if (!pf_probe(file, &options, &job->header, err) ||
        !draw(image, job->header.width, job->header.height, job->header.max_shrink, err))
        return false;
    job->shrink = image->draw->shrink;
    job->region = image->draw->region;
    return true;
}

/* A table that this loader made is newer than the index file's. */
static void choose_table(image_work *image)
{
    const pinfeed_source *source = image->loader->source;
    const pf_cache *tables = &image->loader->seek_tables;
    pf_decode_job *job = &image->job;
    image->stored_table = 0;
    if (!job->header.seekable)
        return;
    job->table = pf_cache_find(tables, (size_t)image->index);
    job->record = pf_cache_would_take(tables, (size_t)image->index, job->file.size / TABLE_SHARE);
    pf_origin file = pf_resolve(source, 0, image->index);
    if (!job->table.size && file.source->index)
        job->table.size = image->stored_table =
            pf_index_table_size(file.source->index, (size_t)file.index);
}

static size_t scratch_for(const image_work *image, const pf_decode_job *job)
{
    size_t decode = pf_arena_cost(pf_decode_scratch(job));
    size_t recipe = pf_recipe_scratch(image->loader->layout.recipe, image->draw);
    return pf_add(pf_add(decode, recipe), pf_padded_cost(image->stored_table));
}

/* Settles what to decode, and returns the scratch for it. Using the caches is an extra, taken
 * on only if it fits within `limit`. */
static size_t choose_work(image_work *image, size_t limit)
{
    pf_decode_job *job = &image->job;
    choose_table(image);
    pf_decode_job whole = *job;
    whole.record = false;
    whole.region = (pf_rect){0, 0, pf_shrunk(job->header.width, job->shrink),
                             pf_shrunk(job->header.height, job->shrink)};
    image->fills_cache = pf_image_cache_would_take(&image->loader->images, image->index, &whole) &&
                         scratch_for(image, &whole) <= limit;
    if (image->fills_cache)
        *job = whole;
    size_t need = scratch_for(image, job);
    if (need <= limit)
        return need;
    job->record = false;
    job->table = (pf_bytes){0};
    image->stored_table = 0;
    return scratch_for(image, job);
}

static bool plan_work(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err)
{
    if (!probe(user, file, err))
        return false;
    *need = choose_work(user, limit);
    return true;
}

static void feed_caches(const image_work *image)
{
    const pf_decode_job *job = &image->job;
    pf_cache *tables = &image->loader->seek_tables;
    if (job->damaged)
        return;
    if (image->fills_cache)
        pf_image_cache_add(&image->loader->images, image->index, job);
    /* Prefetch runs across epochs, so another thread may have recorded the same table meanwhile. */
    pf_bytes table = job->new_table;
    pf_bytes kept = pf_cache_find(tables, (size_t)image->index);
    if (!table.size || (kept.size == table.size && memcmp(kept.data, table.data, table.size) == 0))
        return;
    void *entry = pf_cache_claim(tables, (size_t)image->index, table.size);
    if (entry)
        pf_cache_publish(tables, (size_t)image->index, memcpy(entry, table.data, table.size));
}

static bool decode(image_work *image, pf_arena *scratch, pinfeed_error *err)
{
    pf_decode_job *job = &image->job;
    size_t size = pf_decode_scratch(job);
    job->scratch = (pf_arena){pf_arena_take(scratch, size), pf_arena_cost(size)};
    job->err = err;
    pf_decode(job, image->loader->settings.simd);
    if (!job->ok)
        return false;
    feed_caches(image);
    image->item->tally.images_decoded++;
    image->item->tally.seek_hits += job->used_table;
    return true;
}

static bool read_stored_table(image_work *image, pf_arena *scratch, pinfeed_error *err)
{
    const pinfeed_source *source = image->loader->source;
    if (!image->stored_table)
        return true;
    uint8_t *table = pf_arena_take(scratch, pf_padded_cost(image->stored_table));
    image->job.table.data = table;
    pf_origin file = pf_resolve(source, 0, image->index);
    return pf_index_read_table(file.source->index, (size_t)file.index, table, err);
}

static bool decode_and_transform(image_work *image, pinfeed_error *err)
{
    pf_tally *tally = &image->item->tally;
    int64_t start = pf_now();
    int64_t read_before = tally->read_time;
    int64_t waited_before = image->worker->scratch.waited;
    pf_intake intake = {image->item, {image->ref.data, image->ref.size}, 0, plan_work, image};
    pf_arena scratch;
    if (!pf_take_in(image->worker, &intake, &scratch, err))
        return blame(image, err);
    int64_t waited = image->worker->scratch.waited - waited_before;
    tally->scratch_wait_time += waited;
    if (!read_stored_table(image, &scratch, err))
        return false;
    if (!decode(image, &scratch, err))
        return blame(image, err);
    int64_t decoded = pf_now();
    tally->decode_time += decoded - start - (tally->read_time - read_before) - waited;

    pf_image region = image->job.pixels;
    if (image->fills_cache)
        region = pf_image_crop(region, image->draw->region);
    bool ok = transform(image, &region, scratch, err);
    tally->transform_time += pf_now() - decoded;
    return ok || blame(image, err);
}

/* Sets `served` if the decoded cache has the image at the scale that its draw asks for. */
static bool try_cache(image_work *image, bool *served, pinfeed_error *err)
{
    const pf_cache *images = &image->loader->images;
    const pf_header *header = pf_image_cache_header(images, image->index);
    if (!header)
        return true;
    int64_t start = pf_now();
    pf_image whole;
    image->job.header = *header;
    if (!draw(image, header->width, header->height, header->max_shrink, err))
        return false;
    *served = pf_image_cache_find(images, image->index, image->draw->shrink, &whole);
    if (*served && !transform_whole(image, &whole, err))
        return false;
    image->item->tally.cache_hits += *served;
    image->item->tally.transform_time += pf_now() - start;
    return true;
}

bool pf_stages_encoded(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    pf_draw choices;
    image_work image = {worker, item->task.slot->loader, item,
                        0,      item->run.indices[0],    .draw = &choices};
    const pinfeed_source *source = image.loader->source;
    if (source->fields[0].kind == PF_FIELD_ENCODED) {
        int64_t start = pf_now();
        bool handed = pf_source_image(source, 0, &item->run, 0, &image.ref, err);
        item->tally.read_time += pf_now() - start;
        return handed && decode_and_transform(&image, err) && tell_source(&image, err);
    }
    bool served = false;
    if (!try_cache(&image, &served, err) ||
        (!served && !pf_backlog_await(&worker->backlog, item, err)))
        return blame(&image, err);
    if (!served && !decode_and_transform(&image, err))
        return false;
    if (!item->mask)
        return true;
    pf_backlog_close(&worker->backlog, item); /* the mask may need its room */
    return pf_stages_mask(worker, item->mask, &choices, image.job.header.orientation, err) ||
           blame(&image, err);
}
