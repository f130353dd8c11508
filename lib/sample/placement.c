#include "lib/sample/placement.h"

pf_placement pf_place_workers(const char *sys, pf_cpus allowed, const int *nodes, int count,
                              const int *all_nodes, int all_count)
{
    int cores = pf_cpus_narrow(&allowed, sys, nodes, count), neighbours = 0;
    for (int other = 0; other < all_count; other++) {
        bool is_near = false;
        for (int own = 0; own < count; own++)
            is_near |= nodes[own] == all_nodes[other];
        neighbours += is_near;
    }
    return (pf_placement){allowed, neighbours > 0 ? cores * count / neighbours : cores};
}
