/* Scratch memory that was sized beforehand, handed out by moving a pointer. Pass an arena by value
 * to get back what the callee took. */
#pragma once

#include "workers/base/size.h"

enum { PF_ARENA_ALIGN = 64 };

typedef struct pf_arena {
    uint8_t *next; /* aligned to PF_ARENA_ALIGN */
    size_t left;
} pf_arena;

/* What taking `size` bytes uses up. Whoever sizes an arena adds these. */
static inline size_t pf_arena_cost(size_t size)
{
    return pf_align(size, PF_ARENA_ALIGN);
}

/* Uninitialised memory, or NULL if there is not enough. */
static inline void *pf_arena_take(pf_arena *arena, size_t size)
{
    size_t cost = pf_arena_cost(size);
    if (cost > arena->left)
        return NULL;
    void *taken = arena->next;
    arena->next += cost;
    arena->left -= cost;
    return taken;
}
