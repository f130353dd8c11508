"""As much of the C interface as test_arrays.py needs, through ctypes."""

import ctypes as c
import os
from functools import cache

import numpy as np

DTYPES = [
    None,
    "u1",
    "i1",
    "u2",
    "i2",
    "u4",
    "i4",
    "u8",
    "i8",
    "f2",
    "bf16",
    "f4",
    "f8",
    "b1",
]
Z_SCORE = 0
TARGET = 1
OK, END = 0, 1
Lengths, Doubles = c.c_int64 * 8, c.POINTER(c.c_double)


def struct(**members):
    return type("Struct", (c.Structure,), {"_fields_": list(members.items())})


def sized(kind, **members):
    return kind(size=c.sizeof(kind), **members)


Error = struct(status=c.c_int, system_error=c.c_int, index=c.c_int64, message=c.c_char * 1008)
Tensor = struct(
    name=c.c_char_p,
    data=c.c_void_p,
    host=c.c_void_p,
    device=c.c_int,
    dtype=c.c_int,
    ndim=c.c_int,
    shape=Lengths,
    strides=Lengths,
    offset=c.c_size_t,
    bytes=c.c_size_t,
)
Scaling = struct(
    size=c.c_size_t,
    method=c.c_int,
    axes=c.c_uint,
    count=c.c_int64,
    offset=Doubles,
    spread=Doubles,
)
Field = struct(
    size=c.c_size_t,
    name=c.c_char_p,
    array=c.c_void_p,
    role=c.c_int,
    axis=c.c_int,
    dtype=c.c_int,
    replace_nan=c.c_bool,
    nan_value=c.c_double,
    scaling=c.POINTER(Scaling),
)
Options = struct(
    size=c.c_size_t,
    **dict.fromkeys(["window", "horizon", "target_steps", "stride", "begin", "end"], c.c_int64),
)
# The head of pinfeed_config, as a program from an earlier release would have it.
Config = struct(size=c.c_size_t, batch_size=c.c_int64, micro_batch=c.c_int64)


@cache
def library():
    loaded = c.CDLL(os.environ["PINFEED_LIBRARY"])
    for name in ("array_wrap", "source_arrays", "open"):
        getattr(loaded, f"pinfeed_{name}").restype = c.c_void_p
    loaded.pinfeed_source_scaling.restype = c.POINTER(Scaling)
    loaded.pinfeed_field.restype = c.POINTER(Tensor)
    return loaded


def make(name, *arguments):
    error = Error()
    handle = getattr(library(), f"pinfeed_{name}")(*arguments, c.byref(error))
    assert handle, error.message.decode()
    return c.c_void_p(handle)


def dtype_number(dtype):
    return DTYPES.index(np.dtype(dtype).str[1:])


def wrap(array):
    data, shape, strides = c.c_void_p(array.ctypes.data), array.shape, array.strides
    dtype = dtype_number(array.dtype)
    return make("array_wrap", data, dtype, array.ndim, Lengths(*shape), Lengths(*strides))


def source(fields, **options):
    return make(
        "source_arrays",
        (Field * len(fields))(*fields),
        len(fields),
        c.byref(sized(Options, **options)),
    )


def copy_of(tensor):
    values = np.frombuffer(c.string_at(tensor.data, tensor.bytes), DTYPES[tensor.dtype])
    return values.reshape(tensor.shape[: tensor.ndim])


def epoch(opened, names, **config):
    """Each field's batches, joined."""
    loader = make("open", opened, c.byref(sized(Config, **config)))
    batch, error, rows = c.c_void_p(), Error(), []
    while (status := library().pinfeed_next(loader, None, c.byref(batch), c.byref(error))) == OK:
        rows.append([copy_of(library().pinfeed_field(batch, name).contents) for name in names])
        library().pinfeed_release(batch, None)
    library().pinfeed_close(loader)
    assert status == END, error.message.decode()
    return [np.concatenate(column) for column in zip(*rows, strict=True)]
