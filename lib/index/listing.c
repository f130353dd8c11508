#include "lib/index/listing.h"

#include <string.h>

#include "workers/base/growth.h"

int pf_folder_compare(const char *a, const char *b)
{
    /* Where one class's name is the start of the other's, the shorter comes first, even though
     * "cat/x" would sort after "cat-like". */
    size_t a_length = strcspn(a, "/");
    size_t b_length = strcspn(b, "/");
    size_t shorter = PF_MIN(a_length, b_length);
    if (a_length != b_length && memcmp(a, b, shorter) == 0) {
        uint8_t next = (uint8_t)(a_length < b_length ? b : a)[shorter];
        if (next < '/')
            return a_length < b_length ? -1 : 1;
    }
    return pf_name_compare(a, b);
}

bool pf_listing_add_folder(pf_listing *listing, const char *path, uint64_t stamp,
                           pinfeed_error *err)
{
    size_t number = listing->paths.count;
    pf_folder *folders =
        pf_grow(listing->folders, &listing->folder_capacity, number + 1, sizeof *folders);
    if (!folders)
        return pf_fail_memory(err);
    listing->folders = folders;
    if (!pf_names_add(&listing->paths, path, err))
        return false;

    listing->class_count += pf_path_is_class(path);
    folders[number] = (pf_folder){
        .first_file = listing->files.count,
        .label = listing->class_count - 1,
        .stamp = stamp,
    };
    return true;
}

bool pf_listing_add_file(pf_listing *listing, const char *name, pinfeed_error *err)
{
    if (!pf_names_add(&listing->files, name, err))
        return false;
    listing->folders[listing->paths.count - 1].file_count++;
    return true;
}

size_t pf_listing_trim(pf_listing *listing)
{
    listing->folders = pf_trim(listing->folders, &listing->folder_capacity, listing->paths.count,
                               sizeof(pf_folder));
    return listing->folder_capacity * sizeof(pf_folder) + pf_names_trim(&listing->paths) +
           pf_names_trim(&listing->files);
}

void pf_listing_free(pf_listing *listing)
{
    pf_names_free(&listing->paths);
    pf_names_free(&listing->files);
    free(listing->folders);
    *listing = (pf_listing){0};
}

const pf_folder *pf_listing_find(const pf_listing *listing, const char *path)
{
    size_t low = 0;
    size_t high = listing->paths.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = pf_folder_compare(pf_names_at(&listing->paths, middle), path);
        if (order == 0)
            return &listing->folders[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const pf_folder *pf_listing_folder_of(const pf_listing *listing, size_t file)
{
    /* The last that starts at or before the file: earlier ones with the same start are empty. */
    size_t low = 0;
    size_t high = listing->paths.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (listing->folders[middle].first_file <= file)
            low = middle;
        else
            high = middle;
    }
    return &listing->folders[low];
}
