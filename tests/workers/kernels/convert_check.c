/* Checks each level's conversion and blending kernels against the scalar ones. Both outputs start
 * as the same noise and are compared whole, so a stray store shows. */
#include "workers/kernels/convert.h"

#include <stdio.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/kernels/blend.h"

enum { WIDEST = 200, CASES = 4 * WIDEST };

typedef struct buffers {
    uint8_t *in, *out, *expected;
    size_t in_bytes, out_bytes;
} buffers;

static buffers make_buffers(size_t in_bytes, size_t out_bytes, pf_random *random)
{
    return (buffers){guarded_alloc(in_bytes, pf_random_bits(random)), guarded_alloc(out_bytes, 1),
                     guarded_alloc(out_bytes, 1), in_bytes, out_bytes};
}

static bool compare_and_free(buffers made)
{
    bool same = memcmp(made.out, made.expected, made.out_bytes) == 0;
    guarded_free(made.in, made.in_bytes);
    guarded_free(made.out, made.out_bytes);
    guarded_free(made.expected, made.out_bytes);
    return same;
}

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

static bool check_planes(const pf_convert_kernels *kernels, int width, bool packed, bool mirrored,
                         pf_random *random)
{
    int height = 1 + below(random, 3);
    int channels = packed || below(random, 2) ? 3 : 1;
    int step = packed ? 3 : 1;
    int gap = below(random, 5);
    ptrdiff_t row = width * step + gap;
    ptrdiff_t out_row = width + gap;
    buffers made = make_buffers(row * height * channels / step - gap,
                                out_row * height * channels - gap, random);
    pf_image image = {made.in, width, height, channels, row, step, packed ? 1 : row * height};
    if (mirrored) {
        image.data += (width - 1) * step;
        image.pixel_stride = -step;
    }
    pf_convert_scalar.copy(&(pf_planes){made.expected, out_row, out_row * height}, &image);
    pf_to_planes(kernels, &(pf_planes){made.out, out_row, out_row * height}, &image);
    return compare_and_free(made);
}

static bool check_merge(const pf_convert_kernels *kernels, size_t count, pf_random *random)
{
    size_t plane = count + below(random, 5);
    buffers made = make_buffers(2 * plane + count, 3 * count, random);
    pf_convert_scalar.merge(made.expected, made.in, plane, count);
    kernels->merge(made.out, made.in, plane, count);
    return compare_and_free(made);
}

/* Of any size from below f16's subnormals to beyond its largest. Few digits make ties to round. */
static float any_float(pf_random *random)
{
    int digits = below(random, 2) ? 5 : 24;
    return ldexpf((float)(below(random, 2 << digits) - (1 << digits)),
                  below(random, 44) - 32 - digits);
}

static bool check_store(pf_store_kernel *kernel, pf_store_kernel *scalar, size_t element,
                        size_t count, pf_random *random)
{
    pf_run_map map;
    for (size_t i = 0; i < PF_COUNT(map.scale); i++) {
        map.scale[i] = i < 3 ? any_float(random) : map.scale[i - 3];
        map.bias[i] = i < 3 ? any_float(random) : map.bias[i - 3];
    }
    /* An element to spare moves the start off the alignment that streaming needs. */
    buffers made = make_buffers(count, (count + (below(random, 4) == 0)) * element, random);
    scalar(made.expected, made.in, count, &map, false);
    kernel(made.out, made.in, count, &map, below(random, 4) != 0);
    pf_store_fence();
    return compare_and_free(made);
}

static bool check_blend(pf_simd level, pinfeed_dtype dtype, size_t count, pf_random *random)
{
    size_t bytes = count * (dtype == PINFEED_F32 ? 4 : 2);
    buffers made = make_buffers(bytes, bytes, random);
    for (size_t i = 0; i < count; i++) {
        pf_store_float(made.in, i, any_float(random), dtype);
        pf_store_float(made.out, i, any_float(random), dtype);
    }
    memcpy(made.expected, made.out, bytes);
    float own = below(random, 2) ? 0.5F : (float)pf_random_unit(random);
    pf_blend_kernel_for(PF_SIMD_SCALAR, dtype)(made.expected, made.in, count, own, 1 - own);
    pf_blend_kernel_for(level, dtype)(made.out, made.in, count, own, 1 - own);
    return compare_and_free(made);
}

/* The name of a kernel that differs, or NULL. */
static const char *check_width(const pf_convert_kernels *kernels, int width, pf_random *random)
{
    const pf_convert_kernels *scalar = &pf_convert_scalar;
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        if (!check_planes(kernels, width, true, mirrored, random))
            return "split";
        if (!check_planes(kernels, width, false, mirrored, random))
            return "copy";
    }
    if (!check_merge(kernels, width, random))
        return "merge";
    if (!check_store(kernels->store_u8, scalar->store_u8, 1, width, random))
        return "store_u8";
    if (!check_store(kernels->store_f16, scalar->store_f16, 2, width, random))
        return "store_f16";
    if (!check_store(kernels->store_bf16, scalar->store_bf16, 2, width, random))
        return "store_bf16";
    if (!check_store(kernels->store_f32, scalar->store_f32, 4, width, random))
        return "store_f32";
    return NULL;
}

static bool equals_scalar(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    int width = 1 + (int)(seed % WIDEST);
    const char *wrong = check_width(pf_convert_kernels_for(level), width, &random);
    static const pinfeed_dtype floats[] = {PINFEED_F16, PINFEED_BF16, PINFEED_F32};
    if (!check_blend(level, floats[seed % PF_COUNT(floats)], width, &random))
        wrong = "blend";
    if (wrong)
        printf("convert: %s is wrong at width %d\n", wrong, width);
    return !wrong;
}

int main(void)
{
    return check_levels("convert", CASES, equals_scalar);
}
