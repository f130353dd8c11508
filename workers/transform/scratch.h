/* Arrays in a recipe's scratch. */
#pragma once

#include "workers/base/arena.h"

static inline size_t pf_array_cost(size_t count, size_t size)
{
    return pf_arena_cost(pf_mul(count, size));
}

/* pf_recipe_scratch has counted it, so only a bug leaves no room. */
static inline void *pf_must_take(pf_arena *scratch, size_t size)
{
    void *taken = pf_arena_take(scratch, size);
    if (!taken)
        __builtin_trap();
    return taken;
}

static inline float *pf_take_floats(pf_arena *scratch, size_t count)
{
    return pf_must_take(scratch, count * sizeof(float));
}
