#include "lib/sample/sizes/sizes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/index/reader.h"
#include "lib/sample/bad_samples.h"
#include "lib/sample/outputs/image_size.h"
#include "lib/sample/sizes/glance.h"
#include "workers/base/threads.h"
#include "workers/codec/upright.h"
#include "workers/store/remote/remote.h"

enum { GROUP = 16 };                   /* samples that a thread claims at once */
#define MOST_FILE_BYTES (256 * PF_MIB) /* a larger one is probed by its ends */

typedef struct pass {
    const pf_pipeline *pipeline;
    int field, threads;
    pf_size *sizes;           /* each is written by the thread that claimed it */
    atomic_int_fast64_t next; /* only hands out samples, so it needs no ordering */
    atomic_bool failed;
    pinfeed_error error; /* written by whoever set `failed`, and read after the threads' end */
} pass;

static pf_size turned(pf_size size, int orientation)
{
    return pf_orientation_transposes(orientation) ? (pf_size){size.height, size.width} : size;
}

/* An index lists only its source's first field of files. */
static bool look_up(const pass *self, int64_t index, pf_size *size)
{
    pf_origin file = pf_resolve(self->pipeline->source, self->field, index);
    if (!file.source->index || file.field != pf_source_find(file.source, PF_FIELD_FILES))
        return false;
    pf_indexed_image known = pf_index_image(file.source->index, (size_t)file.index);
    bool as_stored = self->pipeline->settings.config.ignore_exif;
    if (!known.width || (as_stored && !known.orientation))
        return false;
    *size = turned((pf_size){known.width, known.height}, as_stored ? known.orientation : 1);
    return true;
}

static bool glance(const pass *self, int64_t index, pf_size *size)
{
    pf_location at;
    pf_header stored;
    if (!pf_source_locate_field(self->pipeline->source, self->field, index, &at) ||
        !pf_glance(&at, &stored))
        return false;
    bool as_stored = self->pipeline->settings.config.ignore_exif;
    *size = turned((pf_size){stored.width, stored.height}, as_stored ? 1 : stored.orientation);
    return true;
}

/* A bad sample keeps no size. It is reported when its turn comes. */
static bool measure(const pass *self, pf_examiner *examiner, int64_t index, pinfeed_error *err)
{
    const pinfeed_source *source = self->pipeline->source;
    pf_size *size = &self->sizes[index];
    if (source->fields[self->field].kind == PF_FIELD_FILES &&
        (look_up(self, index, size) || glance(self, index, size)))
        return true;
    pf_header header;
    if (!pf_probe_sample(examiner, self->pipeline, self->field, 0, index, &header, err)) {
        pf_sample_blame(source, index, err);
        return pf_is_bad_sample(err);
    }
    *size = (pf_size){header.width, header.height};
    return true;
}

/* The config's limits play no part, so that the sizes serve any loader. */
static pf_examiner examiner_for(const pass *self)
{
    const pinfeed_source *source = self->pipeline->source;
    const pinfeed_config *config = &self->pipeline->settings.config;
    size_t share = pf_budget_cap(config->memory) / 2 / (size_t)self->threads;
    bool files = source->fields[self->field].kind == PF_FIELD_FILES;
    return (pf_examiner){source,
                         INT64_MAX,
                         {INT64_MAX, config->ignore_exif, INT32_MAX - 1},
                         .most_scratch = files ? PF_CLAMP(share, 1, MOST_FILE_BYTES) : 0};
}

static void fail(pass *self, const pinfeed_error *err)
{
    if (!atomic_exchange(&self->failed, true))
        self->error = *err;
}

static void *work(void *argument)
{
    pass *self = argument;
    int64_t count = self->pipeline->source->count, first;
    pf_examiner examiner = examiner_for(self);
    while (!atomic_load(&self->failed) &&
           (first = atomic_fetch_add_explicit(&self->next, GROUP, memory_order_relaxed)) < count) {
        pinfeed_error err;
        for (int64_t index = first; index < PF_MIN(first + GROUP, count); index++) {
            if (!measure(self, &examiner, index, &err))
                fail(self, &err);
        }
    }
    pf_examiner_free(&examiner);
    return NULL;
}

static bool run(pass *self, pinfeed_error *err)
{
    pthread_t threads[PF_MOST_THREADS];
    int started = 0;
    while (started < self->threads &&
           pf_thread_start(&threads[started], "pinfeed-sizes", work, self, err))
        started++;
    if (started < self->threads)
        fail(self, err);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    if (self->failed)
        *err = self->error;
    return !self->failed;
}

const pf_size *pf_measure_images(pinfeed_source *source, const pf_pipeline *pipeline,
                                 pinfeed_error *err)
{
    const pinfeed_config *config = &pipeline->settings.config;
    pf_size *kept = atomic_load(&source->sizes[config->ignore_exif]);
    if (kept)
        return kept;
    pass self = {
        .pipeline = pipeline,
        .field = pipeline->layout.image->input->field,
        .threads = (int)PF_MIN(PF_MAX(config->threads, source->remote ? PF_REMOTE_THREADS : 0),
                               pf_div_up(source->count, GROUP)),
        .sizes = calloc((size_t)source->count, sizeof(pf_size)),
    };
    bool ok = self.sizes ? run(&self, err) : pf_fail_memory(err);
    if (ok &&
        atomic_compare_exchange_strong(&source->sizes[config->ignore_exif], &kept, self.sizes))
        return self.sizes;
    free(self.sizes);
    return kept; /* another thread's, or NULL */
}

/* The sample is not to blame, so no policy may pass over it: the ranks may not agree on the order.
 */
static bool fail_stale(const pf_sample *sample, const pf_input *input, pf_size then, pf_size now,
                       pinfeed_error *err)
{
    const pinfeed_source *leaf =
        pf_resolve(sample->pipeline->source, input->field, sample->index).source;
    bool indexed = leaf->index && then.width;
    char before[48] = "could not be read";
    if (then.width)
        snprintf(before, sizeof before, "had %d x %d", then.width, then.height);
    pf_error_set(err, PINFEED_ERROR_IO,
                 "it is %d x %d pixels, but %s when %s, so it is in the wrong bucket; %s",
                 now.width, now.height, before,
                 indexed ? "the index was written" : "the source was measured",
                 indexed ? "run `pinfeed index` again" : "open the source again");
    err->system_error = ESTALE;
    return false;
}

bool pf_check_measured(const pf_sample *sample, const pf_input *input, const pf_header *header,
                       pinfeed_error *err)
{
    const pf_pipeline *pipeline = sample->pipeline;
    if (!pipeline->sizes || input != pipeline->layout.image->input || input->file < 0)
        return true;
    pf_size then = pipeline->sizes[sample->index], now = {header->width, header->height};
    return pf_buckets_nearest(pipeline->buckets, then) ==
               pf_buckets_nearest(pipeline->buckets, now) ||
           fail_stale(sample, input, then, now, err);
}
