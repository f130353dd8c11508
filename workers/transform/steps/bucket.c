/* Bucket: scales an image until it covers its batch's bucket, and crops what is left over. */
#include "workers/transform/transform.h"

enum { INTERPOLATION, RANDOM_CROP, ANTIALIAS };

typedef struct bucket_arguments {
    int width, height;
    pf_filter filter;
    bool random_crop;
} bucket_arguments;

static bool read_bucket(const pf_call *call, void *arguments, pf_flow *flow)
{
    bucket_arguments *bucket = arguments;
    if (!flow->bucket)
        return pf_fail_at(
            call->scanner, call->name.start,
            "Bucket has no sizes; set buckets to a side such as 512, or a list of sizes");
    flow->width = bucket->width = flow->bucket->width;
    flow->height = bucket->height = flow->bucket->height;
    flow->floats |= flow->tensor;
    flow->traits |= PF_FILLS_BUCKET;
    return pf_read_filter(call, INTERPOLATION, ANTIALIAS, flow, &bucket->filter, NULL) &&
           pf_read_bool(call, RANDOM_CROP, &bucket->random_crop);
}

/* The side that goes with `fitted` at the aspect ratio of `side` to `other`; a half rounds up. */
static int64_t in_proportion(int side, int other, int fitted)
{
    return (2 * (int64_t)side * fitted + other) / (2 * (int64_t)other);
}

static int crop_start(const bucket_arguments *bucket, pf_random *random, int64_t spare)
{
    return bucket->random_crop ? (int)pf_random_below(random, spare + 1) : (int)(spare / 2);
}

static bool draw_bucket(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    const bucket_arguments *bucket = step->arguments;
    int64_t width = PF_MAX(in_proportion(draw->width, draw->height, bucket->height), bucket->width);
    int64_t height =
        PF_MAX(in_proportion(draw->height, draw->width, bucket->width), bucket->height);
    if (width > PF_MAX_SIDE || height > PF_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "a %dx%d image is too thin to cover a bucket",
                       draw->width, draw->height);
    pf_draw_resize(draw, step, (int)width, (int)height, bucket->filter);
    pf_rect kept = {.width = bucket->width, .height = bucket->height};
    kept.x = crop_start(bucket, random, width - bucket->width);
    kept.y = crop_start(bucket, random, height - bucket->height);
    pf_draw_crop(draw, kept);
    return true;
}

const pf_transform pf_bucket = {
    .name = "Bucket",
    .parameters = {"interpolation", "random_crop", "antialias"},
    .arguments_size = sizeof(bucket_arguments),
    .read = read_bucket,
    .draw = draw_bucket,
    .moves_pixels = true,
};
