#include "lib/scan/examiner.h"

#include "lib/source/source.h"
#include "workers/base/size.h"
#include "workers/store/reader.h"

/* A larger buffer waits for its turn, and is not kept for the next file. */
#define HUGE_BUFFER (128 * PF_MIB)
#define MOST_READ_AHEAD (16 * PF_MIB)

static bool reserve(pf_examiner *self, pf_pages *pages, size_t size, pinfeed_error *err)
{
    if (size <= pages->size)
        return true;
    pf_pages_unmap(pages);
    if (size > HUGE_BUFFER && !self->has_turn) {
        pthread_mutex_lock(self->turn);
        self->has_turn = true;
    }
    return pf_pages_map(pages, size, err);
}

void pf_examiner_expect(const pf_examiner *self, int64_t index)
{
    pf_location location;
    if (pf_source_locate(self->source, index, &location))
        pf_read_expect(&location, MOST_READ_AHEAD);
}

static uint8_t *make_room(void *user, size_t size, pinfeed_error *err)
{
    pf_examiner *self = user;
    bool ok = reserve(self, &self->file_buffer, pf_add(size, PF_PADDING), err);
    return ok ? self->file_buffer.base : NULL;
}

static bool read_from(pf_examiner *self, const pf_location *location, pinfeed_error *err)
{
    self->problem.status = PINFEED_OK;
    self->problem.system_error = 0;

    size_t size;
    bool is_read =
        pf_read_location(location, self->max_file_bytes, make_room, self, &size, &self->problem);
    self->bytes = size;
    self->file = is_read ? (pf_bytes){self->file_buffer.base, size} : (pf_bytes){0};

    if (!pf_store_blames_system(&self->problem))
        return true;
    *err = self->problem;
    return false;
}

bool pf_examiner_read(pf_examiner *self, int64_t index, pinfeed_error *err)
{
    pf_location location;
    self->index = index;
    return read_from(self, pf_source_locate(self->source, index, &location), err);
}

bool pf_examiner_read_mask(pf_examiner *self, pinfeed_error *err)
{
    pf_location location;
    return read_from(self,
                     pf_source_locate_field(self->source,
                                            pf_source_find(self->source, PF_FIELD_MASK),
                                            self->index, &location),
                     err);
}

bool pf_examiner_scratch(pf_examiner *self, size_t size, pf_arena *scratch, pinfeed_error *err)
{
    if (!reserve(self, &self->scratch, size, err))
        return false;
    *scratch = (pf_arena){self->scratch.base, self->scratch.size};
    return true;
}

bool pf_examiner_decode(pf_examiner *self, pf_decode_job *job, pinfeed_error *err)
{
    if (!pf_examiner_scratch(self, pf_decode_scratch(job), &job->scratch, err))
        return false;
    pf_decode(job, pf_simd_best());
    return true;
}

void pf_examiner_put_down(pf_examiner *self)
{
    if (!self->has_turn)
        return;
    pf_examiner_free(self);
    self->has_turn = false;
    pthread_mutex_unlock(self->turn);
}

void pf_examiner_free(pf_examiner *self)
{
    pf_pages_unmap(&self->file_buffer);
    pf_pages_unmap(&self->scratch);
}
