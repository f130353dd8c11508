#include <errno.h>
#include <stdio.h>

#include "tests/lib/expect.h"
#include "tests/support/files.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/base/threads.h"

Test(error, escapes_what_a_terminal_or_a_parser_would_choke_on)
{
    pinfeed_error err;
    pf_error_set(&err, PINFEED_ERROR_DATA, "%s", "é\n\x1b[2J\xff\xc2\x9b\xed\xa0\x80 %s 🌻\xe2\x82");
    cr_expect_str_eq(err.message, "é\\x0a\\x1b[2J\\xff\\xc2\\x9b\\xed\\xa0\\x80 %s 🌻\\xe2\\x82");
}

Test(error, a_long_path_keeps_its_end_and_the_cause)
{
    char path[4000] = "";
    for (size_t at = 0; at < 3900; at += strlen("é"))
        memcpy(path + at, "é", sizeof "é");
    pinfeed_error err;
    pf_error_set_errno(&err, ENOENT, "cannot open");
    err.index = 7;
    pf_error_prefix(&err, "%s/cat.jpg", path);
    expect_error(&err, PINFEED_ERROR_IO, "é/cat.jpg: cannot open: No such file or directory");
    expect_error(&err, PINFEED_ERROR_IO, "é...é");
    cr_expect(err.index == 7 && err.system_error == ENOENT);
}

Test(version, of_the_header_is_the_librarys)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", PINFEED_VERSION_MAJOR, PINFEED_VERSION_MINOR,
             PINFEED_VERSION_PATCH);
    cr_expect_str_eq(pinfeed_version(), version);
}

Test(size, overflow_saturates_and_stays)
{
    size_t huge = pf_mul((size_t)1 << 32, (size_t)1 << 32);
    cr_expect_eq(pf_align(pf_add(huge, 1), 64), SIZE_MAX);
    cr_expect_eq(pf_align(pf_add(pf_mul(3, 20), 5), 64), 128);
}

/* The first outputs of SplitMix64's reference code for the seed 1234567. */
Test(random, is_splitmix64)
{
    pf_random random = {1234567};
    cr_expect_eq(pf_random_bits(&random), UINT64_C(6457827717110365317));
    cr_expect_eq(pf_random_bits(&random), UINT64_C(3203168211198807973));
}

static void write_text(const char *name, const char *text)
{
    test_write(test_path("%s", name), text, strlen(text));
}

static int cores_for(const char *membership)
{
    write_text("membership", membership);
    return pf_cgroup_cores(test_path("membership"), test_path("mount"));
}

Test(threads, the_tightest_quota_up_the_tree_counts)
{
    write_text("mount/job/step/cpu.max", "max 100000\n");
    cr_expect_eq(cores_for("0::/job/step\n"), 0);
    write_text("mount/job/cpu.max", "250000 100000\n");
    write_text("mount/cpu.max", "800000 100000\n");
    cr_expect_eq(cores_for("0::/job/step\n"), 3);
    cr_expect_eq(cores_for("0::/\n"), 8);
}

Test(threads, version_1_quotas_count_even_where_a_container_hides_the_path)
{
    write_text("mount/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    write_text("mount/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    const char *membership = "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n";
    cr_expect_eq(cores_for(membership), 0);
    write_text("mount/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    cr_expect_eq(cores_for(membership), 1);
}

Test(threads, the_affinity_mask_counts)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_expect_eq(pf_usable_cores(), 1);
}
