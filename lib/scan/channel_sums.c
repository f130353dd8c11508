#include "lib/scan/channel_sums.h"

#include <math.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/codec/values.h"

/* Bytes are summed in lanes, by a loop of fixed length that compilers turn into SIMD. If the
 * channels divide their number, each lane keeps to one channel. */
enum { LANES = 48, MOST_STEPS = 1 << 16 };
_Static_assert(MOST_STEPS <= UINT32_MAX / (255 * 255), "a lane's squares fit its 32 bits");

typedef struct lanes {
    uint32_t sums[LANES], squares[LANES];
    uint8_t least[LANES], most[LANES];
} lanes;

static inline void add_byte(lanes *restrict totals, size_t lane, uint8_t byte)
{
    totals->sums[lane] += byte;
    totals->squares[lane] += (uint16_t)(byte * byte);
    totals->least[lane] = PF_MIN(totals->least[lane], byte);
    totals->most[lane] = PF_MAX(totals->most[lane], byte);
}

static void add_bytes(const uint8_t *bytes, size_t size, int channels, pf_channel_sums *sums)
{
    lanes totals = {0};
    memset(totals.least, UINT8_MAX, LANES);
    size_t used = PF_MIN(size, LANES);
    for (; size >= LANES; bytes += LANES, size -= LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            add_byte(&totals, lane, bytes[lane]);
    }
    for (size_t lane = 0; lane < size; lane++)
        add_byte(&totals, lane, bytes[lane]);
    for (size_t first = 0; first < used; first += channels) {
        for (int c = 0; c < channels; c++) {
            sums[c].level_sum += totals.sums[first + c];
            sums[c].level_sum_of_squares += totals.squares[first + c];
            sums[c].least = PF_MIN(sums[c].least, totals.least[first + c]);
            sums[c].most = PF_MAX(sums[c].most, totals.most[first + c]);
        }
    }
}

static void sum_bytes(pf_image image, pf_channel_sums *sums)
{
    const size_t piece = (size_t)LANES * MOST_STEPS;
    size_t row_bytes = (size_t)image.width * (size_t)image.channels;
    for (int y = 0; y < image.height; y++) {
        const uint8_t *row = image.data + y * image.row_stride;
        for (size_t at = 0; at < row_bytes; at += piece)
            add_bytes(row + at, PF_MIN(row_bytes - at, piece), image.channels, sums);
    }
    for (int c = 0; c < image.channels; c++) {
        sums[c].sum = (double)sums[c].level_sum;
        sums[c].sum_of_squares = (double)sums[c].level_sum_of_squares;
    }
}

/* Of one channel. Returns how many of its values are finite. */
static int add_row(pf_image image, const uint8_t *at, double to_level, pf_channel_sums *sums)
{
    pf_channel_sums totals = *sums;
    int finite = 0;
    for (int x = 0; x < image.width; x++, at += image.pixel_stride) {
        double value = pf_value_at(at, image.dtype);
        if (!isfinite(value))
            continue;
        int64_t level = (int64_t)PF_CLAMP(value * to_level, 0, UINT8_MAX);
        totals.sum += value;
        totals.sum_of_squares += value * value;
        totals.least = PF_MIN(totals.least, value);
        totals.most = PF_MAX(totals.most, value);
        totals.level_sum += level;
        totals.level_sum_of_squares += level * level;
        finite++;
    }
    *sums = totals;
    return finite;
}

static void sum_values(pf_image image, double white, pf_channel_sums *sums)
{
    int64_t finite[PF_MAX_CHANNELS] = {0};
    for (int y = 0; y < image.height; y++) {
        for (int c = 0; c < image.channels; c++)
            finite[c] +=
                add_row(image, image.data + y * image.row_stride + c * image.channel_stride,
                        white ? 256 / (white + 1) : 1, &sums[c]);
    }
    for (int c = 0; c < image.channels; c++) {
        double weight = (double)image.width * image.height / (double)PF_MAX(finite[c], 1);
        sums[c].sum *= weight;
        sums[c].sum_of_squares *= weight;
    }
}

void pf_sum_channels(pf_image image, double white, pf_channel_sums *sums)
{
    for (int c = 0; c < image.channels; c++)
        sums[c] = (pf_channel_sums){.least = INFINITY, .most = -INFINITY};
    if (!pf_is_deep(image.dtype) && LANES % image.channels == 0)
        sum_bytes(image, sums);
    else
        sum_values(image, white, sums);
}
