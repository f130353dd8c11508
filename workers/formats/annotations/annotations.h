/* A dataset's annotations as its files give them, whatever their format: images, categories and
 * objects, each in the order of its first mention. A fault in one entry spoils only its image. */
#pragma once

#include "workers/base/dictionary.h"
#include "workers/formats/table/cell.h"
#include "workers/store/allowance.h"

#define PF_NO_ID INT64_MIN
#define PF_WHOLE_FILE INT64_MIN /* as an entry */
enum { PF_MOST_KEYPOINTS = 4096, PF_MOST_CATEGORIES = 1 << 20 };

typedef struct pf_keypoint {
    float x, y;
    int visibility; /* 0: not labelled, and then x and y are 0; 1: hidden; 2: visible */
} pf_keypoint;

typedef struct pf_annotation {
    float box[4];  /* x0, y0, x1, y1 */
    int64_t entry; /* its line or its id; or if it has neither, minus its place in the list */
    uint32_t image, category;
    uint32_t first_point;
    uint16_t point_count;
    bool is_crowd;
} pf_annotation;

/* Here and below, a name or a problem is a number among the `texts`, or PF_NO_ENTRY. */
typedef struct pf_annotated_image {
    int64_t id;
    int width, height; /* 0 if they are not given */
    uint32_t name;     /* a path with slashes, perhaps without its extension */
    uint32_t problem;
    uint32_t first, count, without_area; /* its objects, and then those; see pf_annotations_group */
} pf_annotated_image;

typedef struct pf_category {
    int64_t id;
    uint32_t name;
} pf_category;

/* The caller sets the first group, and zeroes the rest. */
typedef struct pf_annotations {
    pf_allowance *allowance;
    pinfeed_error *err; /* errors leave naming the file to the caller */

    const char *entry_noun; /* such as "line" */
    bool lists_categories;  /* so one that has no name is outside the list */
    bool in_fractions;      /* of the image's sides, and not in pixels */

    pf_dictionary image_keys, category_keys; /* by which entries refer to them */
    pf_names texts;
    pf_annotated_image *images;
    pf_category *categories;
    pf_annotation *objects;
    pf_keypoint *points;
    size_t object_count, point_count;
    size_t image_room, category_room, object_room, point_room;
} pf_annotations;

static inline uint32_t pf_annotations_image_count(const pf_annotations *self)
{
    return (uint32_t)self->image_keys.names.count;
}

static inline uint32_t pf_annotations_category_count(const pf_annotations *self)
{
    return (uint32_t)self->category_keys.names.count;
}

/* NULL for PF_NO_ENTRY. */
static inline const char *pf_annotations_text(const pf_annotations *self, uint32_t number)
{
    return number == PF_NO_ENTRY ? NULL : pf_names_at(&self->texts, number);
}

typedef struct pf_entry_name {
    char text[48];
} pf_entry_name;

/* As "line 3". */
pf_entry_name pf_annotations_entry(const pf_annotations *self, int64_t entry);

/* Once all is read: sorts the objects by image, with those that have no area last. */
bool pf_annotations_group(pf_annotations *self);

/* Gives back what only reading needs, and returns the bytes that remain. */
size_t pf_annotations_trim(pf_annotations *self);

void pf_annotations_free(pf_annotations *self);

/* ---- For the formats. These fail only for lack of memory, or at a limit. ---- */

/* Each gives the number of the one with that key, which is new if the key is. */
bool pf_annotations_image(pf_annotations *self, const char *key, uint32_t *number);
bool pf_annotations_category(pf_annotations *self, const char *key, uint32_t *number);

/* The same for a key that is a number. */
bool pf_annotations_image_by_id(pf_annotations *self, int64_t id, uint32_t *number);
bool pf_annotations_category_by_id(pf_annotations *self, int64_t id, uint32_t *number);

bool pf_annotations_name_image(pf_annotations *self, uint32_t image, pf_cell name);
bool pf_annotations_name_category(pf_annotations *self, uint32_t category, const char *name);

/* A size that is no positive number counts as not given. */
void pf_annotations_size(pf_annotations *self, uint32_t image, double width, double height);

bool pf_annotations_add_point(pf_annotations *self, double x, double y, double visibility);

/* Adds the object with this box, as x0, y0, x1, y1; or else records what is wrong with that. */
bool pf_annotations_add(pf_annotations *self, pf_annotation object, const double box[4]);

/* Records the image's first problem. */
PINFEED_PRINTF(4)
bool pf_annotations_fault(pf_annotations *self, uint32_t image, int64_t entry, const char *cause,
                          ...);

/* NaN unless the cell is a number, with a decimal point or comma. */
double pf_annotation_number(pf_cell cell);

/* Whether it is a whole number, if only as "3.0". */
bool pf_annotation_id(pf_cell cell, int64_t *id);

/* From x, y, width and height to corners; with `is_centred`, x and y are the middle. */
void pf_box_from_size(double box[4], bool is_centred);
