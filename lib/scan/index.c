/* pinfeed_index_write: a pass that records each file's size and seek table. */
#include <stdlib.h>

#include "lib/config/sized.h"
#include "lib/index/catalogue.h"
#include "lib/index/writer.h"
#include "lib/scan/pass.h"
#include "lib/source/indexed.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"

#define LARGEST_FILE (256 * PF_MIB) /* a larger one is not read, and gets no table */
#define PROGRESS_INTERVAL (PF_NS_PER_SECOND / 10)

typedef struct build {
    const pf_index_samples *samples;
    const pinfeed_index_options *options;
    pf_index_writer *writer;
    int64_t total;
    int64_t next_report; /* a time */
} build;

typedef struct finding {
    pf_index_entry entry;
    uint8_t *table; /* what the entry points to */
} finding;

/* A bad file merely gets no table. */
static bool examine(const void *user, pf_examiner *examiner, void *place, pinfeed_error *err)
{
    (void)user;
    finding *found = place;
    found->entry.bytes = examiner->bytes;
    pinfeed_error problem;
    pf_decode_job job = {
        .file = examiner->file, .shrink = 1, .deep = true, .record = true, .err = &problem};
    if (!pf_examiner_probe(examiner, &job.header))
        return true;
    found->entry.width = job.header.width;
    found->entry.height = job.header.height;
    found->entry.orientation = job.header.orientation;
    if (!job.header.seekable)
        return true;

    job.channels = job.header.channels;
    if (!pf_examiner_decode(examiner, &job, err))
        return false;
    if (!job.ok || job.damaged || job.new_table.size == 0)
        return true;
    found->table = malloc(job.new_table.size);
    if (!found->table)
        return pf_fail_memory(err);
    found->entry.table = memcpy(found->table, job.new_table.data, job.new_table.size);
    found->entry.table_size = job.new_table.size;
    return true;
}

static void discard(void *place)
{
    free(((finding *)place)->table);
}

static bool report(void *user, int64_t done, pinfeed_error *err)
{
    build *self = user;
    const pinfeed_index_options *options = self->options;
    self->next_report = pf_now() + PROGRESS_INTERVAL;
    return !options->progress || options->progress(options->user, done, self->total) ||
           pf_fail(err, PINFEED_CANCELLED, "cancelled; no index was written");
}

static bool take(void *user, int64_t index, void *place, pinfeed_error *err)
{
    build *self = user;
    pf_index_entry *entry = &((finding *)place)->entry;
    entry->key = pf_index_key(self->samples, index);
    return pf_index_writer_add(self->writer, entry, err) &&
           (pf_now() < self->next_report || report(self, index + 1, err));
}

static bool check_arguments(const pinfeed_source *source, const char *path,
                            const pinfeed_index_options *options, pinfeed_error *err)
{
    if (!source || !pf_source_has_files(source))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "only image files can have an index: a folder, a manifest or tars");
    if (!path || !*path)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the index has no path; name a file to write");
    return pf_pass_check_threads(options->threads, err);
}

static bool write_index(const pinfeed_source *source, const char *path,
                        const pinfeed_index_options *options, pinfeed_index_summary *summary,
                        pinfeed_error *err)
{
    pf_index_samples samples = pf_source_samples(source);
    pf_index_writer *writer = pf_index_writer_open(path, &samples, err);
    if (!writer)
        return false;
    build self = {&samples, options, writer, .total = pinfeed_source_count(source)};
    pf_pass pass = {
        .source = source,
        .threads = options->threads,
        .max_file_bytes = LARGEST_FILE,
        .finding_size = sizeof(finding),
        .examine = examine,
        .take = take,
        .idle = report,
        .discard = discard,
        .user = &self,
    };
    bool ok = report(&self, 0, err) && pf_pass_run(&pass, err) && report(&self, self.total, err) &&
              pf_index_writer_commit(writer, summary, err);
    pf_index_writer_close(writer);
    return ok;
}

pinfeed_status pinfeed_index_write(const pinfeed_source *source, const char *path,
                                   const pinfeed_index_options *options,
                                   pinfeed_index_summary *summary, pinfeed_error *err)
{
    static const char type[] = "pinfeed_index_summary";
    pinfeed_error unheard;
    if (!err)
        err = &unheard;

    /* The summary is zeroed first, so that a wrong size does not come to light after the work. */
    pinfeed_index_options ours;
    pinfeed_index_summary totals = {0};
    bool ok = pf_sized_read(&ours, sizeof ours, options, "pinfeed_index_options", err) &&
              (!summary || pf_sized_write(summary, &totals, sizeof totals, type, err)) &&
              check_arguments(source, path, &ours, err) &&
              write_index(source, path, &ours, &totals, err) &&
              (!summary || pf_sized_write(summary, &totals, sizeof totals, type, err));
    return ok ? PINFEED_OK : err->status;
}
