/* Memory that ends at an inaccessible page, so that a kernel that strays past it faults. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `size` bytes of noise from `seed`. */
uint8_t *guarded_alloc(size_t size, uint64_t seed);
void guarded_free(void *memory, size_t size);
