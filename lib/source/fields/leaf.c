#include "lib/source/fields/leaf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/source/fields/vocabulary.h"

enum { SMALLEST_MAP = 16 };

void *pf_field_leaf_new(size_t size, const pf_source_ops *ops, const pf_request *request,
                        int64_t count, pinfeed_error *err)
{
    pf_field_leaf *self = calloc(1, size);
    if (!self || asprintf(&self->names, "%s%c%s_length", request->name, 0, request->name) < 0) {
        free(self);
        pf_error_set_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, ops);
    self->base.count = count;
    self->base.fields = self->fields;
    self->base.field_count = 1;
    self->base.resident_bytes = size;
    self->fields[0] = (pf_field){self->names, .like_coordinates = request->like_coordinates};
    self->fields[1] = (pf_field){strchr(self->names, '\0') + 1, .shape = {PINFEED_I64}};
    return self;
}

void pf_field_leaf_free(pinfeed_source *leaf)
{
    pf_field_leaf *self = (pf_field_leaf *)leaf;
    pf_vocabulary_release(self->fields->vocabulary);
    free(self->names);
    free(self);
}

pinfeed_source *pf_field_leaf_finish(void *leaf, bool ok)
{
    if (!ok)
        pinfeed_source_close(leaf);
    return ok ? leaf : NULL;
}

bool pf_field_declare(pf_field *field, pf_field_type type, pinfeed_error *err)
{
    pf_shape *shape = &field->shape;
    if (pf_type_is_of_words(type))
        return pf_fail(err, PINFEED_ERROR_USAGE, "it holds numbers, so it is no text, name or tag");
    for (int axis = 1; axis < shape->ndim; axis++) {
        if (PF_MIN(shape->dims[axis - 1], shape->dims[axis]) >= SMALLEST_MAP)
            field->like_coordinates = "is shaped like a map of the image";
    }
    field->coordinates = pf_type_coordinates(type);
    if (field->coordinates)
        field->like_coordinates = NULL;
    if (type != PF_TYPE_AS_FOUND && type != PF_TYPE_NUMBERS)
        shape->dtype = type == PF_TYPE_I64   ? PINFEED_I64
                       : type == PF_TYPE_F64 ? PINFEED_F64
                                             : PINFEED_F32;
    if (type != PF_TYPE_POINTS && type != PF_TYPE_BOXES)
        return true;

    bool has_flags = shape->ndim > 1 && shape->dims[shape->ndim - 1] == 3;
    int64_t width = type == PF_TYPE_POINTS ? 2 + has_flags : 4;
    int64_t count = (int64_t)(pf_shape_bytes(shape) / sizeof(float));
    if (count % width != 0 || (shape->ndim > 1 && shape->dims[shape->ndim - 1] != width))
        return pf_fail(err, PINFEED_ERROR_DATA, "%s",
                       type == PF_TYPE_POINTS ? "points need an x and a y each"
                                              : "boxes need an x0, a y0, an x1 and a y1 each");
    *shape = (pf_shape){PINFEED_F32, 2, {count / width, width}};
    return true;
}

bool pf_fail_cell(const pf_request *request, size_t row, pinfeed_error *err, const char *cause, ...)
{
    char text[sizeof err->message];
    va_list args;
    va_start(args, cause);
    vsnprintf(text, sizeof text, cause, args);
    va_end(args);
    pf_error_set(err, PINFEED_ERROR_DATA, "\"%.60s\" %s", pf_names_at(&request->cells.texts, row),
                 text);
    if (err)
        err->index = (int64_t)row;
    return false;
}
