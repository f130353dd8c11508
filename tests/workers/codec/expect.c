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
