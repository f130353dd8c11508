#include "lib/sample/intake.h"

#include <string.h>

/* Brings in bytes that are not in the read-ahead memory: a large file's, or a callback's. */
static bool load(pf_worker *worker, const pf_intake *intake, uint8_t *buffer, pinfeed_error *err)
{
    if (intake->item->read.state != PF_READ_IDLE)
        return pf_backlog_read_into(&worker->backlog, intake->item, buffer, err);
    if (intake->handed.size)
        memcpy(buffer, intake->handed.data, intake->handed.size);
    return true;
}

/* Bytes that have no room of their own go into the scratch; if the header then asks for more, they
 * are given up and loaded again, because a thread that waited for scratch while it held some could
 * deadlock. */
bool pf_take_in(pf_worker *worker, const pf_intake *intake, pf_arena *scratch, pinfeed_error *err)
{
    const pf_item *item = intake->item;
    pf_scratch *memory = &worker->scratch;
    size_t size = item->read.state == PF_READ_IDLE ? intake->handed.size : item->read.size;
    if (!pf_check_file_size(size, item->task.slot->loader->settings.config.max_file_bytes, err))
        return false;
    size_t for_file = pf_padded_cost(size);
    size_t limit = pf_scratch_limit(memory);
    size_t left = limit - PF_MIN(for_file, limit);
    size_t for_work;
    if (item->buffer) {
        if (!intake->probe(intake->user, (pf_bytes){item->buffer, size}, left, &for_work, err))
            return false;
        /* Whether a file was read ahead is a matter of timing, and must not decide if it fits. */
        size_t need = for_work <= left ? for_work : pf_add(for_file, for_work);
        return pf_scratch_reserve(memory, PF_MAX(need, intake->least), scratch, err);
    }
    for (size_t need = pf_scratch_guess(memory, for_file);; need = pf_add(for_file, for_work)) {
        if (!pf_scratch_reserve(memory, need, scratch, err))
            return false;
        uint8_t *buffer = pf_arena_take(scratch, for_file);
        if (!load(worker, intake, buffer, err) ||
            !intake->probe(intake->user, (pf_bytes){buffer, size}, left, &for_work, err))
            return false;
        if (for_work <= scratch->left)
            return true;
    }
}
