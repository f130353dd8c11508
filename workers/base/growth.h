/* Arrays from malloc that grow while a source is made. Capacities count elements. */
#pragma once

#include <stdlib.h>

#include "workers/base/size.h"

/* The array with room for `needed` elements; or NULL, and then the array is as it was. */
static inline void *pf_grow(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    if (needed <= *capacity)
        return array;
    size_t wanted = pf_add(needed, needed / 2 + 16);
    void *grown = reallocarray(array, wanted, element_size);
    if (grown)
        *capacity = wanted;
    return grown;
}

/* The array with no room beyond its `used` elements, if the allocator agrees. */
static inline void *pf_trim(void *array, size_t *capacity, size_t used, size_t element_size)
{
    void *trimmed = used ? reallocarray(array, used, element_size) : NULL;
    if (!trimmed)
        return array;
    *capacity = used;
    return trimmed;
}
