/* Times the JPEG decoders alone, on RandomResizedCrop's regions of the files that it is given:
 *
 *     bench/decode [-r ROUNDS] [-s SHRINK] [-l SIMD] FILE...
 *
 * Each region counts with its best time of all rounds, in CPU time. Files that the fast path hands
 * over are left out, and counted. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <jpeglib.h>

#include "tests/support/files.h"
#include "workers/base/random.h"
#include "workers/codec/baseline/baseline.h"
#include "workers/codec/progressive/progressive.h"

enum { LIBJPEG, FIRST_VISIT, LATER_VISIT, METHOD_COUNT };

typedef struct timed_file {
    test_blob file, table;
    pf_rect region;
    double best[METHOD_COUNT]; /* microseconds */
} timed_file;

typedef struct bench_setup {
    int rounds, shrink;
    pf_simd simd;
    pf_arena scratch;
} bench_setup;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static pf_rect draw_region(pf_random *random, int width, int height)
{
    for (int attempt = 0; attempt < 10; attempt++) {
        double area = (double)width * height * (0.08 + 0.92 * pf_random_unit(random));
        double ratio = pow(4.0 / 3, 2 * pf_random_unit(random) - 1);
        int w = (int)lround(sqrt(area * ratio));
        int h = (int)lround(sqrt(area / ratio));
        if (w < 1 || w > width || h < 1 || h > height)
            continue;
        int x = (int)pf_random_below(random, width - w + 1);
        return (pf_rect){x, (int)pf_random_below(random, height - h + 1), w, h};
    }
    return (pf_rect){0, 0, width, height};
}

static void run_libjpeg(const bench_setup *bench, const timed_file *sample)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, sample->file.data, sample->file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.scale_denom = bench->shrink;
    jpeg_start_decompress(&jpeg);
    JDIMENSION x = sample->region.x, width = sample->region.width;
    jpeg_crop_scanline(&jpeg, &x, &width);
    jpeg_skip_scanlines(&jpeg, sample->region.y);
    for (int y = 0; y < sample->region.height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){bench->scratch.next + (size_t)y * width * 3}, 1);
    jpeg_destroy_decompress(&jpeg);
}

static bool run_ours(const bench_setup *bench, const timed_file *sample, test_blob table,
                     pf_visit *visit)
{
    *visit = (pf_visit){
        .file = {sample->file.data, sample->file.size},
        .shrink = bench->shrink,
        .region = sample->region,
        .table = {table.data, table.size},
        .record = true,
        .scratch = bench->scratch,
    };
    return pf_baseline_decoder.decode(visit, bench->simd) ||
           pf_progressive_decoder.decode(visit, bench->simd);
}

/* False if the fast path does not take the file. */
static bool load(const bench_setup *bench, const char *path, pf_random *random, timed_file *sample)
{
    *sample = (struct timed_file){test_read(path), .best = {INFINITY, INFINITY, INFINITY}};
    pf_header header;
    pinfeed_error err;
    if (pf_probe((pf_bytes){sample->file.data, sample->file.size},
                 &(pf_probe_options){.ignore_exif = true}, &header, &err)) {
        sample->region = draw_region(random, pf_shrunk(header.width, bench->shrink),
                                     pf_shrunk(header.height, bench->shrink));
        pf_visit visit;
        bool done = run_ours(bench, sample, (test_blob){0}, &visit);
        if (visit.new_table.size > 0)
            sample->table = test_blob_copy(visit.new_table.data, visit.new_table.size);
        if (done)
            return true;
    }
    free(sample->file.data);
    return false;
}

static void measure(const bench_setup *bench, timed_file *samples, int count, int method)
{
    for (timed_file *sample = samples; sample < samples + count; sample++) {
        double start = now();
        if (method == LIBJPEG)
            run_libjpeg(bench, sample);
        else
            run_ours(bench, sample, method == LATER_VISIT ? sample->table : (test_blob){0},
                     &(pf_visit){0});
        sample->best[method] = fmin(sample->best[method], now() - start);
    }
}

static void report(const timed_file *samples, int count, int handed_over)
{
    static const char *const names[] = {"libjpeg-turbo, crop and skip",
                                        "first visit, recording a table", "with the table"};
    double sums[METHOD_COUNT] = {0}, file_bytes = 0, table_bytes = 0;
    for (int i = 0; i < count; i++) {
        for (int method = 0; method < METHOD_COUNT; method++)
            sums[method] += samples[i].best[method];
        file_bytes += (double)samples[i].file.size;
        table_bytes += (double)samples[i].table.size;
    }
    printf("%d files, and %d handed over; tables are %.2f%% of their size\n", count, handed_over,
           100 * table_bytes / file_bytes);
    for (int method = 0; method < METHOD_COUNT; method++)
        printf("%-32s %9.1f us  %.3fx\n", names[method], sums[method] / count,
               sums[method] / sums[LIBJPEG]);
}

static bool parse_options(int argc, char **argv, bench_setup *bench)
{
    pinfeed_error err;
    for (int option; (option = getopt(argc, argv, "r:s:l:")) != -1;) {
        if (option == 'r')
            bench->rounds = atoi(optarg);
        else if (option == 's')
            bench->shrink = atoi(optarg);
        else if (option != 'l' || !pf_simd_choose(optarg, &bench->simd, &err))
            return false;
    }
    return optind < argc && bench->rounds > 0 && bench->shrink > 0 && 8 % bench->shrink == 0;
}

int main(int argc, char **argv)
{
    bench_setup bench = {.rounds = 5, .shrink = 1, .simd = pf_simd_best()};
    if (!parse_options(argc, argv, &bench)) {
        fputs("usage: decode [-r ROUNDS] [-s 1|2|4|8] [-l SIMD of this CPU] FILE...\n", stderr);
        return 2;
    }
    bench.scratch = (pf_arena){aligned_alloc(PF_ARENA_ALIGN, PF_GIB), PF_GIB};
    timed_file *samples = calloc((size_t)argc, sizeof *samples);
    if (!bench.scratch.next || !samples)
        abort();

    pf_random random = {1};
    int count = 0;
    for (int i = optind; i < argc; i++)
        count += load(&bench, argv[i], &random, &samples[count]);
    for (int turn = 0; turn < bench.rounds * METHOD_COUNT; turn++)
        measure(&bench, samples, count, turn % METHOD_COUNT);
    if (count > 0)
        report(samples, count, argc - optind - count);
    else
        fputs("decode: the fast path takes none of these files\n", stderr);

    for (int i = 0; i < count; i++) {
        free(samples[i].file.data);
        free(samples[i].table.data);
    }
    free(samples);
    free(bench.scratch.next);
    return count == 0;
}
