#include "lib/source/tar/listing.h"

#include <stdlib.h>
#include <string.h>

#include "lib/source/together.h"
#include "workers/base/digest.h"
#include "workers/codec/extensions.h"
#include "workers/store/allowance.h"
#include "workers/store/zip/zip.h"

typedef struct listing {
    pf_shards *set;
    pf_shard *companions;
    const pf_tar_paths *paths;
    const pinfeed_source_options *options;
    const pf_requests *requests;
    pf_allowance allowance;
    pf_file_filter filter;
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

static size_t bytes_of(const pf_shard *list)
{
    return list->images.text_size +
           list->images.count * (sizeof *list->members + sizeof *list->images.starts);
}

static bool list_open_shard(listing *self, size_t number, const pf_file *file, pinfeed_error *err)
{
    if (pf_zip_is_deflated(file))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "this tar is compressed within its zip, so it cannot be read in place; "
                       "unpack the zip");
    const pf_requests *requests = self->requests;
    size_t count = (size_t)(requests->end - requests->all), bytes = 0;
    pf_shard *shard = &self->set->shards[number], *companions = &self->companions[number * count];
    uint64_t stamp = pf_file_filter_stamp(self->filter, pf_store_stamp(self->paths->root, file));
    /* An index lists only images, and with a pair among the members, not even the same ones. */
    bool has_members = false, has_pairs = false;
    for (const pf_request *at = requests->all; at < requests->end; at++) {
        has_members |= pf_request_is_member(at);
        has_pairs |= pf_request_is_member(at) && at->type == PF_TYPE_PAIR;
    }
    if (has_members || !is_known(shard, stamp, self->options)) {
        pf_shard_free(shard);
        if (!pf_shard_scan(shard, companions, file, self->options, requests, err))
            return false;
    }
    shard->stamp = has_pairs ? 0 : stamp_with(stamp, self->options);
    shard->edition = file->stat.edition;
    for (size_t i = 0; i < count; i++)
        bytes += bytes_of(&companions[i]);
    return pf_allowance_take(&self->allowance, bytes + bytes_of(shard), err);
}

static bool list_shard(void *user, size_t number, pinfeed_error *err)
{
    listing *self = user;
    const char *name = pf_names_at(&self->set->names, number);
    pf_file file = {0};
    bool is_open = pf_file_open(&file, self->paths->root, name, err);
    bool ok = is_open && list_open_shard(self, number, &file, err);
    pf_file_close(&file);
    if (!is_open && pf_store_lacks(err))
        pf_error_set(err, PINFEED_ERROR_IO, "%s",
                     strchr(name, '*') ? "* stands only in a file's name, in a folder that exists "
                                         "and in a path without braces"
                     : self->set->names.count > 1
                         ? "this shard is missing; fetch it, or leave it out of the pattern"
                         : "no such file; check the path");
    return ok || pf_fail_in(err, "%s%s", self->paths->prefix, name);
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

bool pf_shards_list(pf_shards *set, pf_shard *companions, const pf_tar_paths *paths,
                    pf_shards *known, const pf_requests *requests,
                    const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_file_filter filter;
    if (!pf_file_filter_read(options->extensions, &filter, err))
        return false;
    size_t count = set->names.count;
    set->shards = calloc(count + 1, sizeof *set->shards);
    if (!set->shards)
        return pf_fail_memory(err);
    listing self = {set, companions, paths, options, requests, {options->memory}, filter};
    if (!take_known(set, known, err) || !pf_do_together(count, list_shard, &self, err))
        return false;
    for (size_t i = 1; i < count; i++)
        set->shards[i].first = set->shards[i - 1].first + set->shards[i - 1].images.count;
    return true;
}
