#include "workers/formats/annotations/coco.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "workers/base/size.h"
#include "workers/formats/annotations/json_stream.h"

#define CATEGORIES_KEY "\"categories\""
#define TAIL_BYTES (2 * PF_MIB)

/* How many brackets are open around a value. */
enum { IN_FILE = 1, IN_LIST, IN_ENTRY, IN_MEMBER };

/* As pf_json_key_among numbers them. */
#define LISTS "images,annotations,categories"
typedef enum list { NO_LIST, IMAGES, ANNOTATIONS, CATEGORIES } list;

#define MEMBERS                                                                                    \
    "bbox,keypoints,id,image_id,category_id,iscrowd,width,height,name,file_name,coco_url"
// clang-format off
typedef enum member {
    NO_MEMBER, BBOX, KEYPOINTS, ID, IMAGE_ID, CATEGORY_ID, ISCROWD, WIDTH, HEIGHT, NAME, FILE_NAME,
    COCO_URL, MEMBER_COUNT
} member;
// clang-format on

typedef struct parser {
    pf_json_stream stream;
    pf_annotations *out;
    bool only_categories, has_images;
    list list;
    int64_t place; /* of the entry in its list, from 1 */

    /* The entry that is open */
    member member;
    double box[4], point[3];
    size_t box_count, point_values, first_point;
    char values[MEMBER_COUNT][PATH_MAX]; /* each is empty if it is not given */
} parser;

static pf_cell value_of(const parser *self, member which)
{
    return pf_cell_of(self->values[which]);
}

static double number_of(const parser *self, member which)
{
    return pf_annotation_number(value_of(self, which));
}

static bool fail_in_entry(const parser *self, const char *cause, const char *value)
{
    static const char *const nouns[] = {NULL, "image", "annotation", "category"};
    return pf_fail(self->out->err, PINFEED_ERROR_DATA,
                   "%s number %" PRId64 " %s%.60s; correct or remove it", nouns[self->list],
                   self->place, cause, value);
}

/* ---- Entries. An id may be a string, and 7, 7.0 and "7" are the same one. ---- */

static bool find_image(parser *self, member key, uint32_t *image)
{
    int64_t id;
    if (!*self->values[key])
        return fail_in_entry(self, "has no ", key == ID ? "id" : "image_id");
    return pf_annotation_id(value_of(self, key), &id)
               ? pf_annotations_image_by_id(self->out, id, image)
               : pf_annotations_image(self->out, self->values[key], image);
}

static bool find_category(parser *self, member key, uint32_t *category)
{
    int64_t id;
    return pf_annotation_id(value_of(self, key), &id)
               ? pf_annotations_category_by_id(self->out, id, category)
               : pf_annotations_category(self->out, self->values[key], category);
}

/* LVIS names its images only by their addresses. */
static bool end_image(parser *self)
{
    uint32_t image;
    pf_cell name = value_of(self, *self->values[FILE_NAME] ? FILE_NAME : COCO_URL);
    if (!find_image(self, ID, &image))
        return false;
    if (self->out->images[image].name != PF_NO_ENTRY)
        return fail_in_entry(self, "has the id of an earlier one, ", self->values[ID]);
    if (name.length == 0)
        return fail_in_entry(self, "has no file_name", "");
    pf_annotations_size(self->out, image, number_of(self, WIDTH), number_of(self, HEIGHT));
    return pf_annotations_name_image(self->out, image, name);
}

static bool end_category(parser *self)
{
    uint32_t category;
    if (!*self->values[ID])
        return fail_in_entry(self, "has no id", "");
    if (!find_category(self, ID, &category))
        return false;
    const char *name = self->values[*self->values[NAME] ? NAME : ID];
    const char *earlier = pf_annotations_text(self->out, self->out->categories[category].name);
    if (earlier) /* files that were merged repeat their categories */
        return strcmp(earlier, name) == 0 ||
               fail_in_entry(self, "has the id of an earlier one, ", self->values[ID]);
    self->out->lists_categories = true;
    return pf_annotations_name_category(self->out, category, name);
}

static bool end_annotation(parser *self)
{
    pf_annotation object = {
        .first_point = (uint32_t)self->first_point,
        .point_count = (uint16_t)(self->point_values / 3),
        .is_crowd = number_of(self, ISCROWD) > 0,
    };
    if (!pf_annotation_id(value_of(self, ID), &object.entry) || object.entry < 0)
        object.entry = -self->place;
    if (!find_image(self, IMAGE_ID, &object.image))
        return false;
    const char *fault = self->box_count != 4          ? "it needs a bbox of x, y, width and height"
                        : !*self->values[CATEGORY_ID] ? "it has no category_id"
                        : self->point_values % 3 || self->point_values / 3 > PF_MOST_KEYPOINTS
                            ? "its keypoints must be up to 4096 triples of x, y and visibility"
                            : NULL;
    if (fault)
        return pf_annotations_fault(self->out, object.image, object.entry,
                                    "%s; correct or remove it", fault);
    pf_box_from_size(self->box, false);
    return find_category(self, CATEGORY_ID, &object.category) &&
           pf_annotations_add(self->out, object, self->box);
}

/* ---- Events ---- */

static bool add_coordinate(parser *self, double value)
{
    if (self->member == BBOX) {
        self->box[self->box_count++ % 4] = value;
        return true;
    }
    self->point[self->point_values++ % 3] = value;
    return self->point_values % 3 ||
           pf_annotations_add_point(self->out, self->point[0], self->point[1], self->point[2]);
}

static bool on_value(pf_json_stream *stream, pf_cell value)
{
    parser *self = (parser *)stream;
    if (self->member == NO_MEMBER)
        return true;
    if (self->member < ID)
        return self->list != ANNOTATIONS || stream->depth < IN_MEMBER ||
               add_coordinate(self, pf_annotation_number(value));
    if (value.length >= PATH_MAX)
        return fail_in_entry(self, "has an id or a name that is too long", "");
    value = pf_cell_between(value.text, value.text + value.length);
    if (stream->depth == IN_ENTRY)
        *(char *)mempcpy(self->values[self->member], value.text, value.length) = '\0';
    return true;
}

static bool on_key(pf_json_stream *stream, pf_cell key)
{
    parser *self = (parser *)stream;
    if (stream->depth == IN_FILE) {
        self->list = pf_json_key_among(key, LISTS);
        self->has_images |= self->list == IMAGES;
        self->list = self->only_categories && self->list != CATEGORIES ? NO_LIST : self->list;
        self->place = 0;
    } else if (stream->depth == IN_ENTRY && self->list) {
        self->member = pf_json_key_among(key, MEMBERS);
    }
    return true;
}

static bool on_open(pf_json_stream *stream)
{
    parser *self = (parser *)stream;
    if (stream->depth == IN_ENTRY) {
        self->place++;
        self->box_count = self->point_values = 0;
        self->first_point = self->out->point_count;
        for (int i = 0; i < MEMBER_COUNT; i++)
            self->values[i][0] = '\0';
    }
    return true;
}

static bool on_close(pf_json_stream *stream)
{
    parser *self = (parser *)stream;
    stream->is_done = self->only_categories && self->list && stream->depth == IN_LIST;
    if (stream->depth != IN_ENTRY || !self->list)
        return true;
    self->member = NO_MEMBER;
    return self->list == IMAGES        ? end_image(self)
           : self->list == ANNOTATIONS ? end_annotation(self)
                                       : end_category(self);
}

static bool parse(pf_annotations *out, const pf_storage *file, bool only_categories)
{
    parser self = {{on_value, on_key, on_open, on_close, out->err}, out, only_categories};
    out->entry_noun = "annotation";
    return pf_json_stream_read(&self.stream, file) &&
           (self.has_images || only_categories ||
            pf_fail(out->err, PINFEED_ERROR_DATA,
                    "this JSON has no list \"images\", so it is not COCO's; export the annotations "
                    "as COCO, YOLO or Pascal VOC"));
}

bool pf_coco_read(pf_annotations *annotations, const pf_storage *file)
{
    return parse(annotations, file, false);
}

/* COCO's own files have them last. With a brace before it, their key starts a file of its own. */
static bool parse_tail(pf_annotations *out, const pf_storage *file)
{
    pf_storage tail = {0};
    if (!pf_storage_copy(file, file->size - TAIL_BYTES, TAIL_BYTES, &tail, out->err))
        return false;
    uint8_t *key = memmem(tail.owned + 1, TAIL_BYTES - 1, CATEGORIES_KEY, strlen(CATEGORIES_KEY));
    if (key)
        *--key = '{';
    bool ok = key && parse(out, &(pf_storage){(size_t)(tail.owned + TAIL_BYTES - key), key}, true);
    pf_storage_close(&tail);
    return ok && out->lists_categories;
}

bool pf_coco_read_categories(pf_annotations *annotations, const pf_storage *file)
{
    return (file->size > TAIL_BYTES && parse_tail(annotations, file)) ||
           parse(annotations, file, true);
}
