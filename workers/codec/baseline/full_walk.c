#include "workers/codec/baseline/full_walk.h"

#include "workers/codec/baseline/scouts.h"

/* It goes from the scan's first MCU to its last. Scouts go ahead, so most steps are a look-up. */
typedef struct walker {
    const pf_full_walk *job;
    pf_scouts scouts;
    pf_seek_point here;
} walker;

size_t pf_full_walk_scratch(const pf_frame *frame)
{
    return pf_scouts_scratch(frame);
}

/* Reads an MCU that no scout has a note on. */
static bool read_mcu(const pf_full_walk *job, uint32_t position, pf_mcu_note *note)
{
    *note = (pf_mcu_note){.start = position};
    for (int block = 0; block < job->frame->mcu_blocks; block++) {
        pf_window window = pf_window_open(job->scan->data, position);
        pf_symbol symbol = pf_code_read(pf_codebook_at(job->book, (size_t)block * 64), window);
        note->dc_change[pf_frame_component_of(job->frame, block)] +=
            pf_symbol_value(symbol, window);
        position += symbol.length;

        const pf_code *ac = pf_codebook_at(job->book, (size_t)block * 64 + 1);
        int passed = symbol.advance;
        for (; passed < 64; passed += symbol.advance) {
            symbol = pf_code_read(ac, pf_window_open(job->scan->data, position));
            position += symbol.length;
        }
        if (passed != 64 && symbol.advance != PF_END_OF_BLOCK)
            return false;
    }
    note->end = position;
    return true;
}

/* Walks on to `mcu`, which must start no later than position `limit`. */
static bool walk_to(walker *walk, int mcu, uint32_t limit)
{
    pf_seek_point here = walk->here;
    for (; here.mcu < mcu; here.mcu++) {
        pf_mcu_note own;
        const pf_mcu_note *note = pf_scouts_ask(&walk->scouts, here.position);
        if (!note) {
            if (!read_mcu(walk->job, here.position, &own))
                return false;
            note = &own;
        }
        here.position = note->end;
        here.dc[0] += note->dc_change[0];
        here.dc[1] += note->dc_change[1];
        here.dc[2] += note->dc_change[2];
        if (here.position > limit || !pf_seek_dc_fits(&here))
            return false;
    }
    walk->here = here;
    return true;
}

bool pf_full_walk_run(const pf_full_walk *job, pf_simd simd, pf_arena scratch)
{
    const pf_frame *frame = job->frame;
    walker walk = {job};
    pf_scouts_init(&walk.scouts, frame, job->scan, job->book, simd, &scratch);
    const uint32_t *limit = job->scan->restarts + 1;
    int next_restart = frame->interval;
    int next_in_table = job->spacing ? job->spacing : frame->mcu_count;
    int found = 0;

    for (;;) {
        int next_wanted = found < job->wanted_count ? job->wanted[found].mcu : next_restart;
        int mcu = PF_MIN(next_restart, PF_MIN(next_in_table, next_wanted));
        if (!walk_to(&walk, mcu, *limit))
            return false;
        if (mcu == next_restart) {
            if (*limit - walk.here.position >= 8) /* more than the padding of a byte is left */
                return false;
            if (mcu == frame->mcu_count)
                return true;
            walk.here = (pf_seek_point){mcu, *limit++};
            next_restart = PF_MIN(mcu + frame->interval, frame->mcu_count);
        }
        if (mcu == next_in_table) {
            pf_seek_put(job->table, job->spacing, &walk.here);
            next_in_table += job->spacing;
        }
        if (found < job->wanted_count && mcu == next_wanted)
            job->wanted[found++] = walk.here;
    }
}
