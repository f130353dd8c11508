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

/* How many stages write to the scratch. */
static int count_buffered(const pf_draw *draw)
{
    int makers = count_makers(draw);
    return makers - (makers > 0 && !draw->stages[makers - 1].floats);
}

/* Of one of the two buffers that the stages write by turns. */
static size_t buffer_size(const pf_draw *draw, int turn)
{
    size_t size = 0;
    for (int i = turn, end = count_buffered(draw); i < end; i += 2) {
        const pf_stage *stage = &draw->stages[i];
        size_t values = pf_rect_area(stage->view.rect) * stage->channels;
        size = PF_MAX(size, values * (stage->floats ? sizeof(float) : 1) + PF_PADDING);
    }
    return size;
}

size_t pf_stages_scratch(const pf_draw *draw)
{
    size_t kept = pf_arena_cost(buffer_size(draw, 0)) + pf_arena_cost(buffer_size(draw, 1));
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
    if (recipe->options.channels == 1)
        kept += pf_arena_cost(pf_rect_area(draw->region));
    return pf_add(kept, pf_stages_scratch(draw));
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

void pf_read_floats(const pf_float_input *input, int c, int y, float *to)
{
    const pf_image image = input->image;
    if (input->planes) {
        size_t row = (size_t)c * image.height + y;
        memcpy(to, input->planes + row * image.width, image.width * sizeof *to);
        return;
    }
    const pf_pixel_ops *ops = input->ops;
    uint8_t levels[3][PF_WRITER_PIXELS];
    for (int x = 0; x < image.width; x += PF_WRITER_PIXELS) {
        pf_image part =
            pf_image_crop(image, (pf_rect){x, y, PF_MIN(image.width - x, PF_WRITER_PIXELS), 1});
        pf_to_planes(ops->convert, &(pf_planes){(uint8_t *)levels, 0, PF_WRITER_PIXELS}, &part);
        ops->convert->store_f32(to + x, levels[c], part.width, &ops->plane_maps[c], false);
    }
}

static bool run_stage(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                      pf_arena scratch, pinfeed_error *err)
{
    if (stage->operation->attempt)
        return stage->operation->attempt(stage, in, out, scratch, err);
    stage->operation->apply(stage, in, out, scratch);
    return true;
}

static bool run_makers(const pf_draw *draw, pf_image image, const pf_writer *destination,
                       pf_arena scratch, pinfeed_error *err)
{
    const float *floats = NULL;
    void *buffers[2];
    int buffered = count_buffered(draw);
    for (int i = 0; i < buffered; i++) {
        const pf_stage *stage = &draw->stages[i];
        pf_rect size = stage->view.rect;
        if (i < 2)
            buffers[i] = pf_must_take(&scratch, buffer_size(draw, i));
        void *planes = buffers[i % 2];
        if (stage->floats) {
            pf_float_input input = {floats, image, destination->ops};
            stage->operation->apply_floats(stage, &input, planes, scratch);
            floats = planes;
        } else {
            pf_writer writer = {planes,       size.width, size.height,      PINFEED_U8,
                                PINFEED_NCHW, false,      destination->ops, destination->scratch};
            if (!run_stage(stage, &image, &writer, scratch, err))
                return false;
        }
        image = pf_image_planar(planes, size.width, size.height, stage->channels);
        image.padded = true;
    }
    if (buffered < count_makers(draw))
        return run_stage(&draw->stages[buffered], &image, destination, scratch, err);
    if (floats)
        pf_write_floats(destination, floats, image.channels);
    else
        pf_write(destination, 0, &image);
    return true;
}

bool pf_run_stages(const pf_draw *draw, pf_image region, const pf_writer *out, pf_arena scratch,
                   pinfeed_error *err)
{
    pf_image image = {.channels = draw->stage_count ? draw->stages->in_channels : 0};
    if (pf_rect_area(draw->region))
        image = pf_image_flip(region, draw->source.flip_x, draw->source.flip_y);
    bool made = run_makers(draw, image, out, scratch, err);
    for (int i = count_makers(draw); made && i < draw->stage_count; i++)
        draw->stages[i].operation->paint(&draw->stages[i], out);
    return made;
}

bool pf_recipe_apply(const pf_recipe *recipe, const pf_draw *draw, const pf_image *pixels,
                     pf_arena scratch, const pf_destination *out, pinfeed_error *err)
{
    const pf_recipe_options *options = &recipe->options;
    pf_writer destination = {
        .data = out->data,
        .width = draw->width,
        .height = draw->height,
        .dtype = out->before_map ? PINFEED_U8 : options->dtype,
        .layout = out->before_map ? PINFEED_NHWC : options->layout,
        .stream = out->cold,
        .ops = &recipe->ops,
        .scratch = pf_must_take(&scratch, sizeof(pf_writer_scratch)),
    };
    pf_image region = {0};
    if (pf_rect_area(draw->region))
        region = with_channels(*pixels, options->channels, &scratch);
    bool made = pf_run_stages(draw, region, &destination, scratch, err);
    if (out->cold && !out->unfenced)
        pf_store_fence();
    return made;
}
