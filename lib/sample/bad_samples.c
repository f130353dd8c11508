#include "lib/sample/bad_samples.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    REPLACEMENT_BRANCH = 2, /* of the sample's key, after the recipe's and the callback's */
    MOST_ATTEMPTS = 64,
    USUAL_SHARE_DIVISOR = 10,
    USUAL_LEAST_ALLOWED = 100,
};

bool pf_is_bad_sample(const pinfeed_error *err)
{
    bool of_the_sample = err->status == PINFEED_ERROR_DATA || err->status == PINFEED_ERROR_IO ||
                         err->status == PINFEED_ERROR_CALLBACK;
    return of_the_sample && err->index >= 0 && err->system_error != EMFILE &&
           err->system_error != ENFILE;
}

void pf_note_bad_row(pf_slot *slot, int64_t row, const pinfeed_error *why)
{
    slot->is_bad[row] = true;
    slot->causes[row] = *why;
}

int64_t pf_replacement(const pf_run *run, const pf_sampler *sampler, int attempt)
{
    pf_random random = {pf_subkey(pf_subkey(pf_run_key(run, 0), REPLACEMENT_BRANCH), attempt)};
    return attempt < MOST_ATTEMPTS ? pf_sampler_any(sampler, &random) : -1;
}

static void move_row(const pinfeed_batch *part, int64_t from, int64_t to)
{
    const pf_layout *layout = &part->slot->loader->layout;
    for (int i = 0; i < layout->field_count; i++) {
        uint8_t *column = part->host + layout->fields[i].staged_offset;
        size_t size = layout->fields[i].staged_sample_bytes;
        memcpy(column + (size_t)to * size, column + (size_t)from * size, size);
    }
}

void pf_close_gaps(pf_slot *slot)
{
    for (pinfeed_batch *part = slot->parts; part < slot->parts + slot->part_count; part++) {
        int64_t kept = 0;
        for (int64_t row = 0; row < part->count; row++) {
            if (slot->is_bad[part->first_row + row])
                continue;
            if (kept != row)
                move_row(part, row, kept);
            slot->origins[part->first_row + kept++] = part->first_row + row;
        }
        part->count = kept;
    }
}

void pf_count_bad_samples(pinfeed_loader *loader, const pf_slot *slot)
{
    if (slot->failed) {
        loader->totals.failed += pf_is_bad_sample(&slot->error);
        return;
    }
    bool skips = loader->settings.config.on_error == PINFEED_SKIP;
    *(skips ? &loader->totals.skipped : &loader->totals.replaced) += slot->bad_rows;
    loader->bad_in_epoch += slot->bad_rows;
    for (int64_t row = 0; slot->bad_rows && row < slot->span.count; row++) {
        if (slot->is_bad[row])
            loader->last_bad = slot->causes[row];
    }
}

static int64_t share_of(int64_t length, double share)
{
    if (share == 0)
        return PF_MAX(length / USUAL_SHARE_DIVISOR, PF_MIN(length / 2, USUAL_LEAST_ALLOWED));
    if (share < 0 || share >= 1)
        return share < 0 ? 0 : length;
    return (int64_t)(share * (double)length * (1 + 1e-12)); /* 0.29 of 100 is 29 */
}

/* Ranks cannot add up their counts, so each has its own allowance. Rounding must not take away
 * from all of them what one rank would have had. */
static int64_t most_bad(const pf_settings *settings)
{
    const pf_batching *batching = &settings->batching;
    double share = settings->config.max_bad_share;
    int64_t own = share_of(batching->epoch_length, share);
    int64_t of_all = share_of(batching->positions, share);
    return batching->world == 1 ? own : PF_MAX(own, pf_div_up(of_all, batching->world));
}

bool pf_check_bad_share(const pinfeed_loader *loader, pinfeed_error *err)
{
    if (loader->bad_in_epoch == 0 || loader->bad_in_epoch <= most_bad(&loader->settings))
        return true;
    *err = loader->last_bad;
    err->status = PINFEED_ERROR_TOO_MANY;
    return pf_fail_in(err,
                      "%" PRId64 " of the epoch's %" PRId64 " samples are bad so far, and "
                      "max_bad_share allows %" PRId64 "; the last was",
                      loader->bad_in_epoch, loader->settings.batching.epoch_length,
                      most_bad(&loader->settings));
}

void pf_report_bad_samples(const pf_slot *slot)
{
    const pinfeed_config *config = &slot->loader->settings.config;
    if (!config->on_bad_sample)
        return;
    if (slot->failed && pf_is_bad_sample(&slot->error))
        config->on_bad_sample(config->user, &slot->error);
    for (int64_t row = 0; !slot->failed && slot->bad_rows && row < slot->span.count; row++) {
        if (slot->is_bad[row])
            config->on_bad_sample(config->user, &slot->causes[row]);
    }
}
