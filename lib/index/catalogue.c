#include "lib/index/catalogue.h"

#include <limits.h>
#include <string.h>

#include "lib/index/saved_shards.h"
#include "workers/base/digest.h"
#include "workers/base/size.h"
#include "workers/codec/extensions.h"

uint64_t pf_index_key(const pf_index_samples *samples, int64_t index)
{
    char name[PATH_MAX];
    samples->name(samples->source, index, name, sizeof name);
    return pf_digest_text(0, name);
}

size_t pf_catalogue_end(const pf_index_header *header)
{
    size_t records = pf_add(pf_mul(le64toh(header->folder_count), sizeof(pf_index_folder)),
                            pf_mul(le64toh(header->file_count), sizeof(pf_index_file)));
    size_t rest = pf_add(le64toh(header->name_bytes), le64toh(header->shard_bytes));
    return pf_add(sizeof *header, pf_add(records, rest));
}

pf_catalogue pf_catalogue_at(const pf_index_header *header, const uint8_t *file)
{
    pf_catalogue catalogue = {
        .folder_count = le64toh(header->folder_count),
        .file_count = le64toh(header->file_count),
        .name_bytes = le64toh(header->name_bytes),
        .shard_bytes = le64toh(header->shard_bytes),
        .folders = file + sizeof *header,
    };
    const uint8_t *names = catalogue.folders + catalogue.folder_count * sizeof(pf_index_folder);
    catalogue.names = (const char *)names;
    catalogue.shards = names + catalogue.name_bytes;
    catalogue.files = catalogue.shards + catalogue.shard_bytes;
    return catalogue;
}

static pf_index_folder folder_at(const pf_catalogue *catalogue, size_t number)
{
    pf_index_folder folder;
    memcpy(&folder, catalogue->folders + number * sizeof folder, sizeof folder);
    return (pf_index_folder){le64toh(folder.stamp), le64toh(folder.file_count)};
}

static const char *after(const char *name)
{
    return name + strlen(name) + 1;
}

/* Checks one folder's files, and returns what follows them; NULL if they are wrong. */
static const char *check_files(const char *name, const char *end, uint64_t count)
{
    for (const char *previous = ""; count > 0; count--, previous = name, name = after(name)) {
        if (name == end || pf_name_is_hidden(name) || !pf_extension_of(name) || strchr(name, '/') ||
            pf_name_compare(previous, name) >= 0)
            return NULL;
    }
    return name;
}

bool pf_catalogue_is_sound(const pf_catalogue *catalogue)
{
    const char *name = catalogue->names;
    const char *end = name + catalogue->name_bytes;
    if (name < end && end[-1] != '\0')
        return false;

    const char *previous = NULL;
    for (size_t i = 0; i < catalogue->folder_count; i++) {
        if (name == end)
            return false;
        bool is_flat = catalogue->folder_count == 1 && strcmp(name, PF_FLAT_ROOT) == 0;
        if (!(is_flat || pf_path_is_listed(name)) ||
            (previous && pf_folder_compare(previous, name) >= 0))
            return false;
        previous = name;
        uint64_t count = folder_at(catalogue, i).file_count;
        name = check_files(after(name), end, count);
        if (!name)
            return false;
    }
    return name == end && pf_saved_shards_are_sound(catalogue->shards, catalogue->shard_bytes);
}

bool pf_catalogue_list(const pf_catalogue *catalogue, pf_listing *listing, pinfeed_error *err)
{
    const char *name = catalogue->names;
    for (size_t i = 0; i < catalogue->folder_count; i++) {
        pf_index_folder folder = folder_at(catalogue, i);
        if (!pf_listing_add_folder(listing, name, folder.stamp, err))
            return false;
        name = after(name);
        for (uint64_t file = 0; file < folder.file_count; file++, name = after(name)) {
            if (!pf_listing_add_file(listing, name, err))
                return false;
        }
    }
    return true;
}
