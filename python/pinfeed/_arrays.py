"""NumPy arrays and array files as the fields of a source."""

import ctypes
import dataclasses
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinfeed import _abi
from pinfeed._errors import UsageError
from pinfeed._handle import Handle
from pinfeed._options import LONG_DTYPES, Path, doubles, encoded_path, fill, whole_number

# The options that say how an array's file is read.
OF_FILES = {"memory", "encoding", "delimiter", "decimal", "missing", "skip_rows", "header"}
OF_FILES |= {"where", "row_order", "classes", "disk_cache", "disk_cache_size"}


@dataclass(frozen=True, eq=False)
class Scaling:
    """A value becomes (value - offset) / spread. Without `spread`, the source fits both."""

    method: Literal["z_score", "max_abs"] = "z_score"
    axes: int | Sequence[int] = ()
    """Each position along these axes of the array has its own statistics."""
    offset: ArrayLike | None = None
    spread: ArrayLike | None = None

    def _struct(self, ndim: int) -> _abi.Scaling:
        struct = fill(_abi.Scaling(), {"method": self.method})
        for given in np.ravel(self.axes).tolist():
            axis = whole_number("axes", given)
            if not -ndim <= axis < ndim:
                raise UsageError(f"scaling: there is no axis {axis} among {ndim}")
            struct.axes |= 1 << axis % ndim
        if self.spread is not None:
            struct.spread, struct.count = doubles(self.spread), np.size(self.spread)
        if self.offset is not None:
            if self.spread is None or np.size(self.offset) != struct.count:
                raise UsageError("scaling: an offset needs a spread of the same size")
            struct.offset = doubles(self.offset)
        return struct

    @classmethod
    def _read(cls, struct: _abi.Scaling) -> Self:
        method: Any = _abi.SCALING_METHODS[struct.method]
        axes = tuple(axis for axis in range(_abi.MAX_DIMS) if struct.axes >> axis & 1)
        count = struct.count
        offset = np.array(struct.offset[:count]) if struct.offset else np.zeros(count)
        return cls(method, axes, offset, np.array(struct.spread[:count]))


@dataclass(frozen=True, eq=False)
class Field:
    """An array, or the path of one, and how to deliver it; see pinfeed_array_field."""

    array: ArrayLike | Path
    _: dataclasses.KW_ONLY
    role: Literal["input", "target", "label"] | None = None
    axis: int | None = None
    dtype: object = None
    nan_value: float | None = None
    scaling: Scaling | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.scaling, Scaling | None):
            raise TypeError(f"scaling: {self.scaling!r} is not a pinfeed.Scaling")


Array = ArrayLike | Path | Field
Arrays = ArrayLike | Field | tuple[Array, ...] | Mapping[str, Array]


def as_numpy(name: str, data: object) -> tuple[NDArray[Any], int]:
    """With pinfeed's number for its type."""
    kind = type(data).__name__
    torch = sys.modules.get("torch")
    if torch and isinstance(data, torch.Tensor) and data.dtype == torch.bfloat16:
        return np.asarray(data.view(torch.int16)), LONG_DTYPES["bfloat16"]  # NumPy has no bf16
    # NumPy would load the whole of a Dataset, and stack its inputs and labels if it could.
    if not (isinstance(data, Sequence) or hasattr(data, "__array__")):
        raise TypeError(
            f"{name}: this {kind} is not a path or an array; for a Dataset of PyTorch's, give its "
            "folder, or its tensors as (x, y)"
        )
    if isinstance(data, np.ndarray) and np.ma.is_masked(data):
        raise UsageError(f"{name}: its masked values would be read; fill them, as by filled(nan)")
    array = np.asarray(data)
    if array.dtype.name not in LONG_DTYPES:
        remedy = "; for images and their columns, use Source.from_images" * (kind == "DataFrame")
        raise TypeError(f"{name}: this {kind} holds {array.dtype}, not numbers{remedy}")
    return array, LONG_DTYPES[array.dtype.name]


def open_array(name: str, data: object, reading: _abi.SourceOptions) -> Handle:
    if isinstance(data, str | bytes | os.PathLike):
        return Handle(_abi.array_open, encoded_path(name, data), reading, close=_abi.array_close)
    array, dtype = as_numpy(name, data)
    if not array.dtype.isnative:
        raise UsageError(f"{name}: its byte order is not this machine's; convert it with astype()")
    if array.size == 0 or not 1 <= array.ndim <= _abi.MAX_DIMS:
        raise UsageError(
            f"{name}: its shape is {array.shape}, but it needs from 1 to {_abi.MAX_DIMS} axes, "
            "none of them empty"
        )
    sizes = ctypes.c_int64 * array.ndim
    layout = dtype, array.ndim, sizes(*array.shape), sizes(*array.strides)
    return Handle(_abi.array_wrap, array.ctypes.data, *layout, close=_abi.array_close, needs=array)


def name_fields(data: object, windows: bool, time_axis: int | None) -> dict[str, Field]:
    """Follows pinfeed_source_open: x, then y, which for windows is by default x's own future."""
    if isinstance(data, list):
        raise TypeError(
            "a list could mean several things: give fields as a tuple (x, y), rows as one array, "
            "and several sources or folders to pinfeed.concat"
        )
    if isinstance(data, tuple) and not 1 <= len(data) <= 2:
        raise UsageError("a tuple of arrays is (x, y); give more fields as a dict with their names")
    if not isinstance(data, Mapping):
        data = dict(zip("xy", data if isinstance(data, tuple) else (data,), strict=False))
    fields = {name: it if isinstance(it, Field) else Field(it) for name, it in data.items()}
    if not fields:
        raise UsageError("there are no arrays")
    name, first = next(iter(fields.items()))
    if time_axis is not None:
        if not windows:
            raise UsageError("a time axis needs a window")
        fields[name] = first = dataclasses.replace(first, axis=time_axis)
    if windows and list(fields) == ["x"]:
        fields["y"] = dataclasses.replace(first, role="target")
    return fields


def default_role(name: str, number: int, array: _abi.ArrayInfo, windows: bool) -> str:
    if number == 0:
        return "input"
    whole_numbers = array.ndim == 1 and _abi.DTYPES[array.dtype][0] in "iu"
    return "label" if name in ("y", "label") and whole_numbers and not windows else "target"


def open_arrays(data: object, options: dict[str, Any]) -> Handle:
    windows = options.get("window") is not None
    fields = name_fields(data, windows, options.pop("time_axis", None))
    of_files = {name: options.pop(name) for name in OF_FILES & options.keys()}
    if not all(isinstance(field.array, str | bytes | os.PathLike) for field in fields.values()):
        for name in of_files.keys() & {"where", "row_order"}:
            raise UsageError(f"{name}: arrays in memory cannot follow it; give every field a table")
    if of_files.get("classes", "own") != "own":
        raise UsageError("classes: arrays take no class list, only 'own'; leave it out")
    reading = fill(_abi.SourceOptions(), of_files)
    arrays = [open_array(name, field.array, reading) for name, field in fields.items()]
    structs = []
    for number, (name, field) in enumerate(fields.items()):
        info = _abi.describe_array(arrays[number].address).contents
        members = {
            "name": name,
            "role": field.role or default_role(name, number, info, windows),
            "axis": field.axis,
            "dtype": field.dtype,
            "replace_nan": field.nan_value is not None,
            "nan_value": field.nan_value,
        }
        struct = fill(_abi.ArrayField(), members)
        struct.array = arrays[number].address
        if field.scaling:
            struct.scaling = ctypes.pointer(field.scaling._struct(info.ndim))
        structs.append(struct)
    listed = (_abi.ArrayField * len(structs))(*structs)
    cutting = fill(_abi.ArrayOptions(), options)
    return Handle(
        _abi.source_arrays, listed, len(structs), cutting, close=_abi.source_close, needs=arrays
    )
