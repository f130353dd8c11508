/* pinfeed_index_write. Threads survey groups of files side by side, and take turns to write them in
 * order, so the file does not depend on the threads and nothing piles up behind a slow group. */
#include "lib/index/survey.h"
#include "lib/sized.h"
#include "lib/source/folder.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"
#include "workers/threads.h"

enum { MOST_THREADS = 1024 };
#define PROGRESS_INTERVAL (PF_NS_PER_SECOND / 10)

typedef struct build {
    const pinfeed_source *source;
    int64_t total;

    pthread_mutex_t lock;    /* guards all below */
    pthread_cond_t advanced; /* `written` grew, or the build is over */
    pthread_cond_t over;     /* all is written, or `error` is set */
    pf_index_writer *writer;
    int64_t claimed, written; /* files */
    pinfeed_error error;      /* the first */
} build;

static bool is_running(const build *self)
{
    return self->error.status == PINFEED_OK && self->written < self->total;
}

/* With the lock held. */
static void stop(build *self, const pinfeed_error *cause)
{
    if (self->error.status == PINFEED_OK)
        self->error = *cause;
    pthread_cond_broadcast(&self->advanced);
    pthread_cond_signal(&self->over);
}

/* With the lock held. */
static bool write_in_turn(build *self, const pf_survey *survey, int64_t first, int count,
                          pinfeed_error *err)
{
    while (is_running(self) && self->written < first)
        pthread_cond_wait(&self->advanced, &self->lock);
    for (int i = 0; i < count && is_running(self); i++, self->written++) {
        if (!pf_index_writer_add(self->writer, &survey->entries[i], err))
            return false;
    }
    pthread_cond_broadcast(&self->advanced);
    if (self->written == self->total)
        pthread_cond_signal(&self->over);
    return true;
}

static void *work(void *argument)
{
    build *self = argument;
    pf_survey survey = {0};
    pthread_mutex_lock(&self->lock);
    while (is_running(self) && self->claimed < self->total) {
        int64_t first = self->claimed;
        int count = (int)PF_MIN(self->total - first, PF_SURVEY_GROUP);
        self->claimed += count;

        pinfeed_error err;
        pthread_mutex_unlock(&self->lock);
        bool ok = pf_survey_files(&survey, self->source, first, count, &err);
        pthread_mutex_lock(&self->lock);
        if (!ok || !write_in_turn(self, &survey, first, count, &err))
            stop(self, &err);
    }
    pthread_mutex_unlock(&self->lock);
    pf_survey_free(&survey);
    return NULL;
}

static bool report(const pinfeed_index_options *options, int64_t done, int64_t total,
                   pinfeed_error *err)
{
    return !options->progress || options->progress(options->user, done, total) ||
           pf_fail(err, PINFEED_CANCELLED, "cancelled; no index was written");
}

/* With the lock held. Returns when the build is over. */
static void watch(build *self, const pinfeed_index_options *options)
{
    while (is_running(self)) {
        int64_t until = pf_now() + PROGRESS_INTERVAL;
        struct timespec deadline = {until / PF_NS_PER_SECOND, until % PF_NS_PER_SECOND};
        pthread_cond_timedwait(&self->over, &self->lock, &deadline);
        if (!is_running(self))
            return;

        pinfeed_error err;
        int64_t done = self->written;
        pthread_mutex_unlock(&self->lock);
        bool go_on = report(options, done, self->total, &err);
        pthread_mutex_lock(&self->lock);
        if (!go_on)
            stop(self, &err);
    }
}

static bool add_files(const pinfeed_source *source, pf_index_writer *writer,
                      const pinfeed_index_options *options, pinfeed_error *err)
{
    build self = {
        .source = source,
        .total = pinfeed_source_count(source),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .advanced = PTHREAD_COND_INITIALIZER,
        .writer = writer,
    };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self.over, &monotonic);
    pthread_condattr_destroy(&monotonic);

    pthread_t threads[MOST_THREADS];
    int wanted = options->threads ? options->threads : PF_MIN(pf_usable_cores(), MOST_THREADS);
    wanted = (int)PF_MIN(wanted, pf_div_up(self.total, PF_SURVEY_GROUP));
    int started = 0;
    pthread_mutex_lock(&self.lock);
    while (started < wanted &&
           pf_thread_start(&threads[started], "pinfeed-index", work, &self, err))
        started++;
    if (started < wanted)
        stop(&self, err);
    watch(&self, options);
    pthread_mutex_unlock(&self.lock);

    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&self.over);
    pthread_cond_destroy(&self.advanced);
    pthread_mutex_destroy(&self.lock);
    if (self.error.status != PINFEED_OK)
        *err = self.error;
    return self.error.status == PINFEED_OK;
}

static bool check_arguments(const pinfeed_source *source, const char *path,
                            const pinfeed_index_options *options, pinfeed_error *err)
{
    if (!source || !pf_source_listing(source))
        return pf_fail(err, PINFEED_ERROR_USAGE, "only a folder of images can have an index");
    if (!path || !*path)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the index has no path; name a file to write");
    if (options->threads < 0 || options->threads > MOST_THREADS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "threads is %d; it must be from 1 to %d",
                       options->threads, MOST_THREADS);
    return true;
}

static bool write_index(const pinfeed_source *source, const char *path,
                        const pinfeed_index_options *options, pinfeed_index_summary *summary,
                        pinfeed_error *err)
{
    pf_index_writer *writer = pf_index_writer_open(path, pf_source_listing(source), err);
    if (!writer)
        return false;
    int64_t total = pinfeed_source_count(source);
    bool ok = report(options, 0, total, err) && add_files(source, writer, options, err) &&
              report(options, total, total, err) && pf_index_writer_commit(writer, summary, err);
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
