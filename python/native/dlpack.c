#include "dlpack.h"

#include <stdlib.h>

#define UNVERSIONED_NAME "dltensor"
#define VERSIONED_NAME "dltensor_versioned"

/* ---- DLPack 1.0's binary interface. Distributions still ship headers from before it. ---- */

enum { DL_CPU = 1, DL_CUDA = 2 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };
enum { DL_IS_COPIED = 1 << 1 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_unversioned {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_unversioned *self);
} dl_unversioned;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* ---- Exports ---- */

typedef struct exported {
    union {
        dl_unversioned unversioned;
        dl_versioned versioned;
    };
    lease *memory;
    int64_t shape_and_strides[];
} exported;

static void delete_export(exported *self)
{
    lease_drop(self->memory);
    free(self);
}

static void delete_unversioned(dl_unversioned *self)
{
    delete_export(self->context);
}

static void delete_versioned(dl_versioned *self)
{
    delete_export(self->context);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, VERSIONED_NAME) || PyCapsule_IsValid(capsule, UNVERSIONED_NAME))
        delete_export(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

static uint8_t type_code(pinfeed_dtype dtype)
{
    switch (dtype) {
    case PINFEED_I8:
    case PINFEED_I16:
    case PINFEED_I32:
    case PINFEED_I64:
        return DL_INT;
    case PINFEED_F16:
    case PINFEED_F32:
    case PINFEED_F64:
        return DL_FLOAT;
    case PINFEED_BF16:
        return DL_BFLOAT;
    case PINFEED_BOOL:
        return DL_BOOL;
    default:
        return DL_UINT;
    }
}

/* Pinned memory is DL_CPU too: PyTorch and JAX refuse DLPack's own name for it. */
static dl_tensor describe(const pinfeed_tensor *tensor, int64_t *shape, int64_t *strides)
{
    int64_t stride = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        shape[axis] = tensor->shape[axis];
        strides[axis] = stride;
        stride *= shape[axis];
    }
    return (dl_tensor){
        .data = tensor->data,
        .device_type = tensor->device < 0 ? DL_CPU : DL_CUDA,
        .device_id = tensor->device < 0 ? 0 : tensor->device,
        .ndim = tensor->ndim,
        .type_code = type_code(tensor->dtype),
        .type_bits = (uint8_t)(8 * pinfeed_dtype_size(tensor->dtype)),
        .type_lanes = 1,
        .shape = shape,
        .strides = strides,
    };
}

PyObject *dlpack_capsule(lease *memory, const pinfeed_tensor *tensor, bool versioned, bool copied)
{
    exported *self = malloc(sizeof *self + 2 * sizeof(int64_t) * (size_t)tensor->ndim);
    if (!self)
        return PyErr_NoMemory();
    self->memory = lease_share(memory);
    int64_t *shape = self->shape_and_strides;
    dl_tensor described = describe(tensor, shape, shape + tensor->ndim);
    if (versioned)
        self->versioned =
            (dl_versioned){1, 0, self, delete_versioned, copied ? DL_IS_COPIED : 0, described};
    else
        self->unversioned = (dl_unversioned){described, self, delete_unversioned};

    PyObject *capsule =
        PyCapsule_New(self, versioned ? VERSIONED_NAME : UNVERSIONED_NAME, destroy_capsule);
    if (!capsule)
        delete_export(self);
    return capsule;
}
