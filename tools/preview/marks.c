#include "marks.h"

#include <math.h>
#include <string.h>

#include "font.h"

enum { DOT_RADIUS = 1 };

/* One sample's picture, in the sheet's pixels. */
typedef struct canvas {
    const sheet *page;
    int tile, width, height;
} canvas;

double class_level(int64_t class, int channel)
{
    double hue = (double)class * 2.39996; /* the golden angle */
    return 127.5 * (1 + cos(hue - channel * 2 * M_PI / 3));
}

static sheet_colour colour_of(int64_t class)
{
    sheet_colour colour;
    for (int c = 0; c < 3; c++)
        colour.rgb[c] = (uint8_t)(class_level(class, c) + 0.5);
    return colour;
}

static int within(double place, int end)
{
    return (int)lround(fmin(fmax(place, 0), end));
}

/* What is in the picture of the area with these corners. */
static sheet_area clip(const canvas *self, double left, double top, double right, double bottom)
{
    return (sheet_area){self->tile, within(left, self->width), within(top, self->height),
                        within(right, self->width), within(bottom, self->height)};
}

static void draw_box(const canvas *self, const float *corners, int64_t class, const char *name)
{
    double zoom = self->page->zoom;
    sheet_area box =
        clip(self, corners[0] * zoom, corners[1] * zoom, corners[2] * zoom, corners[3] * zoom);
    if (box.right <= box.left || box.bottom <= box.top) /* as the rows that only pad are */
        return;
    sheet_area sides[4] = {box, box, box, box};
    sides[0].right = box.left + 1;
    sides[1].left = box.right - 1;
    sides[2].bottom = box.top + 1;
    sides[3].top = box.bottom - 1;
    for (int i = 0; i < 4; i++)
        sheet_fill(self->page, sides[i], colour_of(class));
    if (!name)
        return;
    int top = box.top >= FONT_HEIGHT ? box.top - FONT_HEIGHT : box.top + 1;
    sheet_write(self->page, clip(self, box.left, top, self->width, top + FONT_HEIGHT), name,
                colour_of(class));
}

/* A dark rim lets it show on any ground. */
static void draw_point(const canvas *self, const float *point, int64_t number)
{
    double x = floor((double)point[0] * self->page->zoom);
    double y = floor((double)point[1] * self->page->zoom);
    for (int reach = DOT_RADIUS + 1; reach >= DOT_RADIUS; reach--)
        sheet_fill(self->page, clip(self, x - reach, y - reach, x + reach + 1, y + reach + 1),
                   reach == DOT_RADIUS ? colour_of(number) : (sheet_colour){{0}});
}

static const float *values_of(const pinfeed_tensor *field, int row)
{
    return (const float *)field->host + row * field->strides[0];
}

static void draw_boxes(const canvas *self, const pinfeed_tensor *boxes,
                       const pinfeed_source *source, const pinfeed_batch *batch)
{
    const pinfeed_tensor *labels =
        strcmp(boxes->name, "boxes") == 0 ? pinfeed_field(batch, "box_labels") : NULL;
    int64_t count = boxes->strides[0] / 4;
    bool has_labels = labels && labels->dtype == PINFEED_I64 && labels->strides[0] == count;
    for (int64_t i = 0; i < count; i++) {
        int64_t class = has_labels ? ((const int64_t *)labels->host)[self->tile * count + i] : 0;
        draw_box(self, values_of(boxes, self->tile) + 4 * i, class,
                 has_labels ? pinfeed_source_class_name(source, class) : NULL);
    }
}

/* A keypoint's third number is 0 unless it is labelled. Each of an object's points has a colour of
 * its own. */
static void draw_points(const canvas *self, const pinfeed_tensor *points)
{
    int64_t width = points->shape[points->ndim - 1];
    int64_t of_object = points->ndim > 2 ? points->shape[points->ndim - 2] : 1;
    bool are_keypoints = width == 3 && strcmp(points->name, "keypoints") == 0;
    for (int64_t i = 0; i < points->strides[0] / width; i++) {
        const float *point = values_of(points, self->tile) + width * i;
        if (!are_keypoints || point[2] != 0)
            draw_point(self, point, i % of_object);
    }
}

void draw_marks(const sheet *page, const pinfeed_source *source, const pinfeed_batch *batch,
                const pinfeed_tensor *image, int row)
{
    canvas self = {page, row, (int)image->shape[2] * page->zoom, (int)image->shape[1] * page->zoom};
    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(batch, i)); i++) {
        if (field->kind == PINFEED_KIND_BOXES && field->dtype == PINFEED_F32)
            draw_boxes(&self, field, source, batch);
        if (field->kind == PINFEED_KIND_POINTS && field->dtype == PINFEED_F32)
            draw_points(&self, field);
    }
}
