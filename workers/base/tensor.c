#include "workers/base/tensor.h"

#include "workers/base/size.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [PINFEED_U8] = {"u8", 1},     [PINFEED_I8] = {"i8", 1},   [PINFEED_U16] = {"u16", 2},
    [PINFEED_I16] = {"i16", 2},   [PINFEED_U32] = {"u32", 4}, [PINFEED_I32] = {"i32", 4},
    [PINFEED_U64] = {"u64", 8},   [PINFEED_I64] = {"i64", 8}, [PINFEED_F16] = {"f16", 2},
    [PINFEED_BF16] = {"bf16", 2}, [PINFEED_F32] = {"f32", 4}, [PINFEED_F64] = {"f64", 8},
    [PINFEED_BOOL] = {"bool", 1},
};

size_t pinfeed_dtype_size(pinfeed_dtype dtype)
{
    return (size_t)dtype < PF_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

const char *pinfeed_dtype_name(pinfeed_dtype dtype)
{
    return (size_t)dtype < PF_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

bool pf_dtype_is_float(pinfeed_dtype dtype)
{
    return dtype == PINFEED_F16 || dtype == PINFEED_BF16 || dtype == PINFEED_F32 ||
           dtype == PINFEED_F64;
}

size_t pf_shape_bytes(const pf_shape *shape)
{
    size_t bytes = pinfeed_dtype_size(shape->dtype);
    for (int axis = 0; axis < shape->ndim; axis++)
        bytes = pf_mul(bytes, (size_t)shape->dims[axis]);
    return bytes;
}

pinfeed_tensor pf_tensor_of(const pf_shape *shape, int64_t count)
{
    pinfeed_tensor tensor = {
        .device = -1,
        .dtype = shape->dtype,
        .ndim = shape->ndim + 1,
        .shape = {count},
        .bytes = pf_mul(pf_shape_bytes(shape), (size_t)count),
    };
    size_t stride = 1;
    for (int axis = shape->ndim; axis > 0; axis--) {
        tensor.shape[axis] = shape->dims[axis - 1];
        tensor.strides[axis] = (int64_t)stride;
        stride = pf_mul(stride, (size_t)tensor.shape[axis]);
    }
    tensor.strides[0] = (int64_t)stride;
    return tensor;
}
