/* pinfeed._native: what ctypes cannot do safely. _native.pyi describes each function.
 *
 * A batch must get its owner before Ctrl-C can interrupt, and a deleter or a callback must run no
 * Python code, in which an exception would be lost. Addresses come and go as ints.
 *
 * Py_RETURN_NONE is not used: Python 3.12's takes no reference, which crashes the wheel on 3.11. */
#include "dlpack.h"

#define LEASE_NAME "pinfeed.lease"

/* ---- Arguments and results ---- */

static int to_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static int to_lease(PyObject *capsule, void *held)
{
    *(lease **)held = PyCapsule_GetPointer(capsule, LEASE_NAME);
    return !PyErr_Occurred();
}

static int to_shape(PyObject *tuple, void *result)
{
    pinfeed_tensor *tensor = result;
    Py_ssize_t ndim = PyTuple_Size(tuple);
    if (ndim > PINFEED_MAX_DIMS)
        PyErr_SetString(PyExc_ValueError, "too many axes");
    for (tensor->ndim = 0; tensor->ndim < ndim && !PyErr_Occurred(); tensor->ndim++)
        tensor->shape[tensor->ndim] = PyLong_AsLongLong(PyTuple_GetItem(tuple, tensor->ndim));
    return !PyErr_Occurred();
}

static void destroy_lease(PyObject *capsule)
{
    lease_drop(PyCapsule_GetPointer(capsule, LEASE_NAME));
}

static PyObject *with_contents(lease *held)
{
    PyObject *capsule = PyCapsule_New(held, LEASE_NAME, destroy_lease);
    if (capsule)
        return Py_BuildValue("NK", capsule, (unsigned long long)(uintptr_t)lease_contents(held));
    lease_drop(held);
    return NULL;
}

/* ---- Functions ---- */

static PyObject *take(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    void *loader, *stream, *err;
    long ring;
    if (!PyArg_ParseTuple(arguments, "O&O&lO&", to_address, &loader, to_address, &stream, &ring,
                          to_address, &err))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    lease *taken = lease_next(loader, stream, ring, err);
    PyEval_RestoreThread(thread);
    return taken ? with_contents(taken) : Py_NewRef(Py_None);
}

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { WORTH_YIELDING = 1 << 16 }; /* getting the GIL back can take milliseconds */
    void *data;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O&n", to_address, &data, &size))
        return NULL;
    PyThreadState *thread = size >= WORTH_YIELDING ? PyEval_SaveThread() : NULL;
    lease *copied = lease_copy(data, (size_t)size);
    if (thread)
        PyEval_RestoreThread(thread);
    return copied ? with_contents(copied) : PyErr_NoMemory();
}

static PyObject *copy_on_gpu(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    lease *held;
    void *data;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O&O&n", to_lease, &held, to_address, &data, &size))
        return NULL;
    pinfeed_error err;
    PyThreadState *thread = PyEval_SaveThread();
    lease *copied = lease_copy_on_gpu(held, data, (size_t)size, &err);
    PyEval_RestoreThread(thread);
    if (copied)
        return with_contents(copied);
    return PyErr_Format(err.status == PINFEED_ERROR_MEMORY ? PyExc_MemoryError : PyExc_BufferError,
                        "cannot copy %zd bytes on the GPU: %s; Loader.torch(), Loader.jax() and "
                        "zero_copy=True make no such copy",
                        size, err.message);
}

/* It keeps the GIL, so that threads take turns. */
static PyObject *use_on(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    lease *held;
    void *stream;
    int other_streams;
    if (!PyArg_ParseTuple(arguments, "O&O&p", to_lease, &held, to_address, &stream, &other_streams))
        return NULL;
    pinfeed_error err;
    if (!lease_use_on(held, stream, other_streams, &err))
        return PyErr_Format(PyExc_BufferError, "%s", err.message);
    return Py_NewRef(Py_None);
}

static PyObject *export_tensor(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    lease *held;
    pinfeed_tensor tensor;
    int dtype, versioned, copied;
    if (!PyArg_ParseTuple(arguments, "O&O&iiO&pp", to_lease, &held, to_address, &tensor.data,
                          &tensor.device, &dtype, to_shape, &tensor, &versioned, &copied))
        return NULL;
    tensor.dtype = (pinfeed_dtype)dtype;
    return dlpack_capsule(held, &tensor, versioned, copied);
}

static PyObject *leased(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    long ring;
    return PyArg_ParseTuple(arguments, "l", &ring) ? PyLong_FromLong(lease_count(ring)) : NULL;
}

static PyObject *sweep(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    lease_sweep();
    return Py_NewRef(Py_None);
}

static void note_bad_sample(void *list, const pinfeed_error *why)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)why, sizeof *why);
    if (!bytes || PyList_Append(list, bytes) < 0)
        PyErr_WriteUnraisable(list);
    Py_XDECREF(bytes);
    PyGILState_Release(state);
}

static PyObject *bad_sample_callback(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyLong_FromUnsignedLongLong((uintptr_t)note_bad_sample);
}

/* ---- The module ---- */

static PyMethodDef functions[] = {
    {"take", take, METH_VARARGS, NULL},
    {"copy", copy, METH_VARARGS, NULL},
    {"copy_on_gpu", copy_on_gpu, METH_VARARGS, NULL},
    {"use_on", use_on, METH_VARARGS, NULL},
    {"export", export_tensor, METH_VARARGS, NULL},
    {"leased", leased, METH_VARARGS, NULL},
    {"sweep", sweep, METH_NOARGS, NULL},
    {"bad_sample_callback", bad_sample_callback, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pinfeed._native", .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    return lease_watch_forks() ? PyModuleDef_Init(&definition) : PyErr_NoMemory();
}
