/* Finds the name that the user most likely meant. */
#pragma once

typedef struct nearest {
    const char *typed;
    const char *name; /* the best so far; NULL at first */
    int distance;
} nearest;

void nearest_consider(nearest *best, const char *name);
