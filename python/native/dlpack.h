/* Tensors as DLPack capsules. */
#pragma once

#include <Python.h>

#include "lease.h"

/* A capsule that shares `memory` until its consumer, or else its own end, deletes the tensor. Only
 * the data, device, dtype, ndim and shape of `tensor` are read. */
PyObject *dlpack_capsule(lease *memory, const pinfeed_tensor *tensor, bool versioned, bool copied);
