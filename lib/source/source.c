#include "lib/source/source.h"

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
    if (source && atomic_fetch_sub(&source->references, 1) == 1)
        source->ops->destroy(source);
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
