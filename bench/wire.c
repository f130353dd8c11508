/* Times a worker's part when a device decodes, against that when it decodes itself:
 *
 *     bench/wire FILE...
 *
 * Each goes from a file that was just read to its place in a slot that no cache holds. Each file
 * counts with its best CPU time of all rounds. Files that the device does not take are left out. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/baseline.h"
#include "workers/transform/wire.h"

enum { ON_HOST, FIRST_VISIT, LATER_VISIT, METHOD_COUNT };
enum { ROUNDS = 7, SIDE = 224 };

#define RECIPE "RandomResizedCrop(224), RandomHorizontalFlip()"
#define ROOM (256 * PF_MIB) /* in the scratch, and in the slots */

typedef struct worker {
    const pf_recipe *recipe;
    uint8_t *file, *scratch, *slots;
    size_t at; /* in the slots */
} worker;

typedef struct cost {
    double microseconds;
    size_t bytes, device_scratch;
} cost;

static double thread_microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static cost decode_on_host(const worker *self, pf_decode_job *job, const pf_draw *draw)
{
    pf_arena rest = job->scratch;
    if (!pf_arena_take(&rest, pf_decode_scratch(job)))
        return (cost){0};
    pf_decode(job, pf_simd_best());
    pf_destination slot = {self->slots + self->at, .before_map = true, .cold = true};
    bool ok = job->ok && pf_recipe_apply(self->recipe, draw, &job->pixels, rest, &slot, NULL);
    return (cost){.bytes = ok ? SIDE * SIDE * 3 : 0};
}

static cost send_to_device(const worker *self, const pf_decode_job *job, const pf_draw *draw)
{
    pf_wire_image image;
    if (pf_wire_scratch(job, draw) == 0 || !pf_wire_prepare(&image, job, draw, pf_simd_best()))
        return (cost){0};
    pf_wire_row row = pf_wire_write(&image, self->slots, self->at);
    return (cost){0, row.payload_size, row.scratch_size};
}

/* It has no bytes if the method does not take the file. */
static cost visit(worker *self, test_blob file, test_blob table, uint64_t key, int method)
{
    pf_decode_job job = {{memcpy(self->file, file.data, file.size), file.size},
                         .channels = 3,
                         .scratch = {self->scratch, ROOM}};
    if (method == LATER_VISIT)
        job.table = (pf_bytes){table.data, table.size};
    double start = thread_microseconds();
    pf_header *header = &job.header;
    pf_draw draw;
    if (!pf_probe(job.file, &(pf_probe_options){0}, header, NULL) ||
        !pf_recipe_draw(self->recipe, key, header->width, header->height, header->max_shrink, &draw,
                        NULL))
        return (cost){0};
    job.shrink = draw.shrink;
    job.region = draw.region;
    cost spent =
        method == ON_HOST ? decode_on_host(self, &job, &draw) : send_to_device(self, &job, &draw);
    spent.microseconds = thread_microseconds() - start;
    self->at = (self->at + pf_arena_cost(spent.bytes)) % (ROOM / 2);
    return spent;
}

/* Adds the file's costs to `sums`, unless the device does not take it. */
static bool measure(worker *self, const char *path, uint64_t key, cost sums[METHOD_COUNT])
{
    test_blob file = test_read(path), table = test_baseline_table(file);
    bool taken = file.size < ROOM / 2 && visit(self, file, table, key, FIRST_VISIT).bytes > 0;
    for (int method = 0; taken && method < METHOD_COUNT; method++) {
        cost best = {INFINITY};
        for (int round = 0; round < ROUNDS; round++) {
            cost spent = visit(self, file, table, key, method);
            best = spent.microseconds < best.microseconds ? spent : best;
        }
        sums[method].microseconds += best.microseconds;
        sums[method].bytes += best.bytes;
        sums[method].device_scratch += best.device_scratch;
    }
    free(file.data);
    free(table.data);
    return taken;
}

static uint8_t *room(void)
{
    uint8_t *memory = aligned_alloc(PF_ARENA_ALIGN, ROOM);
    if (!memory)
        abort();
    return memory;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"the host decodes", "the device, first visit",
                                        "the device, with a table"};
    pf_recipe *recipe =
        pf_recipe_parse(RECIPE, &(pf_recipe_options){3, .simd = pf_simd_best()}, NULL);
    worker self = {recipe, room(), room(), memset(room(), 1, ROOM)};
    cost sums[METHOD_COUNT] = {0};
    int count = 0;
    for (int i = 1; i < argc; i++)
        count += measure(&self, argv[i], (uint64_t)i, sums);

    printf("%d files, and %d left to the host\n", count, argc - 1 - count);
    for (int method = 0; count > 0 && method < METHOD_COUNT; method++) {
        cost sum = sums[method];
        printf("%-26s %7.1f us  %.3fx  %5.0f kB cross  %5.0f kB of device scratch\n", names[method],
               sum.microseconds / count, sum.microseconds / sums[ON_HOST].microseconds,
               (double)sum.bytes / count / 1e3, (double)sum.device_scratch / count / 1e3);
    }
    free(self.file);
    free(self.scratch);
    free(self.slots);
    pf_recipe_free(recipe);
    return count == 0;
}
