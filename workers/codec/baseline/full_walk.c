#include "workers/codec/baseline/full_walk.h"

#include "workers/codec/baseline/scouts.h"

/* A walk from the scan's first MCU to its last. Scouts go ahead, so most steps are a look-up. */
typedef struct scan_walk {
    const pf_survey *survey;
    pf_scouts scouts;
    pf_seek_point here;
} scan_walk;

size_t pf_survey_scratch(const pf_frame *frame)
{
    return pf_scouts_scratch(frame);
}

/* Reads an MCU that no scout has a note on. */
static bool read_mcu(const pf_survey *survey, uint32_t position, pf_mcu_note *note)
{
    const pf_lanes *lanes = survey->lanes;
    *note = (pf_mcu_note){.start = position};
    for (int block = 0; block < survey->frame->mcu_blocks; block++) {
        pf_window window = pf_window_open(lanes->data, position);
        pf_symbol symbol = pf_code_read(pf_lanes_code(lanes, block * 64), window);
        note->dc_change[pf_frame_component_of(survey->frame, block)] +=
            pf_symbol_value(symbol, window);
        position += symbol.length;

        const pf_code *ac = pf_lanes_code(lanes, block * 64 + 1);
        int passed = symbol.advance;
        for (; passed < 64; passed += symbol.advance) {
            symbol = pf_code_read(ac, pf_window_open(lanes->data, position));
            position += symbol.length;
        }
        if (passed != 64 && symbol.advance != PF_END_OF_BLOCK)
            return false;
    }
    note->end = position;
    return true;
}

/* Walks on to `mcu`, which must start no later than position `limit`. */
static bool walk_to(scan_walk *walk, int mcu, uint32_t limit)
{
    pf_seek_point here = walk->here;
    for (; here.mcu < mcu; here.mcu++) {
        pf_mcu_note own;
        const pf_mcu_note *note = pf_scouts_ask(&walk->scouts, here.position);
        if (!note) {
            if (!read_mcu(walk->survey, here.position, &own))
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

bool pf_survey_run(const pf_survey *survey, pf_arena scratch)
{
    const pf_frame *frame = survey->frame;
    scan_walk walk = {survey};
    pf_scouts_init(&walk.scouts, frame, survey->scan, survey->lanes, &scratch);
    const uint32_t *limit = survey->scan->restarts + 1;
    int next_restart = frame->interval;
    int next_in_table = survey->spacing ? survey->spacing : frame->mcu_count;
    int found = 0;

    for (;;) {
        int next_wanted = found < survey->wanted_count ? survey->wanted[found].mcu : next_restart;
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
            pf_seek_put(survey->table, survey->spacing, &walk.here);
            next_in_table += survey->spacing;
        }
        if (found < survey->wanted_count && mcu == next_wanted)
            survey->wanted[found++] = walk.here;
    }
}
