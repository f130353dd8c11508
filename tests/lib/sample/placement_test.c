#include <criterion/criterion.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/sample/placement.h"
#include "tests/support/files.h"

#define NODES(...) (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
#define ALONE NULL, 0

static void write_text(const char *name, const char *text)
{
    test_write(test_path("sys/%s", name), text, strlen(text));
}

/* Two sockets of 16 cores with two threads each, and a node that is only memory. */
static const char *machine(void)
{
    write_text("devices/system/node/node0/cpulist", "0-15,32-47\n");
    write_text("devices/system/node/node1/cpulist", "16-31,48-62,63\n");
    write_text("devices/system/node/node2/cpulist", "\n");
    write_text("bus/pci/devices/0000:af:00.0/numa_node", "1\n");
    write_text("bus/pci/devices/0001:1b:00.0/numa_node", "-1\n");
    return test_path("sys");
}

static pf_cpus range(size_t first, size_t last)
{
    pf_cpus cpus = {0};
    for (size_t cpu = first; cpu <= last; cpu++)
        CPU_SET_S(cpu, sizeof cpus, cpus.sets);
    return cpus;
}

Test(placement, a_card_tells_its_node)
{
    cr_expect_eq(pf_card_node(machine(), "00000000:AF:00.0"), 1);
    cr_expect_eq(pf_card_node(machine(), "0001:1B:00.0"), -1);
    cr_expect_eq(pf_card_node(machine(), "0000:01:00.0"), -1);
    cr_expect_eq(pf_card_node(machine(), ""), -1);
}

Test(placement, workers_get_the_callers_cores_on_the_gpus_node)
{
    cr_expect_eq(pf_place_workers(machine(), range(0, 63), NODES(1), ALONE).most_threads, 32);
    pf_placement place = pf_place_workers(machine(), range(8, 23), NODES(1), ALONE);
    pf_cpus expected = range(16, 23);
    cr_expect_eq(place.most_threads, 8);
    cr_expect(CPU_EQUAL_S(sizeof expected, place.cpus.sets, expected.sets));
}

Test(placement, ranks_whose_gpus_share_a_node_share_its_cores)
{
    const char *sys = machine();
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(1), NODES(0, 0, 1, 1)).most_threads, 16);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(0), NODES(0, 0, 0, 0)).most_threads, 8);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(0, 0), NODES(0, 0, 1)).most_threads, 32);
}

Test(placement, where_nothing_is_gained_they_are_left_alone)
{
    const char *sys = machine();
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(0, 1), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(0, -1), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(2), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), NODES(7), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 15), NODES(0), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 15), NODES(1), ALONE).most_threads, 0);
    cr_expect_eq(pf_place_workers(sys, range(0, 63), ALONE, ALONE).most_threads, 0);
}

static int memory_policy(void)
{
    int policy;
    return syscall(SYS_get_mempolicy, &policy, NULL, 0, NULL, 0) == 0 ? policy : -1;
}

Test(placement, a_preference_ends_and_yields_to_the_programs_own)
{
    if (memory_policy() != MPOL_DEFAULT)
        cr_skip_test("this kernel has no memory policies, or one is set");
    bool preferred = pf_prefer_node(0);
    cr_expect_eq(memory_policy(), MPOL_PREFERRED);
    pf_prefer_no_node(preferred);
    cr_expect_eq(memory_policy(), MPOL_DEFAULT);

    cr_assert_eq(syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &(unsigned long){1}, 2), 0);
    pf_prefer_no_node(pf_prefer_node(0));
    cr_expect_eq(memory_policy(), MPOL_INTERLEAVE);
}
