/* A loader that is run for as long as --epochs and --batches say, with progress and warnings.
 *
 *     while (feed_next_epoch(&feed))
 *         while (feed_next_batch(&feed))
 *             use(feed.parts);
 *     return feed_close(&feed);
 *
 * A failure ends both loops, and feed_close reports it.
 */
#pragma once

#include "settings.h"

typedef struct batch_feed {
    pinfeed_source *source;
    pinfeed_loader *loader;
    const pinfeed_loader_info *info;
    pinfeed_batch *parts[PINFEED_MAX_DEVICES]; /* held until the next call: info->part_count */

    int64_t samples, batches, epochs; /* so far, the current one included */
    int64_t batch_limit, epoch_limit;
    int warnings_shown;
    bool failed;
    pinfeed_error err;
} batch_feed;

/* feed_close must follow, whatever the result. */
bool feed_open(batch_feed *feed, const loader_settings *settings);

bool feed_next_epoch(batch_feed *feed);
bool feed_next_batch(batch_feed *feed);

/* Returns the exit status. */
int feed_close(batch_feed *feed);
