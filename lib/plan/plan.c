#include "lib/plan/plan.h"

#include <inttypes.h>

#include "lib/plan/cost.h"
#include "workers/base/pages.h"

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

/* Shared scratch: by default a 200-megapixel photo fits. */
#define USUAL_SHARED_SCRATCH (1536 * PF_MIB)
#define ARRAY_SHARED_SCRATCH (32 * PF_MIB)

/* Seek tables take at most 3% of a file, which is this much of a camera's. */
#define SEEK_BYTES_PER_IMAGE (160 * PF_KIB)
#define MOST_DEFAULT_SEEK_CACHE PF_GIB

typedef struct plan_request {
    const pinfeed_source *source;
    const pf_settings *settings;
    const pf_layout *layout;
    pf_field_kind kind; /* of the first field, as the loader treats it */
} plan_request;

static bool is_encoded(const plan_request *request)
{
    return request->kind == PF_FIELD_FILES || request->kind == PF_FIELD_ENCODED;
}

static size_t whole_pages(size_t bytes)
{
    return bytes / PF_PAGE * PF_PAGE;
}

static void size_tasks(pf_plan *plan, const plan_request *request)
{
    size_t sample_bytes = pf_layout_staged_sample_bytes(request->layout);
    if (request->kind == PF_FIELD_PIXELS) /* a large image takes long to make into a small one */
        sample_bytes = PF_MAX(sample_bytes, pf_shape_bytes(&request->source->fields[0].shape));
    plan->row_slices = 1;
    plan->task_rows = is_encoded(request) ? 1 : (int64_t)PF_MAX(TASK_BYTES / sample_bytes, 1);
    if (request->source->slow || request->kind == PF_FIELD_PIXELS) {
        int64_t share = plan->slot_rows / (2 * (int64_t)plan->pool.crew.threads);
        int64_t most = request->source->slow ? PF_MIN(share, MOST_SLOW_ROWS) : share;
        plan->task_rows = PF_CLAMP(most, 1, plan->task_rows);
    }
    /* A sample that may be skipped or replaced has to be one task's business. */
    if (request->kind == PF_FIELD_VALUES && request->source->sliceable &&
        request->settings->config.on_error == PINFEED_FAIL)
        plan->row_slices = (int)PF_CLAMP(sample_bytes / SLICE_BYTES, 1, MOST_SLICES);
}

static int usual_slots(const pf_plan *plan, const plan_request *request)
{
    size_t slot_bytes = pf_mul(plan->pool.ring.part_bytes, (size_t)plan->pool.ring.parts);
    int64_t slots = slot_bytes > HUGE_SLOT_BYTES ? USUAL_SLOTS - 1 : USUAL_SLOTS;
    slots = PF_MAX(slots, (int64_t)(TINY_RING_BYTES / slot_bytes));

    /* Besides the slot in use and a ready one, every thread should find tasks, within reason. */
    int64_t wanted = (int64_t)plan->pool.crew.threads * (request->kind == PF_FIELD_FILES ? 8 : 2);
    int64_t slot_tasks = pf_div_up(plan->slot_rows, plan->task_rows);
    int64_t filling = pf_div_up(pf_div_up(wanted, plan->row_slices), slot_tasks);
    int64_t busy = PF_MIN(2 + filling, (int64_t)(LARGE_RING_BYTES / slot_bytes));
    return (int)PF_CLAMP(busy, slots, MOST_DEFAULT_SLOTS);
}

static void size_ring(pf_plan *plan, const plan_request *request)
{
    const pinfeed_config *config = &request->settings->config;
    pf_extent extent = pf_layout_measure(request->layout, plan->slot_rows);
    pf_ring_size *ring = &plan->pool.ring;
    *ring = (pf_ring_size){
        .chosen_slots = config->slots,
        .parts = request->layout->parts,
        .part_bytes = extent.part_bytes,
        .field_count = request->layout->field_count,
        .image_rows = request->layout->recipe ? plan->slot_rows : 0,
        .tolerant_rows = config->on_error == PINFEED_FAIL ? 0 : plan->slot_rows,
    };
    if (pf_settings_managed(request->settings)) {
        ring->device_slots = config->device_slots ? config->device_slots : USUAL_DEVICE_SLOTS;
        ring->device_bytes = extent.device_bytes;
    }
    /* A batch on a GPU keeps its host slot too. */
    int usual = usual_slots(plan, request);
    ring->slots = config->slots ? config->slots : PF_MAX(usual, ring->device_slots + 1);
}

static void size_scratch(pf_plan *plan, const plan_request *request)
{
    pf_crew_size *crew = &plan->pool.crew;
    crew->source_scratch = pf_align(request->source->scratch_bytes, PF_PAGE);
    if (is_encoded(request)) {
        crew->read_ahead = request->kind == PF_FIELD_FILES ? USUAL_READ_AHEAD : 0;
        crew->scratch = USUAL_SCRATCH;
        crew->shared_scratch = USUAL_SHARED_SCRATCH;
    } else if (request->kind == PF_FIELD_PIXELS) {
        /* Room for a few copies of the image in floats, before the recipe and after it. */
        size_t image = pf_add(pf_shape_bytes(&request->source->fields[0].shape),
                              pf_shape_bytes(&request->layout->fields[0].shape));
        size_t room = pf_align(pf_mul(image, 16), PF_PAGE);
        crew->scratch = PF_CLAMP(room, LEAST_SCRATCH, USUAL_SCRATCH);
        crew->shared_scratch = pf_add(ARRAY_SHARED_SCRATCH, pf_mul(room, (size_t)crew->threads));
    }
}

static void size_caches(pf_plan *plan, const plan_request *request)
{
    const pinfeed_config *config = &request->settings->config;
    if (!is_encoded(request))
        return;
    size_t usual = pf_mul((size_t)request->source->count, SEEK_BYTES_PER_IMAGE);
    if (config->seek_cache == 0)
        plan->seek_cache = whole_pages(PF_MIN(usual, MOST_DEFAULT_SEEK_CACHE));
    else if (config->seek_cache > 0)
        plan->seek_cache = whole_pages((size_t)config->seek_cache);
    /* A callback may give another image for the same index next time. */
    if (config->cache > 0 && request->kind == PF_FIELD_FILES)
        plan->image_cache = whole_pages((size_t)config->cache);
}

static pf_plan usual_plan(const plan_request *request, int64_t slot_rows)
{
    pf_plan plan = {.pool.crew.threads = request->settings->config.threads, .slot_rows = slot_rows};
    size_tasks(&plan, request);
    size_ring(&plan, request);
    size_scratch(&plan, request);
    size_caches(&plan, request);
    return plan;
}

static size_t host_bytes(const pf_plan *plan, const plan_request *request)
{
    return pf_bill_of(plan, request->source, request->settings).host_bytes;
}

static size_t halved(size_t size, size_t least)
{
    return size > least ? PF_MAX(whole_pages(size / 2), least) : size;
}

/* Gives up a little speed for memory. False if there is none left to give. Sizes that the caller
 * chose are left alone. */
static bool shrink(pf_plan *plan, const plan_request *request)
{
    pf_crew_size before = plan->pool.crew;
    pf_crew_size *crew = &plan->pool.crew;
    int *slots = &plan->pool.ring.slots;
    bool fewer_slots = !request->settings->config.slots && *slots > LEAST_SLOTS;
    if (fewer_slots && *slots > USUAL_SLOTS - 1) {
        *slots -= PF_MAX(*slots / 4, 1);
        return true;
    }
    crew->read_ahead = halved(crew->read_ahead, LEAST_READ_AHEAD);
    crew->scratch = halved(crew->scratch, LEAST_SCRATCH);
    if (crew->read_ahead != before.read_ahead || crew->scratch != before.scratch)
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
static bool fit_host(pf_plan *plan, const plan_request *request)
{
    const pinfeed_config *config = &request->settings->config;
    size_t budget = pf_budget_cap(config->memory);
    if (config->memory <= 0)
        return host_bytes(plan, request) <= budget;

    size_t usual_seek_cache = config->seek_cache == 0 ? plan->seek_cache : 0;
    size_t *shared = &plan->pool.crew.shared_scratch;
    plan->seek_cache -= usual_seek_cache;
    *shared = PF_MIN(*shared, PF_LEAST_SHARED_SCRATCH);
    pf_plan least = *plan;
    while (shrink(&least, request))
        continue;
    if (host_bytes(&least, request) > budget) {
        *plan = least;
        return false;
    }
    if (*shared)
        *shared += extra_scratch(budget, host_bytes(&least, request), host_bytes(plan, request),
                                 usual_seek_cache);
    size_t for_tables = PF_MIN(usual_seek_cache, budget / 16);
    while (pf_add(host_bytes(plan, request), for_tables) > budget && shrink(plan, request))
        continue;
    plan->seek_cache += whole_pages(PF_MIN(usual_seek_cache, budget - host_bytes(plan, request)));
    return true;
}

static size_t bytes_per_device(const pf_plan *plan)
{
    return pf_mul(plan->pool.ring.device_bytes, (size_t)plan->pool.ring.device_slots);
}

static bool fit_device(pf_plan *plan, const plan_request *request)
{
    return bytes_per_device(plan) <= pf_budget_cap(request->settings->config.device_memory);
}

typedef bool fitter(pf_plan *plan, const plan_request *request);

static int64_t most_rows(fitter *fit, const plan_request *request, int64_t too_many)
{
    int64_t enough = 0;
    while (too_many - enough > 1) {
        int64_t middle = enough + (too_many - enough) / 2;
        pf_plan plan = usual_plan(request, middle);
        *(fit(&plan, request) ? &enough : &too_many) = middle;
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

static void finish(pf_plan *plan, const plan_request *request)
{
    const pf_ring_size *ring = &plan->pool.ring;
    plan->cold = ring->part_bytes * (size_t)ring->parts * (size_t)ring->slots > COLD_RING_BYTES;
    plan->most_reads = 1;
    if (request->kind == PF_FIELD_FILES) {
        /* No thread may hoard the ring's tasks while others have none. */
        int64_t share = PF_MAX(ring->slots - 1, 1) * plan->slot_rows / plan->pool.crew.threads;
        int64_t files = request->layout->mask.field ? 2 : 1;
        plan->most_reads = (int)PF_CLAMP(share * files, 1, PF_MAX_READS);
    }
}

bool pf_plan_make(pf_plan *plan, const pinfeed_source *source, const pf_settings *settings,
                  const pf_layout *layout, pinfeed_error *err)
{
    const pinfeed_config *config = &settings->config;
    plan_request request = {source, settings, layout,
                            layout->recipe ? source->fields[0].kind : PF_FIELD_VALUES};
    int64_t rows = PF_CLAMP(settings->batching.epoch_length, 1, settings->batching.micro_batch);
    *plan = usual_plan(&request, rows);
    if (!fit_host(plan, &request))
        return fail_budget("memory", config->memory, host_bytes(plan, &request),
                           most_rows(fit_host, &request, rows), err);
    if (!fit_device(plan, &request))
        return fail_budget("device_memory", config->device_memory, bytes_per_device(plan),
                           most_rows(fit_device, &request, rows), err);
    finish(plan, &request);
    return true;
}
