#include "pictures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "marks.h"

enum { PICTURE_GAP = 2, MOST_SAMPLED = 1 << 20 };
#define CLIPPED_SHARE 0.005 /* at each end, so that a few hot pixels do not decide the stretch */

/* ---- From delivered values to levels ---- */

static bool choose_bands(picture *self, const value_list *wanted)
{
    int64_t channels = self->field->shape[3];
    for (int c = 0; c < 3; c++) {
        int64_t band = wanted->count ? wanted->items[c % wanted->count] : channels < 3 ? 1 : c + 1;
        if (band > channels) {
            complain("--bands names band %" PRId64 ", but `%s` has %" PRId64
                     "; to load more of a file's, give --channels",
                     band, self->field->name, channels);
            return false;
        }
        self->bands[c] = (int)band - 1;
    }
    return true;
}

static void take_scaling(picture *self, const pinfeed_loader_info *info)
{
    for (int c = 0; c < 3; c++) {
        self->scale[c] = info->band_scale[self->bands[c]];
        self->bias[c] = info->band_bias[self->bands[c]];
        self->white[c] = 255;
    }
}

/* A loader tells only how it scales its first view, so this opens one that has the picture first.
 */
static bool take_own_scaling(picture *self, batch_feed *feed)
{
    loader_settings settings = *feed->settings;
    pinfeed_output *outputs = settings.outputs.items;
    for (int i = 1; i < settings.outputs.count; i++) {
        pinfeed_output other = outputs[i];
        if (strcmp(other.name, self->field->name) == 0) {
            outputs[i] = outputs[0];
            outputs[0] = other;
        }
    }
    settings.config.slots = settings.config.threads = 1;
    pinfeed_config config;
    pinfeed_loader *loader = settle_config(&settings, &config, &feed->err)
                                 ? pinfeed_open(feed->source, &config, &feed->err)
                                 : NULL;
    if (loader)
        take_scaling(self, pinfeed_describe(loader));
    pinfeed_close(loader);
    feed->failed = !loader;
    return !feed->failed;
}

static double stored_value(const picture *self, const float *pixel, int c)
{
    return (pixel[self->bands[c]] - self->bias[c]) / self->scale[c];
}

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* One stretch serves the whole batch, so that its samples can be compared. */
static void stretch(picture *self, int c)
{
    const int64_t *shape = self->field->shape;
    int64_t pixels = shape[0] * shape[1] * shape[2], step = (pixels / MOST_SAMPLED + 1) | 1;
    double *values = allocated(calloc((size_t)(pixels / step) + 1, sizeof *values));
    size_t count = 0;
    for (int64_t at = 0; at < pixels; at += step) {
        double value = stored_value(self, (const float *)self->field->host + at * shape[3], c);
        if (isfinite(value))
            values[count++] = value;
    }
    qsort(values, count, sizeof *values, rising);
    size_t last = count ? count - 1 : 0, clipped = (size_t)((double)count * CLIPPED_SHARE);
    if (values[clipped] == values[last - clipped]) /* a few spots are all that there is to see */
        clipped = 0;
    self->black[c] = values[clipped];
    self->white[c] = values[last - clipped];
    free(values);
}

bool find_pictures(picture_row *self, batch_feed *feed, const value_list *bands)
{
    self->pictures = allocated(calloc((size_t)feed->info->field_count, sizeof *self->pictures));
    self->stretched = feed->info->stored_dtype != PINFEED_U8;
    const pinfeed_tensor *field;
    for (int i = 0; (field = pinfeed_field_at(feed->parts[0], i)); i++) {
        if (field->kind != PINFEED_KIND_IMAGE && field->kind != PINFEED_KIND_PAIR)
            continue;
        picture *added = &self->pictures[self->count];
        *added = (picture){field, self->count ? self->width + PICTURE_GAP : 0};
        if (!choose_bands(added, bands))
            return false;
        take_scaling(added, feed->info);
        if (self->count++ && field->kind == PINFEED_KIND_IMAGE && !take_own_scaling(added, feed))
            return false;
        for (int c = 0; self->stretched && c < 3; c++)
            stretch(added, c);
        self->width = added->left + (int)field->shape[2];
        self->height = field->shape[1] > self->height ? (int)field->shape[1] : self->height;
    }
    return true;
}

/* ---- Drawing ---- */

/* The background is left clear, and what a loss ignores is white. */
static void lay_over(double levels[3], int64_t class, int64_t fill)
{
    for (int c = 0; class != 0 && c < 3; c++)
        levels[c] = (levels[c] + (class == fill ? 255 : class_level(class, c))) / 2;
}

static const int64_t *mask_over(const pinfeed_tensor *image, const pinfeed_batch *batch, int row)
{
    const pinfeed_tensor *mask = pinfeed_field(batch, "mask");
    bool fits = mask && mask->dtype == PINFEED_I64 && mask->ndim == 3 &&
                mask->shape[1] == image->shape[1] && mask->shape[2] == image->shape[2];
    return fits ? (const int64_t *)mask->host + row * mask->strides[0] : NULL;
}

static void draw_picture(const picture *self, const sheet *page, int row, const int64_t *classes,
                         int64_t mask_fill)
{
    const pinfeed_tensor *image = self->field;
    const float *pixel = (const float *)image->host + row * image->strides[0];
    for (int y = 0; y < image->shape[1]; y++) {
        for (int x = 0; x < image->shape[2]; x++, pixel += image->shape[3]) {
            double levels[3];
            for (int c = 0; c < 3; c++) {
                double share = (stored_value(self, pixel, c) - self->black[c]) /
                               (self->white[c] - self->black[c]);
                levels[c] = 255 * fmin(fmax(share, 0), 1); /* NaN is black */
            }
            if (classes)
                lay_over(levels, *classes++, mask_fill);
            uint8_t rgb[3];
            for (int c = 0; c < 3; c++)
                rgb[c] = (uint8_t)(levels[c] + 0.5);
            sheet_set_pixel(page, row, self->left + x, y, rgb);
        }
    }
}

void draw_pictures(const picture_row *self, const sheet *page, const pinfeed_batch *batch, int row,
                   int64_t mask_fill)
{
    for (int i = 0; i < self->count; i++) {
        const picture *each = &self->pictures[i];
        draw_picture(each, page, row, i ? NULL : mask_over(each->field, batch, row), mask_fill);
    }
}
