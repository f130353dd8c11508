#include "tests/gpu/twins.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/wire.h"

static void compare_field(const pinfeed_tensor *whole, int number, pinfeed_batch **parts, int count)
{
    uint8_t *seen = malloc(whole->bytes + 1);
    size_t at = 0;
    for (int i = 0; i < count; i++) {
        pinfeed_error err;
        size_t size = pinfeed_field_at(parts[i], number)->bytes;
        cr_assert_leq(at + size, whole->bytes, "%s", whole->name);
        cr_assert_eq(pinfeed_fetch(parts[i], number, seen + at, &err), PINFEED_OK, "%s",
                     err.message);
        at += size;
    }
    cr_assert_eq(at, whole->bytes, "%s", whole->name);
    size_t row_bytes = whole->bytes / (size_t)whole->shape[0];
    for (at = 0; at < whole->bytes; at += row_bytes)
        cr_assert_eq(memcmp(seen + at, (const uint8_t *)whole->data + at, row_bytes), 0,
                     "%s differs in row %zu", whole->name, at / row_bytes);
    free(seen);
}

static void compare_samples(const pinfeed_batch *whole, pinfeed_batch **parts, int count)
{
    pinfeed_sample_info ours = {sizeof ours}, theirs = {sizeof theirs};
    int64_t whole_row = 0;
    for (int i = 0; i < count; i++) {
        for (int64_t row = 0; pinfeed_describe_sample(parts[i], row, &ours); row++) {
            cr_assert(pinfeed_describe_sample(whole, whole_row++, &theirs));
            cr_assert(ours.position == theirs.position && ours.replaces == theirs.replaces &&
                          ours.geometry->x == theirs.geometry->x &&
                          ours.geometry->height == theirs.geometry->height &&
                          ours.geometry->flip_horizontal == theirs.geometry->flip_horizontal,
                      "position %" PRId64, theirs.position);
        }
    }
}

static pinfeed_status compare_next(pinfeed_loader *gpus, pinfeed_loader *host)
{
    pinfeed_error ours, theirs;
    pinfeed_batch *whole, *parts[PINFEED_MAX_DEVICES];
    pinfeed_status status = pinfeed_next_parts(gpus, NULL, parts, &ours);
    cr_assert_eq(status, pinfeed_next(host, NULL, &whole, &theirs), "%s",
                 status ? ours.message : theirs.message);
    if (status != PINFEED_OK) {
        cr_assert_str_eq(ours.message, theirs.message);
        return status;
    }
    int count = pinfeed_describe(gpus)->part_count;
    for (int i = 0; pinfeed_field_at(whole, i); i++)
        compare_field(pinfeed_field_at(whole, i), i, parts, count);
    compare_samples(whole, parts, count);
    pinfeed_release(whole, NULL);
    for (int i = 0; i < count; i++)
        pinfeed_release(parts[i], NULL);
    return status;
}

twins_result compare_twins(pinfeed_source *source, pinfeed_config config, int epochs)
{
    config.size = sizeof config;
    config.device = config.device ? config.device : "cuda";
    config.threads = config.threads ? config.threads : 2;
    config.max_bad_share = 1;
    pinfeed_error err;
    pinfeed_loader *gpus = pinfeed_open(source, &config, &err);
    config.device = config.decode = NULL;
    config.pool = NULL;
    config.manual_copy = false;
    pinfeed_loader *host = gpus ? pinfeed_open(source, &config, &err) : NULL;
    cr_assert_not_null(host, "%s", err.message);

    while (epochs > 0)
        epochs -= compare_next(gpus, host) == PINFEED_END;
    twins_result result = {.stats.size = sizeof result.stats};
    cr_assert_eq(pinfeed_get_stats(gpus, &result.stats, NULL), PINFEED_OK);
    if (pinfeed_warning(gpus, 0))
        snprintf(result.warning, sizeof result.warning, "%s", pinfeed_warning(gpus, 0));
    pinfeed_close(gpus);
    pinfeed_close(host);
    pinfeed_source_close(source);
    return result;
}

/* A deep image among 8-bit ones needs host_convert. */
static test_png_kind shallow_png_kind(pf_random *random, int most_side)
{
    test_png_kind kind = test_draw_png_kind(random, most_side);
    kind.depth = kind.depth > 8 ? 8 : kind.depth;
    return kind;
}

static test_blob seeded_file(file_mix mix, int number, int most_side, pf_random *random)
{
    uint64_t seed = pf_random_bits(random);
    if (mix == ANY_FILES && number % 4 == 1)
        return test_make_jpeg(test_draw_jpeg_kind(random, most_side), seed);
    if (mix == ANY_FILES && number % 4 == 3)
        return test_make_png(shallow_png_kind(random, most_side), seed, NULL);
    test_jpeg_kind kind = test_draw_ordinary(random, most_side);
    kind.orientation = 1 + (int)pf_random_below(random, 8);
    test_blob file = test_make_jpeg(kind, seed);
    if (mix == DAMAGED_FILES && number % 2 == 0)
        test_damage_scan(file, seed);
    if (mix == DAMAGED_FILES && number % 4 == 1)
        file.size -= 1 + pf_random_below(random, file.size / (number % 8));
    return file;
}

const char *seeded_folder(file_mix mix, int count, int most_side, uint64_t seed)
{
    const char *folder = test_path("seeded-%d-%d-%d-%" PRIu64, mix, count, most_side, seed);
    pf_random random = {seed};
    for (int i = 0; i < count; i++) {
        test_blob file = seeded_file(mix, i, most_side, &random);
        test_write(test_path("%s/%d/%03d.jpg", strrchr(folder, '/') + 1, 2 * i / count, i),
                   file.data, file.size);
        free(file.data);
    }
    return folder;
}
