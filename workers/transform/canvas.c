/* A zoomed-out image is mostly fill, and resizing a fill gives that fill. So the resize makes only
 * the part that the image has a share in, and the rest is padded afterwards. The bytes are the
 * same, and the large canvas is never made. */
#include "workers/transform/ops/taps.h"
#include "workers/transform/transform.h"

/* Narrows the outputs of `axis` to those that can reach `length` inputs from `start` on. */
static void narrow_axis(pf_axis *axis, int start, int length)
{
    pf_scaling scaling = axis->scaling;
    double reach = pf_tap_count(axis) / 2.0 + 1;
    double first = (start - reach - scaling.start) / scaling.scale - 1;
    double end = (start + length + reach - scaling.start) / scaling.scale + 2;
    int last = axis->from + axis->count;
    axis->from = (int)PF_CLAMP(first, axis->from, last);
    axis->count = (int)PF_CLAMP(end, axis->from, last) - axis->from;
}

static pf_rect reached_by_image(const pf_stage *pad, const pf_stage *resize)
{
    const pf_resample *how = &resize->resample;
    pf_rect canvas = pad->view.rect, made = resize->view.rect;
    pf_axis columns = {how->filter, how->x, canvas.width, made.x, made.width};
    pf_axis rows = {how->filter, how->y, canvas.height, made.y, made.height};
    narrow_axis(&columns, pad->view.flip_x ? canvas.x + canvas.width - pad->in_width : -canvas.x,
                pad->in_width);
    narrow_axis(&rows, pad->view.flip_y ? canvas.y + canvas.height - pad->in_height : -canvas.y,
                pad->in_height);
    return (pf_rect){columns.from, rows.from, columns.count, rows.count};
}

/* On floats the weights add up to 1 only roughly. */
static bool resizes_canvas(const pf_stage *pad, const pf_stage *resize)
{
    return pad->operation == &pf_pad_operation && pad->pad.border == PF_BORDER_CONSTANT &&
           resize->operation == &pf_resample_operation && !resize->floats;
}

void pf_draw_spare_canvas(pf_draw *draw)
{
    for (int i = 1; i < draw->stage_count && draw->stage_count < PF_MAX_STAGES; i++) {
        pf_stage *resize = &draw->stages[i], *before = resize - 1, *after = resize + 1;
        if (!resizes_canvas(before, resize))
            continue;
        pf_rect reached = reached_by_image(before, resize);
        /* The second padding costs a copy of the output. */
        if (!pf_rect_area(reached) ||
            pf_rect_area(reached) > pf_rect_area(resize->view.rect) / 4 * 3)
            continue;
        memmove(after + 1, after, (size_t)(draw->stage_count++ - i - 1) * sizeof *after);
        *after = *before;
        after->in_width = reached.width;
        after->in_height = reached.height;
        after->view = resize->view;
        after->view.rect.x -= reached.x;
        after->view.rect.y -= reached.y;
        resize->view = (pf_view){reached};
    }
}
