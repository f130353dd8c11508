#include "lib/source/source.h"

#include "lib/index/reader.h"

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

void pinfeed_source_close(pinfeed_source *source)
{
    if (!source || atomic_fetch_sub(&source->references, 1) > 1)
        return;
    pf_index_close(source->index);
    source->ops->destroy(source);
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
    bool named = source->class_names && label >= 0 && label < source->class_count;
    return named ? source->class_names[label] : NULL;
}

size_t pinfeed_source_sample_path(const pinfeed_source *source, int64_t index, char *buffer,
                                  size_t size)
{
    if (source->ops->path && index >= 0 && index < source->count)
        return source->ops->path(source, index, buffer, size);
    if (size > 0)
        buffer[0] = '\0';
    return 0;
}

int64_t pinfeed_source_sample_label(const pinfeed_source *source, int64_t index)
{
    bool known = source->ops->label && index >= 0 && index < source->count;
    return known ? source->ops->label(source, index) : -1;
}

const pinfeed_scaling *pinfeed_source_scaling(const pinfeed_source *source, const char *field)
{
    return source->ops->scaling && field ? source->ops->scaling(source, field) : NULL;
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
