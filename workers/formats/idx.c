#include "workers/formats/idx.h"

#include "workers/base/size.h"

enum { LEAD_SIZE = 4, LENGTH_SIZE = 4 };

static pinfeed_dtype type_of(uint8_t code)
{
    static const pinfeed_dtype types[] = {
        [0x08] = PINFEED_U8,  [0x09] = PINFEED_I8,  [0x0b] = PINFEED_I16,
        [0x0c] = PINFEED_I32, [0x0d] = PINFEED_F32, [0x0e] = PINFEED_F64,
    };
    return code < PF_COUNT(types) ? types[code] : PINFEED_DTYPE_DEFAULT;
}

bool pf_idx_detect(const uint8_t *lead)
{
    return lead[0] == 0 && lead[1] == 0 && type_of(lead[2]);
}

bool pf_idx_parse(const pf_storage *file, pf_array_view *view, pinfeed_error *err)
{
    uint8_t lead[LEAD_SIZE];
    if (!pf_storage_read(file, 0, lead, sizeof lead, err))
        return false;
    if (!pf_idx_detect(lead))
        return pf_fail(err, PINFEED_ERROR_DATA, "not an IDX file");
    *view = (pf_array_view){.dtype = type_of(lead[2]), .ndim = lead[3], .origin = LEAD_SIZE};
    view->swapped = !PF_HOST_IS_BIG_ENDIAN && pinfeed_dtype_size(view->dtype) > 1;
    if (view->ndim > PINFEED_MAX_DIMS)
        return pf_fail(err, PINFEED_ERROR_DATA, "it has %d axes, and the limit is %d", view->ndim,
                       PINFEED_MAX_DIMS);
    for (int axis = 0; axis < view->ndim; axis++, view->origin += LENGTH_SIZE) {
        uint8_t length[LENGTH_SIZE];
        if (!pf_storage_read(file, (uint64_t)view->origin, length, sizeof length, err))
            return false;
        view->shape[axis] = __builtin_bswap32((uint32_t)pf_little_endian(length, LENGTH_SIZE));
    }
    return pf_array_view_fill_file(view, false, file->size, err);
}
