#include "lib/source/together.h"

#include "workers/base/size.h"
#include "workers/base/threads.h"

/* They mostly wait, so more threads than cores pay. Each holds one descriptor. */
enum { FEWEST_THREADS = 8, MOST_THREADS = 32 };

typedef struct team {
    pf_part_fn *work;
    void *user;

    pthread_mutex_t lock; /* guards all below */
    size_t next;
    size_t end; /* the first part that has failed, or else their count */
    pinfeed_error *err;
} team;

static void *take_parts(void *argument)
{
    team *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->next < self->end) {
        size_t number = self->next++;
        pinfeed_error err;
        pthread_mutex_unlock(&self->lock);
        bool ok = self->work(self->user, number, &err);
        pthread_mutex_lock(&self->lock);
        if (!ok && number < self->end) {
            self->end = number;
            *self->err = err;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The caller works too, so a thread that cannot start costs only time. */
bool pf_do_together(size_t count, pf_part_fn *work, void *user, pinfeed_error *err)
{
    pinfeed_error unheard;
    team self = {work, user, PTHREAD_MUTEX_INITIALIZER, .end = count, err ? err : &unheard};
    size_t cores = (size_t)pf_usable_cores();
    size_t wanted = PF_MIN(PF_CLAMP(cores, FEWEST_THREADS, MOST_THREADS), count);
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < wanted &&
           pf_thread_start(&helpers[started], "pinfeed-list", take_parts, &self, NULL))
        started++;
    take_parts(&self);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    pthread_mutex_destroy(&self.lock);
    return self.end == count;
}
