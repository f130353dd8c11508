/* What the loader's tests share. It needs no test framework, and aborts on a surprise. */
#pragma once

#include "pinfeed.h"

#define CONFIG(...) (&(pinfeed_config){.size = sizeof(pinfeed_config), __VA_ARGS__})
#define TRAINING_RECIPE "RandomResizedCrop(24), RandomHorizontalFlip(), Normalize(imagenet)"

pinfeed_source *must_open_folder(const char *path);
pinfeed_loader *must_open(pinfeed_source *source, const pinfeed_config *config);
pinfeed_batch *must_get(pinfeed_loader *loader);
pinfeed_stats must_get_stats(pinfeed_loader *loader);

/* A digest of everything that is delivered about one row of a host batch. */
uint64_t digest_row(const pinfeed_batch *batch, int64_t row);

/* A digest of the rest of the epoch, row by row, so the same however the rows are batched. */
uint64_t digest_epoch(pinfeed_loader *loader);

/* The same for some whole epochs of a new loader. */
uint64_t digest_run(pinfeed_source *source, const pinfeed_config *config, int epochs);

/* Samples that tell what they are: `x` has `length` i64 values, which are the index, the epoch, the
 * random key, and then the index again. `hook`, if any, runs first and may fail the sample. */
typedef bool sample_hook(pinfeed_sample *sample);
pinfeed_source *numbered_source(int64_t count, int64_t length, sample_hook *hook);

/* Whether each row's `x` is that of its `index` in the batch's epoch. */
bool is_numbered_right(const pinfeed_batch *batch);
