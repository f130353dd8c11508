#include "workers/formats/annotations/yolo.h"

#include <math.h>

#include "workers/base/size.h"
#include "workers/formats/table/scan.h"

/* After its class, a line has a box, perhaps with a detector's confidence or with keypoints; or
 * else a polygon, of which a rotated box is one. */
enum { BOX = 4, SCORED_BOX = 5, TRIANGLE = 6 };

typedef struct line {
    pf_annotations *out;
    pf_annotation object;
    int64_t class_id;
    pf_cursor numbers; /* those after the class that are still to be taken */
    size_t count;
} line;

/* Lines that were printed as Python's lists have a comma after each number. */
static bool next_word(pf_cursor *cursor, pf_cell *word)
{
    if (!pf_next_cell(cursor, word))
        return false;
    word->length -= word->length > 1 && word->text[word->length - 1] == ',';
    return true;
}

static double take(line *self)
{
    pf_cell word;
    return next_word(&self->numbers, &word) ? pf_annotation_number(word) : NAN;
}

/* Only now is the class known to be one: other text files have lines that start with numbers. */
static bool add(line *self, const double box[4])
{
    return pf_annotations_category_by_id(self->out, self->class_id, &self->object.category) &&
           pf_annotations_add(self->out, self->object, box);
}

static bool add_polygon(line *self)
{
    double box[4] = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < self->count; i++) {
        double value = take(self), *least = &box[i % 2], *most = least + 2;
        *least = isnan(value) ? -INFINITY : fmin(*least, value);
        *most = fmax(*most, value);
    }
    return add(self, box);
}

/* Without a visibility, a point that is not labelled is negative, or at the origin. */
static bool add_box(line *self, int keypoints, int numbers_a_point)
{
    double box[4];
    for (int i = 0; i < 4; i++)
        box[i] = take(self);
    pf_box_from_size(box, true);
    self->object.first_point = (uint32_t)self->out->point_count;
    self->object.point_count = (uint16_t)keypoints;
    for (int i = 0; i < keypoints; i++) {
        double x = take(self), y = take(self);
        double visibility = numbers_a_point == 3            ? take(self)
                            : x >= 0 && y >= 0 && x + y > 0 ? 2
                                                            : 0;
        if (!pf_annotations_add_point(self->out, x, y, visibility))
            return false;
    }
    return add(self, box);
}

static bool add_object(pf_yolo *yolo, line *self)
{
    size_t posed = BOX + (size_t)(yolo->keypoints * yolo->numbers_a_point);
    if (self->count == posed)
        return add_box(self, yolo->keypoints, yolo->numbers_a_point);
    if (self->count == BOX || self->count == SCORED_BOX)
        return add_box(self, 0, 0);
    if (yolo->keypoints)
        return pf_annotations_fault(self->out, self->object.image, self->object.entry,
                                    "it has %zu numbers, and kpt_shape calls for %zu; correct it",
                                    1 + self->count, 1 + posed);
    if (self->count >= TRIANGLE) {
        yolo->fewest_numbers = PF_MIN(yolo->fewest_numbers - 1, self->count) + 1;
        yolo->most_numbers = PF_MAX(yolo->most_numbers, self->count + 1);
        yolo->long_line_image = self->object.image;
    }
    if (self->count >= TRIANGLE && self->count % 2 == 0)
        return add_polygon(self);
    return pf_annotations_fault(self->out, self->object.image, self->object.entry,
                                "it has %zu numbers, and not a class with x, y, width and height, "
                                "or with a polygon; %s",
                                1 + self->count,
                                self->count > BOX ? "for keypoints, put kpt_shape in data.yaml"
                                                  : "correct or remove it");
}

static bool read_line(pf_yolo *yolo, line *self, pf_cursor *text)
{
    pf_cell class, word;
    next_word(text, &class);
    self->numbers = *text;
    bool is_comment = class.length > 0 && class.text[0] == '#';
    for (bool has_ended = false; next_word(text, &word); self->count += !has_ended)
        has_ended |= word.length > 0 && word.text[0] == '#';
    if (is_comment || (class.length == 0 && self->count == 0))
        return true;
    if (!pf_annotation_id(class, &self->class_id) || self->class_id < 0 ||
        self->class_id >= PF_MOST_CATEGORIES)
        return pf_annotations_fault(self->out, self->object.image, self->object.entry,
                                    "\"%.*s\" is not a class's number; a line is that, x, y, width "
                                    "and height, with blanks between them",
                                    PF_SHOWN(class));
    return add_object(yolo, self);
}

bool pf_yolo_read(pf_yolo *yolo, pf_annotations *annotations, uint32_t image, pf_cell text)
{
    annotations->entry_noun = "line";
    annotations->in_fractions = true;
    for (pf_cursor cursor = {text.text, text.text + text.length, 1, ' '}; pf_next_row(&cursor);) {
        line self = {annotations, {.entry = cursor.line, .image = image}};
        if (!read_line(yolo, &self, &cursor))
            return false;
    }
    return true;
}
