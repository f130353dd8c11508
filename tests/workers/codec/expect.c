#include "tests/workers/codec/expect.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static outcome decode_whole(test_blob file, uint64_t seed, pinfeed_error *err)
{
    pf_decode_job job = test_job(file, (pf_probe_options){0}, err);
    if (!job.ok)
        return REFUSED;
    const char *broken = test_check_regions(&job, seed, 5);
    cr_assert_null(broken, "seed %d: %s", (int)seed, broken);
    test_decode(&job, pf_simd_best());
    test_release(&job);
    if (!job.ok)
        return REFUSED;
    return job.damaged ? DAMAGED : SOUND;
}

outcome outcome_of(test_blob file, uint64_t seed)
{
    pinfeed_error err;
    return decode_whole(file, seed, &err);
}

void expect_refusal(test_blob file, const char *cause)
{
    pinfeed_error err;
    cr_assert_eq(decode_whole(file, file.size, &err), REFUSED, "%zu bytes: %s", file.size, cause);
    cr_assert_eq(err.status, PINFEED_ERROR_DATA);
    cr_assert(strstr(err.message, cause), "'%s' lacks '%s'", err.message, cause);
}

void expect_same_image(test_blob file, test_blob other)
{
    cr_assert_eq(outcome_of(file, 0), SOUND);
    pf_decode_job jobs[] = {test_job(file, (pf_probe_options){0}, NULL),
                            test_job(other, (pf_probe_options){0}, NULL)};
    test_decode(&jobs[0], pf_simd_best());
    test_decode(&jobs[1], pf_simd_best());
    cr_assert(jobs[1].ok && test_same_pixels(jobs[0].pixels, jobs[1].pixels));
    test_release(&jobs[0]);
    test_release(&jobs[1]);
}

void expect_pixels(test_blob file, const uint8_t *rgb, size_t size, uint64_t seed)
{
    pinfeed_error err = {0};
    cr_assert_eq(decode_whole(file, seed, &err), SOUND, "seed %d: %s", (int)seed, err.message);
    pf_decode_job job = test_job(file, (pf_probe_options){0}, NULL);
    test_decode(&job, pf_simd_best());
    int width = job.header.width;
    cr_assert_eq(size, 3 * (size_t)width * job.header.height, "seed %d", (int)seed);
    cr_assert(
        test_same_pixels(job.pixels, pf_image_packed(rgb, width, job.header.height, 3, 3 * width)),
        "seed %d", (int)seed);
    test_release(&job);
}

void splice_bytes(test_blob *file, size_t at, size_t removed, const void *added, size_t size)
{
    size_t tail = file->size - at - removed;
    test_blob result = {calloc(at + size + tail + PF_PADDING, 1), at + size + tail};
    if (!result.data)
        abort();
    memcpy(result.data, file->data, at);
    memcpy(result.data + at, added, size);
    memcpy(result.data + at + size, file->data + at + removed, tail);
    free(file->data);
    *file = result;
}

void expect_made_pixels(file_maker *make, int count)
{
    for (int seed = 0; seed < count; seed++) {
        test_blob rgb;
        test_blob file = make(seed, &rgb);
        if (seed % 5 == 0)
            splice_bytes(&file, file.size, 0, BYTES("junk after the end"));
        expect_pixels(file, rgb.data, rgb.size, seed);
        free(file.data);
        free(rgb.data);
    }
}

void expect_faults_are_noticed(file_maker *make, int count, const char *cause_if_cut)
{
    pf_random random = {0};
    for (int seed = 0; seed < count; seed++) {
        test_blob file = make(seed, NULL);
        test_blob half = test_blob_copy(file.data, file.size / 2);
        expect_refusal(half, cause_if_cut);
        free(half.data);

        for (int changes = 0; changes < 4; changes++) {
            file.data[pf_random_below(&random, file.size)] ^= 1 << pf_random_below(&random, 8);
            pinfeed_error err;
            pf_decode_job job = test_job(file, (pf_probe_options){.max_pixels = 1 << 16}, &err);
            const char *broken = job.ok ? test_check_regions(&job, seed, 3) : NULL;
            cr_assert_null(broken, "seed %d: %s", seed, broken);
        }
        free(file.data);
    }
}
