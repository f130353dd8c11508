#include "lib/config/sized.h"

#include <string.h>

#include "workers/base/size.h"

enum { LARGEST_STRUCT = 16384 };

#define ENDS_WITH(type, member)                                                                    \
    _Static_assert(sizeof(type) == offsetof(type, member) + sizeof(__typeof__((type){0}.member)),  \
                   #type " must end without padding, and name its last member here")

ENDS_WITH(pinfeed_source_options, disk_cache_size);
ENDS_WITH(pinfeed_image_list, sizes);
ENDS_WITH(pinfeed_column, class_names);
ENDS_WITH(pinfeed_index_options, user);
ENDS_WITH(pinfeed_index_summary, index_bytes);
ENDS_WITH(pinfeed_split_options, training_end);
ENDS_WITH(pinfeed_scaling, spread);
ENDS_WITH(pinfeed_array_field, scaling);
ENDS_WITH(pinfeed_array_options, fit_end);
ENDS_WITH(pinfeed_callback_field, pad);
ENDS_WITH(pinfeed_callbacks, class_names);
ENDS_WITH(pinfeed_custom_transform, user);
ENDS_WITH(pinfeed_output, follows);
ENDS_WITH(pinfeed_config, reserved);
ENDS_WITH(pinfeed_launch, device);
ENDS_WITH(pinfeed_sample_info, replaces);
ENDS_WITH(pinfeed_memory_plan, items);
ENDS_WITH(pinfeed_stats, device_decoded);
ENDS_WITH(pinfeed_check_options, range);
ENDS_WITH(pinfeed_link_trial, bytes);
ENDS_WITH(pinfeed_link_result, most_bytes_per_second);

static bool stated_size(const void *theirs, const char *type, size_t *size, pinfeed_error *err)
{
    memcpy(size, theirs, sizeof *size);
    if (*size <= sizeof(size_t) || *size > LARGEST_STRUCT || *size % sizeof(size_t) != 0)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s: size is %zu; set it to sizeof(%s)", type,
                       *size, type);
    return true;
}

bool pf_sized_read(void *ours, size_t our_size, const void *theirs, const char *type,
                   pinfeed_error *err)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return true;
    size_t size;
    if (!stated_size(theirs, type, &size, err))
        return false;
    for (size_t at = our_size; at < size; at++) {
        if (((const uint8_t *)theirs)[at] != 0)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "%s sets an option that pinfeed %s does not have; upgrade the library",
                           type, PACKAGE_VERSION);
    }
    memcpy(ours, theirs, PF_MIN(size, our_size));
    return true;
}

bool pf_sized_write(void *theirs, const void *ours, size_t our_size, const char *type,
                    pinfeed_error *err)
{
    if (!theirs)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the %s to fill is NULL", type);
    size_t size;
    if (!stated_size(theirs, type, &size, err))
        return false;
    memset(theirs, 0, size);
    memcpy(theirs, ours, PF_MIN(size, our_size));
    memcpy(theirs, &size, sizeof size);
    return true;
}
