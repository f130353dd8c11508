/* Which samples are one file or one row. It takes a look at each folder but at no file, so a link
 * to a file counts as a copy does. */
#include <stdlib.h>
#include <string.h>

#include "lib/index/shards.h"
#include "lib/source/splits/share.h"
#include "workers/base/dictionary.h"
#include "workers/base/digest.h"
#include "workers/base/url.h"
#include "workers/store/memory.h"

static bool may_repeat(const pinfeed_source *source, bool *may, pinfeed_error *err)
{
    *may = !source->listing && (source->ops->resolve || pf_source_has_files(source));
    if (!source->shards)
        return true;
    const pf_names *names = &source->shards->names;
    pf_dictionary distinct = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < names->count; i++)
        ok = pf_dictionary_add(&distinct, pf_path_last_name(pf_names_at(names, i)), &(uint32_t){0},
                               err);
    *may = distinct.names.count < names->count;
    pf_dictionary_free(&distinct);
    return ok;
}

/* The group is a folder as it was spelt, or whatever else holds the sample. */
static pf_place place_of(const pinfeed_source *source, int64_t index, pf_location *file)
{
    if (!pf_source_has_files(source) || !pf_source_locate(source, index, file)) {
        *file->path = '\0';
        pf_moment when = pf_moment_of(source, index);
        return (pf_place){when.timeline.line, when.timing.first_target, index};
    }
    if (pf_is_in_memory(file)) {
        *file->path = '\0';
        return (pf_place){file->extent.length, (int64_t)file->extent.offset, index};
    }
    const char *name = pf_path_last_name(file->path);
    uint64_t folder = pf_digest_bytes(0, file->path, (size_t)(name - file->path));
    uint64_t store = pf_is_url(file->path) ? 0 : (uintptr_t)file->store;
    return (pf_place){pf_digest_number(folder, store),
                      (int64_t)pf_digest_number(pf_digest_text(0, name), file->extent.offset),
                      index};
}

/* Gives each local folder one group, however its path is spelt. */
static void merge_spellings(const pinfeed_source *source, pf_place *places)
{
    bool has_changed = false;
    for (pf_place *at = places, *end = places + source->count; at < end;) {
        pf_location file;
        uint64_t group = place_of(source, at->index, &file).group;
        pf_stat folder = *file.path && !pf_is_url(file.path) ? pf_store_stat_folder_of(&file)
                                                             : (pf_stat){PF_FILE_MISSING};
        if (folder.type == PF_FILE_FOLDER)
            group = pf_digest_number(pf_digest_number(0, folder.device), folder.inode);
        has_changed |= group != at->group;
        for (int64_t left = pf_places_in_group(at, end); left > 0; left--)
            at++->group = group;
    }
    if (has_changed)
        pf_places_sort(places, source->count);
}

static bool list_firsts(const pf_place *places, int64_t count, int64_t **firsts, pinfeed_error *err)
{
    if (!(*firsts = pf_share_allocate(count, sizeof **firsts, err)))
        return false;
    bool repeats = false;
    for (const pf_place *at = places, *first = places; at < places + count; at++) {
        first = at->group == first->group && at->step == first->step ? first : at;
        (*firsts)[at->index] = first->index;
        repeats |= at != first;
    }
    if (!repeats) {
        free(*firsts);
        *firsts = NULL;
    }
    return true;
}

bool pf_find_repeats(const pinfeed_source *source, int64_t **firsts, pinfeed_error *err)
{
    bool may;
    if (!may_repeat(source, &may, err))
        return false;
    if (!may)
        return true;
    pf_place *places = pf_share_allocate(source->count, sizeof *places, err);
    if (!places)
        return false;
    pf_location file;
    for (int64_t i = 0; i < source->count; i++)
        places[i] = place_of(source, i, &file);
    pf_places_sort(places, source->count);
    merge_spellings(source, places);
    bool ok = list_firsts(places, source->count, firsts, err);
    free(places);
    return ok;
}
