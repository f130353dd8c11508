#include "workers/formats/annotations/annotations.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "workers/base/growth.h"

#define MOST_FRACTION 1.1F
enum { EXACT_DIGITS = 15, ID_SIZE = 24, KEY_BYTES = 24 };

/* ---- Numbers ---- */

/* A COCO file has millions of short ones. With so few digits, one division is exact. */
static bool read_short_number(pf_cell cell, double *value)
{
    int64_t digits = 0, scale = 0;
    if (cell.length == 0 || cell.length > EXACT_DIGITS || !pf_is_digit(cell.text[0]))
        return false;
    for (const char *at = cell.text; at < cell.text + cell.length; at++) {
        if (pf_is_digit(*at)) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        } else if (*at == '.' && !scale) {
            scale = 1;
        } else {
            return false;
        }
    }
    *value = (double)digits / (double)PF_MAX(scale, 1);
    return true;
}

double pf_annotation_number(pf_cell cell)
{
    double value;
    bool is_number = read_short_number(cell, &value) ||
                     pf_cell_number(cell, memchr(cell.text, ',', cell.length) ? ',' : '.', &value);
    return is_number ? value : NAN;
}

bool pf_annotation_id(pf_cell cell, int64_t *id)
{
    size_t digits;
    if (pf_cell_digits(cell, &digits)) {
        *id = (int64_t)PF_MIN(digits, INT64_MAX);
        return digits <= INT64_MAX;
    }
    double value = pf_cell_has_digit(cell) ? pf_annotation_number(cell) : NAN;
    *id = fabs(value) < 0x1p53 ? (int64_t)value : 0;
    return (double)*id == value;
}

void pf_box_from_size(double box[4], bool is_centred)
{
    for (int axis = 0; axis < 2; axis++) {
        box[axis] -= is_centred ? box[axis + 2] / 2 : 0;
        box[axis + 2] += box[axis];
    }
}

/* ---- Adding ---- */

static size_t bytes_of(const pf_annotations *self)
{
    size_t images = pf_annotations_image_count(self), kinds = pf_annotations_category_count(self);
    return self->image_keys.names.text_size + self->category_keys.names.text_size +
           self->texts.text_size + (images + kinds + self->texts.count) * KEY_BYTES +
           images * sizeof *self->images + kinds * sizeof *self->categories +
           self->object_count * sizeof *self->objects + self->point_count * sizeof *self->points;
}

/* `array` with room for one more than `count`; or NULL, and then it is as it was. */
static void *extend(pf_annotations *self, void *array, size_t *room, size_t count, size_t size)
{
    if (count < *room)
        return array;
    if (count >= INT32_MAX)
        pf_error_set(self->err, PINFEED_ERROR_DATA, "it has more entries than the limit of 2^31");
    else if (!pf_allowance_fits(self->allowance, bytes_of(self), self->err))
        return NULL;
    else if ((array = pf_grow(array, room, count + 1, size)))
        return array;
    else
        pf_error_set_memory(self->err);
    return NULL;
}

bool pf_annotations_image(pf_annotations *self, const char *key, uint32_t *number)
{
    uint32_t count = pf_annotations_image_count(self);
    void *images = extend(self, self->images, &self->image_room, count, sizeof *self->images);
    if (!images)
        return false;
    self->images = images;
    self->images[count] =
        (pf_annotated_image){PF_NO_ID, .name = PF_NO_ENTRY, .problem = PF_NO_ENTRY};
    return pf_dictionary_add(&self->image_keys, key, number, self->err);
}

bool pf_annotations_category(pf_annotations *self, const char *key, uint32_t *number)
{
    uint32_t count = pf_annotations_category_count(self);
    if (count > PF_MOST_CATEGORIES)
        return pf_fail(self->err, PINFEED_ERROR_DATA, "it has more classes than the limit of %d",
                       PF_MOST_CATEGORIES);
    void *all = extend(self, self->categories, &self->category_room, count, sizeof(pf_category));
    if (!all)
        return false;
    self->categories = all;
    self->categories[count] = (pf_category){PF_NO_ID, PF_NO_ENTRY};
    return pf_dictionary_add(&self->category_keys, key, number, self->err);
}

bool pf_annotations_image_by_id(pf_annotations *self, int64_t id, uint32_t *number)
{
    char key[ID_SIZE];
    snprintf(key, sizeof key, "%" PRId64, id);
    if (!pf_annotations_image(self, key, number))
        return false;
    self->images[*number].id = id;
    return true;
}

bool pf_annotations_category_by_id(pf_annotations *self, int64_t id, uint32_t *number)
{
    char key[ID_SIZE];
    snprintf(key, sizeof key, "%" PRId64, id);
    if (!pf_annotations_category(self, key, number))
        return false;
    self->categories[*number].id = id;
    return true;
}

static bool add_text(pf_annotations *self, const char *text, uint32_t *number)
{
    if (!pf_names_add(&self->texts, text, self->err))
        return false;
    *number = (uint32_t)self->texts.count - 1;
    return true;
}

bool pf_annotations_name_image(pf_annotations *self, uint32_t image, pf_cell name)
{
    char path[PATH_MAX];
    size_t length = 0;
    for (size_t at = 0; at < name.length && length < sizeof path - 1; at++) {
        bool is_slash = name.text[at] == '/' || name.text[at] == '\\';
        if (is_slash && length == 1 && path[0] == '.')
            length = 0;
        else if (!is_slash || (length > 0 && path[length - 1] != '/'))
            path[length++] = (char)(is_slash ? '/' : name.text[at]);
    }
    path[length] = '\0';
    return add_text(self, path, &self->images[image].name);
}

bool pf_annotations_name_category(pf_annotations *self, uint32_t category, const char *name)
{
    return add_text(self, name, &self->categories[category].name);
}

void pf_annotations_size(pf_annotations *self, uint32_t image, double width, double height)
{
    if (width >= 1 && width < INT_MAX - 1 && height >= 1 && height < INT_MAX - 1) {
        self->images[image].width = (int)lround(width);
        self->images[image].height = (int)lround(height);
    }
}

bool pf_annotations_add_point(pf_annotations *self, double x, double y, double visibility)
{
    void *points =
        extend(self, self->points, &self->point_room, self->point_count, sizeof *self->points);
    if (!points)
        return false;
    self->points = points;
    pf_keypoint point = {(float)x, (float)y, visibility > 1 ? 2 : 1};
    bool is_labelled = visibility > 0 && isfinite(point.x) && isfinite(point.y);
    self->points[self->point_count++] = is_labelled ? point : (pf_keypoint){0};
    return true;
}

bool pf_annotations_add(pf_annotations *self, pf_annotation object, const double box[4])
{
    for (int i = 0; i < 4; i++) {
        object.box[i] = (float)box[i];
        if (!isfinite(object.box[i]))
            return pf_annotations_fault(self, object.image, object.entry,
                                        "its box needs four finite numbers; correct or remove it");
    }
    if (box[2] < box[0] || box[3] < box[1])
        return pf_annotations_fault(self, object.image, object.entry,
                                    "its box from (%g, %g) to (%g, %g) has a negative width or "
                                    "height; correct or remove it",
                                    box[0], box[1], box[2], box[3]);
    void *all = extend(self, self->objects, &self->object_room, self->object_count, sizeof object);
    if (!all)
        return false;
    self->objects = all;
    self->objects[self->object_count++] = object;
    return true;
}

pf_entry_name pf_annotations_entry(const pf_annotations *self, int64_t entry)
{
    pf_entry_name name;
    snprintf(name.text, sizeof name.text, "%s %s%" PRId64, self->entry_noun,
             entry < 0 ? "number " : "", entry < 0 ? -entry : entry);
    return name;
}

bool pf_annotations_fault(pf_annotations *self, uint32_t image, int64_t entry, const char *cause,
                          ...)
{
    if (self->images[image].problem != PF_NO_ENTRY)
        return true;
    char text[sizeof self->err->message / 2];
    int used = entry == PF_WHOLE_FILE
                   ? 0
                   : snprintf(text, sizeof text, "%s: ", pf_annotations_entry(self, entry).text);
    va_list args;
    va_start(args, cause);
    vsnprintf(text + used, sizeof text - (size_t)used, cause, args);
    va_end(args);
    return add_text(self, text, &self->images[image].problem);
}

/* ---- Once all is read ---- */

static bool has_area(const pf_annotation *object)
{
    return object->box[0] < object->box[2] && object->box[1] < object->box[3];
}

/* As in Open Images. In pixels, no dataset's objects all lie within the first one. */
static bool are_fractions(const pf_annotations *self)
{
    bool has_fraction = false;
    for (size_t i = 0; i < self->object_count; i++) {
        const float *box = self->objects[i].box;
        if (box[2] > MOST_FRACTION || box[3] > MOST_FRACTION)
            return false;
        has_fraction |= box[2] != floorf(box[2]) || box[3] != floorf(box[3]);
    }
    return has_fraction;
}

bool pf_annotations_group(pf_annotations *self)
{
    size_t count = self->object_count, size = (count + 1) * sizeof *self->objects;
    if (!pf_allowance_fits(self->allowance, bytes_of(self) + size, self->err))
        return false;
    pf_annotation *sorted = malloc(size);
    if (!sorted)
        return pf_fail_memory(self->err);
    self->in_fractions |= are_fractions(self);

    /* Each image's `first` starts at its end, and its objects are placed backwards from there. */
    for (size_t i = 0; i < count; i++) {
        pf_annotated_image *image = &self->images[self->objects[i].image];
        ++*(has_area(&self->objects[i]) ? &image->count : &image->without_area);
    }
    for (uint32_t i = 0, end = 0; i < pf_annotations_image_count(self); i++)
        self->images[i].first = end += self->images[i].count + self->images[i].without_area;
    for (int with_area = 0; with_area <= 1; with_area++) {
        for (size_t i = count; i-- > 0;) {
            if (has_area(&self->objects[i]) == with_area)
                sorted[--self->images[self->objects[i].image].first] = self->objects[i];
        }
    }
    free(self->objects);
    self->objects = sorted;
    self->object_room = count + 1;
    return true;
}

size_t pf_annotations_trim(pf_annotations *self)
{
    self->allowance = NULL;
    self->err = NULL;
    self->image_keys.names = pf_dictionary_finish(&self->image_keys);
    pf_dictionary_free(&self->category_keys);
    self->images = pf_trim(self->images, &self->image_room, pf_annotations_image_count(self),
                           sizeof *self->images);
    self->points = pf_trim(self->points, &self->point_room, self->point_count, sizeof(pf_keypoint));
    return pf_names_trim(&self->image_keys.names) + pf_names_trim(&self->texts) +
           self->image_room * sizeof *self->images + self->category_room * sizeof(pf_category) +
           self->object_room * sizeof *self->objects + self->point_room * sizeof *self->points;
}

void pf_annotations_free(pf_annotations *self)
{
    pf_dictionary_free(&self->image_keys);
    pf_dictionary_free(&self->category_keys);
    pf_names_free(&self->texts);
    free(self->images);
    free(self->categories);
    free(self->objects);
    free(self->points);
}
