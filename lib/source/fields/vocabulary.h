/* The names of a field's classes or tags, in the order of their numbers. Sources share one, and it
 * never changes once made. */
#pragma once

#include <stdatomic.h>

#include "workers/base/dictionary.h"

typedef struct pf_vocabulary {
    atomic_int references;
    pf_dictionary numbers;
} pf_vocabulary;

static inline size_t pf_vocabulary_count(const pf_vocabulary *vocabulary)
{
    return vocabulary->numbers.names.count;
}

static inline const char *pf_vocabulary_at(const pf_vocabulary *vocabulary, size_t number)
{
    return pf_names_at(&vocabulary->numbers.names, number);
}

/* A name that comes again counts once. */
pf_vocabulary *pf_vocabulary_of(const pf_names *names, pinfeed_error *err);

/* Whichever of the two has all the other's names, or else the names of both, sorted. NULL if there
 * is no memory. */
pf_vocabulary *pf_vocabulary_union(pf_vocabulary *a, pf_vocabulary *b);

/* These accept NULL. */
pf_vocabulary *pf_vocabulary_share(pf_vocabulary *vocabulary);
void pf_vocabulary_release(pf_vocabulary *vocabulary);
size_t pf_vocabulary_bytes(const pf_vocabulary *vocabulary);

/* A class that is spelled in two ways shifts the number of every later one. */
bool pf_warn_of_twins(const pf_names *classes, pf_warnings *warnings, pinfeed_error *err);
