/* Runs a draw's stages. The last one writes the destination; any before it write planes in the
 * scratch. Stages on u8 come first, then those on floats. */
#include "workers/transform/transform.h"

/* How many stages make an image. Those after them only paint on the destination. */
static int count_makers(const pf_draw *draw)
{
    int count = draw->stage_count;
    for (; count > 0; count--) {
        const pf_stage *last = &draw->stages[count - 1];
        if (!last->operation->paint || last->view.flip_x || last->view.flip_y)
            break;
    }
    return count;
}

/* Of one of the two buffers that all makers but the last write by turns. */
static size_t buffer_size(const pf_draw *draw, int makers, int turn)
{
    size_t size = 0;
    for (int i = turn; i < makers - 1; i += 2) {
        const pf_stage *stage = &draw->stages[i];
        size_t values = pf_rect_area(stage->view.rect) * stage->channels;
        size = PF_MAX(size, values * (stage->floats ? sizeof(float) : 1) + PF_PADDING);
    }
    return size;
}

size_t pf_stages_scratch(const pf_draw *draw)
{
    int makers = count_makers(draw);
    size_t kept =
        pf_arena_cost(buffer_size(draw, makers, 0)) + pf_arena_cost(buffer_size(draw, makers, 1));
    size_t working = 0;
    for (const pf_stage *stage = draw->stages; stage < draw->stages + draw->stage_count; stage++) {
        size_t needed = stage->operation->scratch(stage, stage->in_channels);
        working = PF_MAX(working, needed);
    }
    return pf_add(kept, working);
}

size_t pf_recipe_scratch(const pf_recipe *recipe, const pf_draw *draw)
{
    size_t kept = pf_arena_cost(sizeof(pf_writer_scratch));
    if (recipe->options.channels == 1 && !pf_is_deep(draw->depth.dtype))
        kept += pf_arena_cost(pf_rect_area(draw->region));
    if (pf_narrows_by_range(recipe))
        kept = pf_add(kept, pf_array_cost(pf_rect_area(draw->region), recipe->options.channels));
    return pf_add(kept, pf_stages_scratch(draw));
}

bool pf_draw_prefers_planes(const pf_draw *draw)
{
    return draw->stage_count > 0 && draw->stages->operation == &pf_resample_operation &&
           !draw->stages->floats && !draw->source.flip_x;
}

static pf_image with_channels(pf_image image, int channels, pf_arena *scratch)
{
    if (image.channels == channels)
        return image;
    if (channels == 3) {
        image.channels = 3;
        image.channel_stride = 0;
        return image;
    }
    uint8_t *gray = pf_must_take(scratch, (size_t)image.width * image.height);
    for (int y = 0; y < image.height; y++) {
        for (int x = 0; x < image.width; x++) {
            const uint8_t *red = image.data + y * image.row_stride + x * image.pixel_stride;
            gray[(size_t)y * image.width + x] =
                pf_luma(*red, red[image.channel_stride], red[2 * image.channel_stride]);
        }
    }
    return pf_image_planar(gray, image.width, image.height, 1);
}

/* A writer of planes in the scratch, and below, the image that it leaves there. */
static pf_writer planes_writer(const pf_writer *destination, void *planes, int width, int height,
                               pinfeed_dtype dtype)
{
    return (pf_writer){planes,          width, height,           dtype,
                       PINFEED_NCHW,    false, destination->ops, destination->scratch,
                       destination->map};
}

static pf_image written_by(const pf_writer *writer, int channels)
{
    ptrdiff_t size = pf_value_size(writer->dtype), row = size * writer->width;
    return (pf_image){writer->data, writer->width,        writer->height, channels,     row,
                      size,         row * writer->height, false,          writer->dtype};
}

static pf_image narrowed(const pf_recipe *recipe, pf_image image, const pf_writer *destination,
                         pf_arena *scratch)
{
    void *planes = pf_must_take(scratch, (size_t)image.width * image.height * image.channels);
    pf_writer writer = planes_writer(destination, planes, image.width, image.height, PINFEED_U8);
    pf_band_map map = pf_narrowing_map(recipe);
    pf_copy_floats(&writer, &(pf_float_input){image, &map, recipe->ops.floats});
    return written_by(&writer, image.channels);
}

float pf_float_fill(const pf_stage *stage, const pf_writer *out, int c)
{
    const pf_recipe_step *step = stage->step;
    return step->before.tensor ? (float)(step->fill[c] * step->later.scale[c] + step->later.bias[c])
                               : fmaf((float)step->fill[c], out->map->scale[c], out->map->bias[c]);
}

void pf_fill_floats(const pf_stage *stage, const pf_writer *out, pf_float_rows row)
{
    for (int c = 0; c < stage->channels; c++) {
        float block[PF_BLOCK], fill = pf_float_fill(stage, out, c);
        for (int i = 0; i < PF_BLOCK; i++)
            block[i] = fill;
        for (int x = 0; x < out->width; x += PF_BLOCK)
            memcpy(row.data + c * row.stride + x, block, sizeof block);
    }
}

static bool run_stage(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                      pf_arena scratch, pinfeed_error *err)
{
    const pf_operation *operation = stage->operation;
    if (operation->attempt)
        return operation->attempt(stage, &in->image, out, scratch, err);
    if (stage->floats)
        operation->apply_floats(stage, in, out, scratch);
    else
        operation->apply(stage, &in->image, out, scratch);
    return true;
}

/* Each stage's output takes the place of `in`. */
static bool run_makers(const pf_draw *draw, int makers, pf_float_input *in,
                       const pf_writer *destination, pf_arena scratch, pinfeed_error *err)
{
    void *buffers[2];
    int buffered = makers - 1;
    for (int i = 0; i < buffered; i++) {
        const pf_stage *stage = &draw->stages[i];
        if (i < 2)
            buffers[i] = pf_must_take(&scratch, buffer_size(draw, makers, i));
        pf_writer writer =
            planes_writer(destination, buffers[i % 2], stage->view.rect.width,
                          stage->view.rect.height, stage->floats ? PINFEED_F32 : PINFEED_U8);
        if (!run_stage(stage, in, &writer, scratch, err))
            return false;
        in->image = written_by(&writer, stage->channels);
        in->image.padded = true;
        in->map = stage->floats ? &destination->ops->no_map : in->map;
    }
    if (makers > 0)
        return run_stage(&draw->stages[buffered], in, destination, scratch, err);
    if (draw->all_floats)
        pf_copy_floats(destination, in);
    else
        pf_write(destination, 0, &in->image);
    return true;
}

bool pf_run_stages(const pf_draw *draw, pf_image region, const pf_writer *out, pf_arena scratch,
                   pinfeed_error *err)
{
    pf_float_input in = {.map = out->map, .kernels = out->ops->floats};
    if (pf_rect_area(draw->region))
        in.image = pf_image_flip(region, draw->source.flip_x, draw->source.flip_y);
    else
        in.image = (pf_image){.channels = draw->stage_count ? draw->stages->in_channels : 0};
    int makers = count_makers(draw);
    bool made = run_makers(draw, makers, &in, out, scratch, err);
    for (int i = makers; made && i < draw->stage_count; i++)
        draw->stages[i].operation->paint(&draw->stages[i], out);
    return made;
}

bool pf_recipe_apply(const pf_recipe *recipe, const pf_draw *draw, const pf_image *pixels,
                     pf_arena scratch, const pf_destination *out, pinfeed_error *err)
{
    const pf_recipe_options *options = &recipe->options;
    pf_band_map map;
    if (draw->all_floats)
        map = pf_stages_map(recipe, draw->depth);
    pf_writer destination = {
        .data = out->data,
        .width = draw->width,
        .height = draw->height,
        .dtype = out->before_map ? PINFEED_U8 : options->dtype,
        .layout = out->before_map ? PINFEED_NHWC : options->layout,
        .stream = out->cold,
        .ops = &recipe->ops,
        .scratch = pf_must_take(&scratch, sizeof(pf_writer_scratch)),
        .map = draw->all_floats ? &map : &recipe->ops.band_map,
    };
    pf_image region = {0};
    if (pf_rect_area(draw->region))
        region = with_channels(*pixels, options->channels, &scratch);
    if (region.data && pf_narrows_by_range(recipe))
        region = narrowed(recipe, region, &destination, &scratch);
    bool made = pf_run_stages(draw, region, &destination, scratch, err);
    if (out->cold && !out->unfenced)
        pf_store_fence();
    return made;
}
