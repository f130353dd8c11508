#include "mixed_sizes.h"

enum { MOST_FILES = 32 };

typedef struct sizes {
    int width, height;
    bool differ;
} sizes;

static bool compare(void *user, const pinfeed_file_report *file)
{
    sizes *seen = user;
    if (file->status == PINFEED_OK)
        *seen =
            (sizes){file->width, file->height,
                    seen->width && (seen->width != file->width || seen->height != file->height)};
    return !seen->differ;
}

bool has_mixed_sizes(pinfeed_source *source)
{
    int64_t indices[MOST_FILES], total = pinfeed_source_count(source);
    int64_t count = total < MOST_FILES ? total : MOST_FILES;
    for (int64_t n = 0; n < count; n++)
        indices[n] = n * (total / count);
    sizes seen = {0};
    pinfeed_check_options options = {sizeof options, compare, &seen, .threads = 1};
    pinfeed_source *few = pinfeed_source_subset(source, indices, count, NULL);
    if (few)
        pinfeed_check(few, &options, NULL);
    pinfeed_source_close(few);
    return seen.differ;
}
