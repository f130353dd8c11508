/* Checks each level's float kernels against the scalar ones. */
#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/floats/floats.h"

enum { CASES = 3000, LONGEST = 70, MOST_TAPS = 9, SIDE = 24 };

typedef struct trial {
    pf_random random;
    const pf_float_kernels *kernels;
    size_t in_size, out_size;
    void *in, *out;
} trial;

static int below(trial *self, int limit)
{
    return (int)pf_random_below(&self->random, (uint64_t)limit);
}

static float any_fraction(trial *self)
{
    return (float)pf_random_unit(&self->random);
}

/* Random bits, which as floats are of every size, and now and then NaN. */
static void take_memory(trial *self, size_t in_size, size_t out_size)
{
    uint64_t seed = pf_random_bits(&self->random);
    self->in = guarded_alloc(self->in_size = in_size, seed);
    self->out = guarded_alloc(self->out_size = out_size, ~seed);
}

/* Most of them become numbers that can be told apart in a sum, and some of those are ties. */
static float *take_floats(trial *self, size_t in_count, size_t out_size)
{
    take_memory(self, in_count * sizeof(float), out_size);
    float *values = self->in;
    for (size_t i = 0; i < in_count; i++) {
        int kind = below(self, 64);
        if (kind > 1)
            values[i] = kind < 16 ? (float)below(self, 600) / 2 : any_fraction(self) * 8e4F - 5e3F;
        else if (kind == 1)
            values[i] = below(self, 2) ? -NAN : INFINITY;
    }
    return values;
}

static void try_load(trial *self)
{
    static const pinfeed_dtype dtypes[] = {PINFEED_U8, PINFEED_U16, PINFEED_I16, PINFEED_F32};
    pinfeed_dtype dtype = dtypes[below(self, 4)];
    int width = 1 + below(self, LONGEST), channels = 1 + below(self, below(self, 4) ? 14 : 64);
    int held = channels + (below(self, 4) == 0), stride = width + below(self, 3);
    take_memory(self, (size_t)width * held * pf_value_size(dtype),
                sizeof(float) * ((channels - 1) * stride + width));
    pf_image row = pf_image_packed_as(dtype, self->in, width, 1, held, 0);
    row.channels = channels;
    row.padded = false;
    if (below(self, 2)) {
        row.pixel_stride = row.channel_stride;
        row.channel_stride *= width;
    }
    if (below(self, 2)) {
        row.data += (width - 1) * row.pixel_stride;
        row.pixel_stride *= -1;
    }
    pf_band_map map;
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        map.scale[c] = any_fraction(self);
        map.bias[c] = any_fraction(self);
    }
    self->kernels->load((pf_float_rows){self->out, stride}, &row, &map);
}

static void try_merge(trial *self)
{
    int count = 1 + below(self, LONGEST), channels = 2 + below(self, 20);
    size_t values = (size_t)count * channels;
    float *from = take_floats(self, values, values * sizeof(float));
    self->kernels->merge(self->out, (pf_float_rows){from, count}, channels, count);
}

static void try_store(trial *self)
{
    static const pinfeed_dtype dtypes[] = {PINFEED_U8, PINFEED_U16, PINFEED_F16, PINFEED_BF16,
                                           PINFEED_F32};
    pinfeed_dtype dtype = dtypes[below(self, 5)];
    size_t count = below(self, 4) ? 1 + below(self, LONGEST) : 64;
    float *from = take_floats(self, count, count * pf_value_size(dtype));
    self->kernels->store(self->out, dtype, from, count, below(self, 2));
}

static void try_across(trial *self)
{
    enum { COUNT = 2 * PF_BLOCK };
    int length = 1 + below(self, LONGEST), taps = 1 + below(self, MOST_TAPS);
    int32_t first[COUNT];
    float weights[2 * MOST_TAPS][PF_BLOCK];
    for (int x = 0; x < COUNT; x++) {
        first[x] = below(self, length + taps + 1) - taps;
        for (int tap = 0; tap < taps; tap++)
            weights[x / PF_BLOCK * taps + tap][x % PF_BLOCK] =
                below(self, 4) ? any_fraction(self) : 0;
    }
    size_t stride = pf_align(length, PF_BLOCK), room = pf_across_room(length, taps) * sizeof(float);
    float *from =
        take_floats(self, stride * PF_ACROSS_ROWS, sizeof(float) * COUNT * PF_ACROSS_ROWS);
    pf_float_resize how = {{taps, first, (const float(*)[PF_BLOCK])weights}, length, COUNT};
    how.work = (float *)guarded_alloc(room, 0);
    self->kernels->across((pf_float_rows){self->out, COUNT},
                          (pf_float_rows){from, (ptrdiff_t)stride}, &how);
    guarded_free(how.work, room);
}

static void try_weigh(trial *self)
{
    int taps = 1 + below(self, MOST_TAPS);
    size_t count = (size_t)PF_BLOCK * (1 + below(self, 4));
    float *from = take_floats(self, count + taps - 1, count * sizeof(float));
    const float *rows[MOST_TAPS];
    float weights[MOST_TAPS];
    for (int tap = 0; tap < taps; tap++) {
        rows[tap] = from + tap;
        weights[tap] = any_fraction(self);
    }
    self->kernels->weigh(self->out, rows, weights, taps, count);
}

static void try_sample(trial *self)
{
    int32_t corners[LONGEST];
    float across[LONGEST], down[LONGEST];
    pf_float_points points = {
        1 + below(self, LONGEST), 1 << below(self, 3), SIDE, corners, across, down};
    for (int i = 0; i < points.count; i++) {
        corners[i] = below(self, SIDE - points.taps + 1) * SIDE;
        corners[i] += below(self, SIDE - points.taps + 1);
        across[i] = any_fraction(self);
        down[i] = any_fraction(self);
    }
    float *plane = take_floats(self, (size_t)SIDE * SIDE, points.count * sizeof(float));
    self->kernels->sample(self->out, plane, &points);
}

static bool check_case(pf_simd level, uint64_t seed)
{
    static void (*const tries[])(trial *) = {try_load,   try_load,  try_merge, try_store,
                                             try_across, try_weigh, try_sample};
    trial both[] = {{{pf_mix(seed)}, &pf_floats_scalar},
                    {{pf_mix(seed)}, pf_float_kernels_for(level)}};
    for (trial *each = both; each < both + 2; each++) {
        void (*attempt)(trial *) = tries[seed % PF_COUNT(tries)];
        attempt(each);
        /* Only storing promises which NaN it gives. */
        if (attempt != try_store)
            pf_floats_scalar.store(each->out, PINFEED_F32, each->out,
                                   each->out_size / sizeof(float), false);
    }
    bool same = memcmp(both[0].out, both[1].out, both[0].out_size) == 0;
    for (trial *each = both; each < both + 2; each++) {
        guarded_free(each->in, each->in_size);
        guarded_free(each->out, each->out_size);
    }
    return same;
}

int main(void)
{
    return check_levels("floats", CASES, check_case);
}
