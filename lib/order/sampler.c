#include "lib/order/sampler.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "lib/source/classes.h"
#include "lib/source/subset.h"
#include "workers/base/digest.h"
#include "workers/base/permutation.h"

#define LONGEST_EPOCH (INT64_C(1) << 60) /* leaves room for the ranks' padding */

static bool is_weighted(const pinfeed_config *config)
{
    return config->weights || config->balance;
}

static bool check_weights(const double *weights, int64_t count, pinfeed_error *err)
{
    bool any = false;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(weights[i]) || weights[i] < 0)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "weights: sample %" PRId64 " has %g; each must be finite, and 0 or more",
                           i, weights[i]);
        any |= weights[i] > 0;
    }
    return any || pf_fail(err, PINFEED_ERROR_USAGE, "weights: all are 0, so nothing can be drawn");
}

static const char *conflict(const pinfeed_source *source, const pinfeed_config *config)
{
    if (config->epoch_samples < 0 || config->epoch_samples > LONGEST_EPOCH)
        return "epoch_samples must be from 1 to 2^60";
    if (config->shuffle_block < 0)
        return "shuffle_block must be positive";
    if (config->repeats < 0)
        return "repeats must be positive";
    if (config->max_order < 0 || config->max_order > LONGEST_EPOCH)
        return "max_order must be from 1 to 2^60";
    if (config->buckets && (is_weighted(config) || config->repeats > 1 || config->max_order))
        return "buckets give each sample once an epoch, in an order of their own, so they cannot "
               "go with balance, weights, repeats or max_order; to see some samples more often, "
               "take a subset that repeats them";
    if (config->buckets && config->shuffle_block)
        return "buckets sort the samples by their shape, so they cannot go with shuffle_block";
    if (config->repeats > 1 && !config->shuffle && !is_weighted(config))
        return "with repeats an epoch has only some of the samples, and in the source's order "
               "always the same ones; turn shuffle on too";
    if (config->weights && config->balance)
        return "balance sets the weights itself; give one or the other";
    if (config->epoch_samples && !is_weighted(config))
        return "epoch_samples counts draws, so it needs balance or weights; for a part of the "
               "data, take a split or a subset";
    if (config->shuffle_block && is_weighted(config))
        return "shuffle_block cannot go with balance or weights, which draw one sample at a time";
    if (config->shuffle_block && !config->shuffle)
        return "shuffle_block is a way to shuffle; turn shuffle on too";
    if (config->balance && !pf_source_knows_labels(source))
        return "balance needs a source that knows each sample's class; give weights instead";
    return NULL;
}

bool pf_sampler_check(const pinfeed_source *source, const pinfeed_config *config,
                      pinfeed_error *err)
{
    const char *problem = conflict(source, config);
    if (problem)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s", problem);
    return !config->weights || check_weights(config->weights, source->count, err);
}

int64_t pf_sampler_length(const pinfeed_source *source, const pinfeed_config *config)
{
    return config->epoch_samples ? config->epoch_samples : source->count;
}

size_t pf_sampler_bytes(const pinfeed_source *source, const pinfeed_config *config)
{
    size_t bounds = is_weighted(config) ? (size_t)source->count : 0;
    return pf_mul(bounds + (size_t)config->max_order, sizeof(uint64_t));
}

/* Whole numbers add up the same everywhere. No weight above 0 is rounded down to it. */
static void add_weight(pf_sampler *sampler, int64_t index, double share_of_largest, bool positive)
{
    uint64_t largest = (UINT64_C(1) << 56) / (uint64_t)sampler->count;
    uint64_t weight = PF_MAX((uint64_t)(share_of_largest * (double)largest), (uint64_t)positive);
    sampler->bounds[index] = (index ? sampler->bounds[index - 1] : 0) + weight;
    sampler->digest = pf_digest_number(sampler->digest, weight);
}

static void weigh_as_given(pf_sampler *sampler, const double *weights)
{
    double largest = 0;
    for (int64_t i = 0; i < sampler->count; i++)
        largest = PF_MAX(largest, weights[i]);
    for (int64_t i = 0; i < sampler->count; i++)
        add_weight(sampler, i, weights[i] / largest, weights[i] > 0);
}

static bool weigh_by_class(pf_sampler *sampler, const pinfeed_source *source, pinfeed_error *err)
{
    int64_t *sizes = pf_class_sizes(source, "balance", err);
    if (!sizes)
        return false;
    int64_t smallest = INT64_MAX;
    for (int64_t label = 0; label < source->class_count; label++)
        smallest = sizes[label] ? PF_MIN(smallest, sizes[label]) : smallest;
    bool ok = true;
    for (int64_t i = 0, label; ok && i < sampler->count; i++) {
        ok = pf_class_of(source, i, "balance", &label, err);
        if (ok)
            add_weight(sampler, i, (double)smallest / (double)PF_MAX(sizes[label], smallest), true);
    }
    free(sizes);
    return ok;
}

bool pf_sampler_init(pf_sampler *sampler, const pinfeed_source *source,
                     const pinfeed_config *config, pinfeed_error *err)
{
    *sampler = (pf_sampler){
        .count = source->count,
        .length = pf_sampler_length(source, config),
        .seed = config->seed,
        .shuffle = config->shuffle || is_weighted(config),
        .block = PF_CLAMP(config->shuffle_block, 1, source->count),
        .repeats = PF_MAX(config->repeats, 1),
    };
    if (sampler->block > 1)
        sampler->digest = pf_digest_number(0, (uint64_t)sampler->block);
    if (sampler->repeats > 1) /* inverted, so as not to pass for a block of that size */
        sampler->digest = pf_digest_number(sampler->digest, ~(uint64_t)sampler->repeats);
    if (config->max_order && !(sampler->list = calloc((size_t)config->max_order, sizeof(int64_t))))
        return pf_fail_memory(err);
    if (!is_weighted(config))
        return true;
    sampler->bounds = calloc((size_t)source->count, sizeof *sampler->bounds);
    if (!sampler->bounds)
        return pf_fail_memory(err);
    if (config->balance)
        return weigh_by_class(sampler, source, err);
    weigh_as_given(sampler, config->weights);
    return true;
}

void pf_sampler_destroy(pf_sampler *sampler)
{
    free(sampler->bounds);
    free(sampler->list);
    *sampler = (pf_sampler){0};
}

bool pf_sampler_check_list(const pf_sampler *sampler, const pinfeed_config *config,
                           const int64_t *indices, int64_t count, pinfeed_error *err)
{
    if (indices ? count < 1 : count != 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "order: give at least one index, or NULL and 0 for the config's order");
    if (count > config->max_order)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "order: it has %" PRId64 " indices, and the config's max_order is %" PRId64
                       "; raise that",
                       count, config->max_order);
    return pf_check_indices("order", indices, count, sampler->count, err);
}

void pf_sampler_set_list(pf_sampler *sampler, const int64_t *indices, int64_t count)
{
    sampler->listed = count;
    sampler->list_digest = 0;
    for (int64_t i = 0; i < count; i++) {
        sampler->list[i] = indices[i];
        sampler->list_digest = pf_digest_number(sampler->list_digest, (uint64_t)indices[i]);
    }
}

int64_t pf_sampler_any(const pf_sampler *sampler, pf_random *random)
{
    const pf_buckets *buckets = sampler->buckets;
    if (buckets) {
        const int64_t *members = buckets->members + buckets->starts[sampler->bucket];
        return members[pf_random_below(random, (uint64_t)buckets->list[sampler->bucket].samples)];
    }
    if (sampler->listed)
        return sampler->list[pf_random_below(random, (uint64_t)sampler->listed)];
    if (!sampler->bounds)
        return (int64_t)pf_random_below(random, (uint64_t)sampler->count);
    uint64_t point = pf_random_below(random, sampler->bounds[sampler->count - 1]);
    int64_t first = 0;
    for (int64_t left = sampler->count; left > 1; left -= left / 2)
        first += sampler->bounds[first + left / 2 - 1] <= point ? left / 2 : 0;
    return first;
}

/* The samples form a circle, which each epoch cuts into blocks from another start. What is too
 * short for a block comes last. */
static int64_t sample_in_block(const pf_sampler *sampler, const pf_order *blocks, int64_t position)
{
    int64_t block = position / sampler->block;
    if (block < blocks->count)
        pf_order_map(blocks, &block, 1);
    uint64_t start = pf_random_below(&(pf_random){blocks->draw_key}, (uint64_t)sampler->count);
    uint64_t along = (uint64_t)(block * sampler->block + position % sampler->block);
    return (int64_t)((start + along) % (uint64_t)sampler->count);
}

uint64_t pf_sampler_fill(const pf_sampler *sampler, int64_t epoch, int64_t first, int64_t step,
                         int64_t count, int64_t *indices)
{
    int64_t length = sampler->listed ? sampler->listed : sampler->length;
    for (int64_t i = 0; i < count; i++) {
        int64_t position = first + i * step;
        indices[i] = position < length ? position : position % length;
    }
    for (int64_t i = 0; sampler->repeats > 1 && !sampler->listed && i < count; i++)
        indices[i] /= sampler->repeats;
    pf_order order;
    pf_order_init(&order, sampler->count / sampler->block, sampler->shuffle && !sampler->bounds,
                  sampler->seed, epoch);
    if (sampler->listed) {
        for (int64_t i = 0; i < count; i++)
            indices[i] = sampler->list[indices[i]];
    } else if (sampler->buckets) {
        pf_buckets_map(sampler->buckets, sampler->bucket, epoch, indices, count);
    } else if (sampler->bounds) {
        for (int64_t i = 0; i < count; i++) {
            pf_random random = {pf_subkey(order.draw_key, (uint64_t)indices[i])};
            indices[i] = pf_sampler_any(sampler, &random);
        }
    } else if (sampler->block > 1) {
        for (int64_t i = 0; i < count; i++)
            indices[i] = sample_in_block(sampler, &order, indices[i]);
    } else {
        pf_order_map(&order, indices, count);
    }
    return order.sample_key;
}
