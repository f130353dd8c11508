/* Ultralytics' data.yaml. `names` is a list, or a map from each class's number to its name. */
#include <yaml.h>

#include "workers/base/size.h"
#include "workers/formats/annotations/yolo.h"

enum { DEEPEST = 50, LONGEST_NAME = 1000 };

typedef struct parser {
    yaml_parser_t yaml;
    yaml_event_t event; /* the last one */
    int depth;          /* of the lists and maps that are open after it */
    pinfeed_error *err;
} parser;

static bool fail(const parser *self, size_t line, const char *cause)
{
    return pf_fail(self->err, PINFEED_ERROR_DATA, "line %zu: YAML: %s", line + 1, cause);
}

static bool fail_here(const parser *self, const char *cause)
{
    return fail(self, self->event.start_mark.line, cause);
}

static bool advance(parser *self)
{
    yaml_event_delete(&self->event);
    if (!yaml_parser_parse(&self->yaml, &self->event))
        return self->yaml.problem ? fail(self, self->yaml.problem_mark.line, self->yaml.problem)
                                  : pf_fail_memory(self->err);
    yaml_event_type_t type = self->event.type;
    self->depth += (type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT) -
                   (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
    return self->depth <= DEEPEST || fail_here(self, "it is nested deeper than the limit of 50");
}

/* Empty unless the event is a scalar. */
static pf_cell scalar(const parser *self)
{
    bool is_scalar = self->event.type == YAML_SCALAR_EVENT;
    return pf_cell_of(is_scalar ? (const char *)self->event.data.scalar.value : NULL);
}

static bool skip_value(parser *self)
{
    while (self->depth > 1) {
        if (!advance(self))
            return false;
    }
    return true;
}

/* A map's numbers may come in any order, so its names are gathered with those first. */
static bool gather_names(parser *self, pf_names *names, pf_dictionary *numbers)
{
    bool is_map = self->event.type == YAML_MAPPING_START_EVENT;
    while (advance(self) && self->depth > 1) {
        char text[LONGEST_NAME];
        int64_t id = (int64_t)names->count;
        if (is_map && !pf_annotation_id(scalar(self), &id))
            return fail_here(self, "each of `names` must have its number before it, as `0: cat`");
        snprintf(text, sizeof text, "%lld", (long long)id);
        if (!pf_dictionary_add(numbers, text, &(uint32_t){0}, self->err) ||
            (is_map && !advance(self)))
            return false;
        pf_cell name = scalar(self);
        if (name.length == 0 || name.length >= sizeof text)
            return fail_here(self, "each of `names` must be a class's name");
        snprintf(text, sizeof text, "%.*s", (int)name.length, name.text);
        if (!pf_names_add(names, text, self->err))
            return false;
    }
    return self->depth == 1;
}

static bool read_names(parser *self, pf_names *classes)
{
    if (self->depth == 1)
        return fail_here(self, "`names` must list the classes, as [cat, dog]");
    pf_names names = {0};
    pf_dictionary numbers = {0};
    pf_names_free(classes);
    bool ok = gather_names(self, &names, &numbers);
    for (size_t label = 0; ok && label < names.count; label++) {
        char text[24];
        snprintf(text, sizeof text, "%zu", label);
        uint32_t place = pf_dictionary_find(&numbers, text);
        ok = place == PF_NO_ENTRY
                 ? pf_fail(self->err, PINFEED_ERROR_DATA,
                           "`names` has no class %zu; number them from 0, each once", label)
                 : pf_names_add(classes, pf_names_at(&names, place), self->err);
    }
    pf_names_free(&names);
    pf_dictionary_free(&numbers);
    return ok;
}

static bool read_keypoint_shape(parser *self, pf_yolo *yolo)
{
    int64_t shape[2] = {0};
    for (size_t i = 0; i < PF_COUNT(shape) && self->depth == 2; i++) {
        if (!advance(self))
            return false;
        pf_annotation_id(scalar(self), &shape[i]);
    }
    if (shape[0] < 1 || shape[0] > PF_MOST_KEYPOINTS || shape[1] < 2 || shape[1] > 3)
        return fail_here(self,
                         "`kpt_shape` must be the number of keypoints and 2 or 3, as [17, 3]");
    yolo->keypoints = (int)shape[0];
    yolo->numbers_a_point = (int)shape[1];
    return true;
}

static bool read_members(parser *self, pf_yolo *yolo)
{
    for (int i = 0; i < 3; i++) { /* the starts of the stream, the document and its map */
        if (!advance(self))
            return false;
    }
    if (self->event.type != YAML_MAPPING_START_EVENT)
        return true;
    while (advance(self) && self->depth > 0) {
        bool is_names = pf_cell_is(scalar(self), "names");
        bool is_shape = pf_cell_is(scalar(self), "kpt_shape");
        yolo->is_described |= is_names || is_shape || pf_cell_is(scalar(self), "nc");
        if (!skip_value(self) || !advance(self) ||
            (is_names && !read_names(self, &yolo->classes)) ||
            (is_shape && !read_keypoint_shape(self, yolo)) || !skip_value(self))
            return false;
    }
    return self->depth == 0;
}

bool pf_yolo_read_description(pf_yolo *yolo, pf_cell yaml, pinfeed_error *err)
{
    parser self = {.err = err};
    if (!yaml_parser_initialize(&self.yaml))
        return pf_fail_memory(err);
    yaml_parser_set_input_string(&self.yaml, (const uint8_t *)yaml.text, yaml.length);
    bool ok = read_members(&self, yolo);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.yaml);
    return ok;
}
