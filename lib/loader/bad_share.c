#include "lib/loader/bad_share.h"

#include <inttypes.h>

#include "lib/sample/bad_samples.h"

enum { USUAL_SHARE_DIVISOR = 10, USUAL_LEAST_ALLOWED = 100 };

void pf_count_bad_samples(pinfeed_loader *loader, const pf_slot *slot)
{
    if (slot->failed) {
        loader->totals.failed += pf_is_bad_sample(&slot->error);
        return;
    }
    bool skips = loader->pipeline.settings.config.on_error == PINFEED_SKIP;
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
static int64_t most_bad(const pf_pipeline *pipeline)
{
    const pf_batching *batching = &pipeline->batching;
    double share = pipeline->settings.config.max_bad_share;
    int64_t own = share_of(batching->epoch_length, share);
    int64_t of_all = share_of(batching->positions, share);
    return batching->world == 1 ? own : PF_MAX(own, pf_div_up(of_all, batching->world));
}

bool pf_check_bad_share(const pinfeed_loader *loader, pinfeed_error *err)
{
    if (loader->bad_in_epoch == 0 || loader->bad_in_epoch <= most_bad(&loader->pipeline))
        return true;
    *err = loader->last_bad;
    err->status = PINFEED_ERROR_TOO_MANY;
    return pf_fail_in(err,
                      "%" PRId64 " of the epoch's %" PRId64 " samples are bad so far, and "
                      "max_bad_share allows %" PRId64 "; the last was",
                      loader->bad_in_epoch, loader->pipeline.batching.epoch_length,
                      most_bad(&loader->pipeline));
}

void pf_report_bad_samples(const pf_slot *slot)
{
    const pinfeed_config *config = &slot->pipeline->settings.config;
    if (!config->on_bad_sample)
        return;
    if (slot->failed && pf_is_bad_sample(&slot->error))
        config->on_bad_sample(config->user, &slot->error);
    for (int64_t row = 0; !slot->failed && slot->bad_rows && row < slot->span.count; row++) {
        if (slot->is_bad[row])
            config->on_bad_sample(config->user, &slot->causes[row]);
    }
}
