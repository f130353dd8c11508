#include "lib/scan/pass.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/source.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"
#include "workers/base/threads.h"
#include "workers/store/remote/remote.h"

enum {
    MOST_THREADS = 1024,
    IDLE_NS = 100000000,
    GROUP = 8,             /* files that a thread claims at once, and starts the disk on together */
    GROUPS_PER_THREAD = 4, /* how far the others may get ahead of a slow group */
};

/* Group n has the place n % window, from when it is claimed until it has been taken. */
typedef struct run {
    const pf_pass *pass;
    int64_t files, groups, window;
    uint8_t *findings; /* GROUP of them for each place */
    pthread_mutex_t turn;
    atomic_bool has_stopped;

    pthread_mutex_t lock;    /* guards all below */
    pthread_cond_t examined; /* a place is ready, or `error` is set */
    pthread_cond_t vacated;  /* `taken` grew, or `error` is set */
    bool *ready;             /* for each place */
    int64_t claimed, taken;  /* groups */
    pinfeed_error error;     /* the first */
} run;

static void *finding_of(const run *self, int64_t file)
{
    return self->findings + (size_t)(file % (self->window * GROUP)) * self->pass->finding_size;
}

static void clear_finding(const run *self, int64_t file)
{
    if (self->pass->discard)
        self->pass->discard(finding_of(self, file));
    memset(finding_of(self, file), 0, self->pass->finding_size);
}

static int64_t end_of(const run *self, int64_t group)
{
    return PF_MIN((group + 1) * GROUP, self->files);
}

/* With the lock held. */
static void stop(run *self, const pinfeed_error *cause)
{
    if (self->error.status == PINFEED_OK)
        self->error = *cause;
    self->has_stopped = true;
    pthread_cond_broadcast(&self->vacated);
    pthread_cond_signal(&self->examined);
}

static bool name_file(const pinfeed_source *source, int64_t file, pinfeed_error *err)
{
    char path[PATH_MAX];
    pinfeed_source_sample_path(source, file, path, sizeof path);
    return pf_fail_in(err, "%s", path);
}

static bool examine_group(const run *self, pf_examiner *examiner, int64_t group, pinfeed_error *err)
{
    const pf_pass *pass = self->pass;
    for (int64_t file = group * GROUP; file < end_of(self, group); file++)
        pf_examiner_expect(examiner, file);
    for (int64_t file = group * GROUP; file < end_of(self, group); file++) {
        bool ok =
            pf_examiner_read(examiner, pf_source_find(pass->source, PF_FIELD_FILES), file, err) &&
            pass->examine(pass->user, examiner, finding_of(self, file), err);
        pf_examiner_put_down(examiner);
        if (!ok)
            return name_file(pass->source, file, err);
    }
    return true;
}

static void *work(void *argument)
{
    run *self = argument;
    pf_examiner examiner = {
        .limits = self->pass->limits,
        .source = self->pass->source,
        .max_file_bytes = self->pass->max_file_bytes,
        .turn = &self->turn,
    };
    pf_remote_heed(&self->has_stopped);
    pthread_mutex_lock(&self->lock);
    while (self->error.status == PINFEED_OK && self->claimed < self->groups) {
        if (self->claimed == self->taken + self->window) {
            pthread_cond_wait(&self->vacated, &self->lock);
            continue;
        }
        int64_t group = self->claimed++;
        pinfeed_error err;
        pthread_mutex_unlock(&self->lock);
        bool ok = examine_group(self, &examiner, group, &err);
        pthread_mutex_lock(&self->lock);
        self->ready[group % self->window] = ok;
        pthread_cond_signal(&self->examined);
        if (!ok)
            stop(self, &err);
    }
    pthread_mutex_unlock(&self->lock);
    pf_examiner_free(&examiner);
    return NULL;
}

static bool take_group(const run *self, int64_t group, pinfeed_error *err)
{
    const pf_pass *pass = self->pass;
    for (int64_t file = group * GROUP; file < end_of(self, group); file++) {
        if (!pass->take(pass->user, file, finding_of(self, file), err))
            return false;
        clear_finding(self, file);
    }
    return true;
}

/* With the lock held. A server may keep every thread waiting for long. */
static void await_group(run *self)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + IDLE_NS) / PF_NS_PER_SECOND;
    until.tv_nsec = (until.tv_nsec + IDLE_NS) % PF_NS_PER_SECOND;
    if (pthread_cond_timedwait(&self->examined, &self->lock, &until) == 0 || !self->pass->idle)
        return;
    pinfeed_error err;
    pthread_mutex_unlock(&self->lock);
    bool ok = self->pass->idle(self->pass->user, self->taken * GROUP, &err);
    pthread_mutex_lock(&self->lock);
    if (!ok)
        stop(self, &err);
}

/* With the lock held. */
static void take_groups(run *self)
{
    while (self->error.status == PINFEED_OK && self->taken < self->groups) {
        int64_t group = self->taken;
        if (!self->ready[group % self->window]) {
            await_group(self);
            continue;
        }
        pinfeed_error err;
        pthread_mutex_unlock(&self->lock);
        bool ok = take_group(self, group, &err);
        pthread_mutex_lock(&self->lock);
        self->ready[group % self->window] = false;
        self->taken++;
        pthread_cond_broadcast(&self->vacated);
        if (!ok)
            stop(self, &err);
    }
}

static bool run_threads(run *self, int count, pinfeed_error *err)
{
    pthread_t threads[MOST_THREADS];
    int started = 0;
    pthread_mutex_lock(&self->lock);
    while (started < count && pf_thread_start(&threads[started], "pinfeed-scan", work, self, err))
        started++;
    if (started < count)
        stop(self, err);
    take_groups(self);
    pthread_mutex_unlock(&self->lock);

    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    for (int64_t file = 0; file < self->window * GROUP; file++)
        clear_finding(self, file);
    if (self->error.status != PINFEED_OK)
        *err = self->error;
    return self->error.status == PINFEED_OK;
}

bool pf_pass_check_threads(int threads, pinfeed_error *err)
{
    return (threads >= 0 && threads <= MOST_THREADS) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "threads is %d; it must be from 1 to %d", threads,
                   MOST_THREADS);
}

bool pf_pass_run(const pf_pass *pass, pinfeed_error *err)
{
    run self = {
        .pass = pass,
        .files = pinfeed_source_count(pass->source),
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .examined = PTHREAD_COND_INITIALIZER,
        .vacated = PTHREAD_COND_INITIALIZER,
    };
    self.groups = pf_div_up(self.files, GROUP);
    int64_t threads = pass->threads ? pass->threads : pf_usable_cores();
    if (!pass->threads && pass->source->remote)
        threads = PF_MAX(threads, PF_REMOTE_THREADS);
    threads = PF_MIN(threads, PF_MIN(self.groups, MOST_THREADS));
    self.window = threads * GROUPS_PER_THREAD;
    self.findings = calloc((size_t)self.window * GROUP, pass->finding_size);
    self.ready = calloc((size_t)self.window, sizeof *self.ready);

    bool ok =
        self.findings && self.ready ? run_threads(&self, (int)threads, err) : pf_fail_memory(err);
    free(self.findings);
    free(self.ready);
    pthread_cond_destroy(&self.vacated);
    pthread_cond_destroy(&self.examined);
    pthread_mutex_destroy(&self.lock);
    pthread_mutex_destroy(&self.turn);
    return ok;
}
