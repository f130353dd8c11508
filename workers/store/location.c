#include "workers/store/location.h"

#include "workers/base/digest.h"

bool pf_location_set(pf_location *location, int directory, const char *folder, const char *name)
{
    location->store = NULL;
    location->directory = directory;
    location->extent = (pf_file_extent){0};
    size_t start = folder ? strlen(folder) + 1 : 0;
    size_t size = strlen(name) + 1;
    if (start + size > sizeof location->path)
        return false;
    if (folder)
        *stpcpy(location->path, folder) = '/';
    memcpy(location->path + start, name, size);
    return true;
}

uint64_t pf_file_edition(const struct stat *status)
{
    uint64_t digest = pf_digest_number(0, (uint64_t)status->st_size);
    digest = pf_digest_number(digest, (uint64_t)status->st_mtim.tv_sec);
    return pf_digest_number(digest, (uint64_t)status->st_mtim.tv_nsec) | 1;
}
