/* Keeping memory and threads near a card, on a machine with several memory nodes. `sys` is where
 * sysfs is mounted. A node of -1 is an unknown one, as in most virtual machines. */
#pragma once

#include <sched.h>

#include "workers/base/threads.h"

typedef struct pf_cpus {
    cpu_set_t sets[PF_CPU_SETS];
} pf_cpus;

/* The first line of one of the card's files, or "". `bus_id` is spelled as CUDA or Linux does. */
void pf_card_read(const char *sys, const char *bus_id, const char *name, char *line, int size);

int pf_card_node(const char *sys, const char *bus_id);

/* Narrows `cpus` to those on the nodes, and counts them. If that would leave none, or all, or if a
 * node is unknown, there is nothing to gain: they stay as they are, and the result is 0. */
int pf_cpus_narrow(pf_cpus *cpus, const char *sys, const int *nodes, int node_count);

/* Between these calls, pages that this thread is the first to touch come from the node while it has
 * room. A policy of the program's own, as from numactl, stands. The second takes the first's
 * result.
 */
bool pf_prefer_node(int node);
void pf_prefer_no_node(bool had_preferred);
