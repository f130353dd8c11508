#include "workers/codec/baseline/scouts.h"

enum {
    USUAL_NOTES = 1024, /* a scout's share of a trip, in MCUs of the average size */
    MOST_NOTES = 4096,
};

static int capacity_for(const pf_frame *frame)
{
    return PF_MIN(frame->mcu_count + 2 * PF_BURST_BLOCKS, MOST_NOTES);
}

size_t pf_scouts_scratch(const pf_frame *frame)
{
    return PF_LANE_COUNT * pf_arena_cost((size_t)capacity_for(frame) * sizeof(pf_mcu_note));
}

void pf_scouts_init(pf_scouts *scouts, const pf_frame *frame, const pf_scan *scan, pf_lanes *lanes,
                    pf_arena *scratch)
{
    *scouts = (pf_scouts){frame, scan, lanes, .capacity = capacity_for(frame),
                          .reading = PF_LANE_COUNT - 1};
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        scouts->scout[i].notes =
            pf_arena_take(scratch, (size_t)scouts->capacity * sizeof(pf_mcu_note));
        scouts->scout[i].next_restart = scan->restarts;
    }
}

/* Starts the scout's next burst, if there is more to read and room for its notes. */
static void send_on(const pf_scouts *scouts, pf_scout *scout, pf_lane *lane)
{
    scout->idle = scout->position >= scouts->scan->end ||
                  scout->notes_end - scout->notes > scouts->capacity - PF_LANE_BLOCKS;
    if (scout->idle) {
        pf_lane_idle(lane);
        return;
    }
    while (*scout->next_restart <= scout->position)
        scout->next_restart++;
    pf_lane_start(lane, scout->position, PF_BURST_BLOCKS);
    lane->stop = *scout->next_restart;
}

static inline int dc_change_at(const pf_lanes *lanes, const pf_code *code, uint32_t position)
{
    pf_window window = pf_window_open(lanes->data, position);
    return pf_symbol_value(pf_code_read(code, window), window);
}

static void take_notes(const pf_scouts *scouts, pf_scout *scout, const pf_lane *lane)
{
    const pf_lanes *lanes = scouts->lanes;
    int blocks = scouts->frame->mcu_blocks;
    bool color = scouts->frame->component_count == 3;
    int luma_blocks = color ? blocks - 2 : blocks;
    const pf_code *luma = pf_lanes_code(lanes, 0);
    const pf_code *cb = pf_lanes_code(lanes, luma_blocks * 64);
    const pf_code *cr = pf_lanes_code(lanes, (luma_blocks + 1) * 64);
    int whole_blocks = (int)(lane->last + 1) / 64;
    uint32_t start = scout->position;
    pf_mcu_note *note = scout->notes_end;

    for (int first = 0; first + blocks <= whole_blocks; first += blocks) {
        const uint32_t *ends = &lane->ends[first];
        if (ends[blocks - 1] > lane->stop)
            break;
        int luma_change = dc_change_at(lanes, luma, start);
        for (int block = 1; block < luma_blocks; block++)
            luma_change += dc_change_at(lanes, luma, ends[block - 1]);
        *note = (pf_mcu_note){start, ends[blocks - 1], {(int16_t)luma_change}};
        if (color) {
            note->dc_change[1] = (int16_t)dc_change_at(lanes, cb, ends[blocks - 3]);
            note->dc_change[2] = (int16_t)dc_change_at(lanes, cr, ends[blocks - 2]);
        }
        start = note->end;
        note += !pf_lane_is_flawed(lane, first, blocks);
    }
    scout->notes_end = note;
    scout->position = lane->position >= lane->stop ? lane->stop : start;
}

/* Shares out the next part of the scan. The last part is not left much shorter than the others. */
static void set_out(pf_scouts *scouts, uint32_t from)
{
    int64_t left = scouts->scan->end - from;
    int64_t usual = pf_div_up((int64_t)scouts->scan->end * USUAL_NOTES, scouts->frame->mcu_count);
    int64_t share = pf_div_up(left, PF_LANE_COUNT * pf_div_up(left, PF_LANE_COUNT * usual));
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        pf_scout *scout = &scouts->scout[i];
        scout->notes_end = scout->notes;
        scout->position = (uint32_t)(from + i * share);
        scout->target = (uint32_t)(from + (i + 1) * share);
        while (scout->next_restart != scouts->scan->restarts && *scout->next_restart > from)
            scout->next_restart--;
        send_on(scouts, scout, &scouts->lanes->lane[i]);
    }
}

/* A scout that reaches its target early goes on, over the ground where the next was out of step. */
static void make_trip(pf_scouts *scouts, uint32_t from)
{
    set_out(scouts, from);
    for (bool under_way = true; under_way;) {
        scouts->lanes->skim(scouts->lanes);
        under_way = false;
        for (int i = 0; i < PF_LANE_COUNT; i++) {
            pf_scout *scout = &scouts->scout[i];
            pf_lane *lane = &scouts->lanes->lane[i];
            if (pf_lane_has_ended(lane)) {
                if (!scout->idle)
                    take_notes(scouts, scout, lane);
                send_on(scouts, scout, lane);
            }
            under_way |= !scout->idle && scout->position < scout->target;
        }
    }
}

static void read_notes_of(pf_scouts *scouts, int scout)
{
    scouts->reading = scout;
    scouts->next = scouts->scout[scout].notes;
    scouts->end = scouts->scout[scout].notes_end;
}

const pf_mcu_note *pf_scouts_search(pf_scouts *scouts, uint32_t position)
{
    for (;;) {
        while (scouts->next != scouts->end && scouts->next->start < position)
            scouts->next++;
        if (scouts->next != scouts->end)
            return scouts->next->start == position ? scouts->next++ : NULL;

        int last = PF_LANE_COUNT - 1;
        if (scouts->reading < last) {
            read_notes_of(scouts, scouts->reading + 1);
        } else if (position >= scouts->scout[last].target && position < scouts->scan->end) {
            make_trip(scouts, position);
            read_notes_of(scouts, 0);
        } else {
            return NULL;
        }
    }
}
