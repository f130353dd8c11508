#include "lib/plan/plan.h"

#include <inttypes.h>

#include "lib/plan/cost.h"
#include "workers/base/pages.h"
#include "workers/store/remote/remote.h"

/* Tasks: long enough that locking does not show, and short enough to share out. */
#define TASK_BYTES (256 * PF_KIB)
#define SLICE_BYTES (2 * PF_MIB)
#define MOST_SLICES 4096
#define MOST_SLOW_ROWS 16

/* The ring: one slot in use, one ready, and two being filled. Tiny batches get more, so that
 * threads are woken once for many; huge ones get fewer. */
#define USUAL_SLOTS 4
#define LEAST_SLOTS 2
#define MOST_DEFAULT_SLOTS 64
#define TINY_RING_BYTES (4 * PF_MIB)
#define HUGE_SLOT_BYTES (128 * PF_MIB)
#define LARGE_RING_BYTES PF_GIB
#define COLD_RING_BYTES (16 * PF_MIB)
#define USUAL_DEVICE_SLOTS 2

/* Each thread's own memory holds 32 ordinary photos, and the scratch to decode a group of them. */
#define USUAL_READ_AHEAD (4 * PF_MIB)
#define LEAST_READ_AHEAD (256 * PF_KIB)
#define USUAL_SCRATCH (8 * PF_MIB)
#define LEAST_SCRATCH (512 * PF_KIB)

/* Requests to servers: a reply takes as long as decoding dozens of photos does. */
#define USUAL_REQUESTS 512 /* of all threads */
#define FEWEST_REQUESTS 4  /* of one */

/* Shared scratch: by default a 200-megapixel photo fits. */
#define USUAL_SHARED_SCRATCH (1536 * PF_MIB)
#define ARRAY_SHARED_SCRATCH (32 * PF_MIB)

/* Seek tables take at most 3% of a file, which is this much of a camera's. */
#define SEEK_BYTES_PER_IMAGE (160 * PF_KIB)
#define MOST_DEFAULT_SEEK_CACHE PF_GIB

/* How the images that go through a recipe are stored; PF_FIELD_VALUES if there are none. */
static pf_field_kind image_kind(const pf_pipeline *pipeline)
{
    const pf_output *image = pipeline->layout.image;
    return image ? pipeline->source->fields[image->input->field].kind : PF_FIELD_VALUES;
}

static bool is_encoded(const pf_pipeline *pipeline)
{
    return image_kind(pipeline) == PF_FIELD_FILES || image_kind(pipeline) == PF_FIELD_ENCODED;
}

/* The largest sample of the fields that workers take in, and the largest that they make of one. */
static size_t largest_input(const pf_pipeline *pipeline, size_t *largest_output)
{
    size_t largest = *largest_output = 0;
    for (int i = 0; i < pipeline->layout.output_count; i++) {
        const pf_output *output = &pipeline->layout.outputs[i];
        if (!output->input || !output->input->kind->write)
            continue;
        size_t taken = pf_shape_bytes(&pipeline->source->fields[output->input->field].shape);
        size_t made = pf_shape_bytes(&output->shape);
        largest = PF_MAX(largest, taken);
        *largest_output = PF_MAX(*largest_output, made);
    }
    return largest;
}

static size_t whole_pages(size_t bytes)
{
    return bytes / PF_PAGE * PF_PAGE;
}

static void size_tasks(pf_plan *plan, const pf_pipeline *pipeline)
{
    size_t sample_bytes = pf_layout_wire_sample_bytes(&pipeline->layout);
    size_t taken = largest_input(pipeline, &(size_t){0});
    if (image_kind(pipeline) == PF_FIELD_PIXELS) /* a large image takes long to make small */
        sample_bytes = PF_MAX(sample_bytes, taken);
    plan->row_slices = 1;
    /* A task's remote rows are fetched together, for two fields of one file. */
    size_t task_bytes =
        pipeline->source->remote
            ? PF_MIN(pf_mul(PF_MAX(sample_bytes, 1), PF_STASH_PIECES), PF_STASH_BYTES) / 2
            : TASK_BYTES;
    plan->task_rows =
        is_encoded(pipeline) ? 1 : (int64_t)(task_bytes / PF_CLAMP(sample_bytes, 1, task_bytes));
    if (pipeline->source->slow || image_kind(pipeline) == PF_FIELD_PIXELS) {
        int64_t share = plan->slot_rows / (2 * (int64_t)plan->pool.workers.threads);
        int64_t most = pipeline->source->slow ? PF_MIN(share, MOST_SLOW_ROWS) : share;
        plan->task_rows = PF_CLAMP(most, 1, plan->task_rows);
    }
    /* A sample that may be skipped or replaced has to be one task's business. */
    if (image_kind(pipeline) == PF_FIELD_VALUES && pipeline->source->sliceable &&
        pipeline->settings.config.on_error == PINFEED_FAIL)
        plan->row_slices = (int)PF_CLAMP(sample_bytes / SLICE_BYTES, 1, MOST_SLICES);
}

static int usual_slots(const pf_plan *plan, const pf_pipeline *pipeline)
{
    size_t slot_bytes = pf_mul(plan->pool.ring.part_bytes, (size_t)plan->pool.ring.parts);
    int64_t slots = slot_bytes > HUGE_SLOT_BYTES ? USUAL_SLOTS - 1 : USUAL_SLOTS;
    slots = PF_MAX(slots, (int64_t)(TINY_RING_BYTES / slot_bytes));

    /* Besides the slot in use and a ready one, every thread should find tasks, within reason. */
    int each = image_kind(pipeline) == PF_FIELD_FILES ? PF_MAX(plan->pool.workers.requests, 8) : 2;
    int64_t wanted = (int64_t)plan->pool.workers.threads * each;
    int64_t slot_tasks = pf_div_up(plan->slot_rows, plan->task_rows);
    int64_t filling = pf_div_up(pf_div_up(wanted, plan->row_slices), slot_tasks);
    int64_t busy = PF_MIN(2 + filling, (int64_t)(LARGE_RING_BYTES / slot_bytes));
    return (int)PF_CLAMP(busy, slots, MOST_DEFAULT_SLOTS);
}

static void make_room_for(pf_ring_size *ring, const pf_pipeline *variant, int64_t rows)
{
    const pf_output *image = variant->layout.image;
    pf_slot_room room = pf_layout_measure(&variant->layout, rows);
    ring->part_bytes = PF_MAX(ring->part_bytes, room.part_bytes);
    if (pf_settings_managed(&variant->settings))
        ring->device_bytes = PF_MAX(ring->device_bytes, room.device_bytes);
    if (pf_output_has_payloads(image)) {
        ring->device_scratch = PF_MAX(ring->device_scratch, image->payloads.usual_scratch);
        ring->least_device_scratch =
            PF_MAX(ring->least_device_scratch, image->payloads.least_scratch);
    }
}

static void size_ring(pf_plan *plan, const pf_pipeline *pipeline)
{
    const pinfeed_config *config = &pipeline->settings.config;
    pf_ring_size *ring = &plan->pool.ring;
    *ring = (pf_ring_size){
        .chosen_slots = config->slots,
        .parts = pipeline->layout.parts,
        .field_count = pipeline->layout.output_count,
        .image_rows = pipeline->layout.image ? plan->slot_rows : 0,
        .tolerant_rows = config->on_error == PINFEED_FAIL ? 0 : plan->slot_rows,
    };
    if (pf_settings_managed(&pipeline->settings))
        ring->device_slots = config->device_slots ? config->device_slots : USUAL_DEVICE_SLOTS;
    for (int i = 0; i < pf_variant_count(pipeline); i++)
        make_room_for(ring, pf_variant(pipeline, i), plan->slot_rows);
    /* A batch on a GPU keeps its host slot too. */
    int usual = usual_slots(plan, pipeline);
    ring->slots = config->slots ? config->slots : PF_MAX(usual, ring->device_slots + 1);
}

static void size_scratch(pf_plan *plan, const pf_pipeline *pipeline)
{
    pf_worker_needs *workers = &plan->pool.workers;
    const pf_output *image = pipeline->layout.image;
    size_t for_image = image ? pipeline->source->fields[image->input->field].image_scratch : 0;
    workers->source_scratch = pf_align(pf_add(pipeline->source->scratch_bytes, for_image), PF_PAGE);
    if (is_encoded(pipeline)) {
        workers->read_ahead = image_kind(pipeline) == PF_FIELD_FILES ? USUAL_READ_AHEAD : 0;
        workers->read_ahead *= (size_t)pf_div_up(PF_MAX(workers->requests, 1), PF_MAX_READS);
        workers->scratch = USUAL_SCRATCH;
        workers->shared_scratch = USUAL_SHARED_SCRATCH;
    } else if (image_kind(pipeline) == PF_FIELD_PIXELS) {
        /* Room for a few copies of the image in floats, before the recipe and after it. */
        size_t made, taken = largest_input(pipeline, &made);
        size_t room = pf_align(pf_mul(pf_add(taken, made), 16), PF_PAGE);
        workers->scratch = PF_CLAMP(room, LEAST_SCRATCH, USUAL_SCRATCH);
        workers->shared_scratch =
            pf_add(ARRAY_SHARED_SCRATCH, pf_mul(room, (size_t)workers->threads));
    }
}

static void size_caches(pf_plan *plan, const pf_pipeline *pipeline)
{
    const pinfeed_config *config = &pipeline->settings.config;
    if (!is_encoded(pipeline))
        return;
    size_t usual = pf_mul((size_t)pipeline->source->count, SEEK_BYTES_PER_IMAGE);
    if (config->seek_cache == 0)
        plan->seek_cache = whole_pages(PF_MIN(usual, MOST_DEFAULT_SEEK_CACHE));
    else if (config->seek_cache > 0)
        plan->seek_cache = whole_pages((size_t)config->seek_cache);
    /* A callback may give another image for the same index next time. */
    if (config->cache > 0 && image_kind(pipeline) == PF_FIELD_FILES)
        plan->image_cache = whole_pages((size_t)config->cache);
}

static pf_plan usual_plan(const pf_pipeline *pipeline, int64_t slot_rows)
{
    pf_plan plan = {.pool.workers.threads = pipeline->settings.config.threads,
                    .slot_rows = slot_rows};
    if (pipeline->source->remote)
        plan.pool.workers.requests =
            PF_CLAMP(USUAL_REQUESTS / plan.pool.workers.threads, FEWEST_REQUESTS, PF_MAX_REQUESTS);
    size_tasks(&plan, pipeline);
    size_ring(&plan, pipeline);
    size_scratch(&plan, pipeline);
    size_caches(&plan, pipeline);
    return plan;
}

static size_t host_bytes(const pf_plan *plan, const pf_pipeline *pipeline)
{
    return pf_cost_of(plan, pipeline).host_bytes;
}

static size_t halved(size_t size, size_t least)
{
    return size > least ? PF_MAX(whole_pages(size / 2), least) : size;
}

/* Gives up a little speed for memory. False if there is none left to give. Sizes that the caller
 * chose are left alone. */
static bool shrink(pf_plan *plan, const pf_pipeline *pipeline)
{
    pf_worker_needs before = plan->pool.workers;
    pf_worker_needs *workers = &plan->pool.workers;
    int *slots = &plan->pool.ring.slots;
    bool fewer_slots = !pipeline->settings.config.slots && *slots > LEAST_SLOTS;
    if (fewer_slots && *slots > USUAL_SLOTS - 1) {
        *slots -= PF_MAX(*slots / 4, 1);
        return true;
    }
    workers->read_ahead = halved(workers->read_ahead, LEAST_READ_AHEAD);
    workers->scratch = halved(workers->scratch, LEAST_SCRATCH);
    workers->requests = PF_MIN(PF_MAX(before.requests / 2, FEWEST_REQUESTS), before.requests);
    if (!pf_same_workers(workers, &before))
        return true;
    *slots -= fewer_slots;
    return fewer_slots;
}

/* The shared scratch that a budget buys beyond the least: a third of it if the rest can shrink that
 * far, and most of what the usual plan leaves over. It decides which images can be read at all, so
 * it must never fall as the budget rises. */
static size_t extra_scratch(size_t budget, size_t least, size_t usual, size_t usual_seek_cache)
{
    size_t third = PF_MIN(PF_MIN(budget / 3, USUAL_SHARED_SCRATCH), budget - least);
    size_t spare = budget - PF_MIN(usual, budget);
    return whole_pages(PF_MAX(third, spare - PF_MIN(usual_seek_cache, spare / 4)));
}

/* Fits the plan into the host budget, or leaves the least plan and returns false. */
static bool fit_host(pf_plan *plan, const pf_pipeline *pipeline)
{
    const pinfeed_config *config = &pipeline->settings.config;
    size_t budget = pf_budget_cap(config->memory);
    if (config->memory <= 0)
        return host_bytes(plan, pipeline) <= budget;

    size_t usual_seek_cache = config->seek_cache == 0 ? plan->seek_cache : 0;
    size_t *shared = &plan->pool.workers.shared_scratch;
    plan->seek_cache -= usual_seek_cache;
    *shared = PF_MIN(*shared, PF_LEAST_SHARED_SCRATCH);
    pf_plan least = *plan;
    while (shrink(&least, pipeline))
        continue;
    if (host_bytes(&least, pipeline) > budget) {
        *plan = least;
        return false;
    }
    if (*shared)
        *shared += extra_scratch(budget, host_bytes(&least, pipeline), host_bytes(plan, pipeline),
                                 usual_seek_cache);
    size_t for_tables = PF_MIN(usual_seek_cache, budget / 16);
    while (pf_add(host_bytes(plan, pipeline), for_tables) > budget && shrink(plan, pipeline))
        continue;
    plan->seek_cache += whole_pages(PF_MIN(usual_seek_cache, budget - host_bytes(plan, pipeline)));
    return true;
}

static bool fit_device(pf_plan *plan, const pf_pipeline *pipeline)
{
    return pf_fit_device_scratch(&plan->pool.ring,
                                 pf_budget_cap(pipeline->settings.config.device_memory));
}

typedef bool fitter(pf_plan *plan, const pf_pipeline *pipeline);

static int64_t most_rows(fitter *fit, const pf_pipeline *pipeline, int64_t too_many)
{
    int64_t enough = 0;
    while (too_many - enough > 1) {
        int64_t middle = enough + (too_many - enough) / 2;
        pf_plan plan = usual_plan(pipeline, middle);
        *(fit(&plan, pipeline) ? &enough : &too_many) = middle;
    }
    return enough;
}

static bool fail_budget(const char *option, int64_t budget, size_t least, int64_t rows,
                        pinfeed_error *err)
{
    if (least == SIZE_MAX)
        return pf_fail(err, PINFEED_ERROR_MEMORY,
                       "a batch is too large to address; lower batch_size or set micro_batch");
    size_t least_mib = (least - 1) / PF_MIB + 1;
    if (rows == 0)
        return pf_fail(err, PINFEED_ERROR_MEMORY,
                       "%s: %" PRId64 " bytes is too little; the least that works is %zu bytes "
                       "(%zuM), and no batch is small enough for this budget",
                       option, budget, least, least_mib);
    return pf_fail(err, PINFEED_ERROR_MEMORY,
                   "%s: %" PRId64 " bytes is too little; the least that works is %zu bytes (%zuM), "
                   "or else a batch_size or micro_batch of at most %" PRId64,
                   option, budget, least, least_mib, rows);
}

static void finish(pf_plan *plan, const pf_pipeline *pipeline)
{
    const pf_ring_size *ring = &plan->pool.ring;
    plan->cold = ring->part_bytes * (size_t)ring->parts * (size_t)ring->slots > COLD_RING_BYTES;
    if (pipeline->settings.decoder == PF_EITHER_DECODES) /* on a pool it can do without */
        plan->pool.ring.least_device_scratch = 0;
    plan->most_reads = 1;
    if (pipeline->layout.file_count > 0) {
        /* No thread may hoard the ring's tasks while others have none. */
        int64_t share = PF_MAX(ring->slots - 1, 1) * plan->slot_rows / plan->pool.workers.threads;
        int most = pipeline->source->remote ? plan->pool.workers.requests : PF_MAX_READS;
        plan->most_reads = (int)PF_CLAMP(share * pipeline->layout.file_count, 1, most);
    }
}

static int64_t rows_in_slot(const pf_pipeline *pipeline)
{
    int64_t listed = pf_div_up(pipeline->settings.config.max_order, pipeline->batching.world);
    int64_t longest = pipeline->buckets ? pipeline->source->count
                                        : PF_MAX(pipeline->batching.epoch_length, listed);
    return PF_CLAMP(longest, 1, pipeline->batching.micro_batch);
}

bool pf_plan_make(pf_plan *plan, const pf_pipeline *pipeline, pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    int64_t rows = rows_in_slot(pipeline);
    *plan = usual_plan(pipeline, rows);
    if (!fit_host(plan, pipeline))
        return fail_budget("memory", config->memory, host_bytes(plan, pipeline),
                           most_rows(fit_host, pipeline, rows), err);
    if (!fit_device(plan, pipeline))
        return fail_budget("device_memory", config->device_memory,
                           pf_bytes_per_device(&plan->pool.ring),
                           most_rows(fit_device, pipeline, rows), err);
    finish(plan, pipeline);
    return true;
}

size_t pf_plan_memory_for(const pf_pipeline *pipeline, size_t scratch)
{
    pf_pipeline trial = *pipeline;
    int64_t too_little = 0, enough = INT64_MAX / 2;
    while (enough - too_little > 1) {
        int64_t middle = trial.settings.config.memory = too_little + (enough - too_little) / 2;
        pf_plan plan = usual_plan(&trial, rows_in_slot(&trial));
        bool works = fit_host(&plan, &trial) && plan.pool.workers.shared_scratch >= scratch;
        *(works ? &enough : &too_little) = middle;
    }
    return (size_t)enough;
}
