#include "lib/sample/examiner.h"

#include <string.h>

#include "lib/source/mask/masks.h"
#include "workers/base/size.h"
#include "workers/store/reader.h"
#include "workers/store/zip/zip.h"

/* A larger buffer waits for its turn, and is not kept for the next file. */
#define HUGE_BUFFER (128 * PF_MIB)
#define END_BYTES PF_MIB
#define MOST_READ_AHEAD (16 * PF_MIB)

static bool reserve(pf_examiner *self, pf_pages *pages, size_t size, pinfeed_error *err)
{
    if (size <= pages->size)
        return true;
    if (self->most_scratch && size > self->most_scratch)
        return pf_fail_memory(err);
    pf_pages_unmap(pages);
    if (size > HUGE_BUFFER && self->turn && !self->has_turn) {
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

bool pf_examiner_read(pf_examiner *self, int field, int64_t index, pinfeed_error *err)
{
    self->field = field;
    self->index = index;
    self->problem.status = PINFEED_OK;
    self->problem.system_error = 0;

    pf_location location;
    size_t size;
    bool is_read = pf_read_location(pf_source_locate_field(self->source, field, index, &location),
                                    self->max_file_bytes, make_room, self, &size, &self->problem);
    self->bytes = size;
    self->file = is_read ? (pf_bytes){self->file_buffer.base, size} : (pf_bytes){0};

    if (!pf_store_blames_system(&self->problem))
        return true;
    if (err)
        *err = self->problem;
    return false;
}

bool pf_read_ends(const pf_file *file, uint64_t offset, size_t size, pf_pages *room,
                  pinfeed_error *err)
{
    size_t end = PF_MIN(size, END_BYTES);
    return pf_pages_map(room, pf_add(size, PF_PADDING), err) &&
           pf_file_read(file, offset, room->base, end, err) &&
           pf_file_read(file, offset + size - end, room->base + size - end, end, err);
}

bool pf_examiner_read_ends(pf_examiner *self, pinfeed_error *err)
{
    pf_location at;
    pf_file file = {0};
    pf_pages_unmap(&self->file_buffer);
    bool ok = pf_source_locate_field(self->source, self->field, self->index, &at) &&
              pf_file_open(&file, at.store, at.path, err) && !pf_zip_is_deflated(&file) &&
              pf_read_ends(&file, at.extent.offset, self->bytes, &self->file_buffer, err);
    pf_file_close(&file);
    self->problem.status = PINFEED_OK;
    self->file = (pf_bytes){self->file_buffer.base, ok ? self->bytes : 0};
    return ok;
}

bool pf_examiner_take(pf_examiner *self, pf_bytes file, pinfeed_error *err)
{
    uint8_t *copy = make_room(self, file.size, err);
    if (copy && file.size)
        memcpy(copy, file.data, file.size);
    self->problem.status = PINFEED_OK;
    self->file = (pf_bytes){copy, self->bytes = file.size};
    return copy != NULL;
}

bool pf_examiner_probe(pf_examiner *self, pf_header *header)
{
    return self->problem.status == PINFEED_OK &&
           pf_probe(self->file, &self->limits, header, &self->problem);
}

bool pf_examiner_decode_mask(pf_examiner *self, const pf_masked_image *image, pf_mask_job *job)
{
    pinfeed_error *problem = &self->problem;
    *job = (pf_mask_job){self->file, pf_mask_map_at(self->source, self->field, self->index),
                         PINFEED_I64};
    pf_arena scratch;
    return problem->status == PINFEED_OK && pf_mask_probe(job, &self->limits, problem) &&
           (!image || pf_mask_orientation(&job->plane, *image, problem)) &&
           pf_examiner_scratch(self, pf_mask_decode_scratch(job), &scratch, problem) &&
           pf_mask_decode(job, scratch, pf_simd_best(), problem);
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
