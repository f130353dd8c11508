#include "workers/base/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workers/base/size.h"

enum { MOST_NODES = 1024, LONG_BITS = sizeof(long) * CHAR_BIT };

static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = '\0';
    if (file)
        fclose(file);
}

void pf_card_read(const char *sys, const char *bus_id, const char *name, char *line, int size)
{
    /* The driver writes capitals, and may write a longer domain than Linux does. */
    unsigned long parts[4];
    for (size_t n = 0; n < PF_COUNT(parts); n++) {
        char *end;
        parts[n] = strtoul(bus_id, &end, 16);
        bus_id = end + (*end != '\0');
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%04lx:%02lx:%02lx.%lx/%s", sys, parts[0],
             parts[1], parts[2], parts[3], name);
    read_line(path, line, size);
}

int pf_card_node(const char *sys, const char *bus_id)
{
    char line[16], *end;
    pf_card_read(sys, bus_id, "numa_node", line, sizeof line);
    long node = strtol(line, &end, 10);
    return end > line && node >= 0 && node < MOST_NODES ? (int)node : -1;
}

/* From a list such as "0-15,32-47". */
static void add_node(pf_cpus *cpus, const char *sys, int node)
{
    char path[PATH_MAX], list[4096];
    snprintf(path, sizeof path, "%s/devices/system/node/node%d/cpulist", sys, node);
    read_line(path, list, sizeof list);
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < sizeof *cpus * CHAR_BIT; cpu++)
            CPU_SET_S(cpu, sizeof *cpus, cpus->sets);
    }
}

int pf_cpus_narrow(pf_cpus *cpus, const char *sys, const int *nodes, int node_count)
{
    pf_cpus near = {0};
    for (int n = 0; n < node_count; n++) {
        if (nodes[n] < 0)
            return 0;
        add_node(&near, sys, nodes[n]);
    }
    CPU_AND_S(sizeof near, near.sets, near.sets, cpus->sets);
    int count = CPU_COUNT_S(sizeof near, near.sets);
    if (count == 0 || CPU_EQUAL_S(sizeof near, near.sets, cpus->sets))
        return 0;
    *cpus = near;
    return count;
}

bool pf_prefer_node(int node)
{
    int policy;
    if (node < 0 || syscall(SYS_get_mempolicy, &policy, NULL, 0, NULL, 0) != 0 ||
        policy != MPOL_DEFAULT)
        return false;
    unsigned long nodes[MOST_NODES / LONG_BITS] = {0};
    nodes[node / LONG_BITS] = 1UL << node % LONG_BITS;
    return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, MOST_NODES + 1) == 0;
}

void pf_prefer_no_node(bool had_preferred)
{
    if (had_preferred)
        syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
}
