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
#include "files/replacing.h"
#include "json.h"
#include "settings.h"

typedef struct batch_feed {
    const loader_settings *settings;
    pinfeed_source *source;
    pinfeed_loader *loader;
    const pinfeed_loader_info *info;
    pinfeed_batch *parts[PINFEED_MAX_DEVICES]; /* held until the next call: info->part_count */

    int64_t samples, batches, epochs; /* so far, the current one included */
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

/* feed_close must follow, whatever the result, and until then neither argument may move. */
bool feed_open(batch_feed *feed, const loader_settings *settings);

/* Whether the options leave all decoding to the host. */
bool host_decodes(const loader_settings *settings);

bool feed_has_field(const batch_feed *feed, const char *name);

/* Starts a result, if the rule in files/replacing.h allows it; or complains, and returns NULL. */
pending_file *feed_start_file(const batch_feed *feed, const char *path, const result_kind *kind);

/* Starts the file of --save-state, so that a bad path fails before the run. */
bool feed_start_state(batch_feed *feed);

bool feed_next_epoch(batch_feed *feed);
bool feed_next_batch(batch_feed *feed);

/* After a run that did not fail, for --save-state. Other results get their names between these two,
 * so that a state neither fails after them nor claims samples that were not written. */
bool feed_write_state(batch_feed *feed);
bool feed_publish_state(batch_feed *feed);

/* Returns the exit status. */
int feed_close(batch_feed *feed);

void write_rank_keys(json *out, const pinfeed_loader_info *info);
