#include "lib/sample/decoding.h"

#include "lib/index/reader.h"
#include "lib/sample/caches.h"
#include "workers/base/clock.h"
#include "workers/base/trace.h"

enum { TABLE_SHARE = 32 }; /* a seek table takes less than this part of its file */

/* A table that this loader made is newer than the index file's. */
static void choose_table(pf_decoding *self, const pf_sample *sample, const pf_input *input)
{
    const pf_caches *caches = sample->pipeline->caches;
    size_t key = pf_caches_key(caches, input, sample->index);
    pf_decode_job *job = &self->job;
    job->table = pf_cache_find(&caches->tables, key);
    job->record = pf_cache_would_take(&caches->tables, key, job->file.size / TABLE_SHARE);
    pf_origin file = pf_resolve(sample->pipeline->source, input->field, sample->index);
    if (!job->table.size && file.source->index)
        job->table.size = self->stored_table =
            pf_index_table_size(file.source->index, (size_t)file.index);
}

static size_t scratch_for(const pf_decoding *self, const pf_decode_job *job)
{
    return pf_add(pf_arena_cost(pf_decode_scratch(job)), pf_padded_cost(self->stored_table));
}

size_t pf_decoding_plan(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                        size_t limit)
{
    const pf_caches *caches = sample->pipeline->caches;
    pf_decode_job *job = &self->job;
    self->stored_table = 0;
    if (job->header.seekable)
        choose_table(self, sample, input);
    pf_decode_job whole = *job;
    whole.record = whole.prefers_planes = false;
    whole.region = (pf_rect){0, 0, pf_shrunk(job->header.width, job->shrink),
                             pf_shrunk(job->header.height, job->shrink)};
    self->fills_cache =
        pf_caches_would_take(caches, pf_caches_key(caches, input, sample->index), &whole) &&
        scratch_for(self, &whole) <= limit;
    if (self->fills_cache)
        *job = whole;
    size_t need = scratch_for(self, job);
    if (need <= limit)
        return need;
    job->record = false;
    job->table = whole.table = (pf_bytes){0};
    self->stored_table = 0;
    need = scratch_for(self, job);
    return need <= limit ? need : PF_MAX(need, scratch_for(self, &whole));
}

bool pf_decoding_read_table(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                            pf_arena *scratch, pinfeed_error *err)
{
    if (!self->stored_table)
        return true;
    pf_origin file = pf_resolve(sample->pipeline->source, input->field, sample->index);
    uint8_t *table = pf_arena_take(scratch, pf_padded_cost(self->stored_table));
    self->job.table.data = table;
    return pf_index_read_table(file.source->index, (size_t)file.index, table, err);
}

static void feed_caches(const pf_decoding *self, const pf_sample *sample, const pf_input *input)
{
    pf_caches *caches = sample->pipeline->caches;
    size_t key = pf_caches_key(caches, input, sample->index);
    if (self->fills_cache)
        pf_caches_add_image(caches, key, &self->job);
    pf_caches_add_table(caches, key, self->job.new_table);
}

bool pf_decoding_run(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                     pf_arena *scratch, pinfeed_error *err)
{
    PF_TRACE("decode");
    int64_t start = pf_now();
    if (!pf_decoding_read_table(self, sample, input, scratch, err))
        return false;
    pf_decode_job *job = &self->job;
    size_t size = pf_decode_scratch(job);
    job->scratch = (pf_arena){pf_arena_take(scratch, size), pf_arena_cost(size)};
    job->err = err;
    pf_decode(job, sample->pipeline->settings.simd);
    if (!job->ok)
        return pf_sample_blame(sample->pipeline->source, sample->index, err);
    if (!job->damaged)
        feed_caches(self, sample, input);
    pf_counts *counts = &sample->job->counts;
    counts->images_decoded++;
    counts->seek_hits += job->used_table;
    counts->decode_time += pf_now() - start;
    return true;
}
