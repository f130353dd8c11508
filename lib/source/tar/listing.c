#include "lib/source/tar/listing.h"

#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/threads.h"
#include "workers/codec/extensions.h"
#include "workers/store/allowance.h"
#include "workers/store/zip/zip.h"

/* A scan mostly waits for the disk, so more threads than cores pay. Each holds one descriptor. */
enum { FEWEST_THREADS = 8, MOST_THREADS = 32 };

typedef struct listing {
    pf_shards *set;
    const pf_store *root;
    const pinfeed_source_options *options;
    pf_allowance allowance;
    pf_file_filter filter;

    pthread_mutex_t lock; /* guards all below */
    size_t next;
    size_t end; /* the first shard that has failed, or else their count */
    pinfeed_error error;
} listing;

/* What a scan finds depends on the options too. */
static uint64_t stamp_with(uint64_t stamp, const pinfeed_source_options *options)
{
    if (!stamp)
        return 0;
    stamp = pf_digest_text(stamp, options->image_member ? options->image_member : "");
    return pf_digest_text(stamp, options->label_member ? options->label_member : "");
}

/* An index of release 0.1.0 has the file's own stamp, and knows of no members but images and .cls.
 * That is all there is to know if every image has one. */
static bool is_known(const pf_shard *shard, uint64_t stamp, const pinfeed_source_options *options)
{
    bool is_labelled = shard->stamp == stamp && !options->image_member && !options->label_member;
    for (size_t i = 0; is_labelled && i < shard->images.count; i++)
        is_labelled = shard->members[i].label != PF_NO_LABEL_FILE;
    return stamp && (is_labelled || shard->stamp == stamp_with(stamp, options));
}

static bool list_open_shard(listing *self, pf_shard *shard, const pf_file *file, pinfeed_error *err)
{
    uint64_t stamp = pf_file_filter_stamp(self->filter, pf_store_stamp(self->root, file));
    if (!is_known(shard, stamp, self->options)) {
        pf_shard_free(shard);
        if (!pf_shard_scan(shard, file, self->options, err))
            return false;
    }
    shard->stamp = stamp_with(stamp, self->options);
    shard->edition = file->stat.edition;
    size_t each = sizeof *shard->members + sizeof *shard->images.starts;
    return pf_allowance_take(&self->allowance, shard->images.text_size + shard->images.count * each,
                             err);
}

static bool list_shard(listing *self, size_t number, pinfeed_error *err)
{
    const char *name = pf_names_at(&self->set->names, number);
    pf_file file = {0};
    if (pf_file_open(&file, self->root, name, err)) {
        bool ok = pf_zip_is_deflated(&file)
                      ? pf_fail(err, PINFEED_ERROR_DATA,
                                "this tar is compressed within its zip, so it cannot be read in "
                                "place; unpack the zip")
                      : list_open_shard(self, &self->set->shards[number], &file, err);
        pf_file_close(&file);
        return ok;
    }
    if (pf_store_lacks(err))
        pf_error_set(err, PINFEED_ERROR_IO, "%s",
                     strchr(name, '*') ? "* stands only in a file's name, in a folder that exists "
                                         "and in a path without braces"
                     : self->set->names.count > 1
                         ? "this shard is missing; fetch it, or leave it out of the pattern"
                         : "no such file; check the path");
    return false;
}

static void *work(void *argument)
{
    listing *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->next < self->end) {
        size_t number = self->next++;
        pinfeed_error err;
        pthread_mutex_unlock(&self->lock);
        bool ok = list_shard(self, number, &err);
        pthread_mutex_lock(&self->lock);
        if (!ok && number < self->end) {
            self->end = number;
            self->error = err;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The caller works too, so a thread that cannot start costs only time. */
static void work_together(listing *self)
{
    size_t cores = (size_t)pf_usable_cores();
    size_t wanted = PF_MIN(PF_CLAMP(cores, FEWEST_THREADS, MOST_THREADS), self->end);
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < wanted &&
           pf_thread_start(&helpers[started], "pinfeed-list", work, self, NULL))
        started++;
    work(self);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

typedef struct named_shard {
    const char *name;
    pf_shard *shard;
} named_shard;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const named_shard *)a)->name, ((const named_shard *)b)->name);
}

static bool take_known(pf_shards *set, pf_shards *known, pinfeed_error *err)
{
    size_t count = known->names.count;
    named_shard *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return pf_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (named_shard){pf_names_at(&known->names, i), &known->shards[i]};
    qsort(sorted, count, sizeof *sorted, by_name);
    for (size_t i = 0; i < set->names.count; i++) {
        named_shard wanted = {pf_names_at(&set->names, i)};
        const named_shard *found = bsearch(&wanted, sorted, count, sizeof *sorted, by_name);
        if (found) {
            set->shards[i] = *found->shard;
            *found->shard = (pf_shard){0};
        }
    }
    free(sorted);
    return true;
}

bool pf_shards_list(pf_shards *set, const pf_tar_paths *paths, pf_shards *known,
                    const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_file_filter filter;
    if (!pf_file_filter_read(options->extensions, &filter, err))
        return false;
    size_t count = set->names.count;
    set->shards = calloc(count + 1, sizeof *set->shards);
    if (!set->shards)
        return pf_fail_memory(err);
    if (!take_known(set, known, err))
        return false;

    listing self = {set,         paths->root,
                    options,     {options->memory},
                    filter,      .lock = PTHREAD_MUTEX_INITIALIZER,
                    .end = count};
    work_together(&self);
    pthread_mutex_destroy(&self.lock);
    if (self.end < count) {
        if (err)
            *err = self.error;
        return pf_fail_in(err, "%s%s", paths->prefix, pf_names_at(&set->names, self.end));
    }
    for (size_t i = 1; i < count; i++)
        set->shards[i].first = set->shards[i - 1].first + set->shards[i - 1].images.count;
    return true;
}
