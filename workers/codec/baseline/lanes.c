#include "workers/codec/baseline/lanes.h"

#include "workers/codec/baseline/lanes_loop.h"
#include "workers/kernels/jpeg_idct.h"

static void run(pf_lanes *lanes)
{
    pf_run_lanes(lanes);
}

static void describe_block(pf_lanes *lanes, int block, pf_table dc_table, pf_table ac_table)
{
    uint8_t places[64];
    memcpy(places, pf_idct_places, sizeof places);
    for (int i = 0; i < 64; i++) {
        lanes->table[block * 64 + i] = ac_table;
        lanes->place[block * 64 + i] = (uint16_t)(block * 64 + places[i]);
    }
    lanes->table[block * 64] = dc_table;
}

void pf_lanes_init(pf_lanes *lanes, const pf_codebook *book, const pf_scan *scan, pf_simd simd)
{
    lanes->book = book;
    lanes->data = scan->data;
    lanes->run = run;
#if defined(__x86_64__)
    if (simd != PF_SIMD_SCALAR)
        lanes->run = pf_lanes_run_avx2;
#else
    (void)simd;
#endif
    for (int i = 0; i < book->count; i += 2)
        pf_steps_build(lanes->steps, &book->tables[i], &book->codes[i]);
    for (int block = 0; block < PF_LANE_BLOCKS; block++) {
        const pf_table *tables = &book->tables[book->of_block[block]];
        describe_block(lanes, block, tables[0], tables[1]);
    }
}
