#include "lib/source/tar/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/source/folder/stamp.h"
#include "workers/base/size.h"
#include "workers/base/threads.h"
#include "workers/store/location.h"

/* A scan mostly waits for the disk, so more threads than cores pay. Each holds one descriptor. */
enum { FEWEST_THREADS = 8, MOST_THREADS = 32 };

typedef struct listing {
    pf_shards *set;
    int root;
    struct timespec began;

    pthread_mutex_t lock; /* guards all below */
    size_t next;
    size_t end; /* the first shard that has failed, or else their count */
    pinfeed_error error;
} listing;

static bool list_open_shard(const listing *self, pf_shard *shard, int fd, pinfeed_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return pf_fail_errno(err, errno, "cannot open it");
    if (!S_ISREG(status.st_mode))
        return pf_fail(err, PINFEED_ERROR_IO,
                       "not a regular file, which a tar must be to be read in place");
    uint64_t stamp = pf_file_stamp(fd, &status, self->began);
    if (stamp == PF_NO_STAMP || stamp != shard->stamp) {
        pf_shard_free(shard);
        if (!pf_shard_scan(shard, fd, (uint64_t)status.st_size, err))
            return false;
    }
    shard->stamp = stamp;
    shard->edition = pf_file_edition(&status);
    return true;
}

static bool list_shard(const listing *self, size_t number, pinfeed_error *err)
{
    const char *name = pf_names_at(&self->set->names, number);
    int fd = openat(self->root, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT && strchr(name, '*'))
        return pf_fail(err, PINFEED_ERROR_IO,
                       "* is not expanded; give the shards' folder, or a range as in {000..146}");
    if (fd < 0 && errno == ENOENT)
        return pf_fail(err, PINFEED_ERROR_IO, "%s",
                       self->set->names.count > 1
                           ? "this shard is missing; fetch it, or leave it out of the pattern"
                           : "no such file; check the path");
    if (fd < 0)
        return pf_fail_errno(err, errno, "cannot open it");
    bool ok = list_open_shard(self, &self->set->shards[number], fd, err);
    close(fd);
    return ok;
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

bool pf_shards_list(pf_shards *set, const pf_tar_paths *paths, pf_shards *known, pinfeed_error *err)
{
    size_t count = set->names.count;
    set->shards = calloc(count + 1, sizeof *set->shards);
    if (!set->shards)
        return pf_fail_memory(err);
    if (!take_known(set, known, err))
        return false;

    listing self = {set, paths->root, .lock = PTHREAD_MUTEX_INITIALIZER, .end = count};
    clock_gettime(CLOCK_REALTIME, &self.began);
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
