#include "lib/source/indexed.h"

#include <stdio.h>

pf_index_samples pf_source_samples(const pinfeed_source *source)
{
    return (pf_index_samples){(size_t)source->count, source->identity, source->listing,
                              source->shards,        pf_source_name,   source};
}

bool pf_source_open_index(pinfeed_source *source, const char *path, pf_listing *folders,
                          pf_shards *shards, pinfeed_error *err)
{
    if (path)
        source->index = pf_index_open(path, folders, shards, err);
    return !path || source->index;
}

static size_t count_classes_not_in(const pf_listing *listing, const pf_listing *other)
{
    size_t count = 0;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        count += pf_path_is_class(path) && !pf_listing_find(other, path);
    }
    return count;
}

bool pf_source_match_index(pinfeed_source *source, const pf_listing *folders, pinfeed_error *err)
{
    pf_index_changes files;
    if (!source->index)
        return true;
    pf_index_samples samples = pf_source_samples(source);
    if (!pf_index_match(source->index, &samples, &files, err))
        return false;
    source->resident_bytes += pf_index_resident_bytes(source->index);

    char classes[80] = "";
    if (folders && folders->paths.count > 0) {
        size_t added = count_classes_not_in(source->listing, folders);
        size_t removed = count_classes_not_in(folders, source->listing);
        if (added > 0 || removed > 0)
            snprintf(classes, sizeof classes, "; classes: %zu added, %zu removed", added, removed);
    }
    if (files.added > 0 || files.removed > 0 || *classes)
        pf_warn(&source->warnings,
                "%s: the index is out of date (files: %zu added, %zu removed%s), so the dataset is "
                "used as it is now; run `pinfeed index` again",
                pf_index_path(source->index), files.added, files.removed, classes);
    return true;
}

bool pf_source_use_index(pinfeed_source *source, const char *path, pinfeed_error *err)
{
    return pf_source_open_index(source, path, NULL, NULL, err) &&
           pf_source_match_index(source, NULL, err);
}
