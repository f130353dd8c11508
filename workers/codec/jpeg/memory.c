#include "workers/codec/jpeg/memory.h"

#include <string.h>

#include <jerror.h>

/* The decoder's modules, its Huffman, quantisation and colour tables, and what creating it takes
 * from malloc. */
enum { FIXED_BYTES = 48 << 10 };

static void *take(j_common_ptr decoder, int pool, size_t size)
{
    (void)pool;
    void *memory = pf_arena_take(decoder->client_data, size);
    if (!memory)
        ERREXIT1(decoder, JERR_OUT_OF_MEMORY, 0);
    return memory;
}

/* libjpeg's SIMD code counts on rows being aligned, and rounded up to 64 bytes. */
static JSAMPARRAY take_sample_rows(j_common_ptr decoder, int pool, JDIMENSION width,
                                   JDIMENSION height)
{
    JSAMPARRAY rows = take(decoder, pool, height * sizeof(JSAMPROW));
    for (JDIMENSION y = 0; y < height; y++)
        rows[y] = take(decoder, pool, width);
    return rows;
}

static JBLOCKARRAY take_block_rows(j_common_ptr decoder, int pool, JDIMENSION width,
                                   JDIMENSION height)
{
    JBLOCKARRAY rows = take(decoder, pool, height * sizeof(JBLOCKROW));
    for (JDIMENSION y = 0; y < height; y++)
        rows[y] = take(decoder, pool, width * sizeof(JBLOCK));
    return rows;
}

/* A "virtual" array may live on disk. Ours is its rows, in memory from the start. */
static jvirt_barray_ptr request_blocks(j_common_ptr decoder, int pool, boolean zeroed,
                                       JDIMENSION width, JDIMENSION height, JDIMENSION window)
{
    (void)window;
    JBLOCKARRAY rows = take_block_rows(decoder, pool, width, height);
    for (JDIMENSION y = 0; zeroed && y < height; y++)
        memset(rows[y], 0, width * sizeof(JBLOCK));
    return (jvirt_barray_ptr)rows;
}

static JBLOCKARRAY access_blocks(j_common_ptr decoder, jvirt_barray_ptr array, JDIMENSION first_row,
                                 JDIMENSION count, boolean writable)
{
    (void)decoder, (void)count, (void)writable;
    return (JBLOCKARRAY)array + first_row;
}

/* The methods left alone free what creation took, or serve colour quantisation, which is off. */
void pf_jpeg_use_arena(j_decompress_ptr decoder, pf_arena *arena)
{
    decoder->client_data = arena;
    decoder->mem->alloc_small = take;
    decoder->mem->alloc_large = take;
    decoder->mem->alloc_sarray = take_sample_rows;
    decoder->mem->alloc_barray = take_block_rows;
    decoder->mem->request_virt_barray = request_blocks;
    decoder->mem->access_virt_barray = access_blocks;
}

size_t pf_jpeg_memory_bound(const pf_jpeg_outline *outline, int shrink)
{
    size_t mcus_across = pf_div_up(outline->width, DCTSIZE * outline->max_sampling.x);
    size_t mcus_down = pf_div_up(outline->height, DCTSIZE * outline->max_sampling.y);
    size_t block_side = DCTSIZE / shrink;

    /* Each component has a row of MCUs, two row groups of context, and one upsampled. */
    size_t rows = (block_side + 3) * outline->max_sampling.y;
    size_t row_bytes = pf_arena_cost(mcus_across * outline->max_sampling.x * block_side);
    size_t total = FIXED_BYTES + outline->components * rows * (row_bytes + 4 * sizeof(JSAMPROW));

    /* With several scans, every coefficient is kept, whatever the region and the scale. */
    for (int i = 0; outline->multi_scan && i < outline->components; i++) {
        size_t across = mcus_across * outline->sampling[i].x;
        size_t down = mcus_down * outline->sampling[i].y;
        total += pf_arena_cost(down * sizeof(JBLOCKROW)) + down * across * sizeof(JBLOCK);
    }
    return total;
}
