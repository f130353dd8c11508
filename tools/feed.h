/* A loader that is run for as long as --epochs and --batches say, with progress and warnings,
 * which name the samples that it skips or replaces.
 *
 *     while (feed_next_epoch(&feed))
 *         while (feed_next_batch(&feed))
 *             use(feed.parts);
 *     return feed_close(&feed);
 *
 * A failure ends both loops, and feed_close reports it.
 */
#pragma once

#include "files/pending_file.h"
#include "json.h"
#include "settings.h"

typedef struct batch_feed {
    pinfeed_source *source;
    pinfeed_loader *loader;
    const pinfeed_loader_info *info;
    pinfeed_batch *parts[PINFEED_MAX_DEVICES]; /* held until the next call: info->part_count */

    int64_t samples, batches, epochs; /* so far, the current one included */
    int64_t batch_limit, epoch_limit;
    int warnings_shown;

    pinfeed_on_error policy;
    int64_t bad_samples; /* skipped or replaced; each visit counts */
    int64_t named[20];   /* the first ones to differ, by their numbers in the source */
    size_t named_count;
    bool some_unnamed;

    pending_file *state; /* for --save-state */

    bool complained; /* of a failure that is not in `err` */
    bool failed;
    pinfeed_error err;
} batch_feed;

/* feed_close must follow, whatever the result, and until then the feed must not move. */
bool feed_open(batch_feed *feed, const loader_settings *settings);

bool feed_has_field(const batch_feed *feed, const char *name);

/* Starts the file of --save-state, so that a bad path fails before the run. Files that are started
 * later are published earlier, so a state never claims samples that were not written. */
bool feed_start_state(batch_feed *feed, const loader_settings *settings);

bool feed_next_epoch(batch_feed *feed);
bool feed_next_batch(batch_feed *feed);

/* After a run that did not fail: saves the state, and publishes all files. */
bool feed_publish(batch_feed *feed);

/* Returns the exit status. */
int feed_close(batch_feed *feed);

void write_rank_keys(json *out, const pinfeed_loader_info *info);
