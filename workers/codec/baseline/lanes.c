#include "workers/codec/baseline/lanes.h"

#include "workers/codec/baseline/lanes_loop.h"
#include "workers/kernels/jpeg_idct.h"

_Static_assert(PF_SCAN_SLACK / 2 >= PF_LANE_COEFFICIENTS * PF_LONGEST_SYMBOL / 8,
               "a burst that starts in the first half of the slack must end within it");

static void skim(pf_lanes *lanes)
{
    pf_run_lanes(lanes, false);
}

static void decode(pf_lanes *lanes)
{
    pf_run_lanes(lanes, true);
}

static void choose_loops(pf_lanes *lanes, pf_simd simd)
{
    lanes->skim = skim;
    lanes->decode = decode;
#if defined(__x86_64__)
    if (simd != PF_SIMD_SCALAR) {
        lanes->skim = pf_lanes_skim_avx2;
        lanes->decode = pf_lanes_decode_avx2;
    }
#else
    (void)simd;
#endif
}

/* Wider tables decode more at a step, but a short scan would not repay the time to build them. */
static int choose_lookup_bits(size_t scan_size)
{
    if (scan_size < 12 * PF_KIB)
        return 9;
    return scan_size < 200 * PF_KIB ? 10 : PF_MOST_LOOKUP_BITS;
}

/* Builds a component's DC table as number `first`, and its AC table as the next. */
static bool build_tables(pf_lanes *lanes, int first, const pf_component *component)
{
    const pf_code_use dc_use = {.is_dc = true, .longest_value = PF_LONGEST_DC_VALUE};
    const pf_code_use ac_use = {.longest_value = PF_LONGEST_AC_VALUE};
    pf_code *dc = &lanes->codes[first];
    pf_code *ac = dc + 1;
    if (!pf_code_build(dc, component->dc_code, dc_use, lanes->lookup_bits) ||
        !pf_code_build(ac, component->ac_code, ac_use, lanes->lookup_bits))
        return false;
    pf_steps_build(&lanes->steps[first], dc, ac);
    return true;
}

static void describe_block(pf_lanes *lanes, int block, int dc_table)
{
    for (int i = 0; i < 64; i++) {
        lanes->table[block * 64 + i] = lanes->steps[dc_table + 1];
        lanes->place[block * 64 + i] = (uint16_t)(block * 64 + pf_idct_places[i]);
        lanes->room[block * 64 + i] = (uint8_t)(64 - i);
    }
    lanes->table[block * 64] = lanes->steps[dc_table];
}

bool pf_lanes_init(pf_lanes *lanes, const pf_frame *frame, const pf_scan *scan, pf_simd simd)
{
    lanes->data = scan->data;
    lanes->burst_mcus = PF_BURST_BLOCKS / frame->mcu_blocks;
    lanes->lookup_bits = choose_lookup_bits(frame->scan.size);
    choose_loops(lanes, simd);

    int dc_tables[PF_MOST_COMPONENTS] = {0};
    for (int i = 0; i < frame->component_count; i++) {
        const pf_component *component = &frame->components[i];
        bool shares = i > 0 && component->dc_code == component[-1].dc_code &&
                      component->ac_code == component[-1].ac_code;
        dc_tables[i] = shares ? dc_tables[i - 1] : 2 * i;
        if (!shares && !build_tables(lanes, dc_tables[i], component))
            return false;
    }
    for (int block = 0; block < PF_LANE_BLOCKS; block++) {
        int component = pf_frame_component_of(frame, block % frame->mcu_blocks);
        describe_block(lanes, block, dc_tables[component]);
    }
    return true;
}
