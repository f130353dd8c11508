#include "feed.h"

#include <inttypes.h>
#include <string.h>

#include "dataset.h"
#include "figures.h"
#include "files/state_file.h"
#include "mixed_sizes.h"
#include "progress.h"

static void show_new_warnings(batch_feed *feed)
{
    while (pinfeed_warning(feed->loader, feed->warnings_shown))
        complain("warning: %s", pinfeed_warning(feed->loader, feed->warnings_shown++));
}

static bool has_kind(const batch_feed *feed, pinfeed_kind kind)
{
    for (int i = 0; i < feed->info->field_count; i++)
        if (pinfeed_describe_field_at(feed->loader, i)->kind == kind)
            return true;
    return false;
}

static void warn_of_missing_masks(const batch_feed *feed, const pinfeed_config *config)
{
    const char *flag = config->mask_dtype                  ? "mask-dtype"
                       : config->mask_fill                 ? "mask-fill"
                       : has_kind(feed, PINFEED_KIND_PAIR) ? NULL
                       : config->upright_masks             ? "upright-masks"
                       : config->stored_masks              ? "stored-masks"
                                                           : NULL;
    if (flag && !has_kind(feed, PINFEED_KIND_MASK))
        complain("warning: --%s does nothing, as there are no masks; give --masks DIR", flag);
}

static const char *outcome(const batch_feed *feed)
{
    return feed->policy == PINFEED_SKIP ? "skipped" : "replaced";
}

static void note_bad_sample(void *user, const pinfeed_error *why)
{
    batch_feed *feed = user;
    feed->bad_samples++;
    for (size_t i = 0; i < feed->named_count; i++)
        if (feed->named[i] == why->index)
            return;
    if (feed->named_count == COUNT(feed->named)) {
        feed->some_unnamed = true;
        return;
    }
    feed->named[feed->named_count++] = why->index;
    complain("%s %s", outcome(feed), why->message);
}

static void show_bad_total(const batch_feed *feed)
{
    if (feed->bad_samples > 0)
        complain("%s %s bad sample%s in all%s", outcome(feed), format_count(feed->bad_samples).text,
                 plural(feed->bad_samples),
                 feed->some_unnamed ? "; 'pinfeed check' lists every bad file" : "");
}

static void show_progress(const batch_feed *feed)
{
    int64_t total;
    if (__builtin_mul_overflow(feed->info->batches_per_epoch, feed->settings->epochs, &total) ||
        total > feed->settings->batches)
        total = feed->settings->batches;
    progress_show(feed->batches, total, "batches");
}

/* If a release fails, the next pinfeed_next says why. */
static void release_parts(batch_feed *feed)
{
    for (size_t i = 0; i < COUNT(feed->parts) && feed->parts[i]; i++) {
        pinfeed_release(feed->parts[i], NULL);
        feed->parts[i] = NULL;
    }
}

bool feed_open(batch_feed *feed, const loader_settings *settings)
{
    *feed = (batch_feed){settings};
    pinfeed_config config;
    feed->failed = !settle_config(settings, &config, &feed->err);
    if (feed->failed)
        return false;
    feed->policy = config.on_error;
    if (feed->policy != PINFEED_FAIL) {
        config.on_bad_sample = note_bad_sample;
        config.user = feed;
    }
    feed->source = open_dataset(settings, &feed->err);
    if (feed->source && settings->mixed_recipe && !config.transform && !config.output_count &&
        !config.buckets && has_mixed_sizes(feed->source)) {
        config.transform = settings->mixed_recipe;
        complain("the images differ in size, so this runs the usual training recipe: %s; "
                 "--transform gives another",
                 config.transform);
    }
    if (feed->source)
        feed->loader = pinfeed_open(feed->source, &config, &feed->err);
    feed->failed = !feed->loader;
    if (feed->failed)
        return false;
    feed->info = pinfeed_describe(feed->loader);
    show_new_warnings(feed);
    warn_of_missing_masks(feed, &config);
    feed->complained = settings->resume && !resume_from(settings->resume, feed->loader);
    return !feed->complained;
}

bool host_decodes(const loader_settings *settings)
{
    return !settings->config.decode || strcmp(settings->config.decode, "host") == 0;
}

bool feed_has_field(const batch_feed *feed, const char *name)
{
    for (int i = 0; i < feed->info->field_count; i++)
        if (strcmp(pinfeed_describe_field_at(feed->loader, i)->name, name) == 0)
            return true;
    return false;
}

pending_file *feed_start_file(const batch_feed *feed, const char *path, const result_kind *kind)
{
    bool is_free =
        spares_dataset(path, kind, feed->settings, feed->source) && may_replace(path, kind);
    return is_free ? pending_file_create(path) : NULL;
}

bool feed_start_state(batch_feed *feed)
{
    if (!feed->settings->save_state)
        return true;
    feed->state = feed_start_file(feed, feed->settings->save_state, &state_kind);
    feed->complained = !feed->state;
    return !feed->complained;
}

bool feed_next_epoch(batch_feed *feed)
{
    if (feed->failed || feed->epochs == feed->settings->epochs ||
        feed->batches == feed->settings->batches)
        return false;
    feed->epochs++;
    return true;
}

bool feed_next_batch(batch_feed *feed)
{
    release_parts(feed);
    if (feed->batches == feed->settings->batches)
        return false;
    show_progress(feed);

    pinfeed_status status = pinfeed_next_parts(feed->loader, NULL, feed->parts, &feed->err);
    if (status != PINFEED_OK) {
        feed->failed = status != PINFEED_END;
        show_new_warnings(feed);
        return false;
    }
    for (int i = 0; i < feed->info->part_count; i++)
        feed->samples += pinfeed_describe_batch(feed->parts[i])->count;
    feed->batches += pinfeed_describe_batch(feed->parts[0])->last;
    return true;
}

bool feed_write_state(batch_feed *feed)
{
    feed->complained = feed->state && !write_state(feed->state, feed->loader);
    return !feed->complained;
}

bool feed_publish_state(batch_feed *feed)
{
    feed->complained = feed->state && !pending_file_replace(feed->state);
    return !feed->complained;
}

int feed_close(batch_feed *feed)
{
    pending_files_discard();
    if (feed->loader) {
        release_parts(feed);
        show_new_warnings(feed);
        show_bad_total(feed);
        pinfeed_close(feed->loader);
    }
    pinfeed_source_close(feed->source);
    if (feed->failed)
        return report_error(&feed->err);
    return feed->complained ? EXIT_FAILED : EXIT_DONE;
}

void write_rank_keys(json *out, const pinfeed_loader_info *info)
{
    char digits[17]; /* text, as many readers of JSON would round the number */
    snprintf(digits, sizeof digits, "%016" PRIx64, info->fingerprint);
    json_integer(out, "rank", info->rank);
    json_integer(out, "world", info->world);
    json_string(out, "fingerprint", digits);
}
