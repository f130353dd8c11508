/* Finds the name that the user most likely meant. */
#pragma once

#include <stdbool.h>

typedef struct nearest {
    const char *typed;
    const char *name; /* the best so far; NULL at first */
    int distance;
} nearest;

void nearest_consider(nearest *best, const char *name);

/* Whether the best is like enough to have been meant. */
bool nearest_is_close(const nearest *best);
