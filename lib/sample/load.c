#include "lib/sample/load.h"

#include <string.h>

#include "lib/sample/examiner.h"

static size_t whole_mib(size_t bytes)
{
    return (bytes - 1) / PF_MIB + 1;
}

bool pf_sample_reserve(pf_sample *sample, size_t size, pf_arena *scratch, pinfeed_error *err)
{
    size_t limit = pf_scratch_limit(&sample->worker->scratch);
    if (size <= limit)
        return pf_scratch_reserve(&sample->worker->scratch, size, scratch, err);
    return pf_fail(err, PINFEED_ERROR_MEMORY,
                   "needs %zu MiB of scratch, but the loader may take only %zu MiB for that; set "
                   "memory to %zuM or more",
                   whole_mib(size), limit / PF_MIB,
                   whole_mib(pf_plan_memory_for(sample->pipeline, size)));
}

/* Brings in bytes that are not in the read-ahead memory: a large file's, or a callback's. */
static bool bring_in(pf_sample *sample, const pf_load *load, pf_job_file *file, uint8_t *buffer,
                     pinfeed_error *err)
{
    if (file)
        return pf_read_ahead_read_into(&sample->worker->ahead, file, buffer, err);
    if (load->handed.size)
        memcpy(buffer, load->handed.data, load->handed.size);
    return true;
}

/* For a file that is too large even to be read: what its work would need besides, if its two ends
 * tell. Otherwise 0. */
static size_t need_by_ends(const pf_load *load, const pf_read *read)
{
    pf_pages memory = {0};
    pinfeed_error ignored;
    size_t need;
    bool known = !read->member &&
                 pf_read_ends(&read->file, read->extent.offset, read->size, &memory, &ignored) &&
                 load->probe(load->user, (pf_bytes){memory.base, read->size}, 0, &need, &ignored);
    pf_pages_unmap(&memory);
    return known ? need : 0;
}

/* Bytes that have no room of their own go into the scratch; if the header then asks for more, they
 * are given up and loaded again, because a thread that waited for scratch while it held some could
 * deadlock. */
bool pf_load_file(pf_sample *sample, const pf_load *load, pf_arena *scratch, pinfeed_error *err)
{
    pf_worker *worker = sample->worker;
    pf_job_file *file = NULL;
    if (load->input->file >= 0 && !(file = pf_read_ahead_await(&worker->ahead, load->input, err)))
        return false;
    size_t size = file ? pf_read_yield(&file->read) : load->handed.size;
    if (!pf_check_file_size(size, sample->pipeline->settings.config.max_file_bytes, err))
        return false;
    size_t for_file = pf_padded_cost(file ? pf_read_room(&file->read) : size);
    size_t limit = pf_scratch_limit(&worker->scratch);
    size_t left = limit - PF_MIN(for_file, limit);
    size_t for_work;
    if (file && file->buffer) {
        if (!load->probe(load->user, (pf_bytes){file->buffer, size}, left, &for_work, err))
            return false;
        /* Whether a file was read ahead is a matter of timing, and must not decide if it fits. */
        size_t need = for_work <= left ? for_work : pf_add(for_file, for_work);
        return pf_sample_reserve(sample, PF_MAX(need, load->least), scratch, err);
    }
    size_t need = for_file <= limit ? pf_scratch_guess(&worker->scratch, for_file)
                                    : pf_add(for_file, file ? need_by_ends(load, &file->read) : 0);
    for (;; need = pf_add(for_file, for_work)) {
        if (!pf_sample_reserve(sample, need, scratch, err))
            return false;
        uint8_t *buffer = pf_arena_take(scratch, for_file);
        if (!bring_in(sample, load, file, buffer, err) ||
            !load->probe(load->user, (pf_bytes){buffer, size}, left, &for_work, err))
            return false;
        if (for_work <= scratch->left)
            return true;
    }
}
