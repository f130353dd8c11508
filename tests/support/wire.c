#include "tests/support/wire.h"

#include <malloc.h>
#include <stdio.h>

#include "tests/double/threads.h"
#include "workers/kernels/device/decode/decoder.cu"
#include "workers/transform/wire.h"

enum { DIRT = 0xa5 };

static uint8_t *dirty_memory(size_t size)
{
    void *memory = memalign(PF_ARENA_ALIGN, size);
    if (!memory)
        abort();
    return memset(memory, DIRT, size);
}

static pf_arena dirty_arena(size_t size)
{
    return (pf_arena){dirty_memory(size), size};
}

static int draw_side(pf_random *random)
{
    return 1 + (int)pf_random_below(random, pf_random_below(random, 2) ? 12 : 80);
}

static const char *draw_recipe(pf_random *random, char *text, size_t size)
{
    static const char *const filters[] = {"bilinear", "bicubic", "nearest",
                                          "lanczos",  "box",     "hamming"};
    const char *filter = filters[pf_random_below(random, PF_COUNT(filters))];
    const char *flips = "RandomHorizontalFlip(), RandomVerticalFlip()";
    int height = draw_side(random), width = draw_side(random);
    switch (pf_random_below(random, 4)) {
    case 0:
        snprintf(text, size, "RandomCrop((%d, %d), pad_if_needed=True), %s", height, width, flips);
        break;
    case 1:
        snprintf(text, size, "%s, Resize((%d, %d), interpolation=%s), CenterCrop(%d), %s", flips,
                 height, width, filter, draw_side(random), flips);
        break;
    default:
        snprintf(text, size,
                 "%s, RandomResizedCrop((%d, %d), scale=(0.01, 1), interpolation=%s), %s", flips,
                 height, width, filter, flips);
    }
    return text;
}

/* Leaves the stages that the device carries out. */
static void keep_wire_stages(pf_draw *draw, int channels)
{
    draw->stage_count = pf_wire_stages(draw);
    pf_rect size = draw->stage_count ? draw->stages->view.rect : draw->region;
    draw->width = size.width;
    draw->height = size.height;
    draw->channels = channels;
}

/* NULL for a bad file. */
static uint8_t *host_image(pf_decode_job job, const pf_recipe *recipe, const pf_draw *draw)
{
    job.table = (pf_bytes){0};
    job.scratch = dirty_arena(pf_decode_scratch(&job));
    pf_decode(&job, pf_simd_best());
    uint8_t *image = NULL;
    if (job.ok) {
        image = dirty_memory((size_t)draw->width * draw->height * draw->channels);
        pf_arena scratch = dirty_arena(pf_recipe_scratch(recipe, draw));
        pf_recipe_apply(recipe, draw, &job.pixels, scratch, &(pf_destination){image, true}, NULL);
        free(scratch.next);
    }
    free(job.scratch.next);
    return image;
}

static bool add_scan(test_wire *wire, pf_decode_job job, const pf_draw *draw)
{
    job.scratch = dirty_arena(pf_wire_scratch(&job, draw));
    pf_wire_image image;
    bool taken = job.scratch.left > 0 && pf_wire_prepare(&image, &job, draw, pf_simd_best());
    if (taken) {
        size_t at = wire->payloads.size;
        wire->payloads.size += image.row.payload_size;
        wire->payloads.data = realloc(wire->payloads.data, wire->payloads.size);
        if (!wire->payloads.data)
            abort();
        wire->rows[wire->count] = pf_wire_write(&image, wire->payloads.data, at);
        wire->scans++;
        wire->used_tables += image.used_table;
    }
    free(job.scratch.next);
    return taken;
}

static void add_drawn(test_wire *wire, pf_decode_job job, const pf_recipe *recipe, pf_draw *draw)
{
    keep_wire_stages(draw, job.channels);
    job.shrink = draw->shrink;
    job.region = draw->region;
    if (!add_scan(wire, job, draw))
        return;
    wire->expected[wire->count] = host_image(job, recipe, draw);
    if (!wire->expected[wire->count])
        wire->broken = "it took a file that the host finds bad";
}

/* Few recipes would shrink a small image on load, so a scale other than 0 is forced on it. */
static bool draw_for(const pf_header *header, const pf_recipe *recipe, uint64_t key, int shrink,
                     pf_draw *draw)
{
    if (shrink == 0)
        return pf_recipe_draw(recipe, key, header->width, header->height, header->max_shrink, draw,
                              NULL);
    shrink = PF_MIN(shrink, header->max_shrink);
    bool ok = pf_recipe_draw(recipe, key, pf_shrunk(header->width, shrink),
                             pf_shrunk(header->height, shrink), 1, draw, NULL);
    draw->shrink = shrink;
    return ok;
}

void test_wire_add(test_wire *wire, test_wire_request request)
{
    pf_random random = {pf_mix(request.seed)};
    pf_decode_job job = {
        .file = {request.file.data, request.file.size},
        .table = {request.table.data, request.table.size},
        .channels = request.recipe || pf_random_below(&random, 4) ? 3 : 1,
    };
    int forced_shrink = request.recipe ? 0 : 1 << pf_random_below(&random, 6) >> 2;
    char text[256];
    pf_recipe *recipe =
        pf_recipe_parse(request.recipe ? request.recipe : draw_recipe(&random, text, sizeof text),
                        &(pf_recipe_options){job.channels, .simd = pf_simd_best()}, NULL);
    if (!recipe || wire->count == TEST_WIRE_MOST_ROWS)
        abort();
    pf_draw draw;
    if (pf_probe(job.file, &(pf_probe_options){0}, &job.header, NULL) &&
        draw_for(&job.header, recipe, request.seed, forced_shrink, &draw))
        add_drawn(wire, job, recipe, &draw);
    pf_recipe_free(recipe);

    const pf_wire_row *row = &wire->rows[wire->count++];
    wire->stride = PF_MAX(wire->stride, pf_wire_output_size(row));
    wire->scratch_size = PF_MAX(wire->scratch_size, row->scratch_size);
}

void test_wire_free(test_wire *wire)
{
    for (int i = 0; i < wire->count; i++)
        free(wire->expected[i]);
    free(wire->payloads.data);
    memset(wire, 0, sizeof *wire);
}

pf_wire_batch test_wire_batch(const test_wire *wire, size_t scratch_size)
{
    return (pf_wire_batch){
        .rows = wire->rows,
        .count = wire->count,
        .payloads = wire->payloads.data,
        .payloads_size = wire->payloads.size,
        .images = dirty_memory(wire->count * wire->stride),
        .stride = wire->stride,
        .doubts = dirty_memory(wire->count),
        .scratch = dirty_memory(scratch_size),
        .scratch_size = scratch_size,
    };
}

void test_wire_release(pf_wire_batch *batch)
{
    free(batch->images);
    free(batch->doubts);
    free(batch->scratch);
}

const char *test_wire_judge(const test_wire *wire, const pf_wire_batch *batch, int *doubts)
{
    *doubts = 0;
    for (int i = 0; i < wire->count && !wire->broken; i++) {
        const uint8_t *image = batch->images + i * batch->stride;
        size_t size = pf_wire_output_size(&wire->rows[i]);
        *doubts += batch->doubts[i];
        if (batch->doubts[i] > (wire->rows[i].kind == PF_ROW_SCAN))
            return "a row's doubt is not set, or is set for no scan";
        if (!batch->doubts[i] && size > 0 && memcmp(image, wire->expected[i], size) != 0)
            return "its bytes differ from the host's";
        for (; size < batch->stride; size++) {
            if (image[size] != DIRT)
                return "it wrote outside an image";
        }
    }
    return wire->broken;
}

typedef struct kernel_call {
    void (*kernel)(pf_chunk chunk);
    pf_chunk chunk;
} kernel_call;

static void run_block(const void *job)
{
    const kernel_call *call = job;
    call->kernel(call->chunk);
}

#define WITH_THREADS(kernel, threads) {kernel, threads},

static bool run_kernels(const pf_wire_batch *batch, uint64_t seed)
{
    static const struct {
        void (*run)(pf_chunk chunk);
        unsigned threads;
    } kernels[] = {PF_DECODE_KERNELS(WITH_THREADS)};
    kernel_call call;
    for (int64_t first = 0; first < batch->count; first += call.chunk.batch.count) {
        unsigned blocks[PF_DECODE_KERNEL_COUNT];
        if (!pf_chunk_at(batch, batch->rows, first, &call.chunk, blocks))
            return false;
        for (int i = 0; i < PF_DECODE_KERNEL_COUNT; i++) {
            call.kernel = kernels[i].run;
            run_grid(run_block, &call, (dim3){blocks[i], (unsigned)call.chunk.batch.count, 1},
                     kernels[i].threads, pf_subkey(seed, i));
        }
    }
    return true;
}

const char *test_check_wire(const test_wire *wire, size_t scratch_size, uint64_t seed, int *doubts)
{
    pf_wire_batch batch = test_wire_batch(wire, scratch_size);
    const char *broken =
        run_kernels(&batch, seed) ? test_wire_judge(wire, &batch, doubts) : "a row does not fit";
    test_wire_release(&batch);
    return broken;
}

void test_damage_scan(test_blob file, uint64_t seed)
{
    pf_frame frame;
    if (!pf_frame_parse((pf_bytes){file.data, file.size}, &frame))
        abort();
    pf_random random = {pf_mix(seed)};
    uint8_t *end = file.data + file.size;
    uint8_t *byte = end - 1 - pf_random_below(&random, frame.scan.size);
    for (uint64_t left = 1 + pf_random_below(&random, 6); left > 0 && byte < end; left--, byte++) {
        if (byte[0] != 0xff && byte[-1] != 0xff)
            *byte = (uint8_t)pf_random_below(&random, 0xff);
    }
}
