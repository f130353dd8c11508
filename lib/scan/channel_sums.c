#include "lib/scan/channel_sums.h"

#include "workers/base/size.h"

/* Bytes are summed in lanes, by a loop of fixed length that compilers turn into SIMD. With a
 * multiple of three, each lane keeps to one channel. */
enum { LANES = 48, MOST_STEPS = 1 << 16 };
_Static_assert(MOST_STEPS <= UINT32_MAX / (255 * 255), "a lane's squares fit its 32 bits");

static void add_bytes(const uint8_t *bytes, size_t size, uint64_t sums[3], uint64_t squares[3])
{
    uint32_t lane_sums[LANES] = {0};
    uint32_t lane_squares[LANES] = {0};
    for (; size >= LANES; bytes += LANES, size -= LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            lane_sums[lane] += bytes[lane];
            lane_squares[lane] += (uint16_t)(bytes[lane] * bytes[lane]);
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t rest = lane < size ? bytes[lane] : 0;
        sums[lane % 3] += lane_sums[lane] + rest;
        squares[lane % 3] += lane_squares[lane] + rest * rest;
    }
}

static void merge_thirds(uint64_t totals[3])
{
    totals[0] = totals[1] = totals[2] = totals[0] + totals[1] + totals[2];
}

void pf_sum_channels(pf_image image, uint64_t sums[3], uint64_t squares[3])
{
    const size_t piece = (size_t)LANES * MOST_STEPS;
    size_t row_bytes = (size_t)image.width * (size_t)image.channels;
    for (int channel = 0; channel < 3; channel++)
        sums[channel] = squares[channel] = 0;
    for (int y = 0; y < image.height; y++) {
        const uint8_t *row = image.data + y * image.row_stride;
        for (size_t at = 0; at < row_bytes; at += piece)
            add_bytes(row + at, PF_MIN(row_bytes - at, piece), sums, squares);
    }
    if (image.channels == 1) {
        merge_thirds(sums);
        merge_thirds(squares);
    }
}
