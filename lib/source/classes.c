#include "lib/source/classes.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each number takes memory and time, whether or not a sample has it. */
enum { MOST_CLASSES = 1 << 24 };

bool pf_class_of(const pinfeed_source *source, int64_t index, const char *purpose, int64_t *label,
                 pinfeed_error *err)
{
    *label = pinfeed_source_sample_label(source, index);
    return (*label >= 0 && *label < source->class_count) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "%s needs every sample's class, and sample %" PRId64 " has none", purpose,
                   index);
}

int64_t *pf_class_sizes(const pinfeed_source *source, const char *purpose, pinfeed_error *err)
{
    if (source->class_count > MOST_CLASSES && source->class_count > source->count) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "%s needs classes that are numbered from 0, and these go up to %" PRId64
                     "; if a manifest's labels are ids, end label_columns with :names",
                     purpose, source->class_count - 1);
        return NULL;
    }
    int64_t *sizes = calloc((size_t)source->class_count + 1, sizeof *sizes);
    if (!sizes)
        pf_error_set_memory(err);
    for (int64_t i = 0, label; sizes && i < source->count; i++) {
        if (!pf_class_of(source, i, purpose, &label, err)) {
            free(sizes);
            return NULL;
        }
        sizes[label]++;
    }
    return sizes;
}
