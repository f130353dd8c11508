/* Fields whose values stay in a file for each sample until that is loaded: pairs, and .npy arrays.
 */
#include <stdlib.h>

#include "lib/source/composed.h"
#include "lib/source/fields/leaf.h"
#include "workers/arrays/recast.h"
#include "workers/base/digest.h"
#include "workers/formats/npy.h"

enum { HEADER_ROOM = 4096 };

typedef struct files_leaf {
    pf_field_leaf leaf;
    pf_companions files;
    pf_array_view first; /* of arrays: all must have its type and shape */
} files_leaf;

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    const pf_companions *files = &((const files_leaf *)file.source)->files;
    return pf_source_path(files->source, files->field, file.index, buffer, size);
}

static bool locate(pf_origin file, pf_location *location)
{
    const pf_companions *files = &((const files_leaf *)file.source)->files;
    return pf_source_locate_field(files->source, files->field, file.index, location);
}

static void destroy(pinfeed_source *source)
{
    pinfeed_source_close(((files_leaf *)source)->files.source);
    pf_field_leaf_free(source);
}

static files_leaf *create(const pf_request *request, const pf_source_ops *ops, pinfeed_error *err)
{
    pf_companions files = request->files;
    files_leaf *self = pf_field_leaf_new(sizeof *self, ops, request, files.source->count, err);
    if (!self)
        return NULL;
    self->files = (pf_companions){pf_source_retain(files.source), files.field};
    self->leaf.fields->digest = pf_digest_text(0, pf_path_last_name(request->from));
    /* A manifest or a tar has counted the files that it lists. */
    if (files.field < PF_FIRST_COMPANION)
        self->leaf.base.resident_bytes += files.source->resident_bytes;
    return self;
}

pinfeed_source *pf_pair_leaf(const pf_request *request, pinfeed_error *err)
{
    static const pf_source_ops ops = {.path = path_of, .locate = locate, .destroy = destroy};
    files_leaf *self = create(request, &ops, err);
    bool is_mask = request->type == PF_TYPE_MASK;
    if (self) {
        self->leaf.fields->kind = is_mask ? PF_FIELD_MASK : PF_FIELD_PAIR;
        self->leaf.fields->shape.dtype = is_mask ? PINFEED_I64 : PINFEED_U8;
    }
    return (pinfeed_source *)self;
}

/* ---- Arrays ---- */

static uint8_t *allocate(void *bytes, size_t size, pinfeed_error *err)
{
    return pf_storage_allocate(bytes, size, err) ? ((pf_storage *)bytes)->owned : NULL;
}

static uint8_t *lend(void *scratch, size_t size, pinfeed_error *err)
{
    const pf_arena *room = scratch;
    if (size <= room->left)
        return room->next;
    pf_error_set(err, PINFEED_ERROR_DATA,
                 "it is larger than the first sample's array; give all one type and shape");
    return NULL;
}

static bool blame(const files_leaf *self, int64_t index, pinfeed_error *err)
{
    char path[PATH_MAX];
    path_of((pf_origin){&self->leaf.base, 0, index}, path, sizeof path);
    if (err)
        err->index = index;
    return pf_fail_in(err, "%s", path);
}

static bool check_like_first(const files_leaf *self, const pf_array_view *view, pinfeed_error *err)
{
    const pf_array_view *first = &self->first;
    return (view->dtype == first->dtype && view->ndim == first->ndim &&
            memcmp(view->shape, first->shape, (size_t)view->ndim * sizeof *view->shape) == 0) ||
           pf_fail(
               err, PINFEED_ERROR_DATA,
               "it is %s %s, but the first sample's array is %s %s; give all one type and shape",
               pinfeed_dtype_name(view->dtype), pf_shape_text_of(view).text,
               pinfeed_dtype_name(first->dtype), pf_shape_text_of(first).text);
}

typedef struct writer {
    pf_recast how;
    uint8_t *out;
} writer;

static void write_line(void *user, const pf_line *line)
{
    const writer *to = user;
    pf_recast_line(&to->how, line, to->out + (size_t)line->to * pinfeed_dtype_size(to->how.to));
}

static bool write_array(const pf_storage *file, const pf_array_view *view, const pf_run *run,
                        int64_t sample, pinfeed_error *err)
{
    pf_box box = {pinfeed_dtype_size(view->dtype), view->ndim};
    int64_t step = 1;
    for (int axis = view->ndim - 1; axis >= 0; step *= view->shape[axis--])
        box.axes[axis] = (pf_box_axis){view->shape[axis], {view->strides[axis], step}};
    pf_box_simplify(&box);
    pf_tiling tiling;
    pf_tiling_plan(&tiling, box, false);
    writer to = {{view->dtype, run->columns->dtype, view->swapped,
                  .kernels = pf_cast_kernels_for(run->simd)},
                 pf_run_target(run, 0, sample)};
    return pf_box_walk_run(&(pf_box_walk){&tiling, file, view->origin, 0, 1, NULL, write_line, &to},
                           err);
}

static bool read_array(const files_leaf *self, int64_t index, pf_arena room, pf_storage *file,
                       pf_array_view *view, pinfeed_error *err)
{
    pf_location location;
    size_t size;
    if (!pf_read_location(pf_source_locate_field(&self->leaf.base, 0, index, &location), INT64_MAX,
                          lend, &room, &size, err))
        return false;
    *file = (pf_storage){size, room.next};
    return pf_npy_parse(file, view, err) && check_like_first(self, view, err);
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    const files_leaf *self = (const files_leaf *)source;
    pf_arena room = {run->scratch.next, source->scratch_bytes};
    for (int64_t i = 0; run->columns->data && i < run->count; i++) {
        pf_storage file;
        pf_array_view view;
        if (!read_array(self, run->indices[i], room, &file, &view, err) ||
            !write_array(&file, &view, run, i, err))
            return blame(self, run->indices[i], err);
    }
    return true;
}

bool pf_npy_check(const pinfeed_source *source, int field, int64_t index, pinfeed_error *err)
{
    pf_origin at = pf_resolve(source, field, index);
    if (at.source->ops->fill != fill)
        return true;
    const files_leaf *self = (const files_leaf *)at.source;
    pf_arena room = {malloc(at.source->scratch_bytes), at.source->scratch_bytes};
    bool ok = room.next
                  ? read_array(self, at.index, room, &(pf_storage){0}, &(pf_array_view){0}, err)
                  : pf_fail_memory(err);
    free(room.next);
    return ok || blame(self, at.index, err);
}

static bool read_first(files_leaf *self, pinfeed_error *err)
{
    pinfeed_source *source = &self->leaf.base;
    pf_location location;
    pf_storage file = {0};
    size_t size;
    bool ok = pf_read_location(pf_source_locate_field(source, 0, 0, &location),
                               PF_DEFAULT_MAX_FILE_BYTES, allocate, &file, &size, err) &&
              pf_npy_parse(&file, &self->first, err);
    pf_storage_close(&file);
    source->scratch_bytes = pf_arena_cost(size + HEADER_ROOM);
    return (ok &&
            (self->first.ndim < PINFEED_MAX_DIMS ||
             pf_fail(err, PINFEED_ERROR_DATA, "it has more than %d axes", PINFEED_MAX_DIMS - 1))) ||
           blame(self, 0, err);
}

pinfeed_source *pf_npy_leaf(const pf_request *request, pinfeed_error *err)
{
    static const pf_source_ops ops = {
        .fill = fill, .path = path_of, .locate = locate, .destroy = destroy};
    files_leaf *self = create(request, &ops, err);
    if (!self || !read_first(self, err))
        return pf_field_leaf_finish(self, false);
    const pf_array_view *first = &self->first;
    pf_field *field = self->leaf.fields;
    field->shape =
        (pf_shape){first->dtype == PINFEED_F64 ? PINFEED_F32 : first->dtype, first->ndim};
    field->castable = true;
    memcpy(field->shape.dims, first->shape, (size_t)first->ndim * sizeof *first->shape);
    self->leaf.base.slow = true;
    return pf_field_leaf_finish(self, pf_field_declare(field, request->type, err));
}
