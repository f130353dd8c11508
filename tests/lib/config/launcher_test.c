/* Each test has a process, and so an environment, of its own. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/config/launcher.h"
#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "workers/base/size.h"
#include "workers/base/threads.h"

TestSuite(launcher, .timeout = 300);

#define TORCHRUN "RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 "
#define OPEN_MPI                                                                                   \
    "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_RANK=2 "                  \
    "OMPI_COMM_WORLD_LOCAL_SIZE=3 "
#define SBATCH "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=11 SLURM_LOCALID=0 SLURM_NODEID=0 "
#define SRUN                                                                                       \
    SBATCH "SLURM_STEP_NUM_TASKS=11 SLURM_PROCID=10 SLURM_LOCALID=2 SLURM_NODEID=2 "               \
           "SLURM_STEP_TASKS_PER_NODE=4(x2),3 "

/* The sixth of a machine's 8 ranks, in a job of 16 machines. */
#define EXPORTED "RANK=29 WORLD_SIZE=128 "
#define TORCHRUN_OF_8 EXPORTED "LOCAL_RANK=5 LOCAL_WORLD_SIZE=8 "
#define DEEPSPEED EXPORTED "LOCAL_RANK=5 LOCAL_SIZE=8 "
#define PALS "PMI_RANK=29 PMI_SIZE=128 PMI_LOCAL_RANK=5 PMI_LOCAL_SIZE=8 "
#define SRUN_OF_8                                                                                  \
    "SLURM_PROCID=29 SLURM_STEP_NUM_TASKS=128 SLURM_LOCALID=5 SLURM_NODEID=3 "                     \
    "SLURM_STEP_TASKS_PER_NODE=8(x16) SLURM_CPUS_ON_NODE=96 "

/* Makes "NAME=value NAME=value" the whole environment. */
static void set_environment(const char *assignments)
{
    char text[1024];
    snprintf(text, sizeof text, "%s", assignments);
    clearenv();
    for (char *rest = text, *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        setenv(name, value, true);
    }
}

static pinfeed_launch must_read(const char *environment, pinfeed_config *config)
{
    set_environment(environment);
    pinfeed_launch launch = {.size = sizeof launch};
    pinfeed_error err;
    cr_assert_eq(pinfeed_read_launcher(config, &launch, &err), PINFEED_OK, "%s", err.message);
    return launch;
}

Test(launcher, the_innermost_one_is_read)
{
    const char *const cases[][2] = {
        {"", "none 0/1 0/1 cuda"},
        {SBATCH, "none 0/1 0/1 cuda"},
        {"WORLD_SIZE=1 RANK=", "none 0/1 0/1 cuda"},
        {TORCHRUN, "torchrun 5/8 1/4 cuda:1"},
        {SRUN TORCHRUN, "torchrun 5/8 1/4 cuda:1"},
        {"RANK=5 WORLD_SIZE=8", "torchrun 5/8 0/1 cuda:0"},
        {"RANK=25 WORLD_SIZE=32 LOCAL_RANK=25", "torchrun 25/32 25/32 cuda:25"},
        {SRUN OPEN_MPI, "Open MPI 2/6 2/3 cuda:2"},
        {SRUN "PMI_RANK=3 PMI_SIZE=4 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "MPICH 3/4 1/2 cuda:1"},
        {"PMI_RANK=3 PMI_SIZE=4", "PMI 3/4 0/1 cuda:0"},
        {SRUN "PMI_RANK=10 PMI_SIZE=11 WORLD_SIZE=11", "Slurm 10/11 2/3 cuda:2"},
        {SRUN "RANK=10 WORLD_SIZE=11", "Slurm 10/11 2/3 cuda:2"},
        {SRUN "RANK=10 WORLD_SIZE=11 LOCAL_RANK=0", "Slurm 10/11 0/3 cuda:0"},
        {SRUN "RANK=3 WORLD_SIZE=22", "torchrun 3/22 0/1 cuda:0"},
        {OPEN_MPI "RANK=2 WORLD_SIZE=6", "Open MPI 2/6 2/3 cuda:2"},
        {DEEPSPEED, "DeepSpeed 29/128 5/8 cuda:5"},
        {PALS, "PALS 29/128 5/8 cuda:5"},
        {SRUN "SLURM_NODEID=1", "Slurm 10/11 2/4 cuda:2"},
        {SRUN "CUDA_VISIBLE_DEVICES=6", "Slurm 10/11 2/3 cuda:0"},
        {SRUN "CUDA_VISIBLE_DEVICES=GPU-a,GPU-b,GPU-c", "Slurm 10/11 2/3 cuda:2"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_config config = *CONFIG(.device = "cuda", .batch_size = 7);
        pinfeed_launch launch = must_read(cases[i][0], &config);
        char found[128];
        snprintf(found, sizeof found, "%s %d/%d %d/%d %s",
                 launch.launcher ? launch.launcher : "none", launch.rank, launch.world,
                 launch.local_rank, launch.local_world, config.device);
        cr_expect_str_eq(found, cases[i][1]);
        cr_expect(config.rank == launch.rank && config.world == launch.world &&
                  config.threads == launch.threads && config.batch_size == 7);
    }
}

Test(launcher, what_the_caller_chose_is_kept)
{
    pinfeed_config config = *CONFIG(.threads = 77);
    cr_expect_eq(must_read(TORCHRUN, &config).device, -1);
    cr_expect(config.threads == 77 && !config.device);
    config.device = "cuda:3";
    cr_expect_eq(must_read(TORCHRUN, &config).device, 3);
    cr_expect_str_eq(config.device, "cuda:3");

    /* "auto" still falls back to the host. */
    config = *CONFIG(.device = "auto", .threads = 1);
    cr_expect_eq(must_read("RANK=99 WORLD_SIZE=100 LOCAL_RANK=99", &config).device, 99);
    pinfeed_source *source = numbered_source(10, 3, NULL);
    pinfeed_loader *loader = must_open(source, &config);
    cr_expect(strstr(pinfeed_warning(loader, 0), "stay on the host"));
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static int threads_in(const char *environment, int own, int unbound)
{
    set_environment(environment);
    pinfeed_launch launch;
    pinfeed_error err;
    cr_assert(pf_launch_read(&launch, (pf_cores){own, unbound}, false, &err), "%s", err.message);
    return launch.threads;
}

Test(launcher, eight_ranks_on_96_cores_get_12_each_and_a_gpu)
{
    const char *const environments[] = {
        TORCHRUN_OF_8,
        DEEPSPEED,
        PALS,
        PALS EXPORTED,
        SRUN_OF_8,
        SRUN_OF_8 EXPORTED,
        SRUN_OF_8 EXPORTED "LOCAL_RANK=5",
        SRUN_OF_8 TORCHRUN_OF_8, /* as submitit sets them */
    };
    for (size_t i = 0; i < PF_COUNT(environments); i++) {
        const char *each = environments[i];
        cr_expect_eq(threads_in(each, 96, 96), 12, "not bound: %s", each);
        cr_expect_eq(threads_in(each, 48, 96), 12, "bound to a socket, with others: %s", each);
        cr_expect_eq(threads_in(each, 12, 96), 12, "bound to its share: %s", each);
        cr_expect_eq(threads_in(each, 4, 96), 4, "bound to less: %s", each);
        cr_expect_eq(must_read(each, CONFIG(.device = "cuda")).device, 5, "%s", each);
    }
}

Test(launcher, what_slurm_granted_is_what_is_divided)
{
    cr_expect_eq(threads_in(SRUN_OF_8, 12, 12), 12, "each task in a cpuset of its own");
    cr_expect_eq(threads_in(TORCHRUN_OF_8 "SLURM_CPUS_ON_NODE=48", 48, 96), 6, "half a machine");
    cr_expect_eq(threads_in(TORCHRUN_OF_8, 2, 2), 1, "oversubscribed");
}

Test(launcher, a_world_of_one_needs_no_rank)
{
    pinfeed_launch launch = must_read("WORLD_SIZE=4", CONFIG(.world = 1));
    cr_expect(!launch.launcher && launch.rank == 0 && launch.world == 1);
}

Test(launcher, this_machines_cores_are_divided)
{
    int cores = pf_usable_cores();
    cr_expect_eq(must_read("", CONFIG()).threads, cores);
    cr_expect_eq(must_read(TORCHRUN, CONFIG()).threads, PF_MAX(cores / 4, 1));
    cr_expect_eq(must_read(SRUN "SLURM_CPUS_ON_NODE=3", CONFIG()).threads, 1);

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_expect_eq(must_read(OPEN_MPI, CONFIG()).threads, 1);
    cr_expect_eq(pf_usable_cores(), 1, "the caller stays bound");
}

Test(launcher, a_bad_variable_is_named)
{
    const char *const cases[][2] = {
        {TORCHRUN "RANK=8", "torchrun's environment: RANK is 8, but WORLD_SIZE gives 8"},
        {TORCHRUN "RANK=-1", "RANK is \"-1\""},
        {TORCHRUN "WORLD_SIZE=0", "WORLD_SIZE is \"0\""},
        {TORCHRUN "WORLD_SIZE=8x", "WORLD_SIZE is \"8x\""},
        {TORCHRUN "WORLD_SIZE=4294967304", "WORLD_SIZE is \"4294967304\""},
        {TORCHRUN "LOCAL_RANK=4", "LOCAL_RANK is 4, but LOCAL_WORLD_SIZE gives 4"},
        {TORCHRUN "LOCAL_RANK=", "LOCAL_RANK is not set"},
        {"RANK=0", "WORLD_SIZE is not set"},
        {"WORLD_SIZE=4", "RANK is not set"},
        {"RANK=100 WORLD_SIZE=101 LOCAL_RANK=100", "no GPU for local rank 100"},
        {OPEN_MPI "OMPI_COMM_WORLD_RANK=two", "OMPI_COMM_WORLD_RANK is \"two\""},
        {SRUN "SLURM_NODEID=3", "no count for SLURM_NODEID 3"},
        {SRUN "SLURM_STEP_TASKS_PER_NODE=4(x", "SLURM_STEP_TASKS_PER_NODE is \"4(x\""},
        {SRUN "SLURM_STEP_TASKS_PER_NODE=4,4,", "SLURM_STEP_TASKS_PER_NODE is \"4,4,\""},
        {SRUN "SLURM_CPUS_ON_NODE=many", "SLURM_CPUS_ON_NODE is \"many\""},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        set_environment(cases[i][0]);
        pinfeed_config config = *CONFIG(.device = "cuda");
        pinfeed_error err;
        cr_assert_eq(pinfeed_read_launcher(&config, NULL, &err), PINFEED_ERROR_USAGE, "%zu", i);
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i][1]);
        cr_expect_eq(config.world, 0, "a failure changes nothing");
    }
}
