"""What the stand-ins for torch, JAX and CuPy share, in place of the CUDA runtime.

The real ones cannot run on the driver double. These do with streams and memory what those are
documented to do, and no more, so the double finds the races that a real GPU could have.
"""

import atexit
import contextlib
import ctypes
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p, py_object

import numpy as np

LEGACY, PER_THREAD = 1, 2
USED = b"used_dltensor"

driver = ctypes.CDLL("libcuda.so.1")
driver.double_stream.restype, driver.double_stream.argtypes = c_void_p, [c_bool]
driver.double_step.argtypes = [c_void_p, c_void_p, c_void_p, c_size_t, c_int64]
driver.double_set_device(0)

api = ctypes.pythonapi
api.PyCapsule_GetPointer.restype = c_void_p
api.PyCapsule_GetPointer.argtypes = api.PyCapsule_SetName.argtypes = [py_object, c_char_p]

made = []  # the call that gives each thing back, and its handle
written_later = []  # a stream may get to an array after its user has dropped it


def attempt(name, *arguments):
    found = c_void_p()
    driver.cuGetProcAddress(name.encode(), ctypes.byref(found), 11030, c_uint64(1))
    arguments = [c_size_t(it) if isinstance(it, int) else it for it in arguments]
    return ctypes.CFUNCTYPE(c_int, *map(type, arguments))(found.value)(*arguments)


def call(name, *arguments):
    assert attempt(name, *arguments) == 0, name


def make(maker, undoer, argument):
    handle = c_void_p()
    call(maker, ctypes.pointer(handle), argument)
    made.append((undoer, handle.value))
    return handle.value


@atexit.register
def give_all_back():
    driver.double_set_device(0)
    driver.double_finish()
    for undoer, handle in made:
        call(undoer, handle)


def new_stream():
    return driver.double_stream(False)


class Event:
    def __init__(self, blocking=False):
        self.handle = make("cuEventCreate", "cuEventDestroy", int(blocking))

    def query(self):
        return attempt("cuEventQuery", self.handle) == 0

    def synchronize(self):
        call("cuEventSynchronize", self.handle)


class Stream:
    def __init__(self, handle):
        self.handle = handle
        self.freed = []  # blocks: each one's size, address, and the events that it must outlast

    def record_event(self, event=None):
        event = event or Event(blocking=True)
        call("cuEventRecord", event.handle, self.handle)
        return event

    def wait_event(self, event):
        call("cuStreamWaitEvent", self.handle, event.handle, 0)

    def wait_stream(self, other):
        self.wait_event(other.record_event())

    def pause(self, nanoseconds):
        driver.double_step(self.handle, None, None, 0, nanoseconds)

    def allocate(self, size):
        """As a caching allocator does, it trusts the order of the stream that a block is from."""
        for block in self.freed:
            if block[0] == size and all(event.query() for event in block[2]):
                self.freed.remove(block)
                return block[1]
        return make("cuMemAlloc", "cuMemFree", size)


current = [Stream(0)]


@contextlib.contextmanager
def on_stream(stream):
    current.append(stream)
    try:
        yield
    finally:
        current.pop()


class Array:
    def __init__(self, data, shape, dtype):
        self.data, self.shape, self.dtype = data, shape, np.dtype(dtype)
        self.size = self.dtype.itemsize * int(np.prod(shape))

    def copy_on(self, stream):
        copy = Allocated(self, stream)
        call("cuMemcpyDtoDAsync", copy.data, self.data, self.size, stream.handle)
        return copy

    def read(self, stream):
        """The result is filled when the stream with that handle gets there."""
        seen = np.zeros(self.shape, self.dtype)
        written_later.append(seen)
        driver.double_step(stream, seen.ctypes.data, self.data, self.size, 200_000)
        return seen

    def clone(self):
        return self.copy_on(current[-1])

    def record_stream(self, stream):
        """torch passes over memory that is not its own."""

    def numpy(self):
        seen = self.read(current[-1].handle)
        current[-1].record_event().synchronize()
        return seen

    def cpu(self):
        return self

    copy, get = clone, numpy  # CuPy's names


class Allocated(Array):
    def __init__(self, like, stream):
        super().__init__(stream.allocate(like.size), like.shape, like.dtype)
        self.stream, self.readers = stream, set()

    def record_stream(self, stream):
        self.readers.add(stream)

    def __del__(self):
        self.stream.freed.append((self.size, self.data, [it.record_event() for it in self.readers]))


class Managed(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", c_int),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("context", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    )


class Imported(Array):
    """It is deleted without waiting for the work that reads it."""

    managed = None

    def __init__(self, tensor, stream, copy=None):
        capsule = tensor.__dlpack__(stream=stream, copy=copy)
        self.managed = Managed.from_address(api.PyCapsule_GetPointer(capsule, b"dltensor"))
        api.PyCapsule_SetName(capsule, USED)
        assert tuple(self.managed.device) == tensor.__dlpack_device__()
        shape = self.managed.shape[: self.managed.ndim]
        super().__init__(self.managed.data, shape, {"f32": "f4", "i64": "i8"}[tensor.dtype])

    def __del__(self):
        if self.managed:
            self.managed.deleter(ctypes.addressof(self.managed))


def from_dlpack(tensor, copy=None):
    return Imported(tensor, current[-1].handle or LEGACY, copy)
