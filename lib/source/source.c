#include "lib/source/source.h"

#include <stdlib.h>
#include <string.h>

#include "lib/index/reader.h"
#include "lib/source/class_union.h"
#include "lib/source/composed.h"
#include "lib/source/fields/vocabulary.h"
#include "workers/base/digest.h"
#include "workers/codec/mask/map.h"

void pf_source_init(pinfeed_source *source, const pf_source_ops *ops)
{
    source->ops = ops;
    atomic_init(&source->references, 1);
}

pinfeed_source *pf_source_retain(pinfeed_source *source)
{
    atomic_fetch_add(&source->references, 1);
    return source;
}

void pf_source_drop(pinfeed_source *source, pinfeed_source **unused)
{
    if (!source || atomic_fetch_sub(&source->references, 1) > 1)
        return;
    source->next_unused = *unused;
    *unused = source;
}

/* A list, and not recursion, so that the depth of a composed source costs no stack. */
void pinfeed_source_close(pinfeed_source *source)
{
    pinfeed_source *unused = NULL;
    pf_source_drop(source, &unused);
    while ((source = unused)) {
        unused = source->next_unused;
        if (source->ops->resolve)
            pf_composed_drop_parts(source, &unused);
        pf_index_close(source->index);
        free(source->sizes[0]);
        free(source->sizes[1]);
        source->ops->destroy(source);
    }
}

int64_t pinfeed_source_memory(const pinfeed_source *source)
{
    return (int64_t)source->resident_bytes;
}

int64_t pinfeed_source_count(const pinfeed_source *source)
{
    return source->count;
}

int64_t pinfeed_source_class_count(const pinfeed_source *source)
{
    return source->class_count;
}

const char *pinfeed_source_class_name(const pinfeed_source *source, int64_t label)
{
    if (!source->class_names || label < 0 || label >= source->class_count)
        return NULL;
    return source->merged_classes ? pf_rope_at(source->merged_classes, &label)
                                  : source->class_names[label];
}

const char *pinfeed_source_field_class(const pinfeed_source *source, const char *field,
                                       int64_t number)
{
    for (int i = 0; field && i < source->field_count; i++) {
        const pf_vocabulary *names = source->fields[i].vocabulary;
        if (strcmp(source->fields[i].name, field) != 0)
            continue;
        if (i > 0 && i == source->label_field)
            return pinfeed_source_class_name(source, number);
        if (names && (uint64_t)number < pf_vocabulary_count(names))
            return pf_vocabulary_at(names, (size_t)number);
    }
    return NULL;
}

int64_t pf_source_renumber(const pinfeed_source *source, const pf_origin *leaf, int64_t label)
{
    const char *name = pinfeed_source_class_name(leaf->source, label);
    if (name && source->merged_classes)
        return pf_classes_up_to(source->merged_classes, name) - 1;
    return name && leaf->labels ? leaf->labels[label] : label;
}

int64_t pinfeed_source_sample_label(const pinfeed_source *source, int64_t index)
{
    if (!pf_source_knows_labels(source) || index < 0 || index >= source->count)
        return -1;
    pf_origin at = pf_resolve(source, source->label_field, index);
    return pf_source_renumber(source, &at, at.source->ops->label(at.source, at.index));
}

int pf_source_find(const pinfeed_source *source, pf_field_kind kind)
{
    for (int field = 0; field < source->field_count; field++) {
        if (source->fields[field].kind == kind)
            return field;
    }
    return -1;
}

size_t pf_source_name(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    pf_origin at = pf_resolve(source, pf_source_find(source, PF_FIELD_FILES), index);
    return at.source->ops->name(at.source, at.index, buffer, size);
}

size_t pf_source_path(const pinfeed_source *source, int field, int64_t index, char *buffer,
                      size_t size)
{
    pf_origin at = pf_resolve(source, field, index);
    return at.source->ops->path(at, buffer, size);
}

size_t pinfeed_source_sample_path(const pinfeed_source *source, int64_t index, char *buffer,
                                  size_t size)
{
    int field = pf_source_find(source, PF_FIELD_FILES);
    bool has_paths = field >= 0 || source->ops->path; /* a leaf that is opening has no fields yet */
    if (has_paths && index >= 0 && index < source->count)
        return pf_source_path(source, PF_MAX(field, 0), index, buffer, size);
    if (size > 0)
        buffer[0] = '\0';
    return 0;
}

const pf_location *pf_source_locate_field(const pinfeed_source *source, int field, int64_t index,
                                          pf_location *location)
{
    pf_origin at = pf_resolve(source, field, index);
    return at.source->ops->locate(at, location) ? location : NULL;
}

const pf_location *pf_source_locate(const pinfeed_source *source, int64_t index,
                                    pf_location *location)
{
    return pf_source_locate_field(source, pf_source_find(source, PF_FIELD_FILES), index, location);
}

/* Several sources may each have statistics of their own. */
const pinfeed_scaling *pinfeed_source_scaling(const pinfeed_source *source, const char *field)
{
    const pinfeed_source *leaf = pf_sole_leaf(source);
    return leaf && leaf->ops->scaling && field ? leaf->ops->scaling(leaf, field) : NULL;
}

uint64_t pf_source_meaning(const pinfeed_source *source)
{
    uint64_t digest = source->parts_meaning;
    for (int i = 0; !source->ops->resolve && i < source->field_count; i++) {
        const pf_field *field = &source->fields[i];
        const pinfeed_scaling *scaling = pinfeed_source_scaling(source, field->name);
        if (field->map)
            digest = pf_digest_number(digest, pf_mask_map_digest(field->map));
        if (field->digest)
            digest = pf_digest_number(digest, field->digest);
        if (!scaling)
            continue;
        size_t size = (size_t)scaling->count * sizeof(double);
        digest = pf_digest_number(pf_digest_text(digest, field->name), scaling->axes);
        digest = pf_digest_bytes(digest, scaling->offset, scaling->offset ? size : 0);
        digest = pf_digest_bytes(digest, scaling->spread, size);
    }
    return digest;
}

const char *pinfeed_source_warning(const pinfeed_source *source, int number)
{
    return pf_warning_at(&source->warnings, number);
}

typedef struct caller_buffer {
    uint8_t *data;
    size_t size;
} caller_buffer;

static uint8_t *offer_buffer(void *user, size_t size, pinfeed_error *err)
{
    const caller_buffer *buffer = user;
    if (buffer->data && size <= buffer->size)
        return buffer->data;
    pf_error_set(err, PINFEED_ERROR_USAGE, "its %zu bytes do not fit the buffer", size);
    return NULL;
}

pinfeed_status pinfeed_source_read_file(const pinfeed_source *source, int64_t index, void *buffer,
                                        size_t *size, pinfeed_error *err)
{
    pinfeed_error unheard;
    if (!err)
        err = &unheard;
    if (!size || !pf_source_has_files(source) || index < 0 || index >= source->count) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "%s",
                     size ? "the source has no file of that number" : "size is NULL");
        return err->status;
    }
    pf_location location;
    caller_buffer room = {buffer, *size};
    if (pf_read_location(pf_source_locate(source, index, &location), INT64_MAX, offer_buffer, &room,
                         size, err) ||
        (!buffer && err->status == PINFEED_ERROR_USAGE))
        return PINFEED_OK;
    char path[sizeof err->message];
    pinfeed_source_sample_path(source, index, path, sizeof path);
    pf_error_prefix(err, "%s", path);
    err->index = index;
    return err->status;
}
