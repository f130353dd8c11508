#include "dataset.h"

pinfeed_source *open_source(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err)
{
    pinfeed_source *source = pinfeed_source_open(path, options, err);
    for (int i = 0; source && pinfeed_source_warning(source, i); i++)
        complain("warning: %s", pinfeed_source_warning(source, i));
    return source;
}

static const char *item_for(const text_list *list, int number)
{
    return list->count ? list->items[list->count > 1 ? number : 0] : NULL;
}

static pinfeed_source *open_part(const loader_settings *settings, int number, int64_t taken,
                                 pinfeed_error *err)
{
    pinfeed_source_options options = settings->source;
    if (settings->config.memory > 0) /* the parts share it */
        options.memory = settings->config.memory > taken ? settings->config.memory - taken : 1;
    options.index_file = item_for(&settings->index_files, number);
    options.masks = item_for(&settings->mask_folders, number);
    options.boxes = item_for(&settings->boxes, number);
    options.fields = settings->fields.count ? settings->fields.items : NULL;
    options.field_count = settings->fields.count;
    options.pairs = settings->pairs.count ? settings->pairs.items : NULL;
    options.pair_count = settings->pairs.count;
    options.labels = item_for(&settings->labels, number);
    options.targets = item_for(&settings->targets, number);
    options.root = item_for(&settings->roots, number);
    return open_source(number ? settings->more_paths.items[number - 1] : settings->path, &options,
                       err);
}

static pinfeed_source *open_parts(const loader_settings *settings, pinfeed_error *err)
{
    int count = 1 + settings->more_paths.count;
    if (count == 1)
        return open_part(settings, 0, 0, err);
    pinfeed_source *parts[1 + COUNT(settings->more_paths.items)] = {0};
    int opened = 0;
    int64_t taken = 0;
    while (opened < count && (parts[opened] = open_part(settings, opened, taken, err)))
        taken += pinfeed_source_memory(parts[opened++]);
    pinfeed_source *whole = opened == count ? pinfeed_source_concat(parts, count, err) : NULL;
    while (opened > 0)
        pinfeed_source_close(parts[--opened]);
    return whole;
}

pinfeed_source *open_dataset(const loader_settings *settings, pinfeed_error *err)
{
    pinfeed_source *whole = open_parts(settings, err);
    if (!whole || settings->split.end == 0)
        return whole;
    pinfeed_source *share = pinfeed_source_split(whole, &settings->split, err);
    pinfeed_source_close(whole);
    return share;
}
