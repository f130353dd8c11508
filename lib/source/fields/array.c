/* A field from the caller's array. A source of arrays does the work, but here it is never taken for
 * images, and may be declared coordinates. */
#include "lib/source/fields/leaf.h"

typedef struct array_leaf {
    pf_field_leaf leaf;
    pinfeed_source *rows;
} array_leaf;

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    const pinfeed_source *rows = ((const array_leaf *)source)->rows;
    return rows->ops->fill(rows, run, err);
}

static bool check(const pinfeed_source *source, pinfeed_error *err)
{
    const pinfeed_source *rows = ((const array_leaf *)source)->rows;
    return rows->ops->check(rows, err);
}

static void destroy(pinfeed_source *source)
{
    pinfeed_source_close(((array_leaf *)source)->rows);
    pf_field_leaf_free(source);
}

pinfeed_source *pf_array_leaf(const pf_request *request, pinfeed_array *array, pinfeed_error *err)
{
    static const pf_source_ops ops = {.fill = fill, .check = check, .destroy = destroy};
    array_leaf *self = pf_field_leaf_new(sizeof *self, &ops, request, 0, err);
    pinfeed_array_field wanted = {sizeof wanted, request->name, array};
    if (!self || !(self->rows = pinfeed_source_arrays(&wanted, 1, NULL, err)))
        return pf_field_leaf_finish(self, false);
    pinfeed_source *source = &self->leaf.base;
    const pinfeed_source *rows = self->rows;
    source->count = rows->count;
    source->resident_bytes += rows->resident_bytes;
    source->scratch_bytes = rows->scratch_bytes;
    source->streams = rows->streams;

    pf_field *field = self->leaf.fields;
    field->shape = rows->fields->shape;
    field->castable = true;
    field->beyond_f32 = rows->fields->beyond_f32;
    field->digest = rows->identity;
    return pf_field_leaf_finish(self, pf_field_declare(field, request->type, err));
}
