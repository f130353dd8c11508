/* What torchrun, MPI and Slurm tell a process through its environment. */
#include "lib/config/launcher.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/settings.h"
#include "lib/config/sized.h"
#include "workers/base/threads.h"

/* A launcher, and the names of its variables. */
typedef struct launcher {
    const char *name;
    const char *sign; /* set only in the processes that it starts */
    const char *rank, *world, *local_rank, *local_world;
    const char *node;  /* if local_world lists every node: which is this one */
    const char *cores; /* if set, how many the ranks on this machine have between them */
} launcher;

/* Innermost first: Slurm may start mpirun, and either may start torchrun. Slurm also sets PMI's
 * variables, but says more in its own; and it gives a batch script a rank, but no step. */
static const launcher launchers[] = {
    {"torchrun", "RANK", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE",
     .cores = "SLURM_CPUS_ON_NODE"},
    {"DeepSpeed", "RANK", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_SIZE",
     .cores = "SLURM_CPUS_ON_NODE"},
    {"Open MPI", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPICH", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"Slurm", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
     "SLURM_STEP_TASKS_PER_NODE", "SLURM_NODEID", "SLURM_CPUS_ON_NODE"},
    {"PALS", "PMI_LOCAL_SIZE", "PMI_RANK", "PMI_SIZE", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"},
    {"PMI", "PMI_SIZE", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
};

/* NULL if it is not set, or empty. */
static const char *variable(const char *name)
{
    const char *text = name ? getenv(name) : NULL; // NOLINT(concurrency-mt-unsafe)
    return text && *text ? text : NULL;
}

static bool agree(const char *name, const char *other)
{
    const char *text = variable(name);
    const char *others = variable(other);
    return text && others && strcmp(text, others) == 0;
}

/* The innermost one, or one with no name. A script often copies only the rank and the world into
 * torchrun's variables, and then the launcher that it took them from tells the rest. */
static launcher find_launcher(void)
{
    const launcher *end = launchers + PF_COUNT(launchers);
    const launcher *inner = launchers;
    while (inner < end && !variable(inner->sign))
        inner++;
    for (const launcher *kind = inner; kind < end; kind++) {
        if (!variable(kind->sign) || !variable(kind->local_world) ||
            !agree(kind->rank, inner->rank) || !agree(kind->world, inner->world))
            continue;
        launcher found = *kind;
        if (variable(inner->local_rank))
            found.local_rank = inner->local_rank;
        return found;
    }
    return inner < end ? *inner : (launcher){0};
}

/* Moves `*at` past a number. -1 if there is none that fits an int. */
static int scan_number(const char **at)
{
    if (!isdigit((unsigned char)**at))
        return -1;
    char *end;
    long long number = strtoll(*at, &end, 10);
    *at = end;
    return number > INT_MAX ? -1 : (int)number;
}

static bool read_number(const char *name, int least, int *number, pinfeed_error *err)
{
    const char *at = variable(name);
    if (!at)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s is not set", name);
    *number = scan_number(&at);
    return (*number >= least && !*at) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "%s is \"%s\", not a whole number from %d to 2^31 - 1",
                   name, variable(name), least);
}

/* The entry for `node` in a list such as "4(x2),3", which means 4, 4, 3. -1 if it has none. */
static int tasks_on_node(const char *at, int node)
{
    for (;; at++) {
        int tasks = scan_number(&at);
        int nodes = 1;
        if (strncmp(at, "(x", 2) == 0) {
            at += 2;
            nodes = scan_number(&at);
            if (*at++ != ')')
                return -1;
        }
        if (tasks < 0 || nodes < 1 || (*at && *at != ','))
            return -1;
        if (node < nodes)
            return tasks;
        if (!*at)
            return -1;
        node -= nodes;
    }
}

static bool read_local_world(const launcher *kind, pinfeed_launch *launch, pinfeed_error *err)
{
    const char *text = variable(kind->local_world);
    if (!text) {
        launch->local_world = launch->world; /* all that is known is that it is no more */
        return true;
    }
    if (!kind->node)
        return read_number(kind->local_world, 1, &launch->local_world, err);
    int node;
    if (!read_number(kind->node, 0, &node, err))
        return false;
    launch->local_world = tasks_on_node(text, node);
    return launch->local_world > 0 ||
           pf_fail(err, PINFEED_ERROR_USAGE, "%s is \"%s\", which has no count for %s %d",
                   kind->local_world, text, kind->node, node);
}

static bool check_below(const char *name, int value, const char *bound_name, int bound,
                        pinfeed_error *err)
{
    return value < bound || pf_fail(err, PINFEED_ERROR_USAGE,
                                    "%s is %d, but %s gives %d ranks, and they count from 0", name,
                                    value, bound_name, bound);
}

static bool read_ranks(const launcher *kind, pinfeed_launch *launch, pinfeed_error *err)
{
    if (!read_number(kind->rank, 0, &launch->rank, err) ||
        !read_number(kind->world, 1, &launch->world, err) ||
        !check_below(kind->rank, launch->rank, kind->world, launch->world, err))
        return false;
    if (!variable(kind->local_rank) && !variable(kind->local_world))
        return true; /* one rank to a machine or container */
    const char *bound = variable(kind->local_world) ? kind->local_world : kind->world;
    return read_number(kind->local_rank, 0, &launch->local_rank, err) &&
           read_local_world(kind, launch, err) &&
           check_below(kind->local_rank, launch->local_rank, bound, launch->local_world, err);
}

/* The kernel cuts a full mask down to the job's cpuset, which is what the ranks were bound within.
 * It runs on a thread of its own, so that the caller's mask is never touched. */
static void *count_cores_unbound(void *cores)
{
    cpu_set_t all[PF_CPU_SETS];
    memset(all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, all);
    *(int *)cores = pf_usable_cores();
    return NULL;
}

static bool count_cores(pf_cores *cores, pinfeed_error *err)
{
    pthread_t thread;
    cores->own = pf_usable_cores();
    if (!pf_thread_start(&thread, "pinfeed-cores", count_cores_unbound, &cores->unbound, err))
        return false;
    pthread_join(thread, NULL);
    return true;
}

/* It is the job's cores that are divided. The rank's own may be its share already. */
static bool share_cores(const launcher *kind, pf_cores cores, pinfeed_launch *launch,
                        pinfeed_error *err)
{
    int shared = cores.unbound;
    if (variable(kind->cores) && !read_number(kind->cores, 1, &shared, err))
        return false;
    launch->threads = PF_CLAMP(shared / launch->local_world, 1, PF_MIN(cores.own, PF_MOST_THREADS));
    return true;
}

/* A task that is shown only its own GPU knows it as number 0. */
static int local_gpu(int local_rank)
{
    const char *list = variable("CUDA_VISIBLE_DEVICES");
    int visible = 0;
    for (const char *at = list; at && *at; at++)
        visible += *at != ',' && (at == list || at[-1] == ',');
    return visible ? local_rank % visible : local_rank;
}

/* The config keeps a pointer, so the names are constants. */
#define TEN(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9"
#define HUNDRED(p)                                                                                 \
    TEN(p), TEN(p "1"), TEN(p "2"), TEN(p "3"), TEN(p "4"), TEN(p "5"), TEN(p "6"), TEN(p "7"),    \
        TEN(p "8"), TEN(p "9")
static const char gpu_names[][100][sizeof "cuda:99"] = {{HUNDRED("cuda:")}, {HUNDRED("auto:")}};

static bool choose_gpu(pinfeed_config *config, pinfeed_launch *launch, pinfeed_error *err)
{
    pf_settings asked = {.config = *config};
    if (!pf_settings_read_device(&asked, err))
        return false;
    launch->device = asked.device_count ? asked.devices[0] : -1;
    if (!asked.current_device || !launch->launcher)
        return true;
    launch->device = local_gpu(launch->local_rank);
    if ((size_t)launch->device < PF_COUNT(gpu_names[0])) {
        config->device = gpu_names[asked.optional_device][launch->device];
        return true;
    }
    config->device = "cpu";
    launch->device = -1;
    return asked.optional_device ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "device: there is no GPU for local rank %d; name one, as in cuda:0",
                   launch->local_rank);
}

bool pf_launch_read(pinfeed_launch *launch, pf_cores cores, bool may_be_alone, pinfeed_error *err)
{
    launcher kind = find_launcher();
    *launch = (pinfeed_launch){.launcher = kind.name, .world = 1, .local_world = 1};
    if (kind.name)
        return (read_ranks(&kind, launch, err) && share_cores(&kind, cores, launch, err)) ||
               pf_fail_in(err, "%s's environment", kind.name);
    /* Going on alone would have every process train on the same samples. */
    const char *world = variable("WORLD_SIZE");
    if (!may_be_alone && world && strcmp(world, "1") != 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "WORLD_SIZE is \"%s\", but RANK is not set; set it, or give a world of 1 "
                       "to read all the samples",
                       world);
    return share_cores(&kind, cores, launch, err);
}

static bool read_launcher(pinfeed_config *theirs, pinfeed_launch *told, pinfeed_error *err)
{
    if (!theirs)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the config is NULL");
    pinfeed_config config;
    pf_cores cores;
    pinfeed_launch launch;
    if (!pf_sized_read(&config, sizeof config, theirs, "pinfeed_config", err) ||
        !count_cores(&cores, err) || !pf_launch_read(&launch, cores, config.world == 1, err) ||
        !choose_gpu(&config, &launch, err))
        return false;
    config.rank = launch.rank;
    config.world = launch.world;
    config.threads = config.threads ? config.threads : launch.threads;
    return (!told || pf_sized_write(told, &launch, sizeof launch, "pinfeed_launch", err)) &&
           pf_sized_write(theirs, &config, sizeof config, "pinfeed_config", err);
}

pinfeed_status pinfeed_read_launcher(pinfeed_config *config, pinfeed_launch *launch,
                                     pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    return read_launcher(config, launch, err) ? PINFEED_OK : err->status;
}
