#include "workers/codec/baseline/scouts.h"

enum {
    USUAL_NOTES = 768, /* a scout's share of a trip, in MCUs of the average size */
    MOST_NOTES = 3072,
};

static int capacity_for(const pf_frame *frame)
{
    return PF_MIN(frame->mcu_count + 2 * PF_SKIM_BURST_BLOCKS, MOST_NOTES);
}

size_t pf_scouts_scratch(const pf_frame *frame)
{
    return pf_arena_cost(sizeof(pf_skimmer)) +
           PF_SKIM_LANES * pf_arena_cost((size_t)capacity_for(frame) * sizeof(pf_mcu_note));
}

void pf_scouts_init(pf_scouts *scouts, const pf_frame *frame, const pf_scan *scan,
                    const pf_codebook *book, pf_simd simd, pf_arena *scratch)
{
    *scouts = (pf_scouts){frame, scan, pf_arena_take(scratch, sizeof(pf_skimmer)),
                          .capacity = capacity_for(frame), .reading = PF_SKIM_LANES - 1};
    pf_skimmer_init(scouts->skimmer, book, simd);
    for (int i = 0; i < PF_SKIM_LANES; i++) {
        scouts->scout[i].notes =
            pf_arena_take(scratch, (size_t)scouts->capacity * sizeof(pf_mcu_note));
        scouts->scout[i].next_restart = scan->restarts;
    }
}

/* Starts the scout's next burst, if there is more to read and room for its notes. */
static void send_on(const pf_scouts *scouts, pf_scout *scout, pf_skim_lane *lane)
{
    scout->idle = scout->position >= scouts->scan->end ||
                  scout->notes_end - scout->notes > scouts->capacity - PF_SKIM_BLOCKS;
    if (scout->idle) {
        pf_skim_start(lane, scouts->scan->data, 0, UINT32_MAX); /* the loop has no lanes to spare */
        return;
    }
    while (*scout->next_restart <= scout->position)
        scout->next_restart++;
    pf_skim_start(lane, scouts->scan->data, scout->position, *scout->next_restart);
}

static void take_notes(const pf_scouts *scouts, pf_scout *scout, const pf_skim_lane *lane)
{
    int blocks = scouts->frame->mcu_blocks;
    bool color = scouts->frame->component_count == 3;
    int luma_blocks = color ? blocks - 2 : blocks;
    int whole_blocks = pf_skim_whole_blocks(lane->progress);
    uint32_t origin = scout->position / 8 * 8;
    pf_mcu_note *note = scout->notes_end;

    int first = 0;
    for (; first + blocks <= whole_blocks && lane->starts[first + blocks] <= lane->stop;
         first += blocks) {
        const int16_t *changes = &lane->dc_changes[first];
        int luma = changes[0];
        for (int block = 1; block < luma_blocks; block++)
            luma += changes[block];
        *note = (pf_mcu_note){
            origin + lane->starts[first], origin + lane->starts[first + blocks], {(int16_t)luma}};
        if (color)
            memcpy(&note->dc_change[1], changes + luma_blocks, 2 * sizeof *changes);
        note += !lane->flaws || !pf_any_flawed(lane->flaws, first, blocks);
    }
    scout->notes_end = note;
    bool has_stopped = (uint16_t)lane->progress >= lane->stop;
    scout->position = origin + (has_stopped ? lane->stop : lane->starts[first]);
}

/* Shares out the next part of the scan. The last part is not left much shorter than the others. */
static void set_out(pf_scouts *scouts, uint32_t from)
{
    int64_t left = scouts->scan->end - from;
    int64_t usual = pf_div_up((int64_t)scouts->scan->end * USUAL_NOTES, scouts->frame->mcu_count);
    int64_t share = pf_div_up(left, PF_SKIM_LANES * pf_div_up(left, PF_SKIM_LANES * usual));
    for (int i = 0; i < PF_SKIM_LANES; i++) {
        pf_scout *scout = &scouts->scout[i];
        scout->notes_end = scout->notes;
        scout->position = (uint32_t)(from + i * share);
        scout->target = (uint32_t)(from + (i + 1) * share);
        while (scout->next_restart != scouts->scan->restarts && *scout->next_restart > from)
            scout->next_restart--;
        send_on(scouts, scout, &scouts->skimmer->lanes[i]);
    }
}

/* A scout that reaches its target early goes on, over the ground where the next was out of step. */
static void make_trip(pf_scouts *scouts, uint32_t from)
{
    set_out(scouts, from);
    for (bool under_way = true; under_way;) {
        scouts->skimmer->run(scouts->skimmer);
        under_way = false;
        for (int i = 0; i < PF_SKIM_LANES; i++) {
            pf_scout *scout = &scouts->scout[i];
            pf_skim_lane *lane = &scouts->skimmer->lanes[i];
            if (pf_skim_has_ended(lane, lane->progress)) {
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

        int last = PF_SKIM_LANES - 1;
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
