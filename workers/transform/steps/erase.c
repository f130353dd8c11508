/* RandomErasing: torchvision's, and timm's. */
#include "workers/transform/transform.h"

enum { P, SCALE, RATIO, VALUE, INPLACE };
enum { ATTEMPTS = 10 };

typedef struct erase_arguments {
    double chance;
    pf_range scale;
    pf_log_range ratio;
    double value[3];
    bool noisy;
} erase_arguments;

/* A run of one channel's values in the output. */
typedef struct run {
    size_t at; /* in elements */
    ptrdiff_t step;
    int count;
} run;

static void fill_run(const pf_writer *out, run values, float value)
{
    ptrdiff_t step = values.step;
    union {
        float whole;
        uint16_t word;
        uint8_t byte;
    } cast = {0};
    pf_store_value(&cast, 0, value, out->dtype);
    if (out->dtype == PINFEED_U8) {
        uint8_t *to = (uint8_t *)out->data + values.at;
        for (int i = 0; i < values.count; i++)
            to[i * step] = cast.byte;
    } else if (out->dtype == PINFEED_F32) {
        float *to = (float *)out->data + values.at;
        for (int i = 0; i < values.count; i++)
            to[i * step] = cast.whole;
    } else {
        uint16_t *to = (uint16_t *)out->data + values.at;
        for (int i = 0; i < values.count; i++)
            to[i * step] = cast.word;
    }
}

/* A row's noise starts at the box's left edge, wherever a later crop puts the run's. */
static void fill_with_noise(const pf_writer *out, run values, const pf_stage *stage, int c,
                            float mean, pf_rect row)
{
    const pf_erase *erase = &stage->erase;
    float spread = (float)stage->step->later.scale[c];
    pf_random random = {pf_subkey(erase->key, (uint64_t)row.y * PF_MAX(stage->channels, 3) + c)};
    enum { AT_ONCE = 256 };
    float noise[AT_ONCE] = {0};
    for (int start = erase->box.x - row.x; start < values.count; start += AT_ONCE) {
        int count = PF_MIN(values.count - start, AT_ONCE);
        /* A quarter of the tries fail, which a branch would mispredict: they are written over. */
        for (int i = 0; i < count;) {
            pf_normal_try next = pf_try_normal(&random);
            noise[i] = (float)next.value;
            i += next.kept;
        }
        for (int i = PF_MAX(-start, 0); i < count; i++)
            pf_store_float(out->data, values.at + (start + i) * values.step,
                           noise[i] * spread + mean, out->dtype);
    }
}

/* Where channel `c` of a piece of the input's row lies in the output. */
static run place(const pf_stage *stage, const pf_writer *out, int c, pf_rect row)
{
    const pf_view *view = &stage->view;
    int x = row.x - view->rect.x;
    int y = row.y - view->rect.y;
    size_t pixel = (size_t)(view->flip_y ? out->height - 1 - y : y) * out->width +
                   (view->flip_x ? out->width - 1 - x : x);
    ptrdiff_t step = view->flip_x ? -1 : 1;
    if (out->layout == PINFEED_NCHW)
        return (run){c * pf_rect_area(view->rect) + pixel, step, row.width};
    return (run){pixel * stage->channels + c, step * stage->channels, row.width};
}

/* In the output's units. The stage itself has room for only three values. */
static float value_of(const pf_stage *stage, const pf_writer *out, int c)
{
    const pf_erase *erase = &stage->erase;
    if (!stage->floats) {
        const pf_run_map *map = &out->ops->plane_maps[c];
        uint8_t level = (uint8_t)erase->value[c];
        return out->dtype == PINFEED_U8 ? (float)level
                                        : pf_map_pixel(level, map->scale[0], map->bias[0]);
    }
    if (!erase->coloured)
        return pf_float_fill(stage, out, c);
    if (c < 3)
        return erase->value[c];
    const pf_affine *later = &stage->step->later;
    double normal = pf_random_normal(&(pf_random){pf_subkey(erase->key, c)});
    return (float)(normal * later->scale[c] + later->bias[c]);
}

static void paint(const pf_stage *stage, const pf_writer *out)
{
    const pf_erase *erase = &stage->erase;
    pf_rect box = erase->box, view = stage->view.rect;
    int left = PF_MAX(box.x, view.x);
    int right = PF_MIN(box.x + box.width, view.x + view.width);
    int bottom = PF_MIN(box.y + box.height, view.y + view.height);
    if (out->stream)
        pf_store_fence();
    for (int c = 0; left < right && c < stage->channels; c++) {
        float value = value_of(stage, out, c);
        for (pf_rect row = {left, PF_MAX(box.y, view.y), right - left, 1}; row.y < bottom;
             row.y++) {
            if (erase->noisy)
                fill_with_noise(out, place(stage, out, c, row), stage, c, value, row);
            else
                fill_run(out, place(stage, out, c, row), value);
        }
    }
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    (void)stage, (void)channels;
    return 0;
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    (void)scratch;
    pf_image view = pf_image_view(stage, *in);
    pf_write(out, 0, &view);
    paint(stage, out);
}

static void apply_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                         pf_arena scratch)
{
    (void)scratch;
    pf_copy_floats(out, &(pf_float_input){pf_image_view(stage, in->image), in->map, in->kernels});
    paint(stage, out);
}

const pf_operation pf_erase_operation = {
    pf_needs_view, scratch_size, apply, apply_floats, .paint = paint, .moves_no_pixel = true,
};

/* v2 prints every argument, except for a value that is "random". */
static bool may_hide_noise(const pf_call *call)
{
    return !pf_is_given(call, VALUE) && pf_is_given(call, P) && pf_is_given(call, SCALE) &&
           pf_is_given(call, RATIO) && pf_is_given(call, INPLACE);
}

static bool read_value(const pf_call *call, const pf_flow *flow, erase_arguments *erase)
{
    const pf_value *value = &call->values[VALUE];
    if (may_hide_noise(call))
        return pf_fail_unprinted(call, VALUE,
                                 "v2 does not print it when it is 'random', so add value='random' "
                                 "or value=0");
    if (value->kind != PF_VALUE_WORD)
        return pf_read_fill(call, VALUE, flow, erase->value);
    erase->noisy = true;
    if (!pf_text_resembles(value->word, "random"))
        return pf_fail_argument(call, VALUE, "numbers, or 'random'");
    return flow->tensor || pf_fail_argument(call, VALUE, "from 0 to 255 before ToTensor");
}

static bool read_erasing(const pf_call *call, void *arguments, pf_flow *flow)
{
    erase_arguments *erase = arguments;
    erase->chance = 0.5;
    erase->scale = (pf_range){0.02, 0.33};
    erase->ratio = (pf_log_range){0.3, 3.3};
    bool inplace;
    flow->floats |= flow->tensor;
    return pf_read_number(call, P, 0, 1, &erase->chance) &&
           pf_read_range(call, SCALE, 0, 1, &erase->scale) &&
           pf_read_log_range(call, RATIO, &erase->ratio) && read_value(call, flow, erase) &&
           pf_read_bool(call, INPLACE, &inplace);
}

/* Empty if no attempt fits. */
static pf_rect draw_box(const erase_arguments *erase, int boxes, pf_random *random, int width,
                        int height)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double area = pf_random_in(random, erase->scale) * width * height / boxes;
        double ratio = pf_random_log_in(random, &erase->ratio);
        double box_height = rint(sqrt(area * ratio));
        double box_width = rint(sqrt(area / ratio));
        if (box_width < width && box_height < height) {
            pf_rect box = {.width = (int)box_width, .height = (int)box_height};
            box.y = (int)pf_random_below(random, height - box.height + 1);
            box.x = (int)pf_random_below(random, width - box.width + 1);
            return box;
        }
    }
    return (pf_rect){0};
}

static void erase_box(const pf_recipe_step *step, const erase_arguments *erase, int boxes,
                      bool coloured, pf_random *random, pf_draw *draw)
{
    pf_rect box = draw_box(erase, boxes, random, draw->width, draw->height);
    if (!pf_rect_area(box))
        return;
    pf_stage *stage = pf_draw_stage(draw, step, &pf_erase_operation, draw->width, draw->height);
    stage->erase = (pf_erase){box, erase->noisy, coloured, .key = pf_random_bits(random)};
    pf_map_fill(step, erase->value, stage->erase.value);
    for (int c = 0; c < 3; c++)
        stage->erase.spread[c] = (float)step->later.scale[c];
}

static bool draw_erasing(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                         pinfeed_error *err)
{
    (void)err;
    const erase_arguments *erase = step->arguments;
    if (pf_random_unit(random) < erase->chance)
        erase_box(step, erase, 1, false, random, draw);
    return true;
}

/* ---- timm's: several boxes that share the area, and a random colour for each ---- */

/* `num_splits` counts only for a whole batch, and `device` not at all. */
enum { PROBABILITY, MIN_AREA, MAX_AREA, MIN_ASPECT, MAX_ASPECT, MODE, MIN_COUNT, MAX_COUNT };

typedef struct timm_arguments {
    erase_arguments erase;
    bool coloured;
    int least, most; /* boxes */
} timm_arguments;

static bool is_spelled_for_timm(const pf_call *call)
{
    return call->named || call->values[MIN_AREA].kind == PF_VALUE_NUMBER;
}

static bool read_timm_shapes(const pf_call *call, erase_arguments *erase)
{
    pf_range ratio = {0.3};
    erase->scale = (pf_range){0.02, 1.0 / 3};
    if (!pf_read_number(call, MIN_AREA, 0, 1, &erase->scale.low) ||
        !pf_read_number(call, MAX_AREA, 0, 1, &erase->scale.high) ||
        !pf_read_number(call, MIN_ASPECT, 1e-6, 1e6, &ratio.low))
        return false;
    ratio.high = 1 / ratio.low;
    if (pf_is_given(call, MAX_ASPECT) && !pf_read_number(call, MAX_ASPECT, 1e-6, 1e6, &ratio.high))
        return false;
    erase->ratio = pf_log_range_of(ratio);
    return true;
}

static bool read_timm_erasing(const pf_call *call, void *arguments, pf_flow *flow)
{
    enum { CONSTANT, COLOURS, PIXELS };
    static const char *const modes[] = {"const", "rand", "pixel", NULL};
    timm_arguments *timm = arguments;
    int mode = CONSTANT;
    timm->erase.chance = 0.5;
    timm->least = 1;
    if (!pf_read_number(call, PROBABILITY, 0, 1, &timm->erase.chance) ||
        !read_timm_shapes(call, &timm->erase) || !pf_read_choice(call, MODE, modes, &mode) ||
        !pf_read_whole(call, MIN_COUNT, 0, PF_MAX_STAGES, &timm->least))
        return false;
    timm->most = timm->least;
    if (pf_is_given(call, MAX_COUNT) &&
        !pf_read_whole(call, MAX_COUNT, timm->least, PF_MAX_STAGES, &timm->most))
        return false;
    timm->coloured = mode == COLOURS;
    timm->erase.noisy = mode == PIXELS;
    flow->stages += timm->most - 1;
    flow->floats |= flow->tensor;
    return mode == CONSTANT || flow->tensor ||
           pf_fail_argument(call, MODE, "const before ToTensor; move the step after Normalize");
}

static bool draw_timm_erasing(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    (void)err;
    const timm_arguments *timm = step->arguments;
    if (pf_random_unit(random) >= timm->erase.chance)
        return true;
    erase_arguments erase = timm->erase;
    int boxes = timm->least + (int)pf_random_below(random, timm->most - timm->least + 1);
    for (int i = 0; i < boxes; i++) {
        for (int c = 0; c < 3 && timm->coloured; c++)
            erase.value[c] = pf_random_normal(random);
        erase_box(step, &erase, boxes, timm->coloured, random, draw);
    }
    return true;
}

static const pf_transform timm_erasing = {
    .name = "RandomErasing",
    .parameters = {"probability", "min_area", "max_area", "min_aspect", "max_aspect", "mode",
                   "min_count", "max_count", "num_splits", "device"},
    .arguments_size = sizeof(timm_arguments),
    .read = read_timm_erasing,
    .draw = draw_timm_erasing,
    .is_meant = is_spelled_for_timm,
};

const pf_transform pf_random_erasing = {
    .name = "RandomErasing",
    .parameters = {"p", "scale", "ratio", "value", "inplace"},
    .arguments_size = sizeof(erase_arguments),
    .read = read_erasing,
    .draw = draw_erasing,
    .namesake = &timm_erasing,
};
