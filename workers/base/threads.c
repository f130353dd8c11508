#include "workers/base/threads.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/size.h"

bool pf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                     pinfeed_error *err)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked;
    sigset_t saved;
    sigfillset(&blocked);
    for (size_t i = 0; i < PF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (failure) {
        char cause[128];
        return pf_fail(err, PINFEED_ERROR_MEMORY,
                       "cannot start a thread: %s; ask for fewer threads",
                       strerror_r(failure, cause, sizeof cause));
    }
    pthread_setname_np(*thread, name);
    return true;
}

/* The first two numbers in a file; 0 for one that is absent or a word, such as "max". */
static void read_numbers(const char *folder, const char *name, long long *first, long long *second)
{
    char path[2 * PATH_MAX];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    char *rest;
    *first = strtoll(line, &rest, 10);
    *second = strtoll(rest, NULL, 10);
}

static int quota_cores(const char *folder)
{
    long long quota;
    long long period;
    long long unused;
    read_numbers(folder, "cpu.max", &quota, &period);
    if (quota <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", &quota, &unused);
        read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
    }
    return quota > 0 && period > 0 ? (int)PF_MIN(pf_div_up(quota, period), INT_MAX) : 0;
}

static int tighter(int a, int b)
{
    return a && b ? PF_MIN(a, b) : a + b;
}

int pf_cgroup_cores(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return 0;
    int cores = 0;
    char line[PATH_MAX];
    /* "0::/path" in version 2; "4:cpu,cpuacct:/path", mounted under that name, in version 1. */
    while (fgets(line, sizeof line, file)) {
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !strstr(controllers, "cpu")))
            continue;
        group[strcspn(group, "\n")] = '\0';
        for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
            char folder[PATH_MAX];
            *end = '\0';
            if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) < PATH_MAX)
                cores = tighter(cores, quota_cores(folder));
        }
    }
    fclose(file);
    return cores;
}

int pf_usable_cores(void)
{
    cpu_set_t masks[PF_CPU_SETS];
    int allowed = sched_getaffinity(0, sizeof masks, masks) ? 1 : CPU_COUNT_S(sizeof masks, masks);
    return tighter(allowed, pf_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}
