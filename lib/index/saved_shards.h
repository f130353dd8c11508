/* The part of a catalogue that lists tars. */
#pragma once

#include "lib/index/shards.h"

size_t pf_saved_shards_size(const pf_shards *set);

/* Hands the part to `put`, piece by piece. */
typedef bool pf_put_fn(void *user, const void *data, size_t size, pinfeed_error *err);
bool pf_saved_shards_write(const pf_shards *set, pf_put_fn *put, void *user, pinfeed_error *err);

/* Whether the counts agree, and the names and labels are ones that a scan could find. */
bool pf_saved_shards_are_sound(const uint8_t *part, size_t size);

/* Fills `set` from a sound part. The caller frees it even on failure. */
bool pf_saved_shards_read(const uint8_t *part, size_t size, pf_shards *set, pinfeed_error *err);
