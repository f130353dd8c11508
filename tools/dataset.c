#include "dataset.h"

pinfeed_source *open_source(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err)
{
    pinfeed_source *source = pinfeed_source_open(path, options, err);
    for (int i = 0; source && pinfeed_source_warning(source, i); i++)
        complain("warning: %s", pinfeed_source_warning(source, i));
    return source;
}

static pinfeed_source *open_part(const loader_settings *settings, int number, pinfeed_error *err)
{
    pinfeed_source_options options = settings->source;
    if (settings->index_files.count)
        options.index_file = settings->index_files.items[number];
    if (settings->mask_folders.count)
        options.masks = settings->mask_folders.items[number];
    return open_source(number ? settings->more_paths.items[number - 1] : settings->path, &options,
                       err);
}

pinfeed_source *open_dataset(const loader_settings *settings, pinfeed_error *err)
{
    return open_part(settings, 0, err);
}
