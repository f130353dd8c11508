#include "workers/codec/baseline/codebook.h"

static bool add_codes(pf_codebook *book, const pf_component *component)
{
    const pf_code_use dc = {.is_dc = true, .longest_value = PF_LONGEST_DC_VALUE};
    const pf_code_use ac = {.longest_value = PF_LONGEST_AC_VALUE};
    pf_code *codes = &book->codes[book->count];
    book->count += 2;
    return pf_code_build(&codes[0], component->dc_code, dc) &&
           pf_code_build(&codes[1], component->ac_code, ac);
}

/* A wider table takes in more at a step, but it takes longer to build, and more of the cache. So
 * the widest go to the AC codes, which have most of the symbols. */
static void place_tables(pf_codebook *book, const pf_frame *frame)
{
    size_t size = frame->scan.size;
    int widest = PF_MOST_LOOKUP_BITS - (size < 16 * PF_KIB) - (size < 8 * PF_KIB);
    int start = 0;
    for (int i = 0; i < book->count; i++) {
        int bits = i % 2 == 0 ? widest - 2 : widest;
        book->tables[i] = (pf_table)(start + 64 - bits);
        start += 64 + (1 << bits);
    }
}

bool pf_codebook_init(pf_codebook *book, const pf_frame *frame)
{
    uint8_t of_component[PF_MOST_COMPONENTS] = {0};
    book->count = 0;
    for (int i = 0; i < frame->component_count; i++) {
        const pf_component *component = &frame->components[i];
        bool shares = i > 0 && component->dc_code == component[-1].dc_code &&
                      component->ac_code == component[-1].ac_code;
        if (!shares && !add_codes(book, component))
            return false;
        of_component[i] = (uint8_t)(book->count - 2);
    }
    for (int block = 0; block < PF_LANE_BLOCKS; block++)
        book->of_block[block] =
            of_component[pf_frame_component_of(frame, block % frame->mcu_blocks)];
    place_tables(book, frame);
    return true;
}
