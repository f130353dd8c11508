"""Pickling views of one array so that they still overlap: a split knows rows by their addresses."""

import ctypes
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinfeed._arrays import Field


@dataclass(frozen=True, eq=False)
class Call:
    """It is unpickled as the call's result."""

    function: Callable[..., object]
    arguments: tuple[object, ...]

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self.function, self.arguments


def with_arrays(data: object, change: Callable[[object], Any]) -> object:
    """A source's data, with each of its arrays changed."""
    if isinstance(data, Field):
        return dataclasses.replace(data, array=change(data.array))
    if isinstance(data, Mapping):
        return {name: with_arrays(it, change) for name, it in data.items()}
    return tuple(with_arrays(it, change) for it in data) if type(data) is tuple else change(data)


def bounds_of(array: NDArray[Any]) -> tuple[int, int]:
    reaches = [(size - 1) * step for size, step in zip(array.shape, array.strides, strict=True)]
    low = array.ctypes.data + sum(reach for reach in reaches if reach < 0)
    return low, low + sum(map(abs, reaches)) + array.itemsize


def can_be_viewed(data: object) -> bool:
    return hasattr(data, "__array__") and str(getattr(data, "dtype", "")) != "torch.bfloat16"


def overlapping_views(arrays: Iterable[object]) -> dict[int, Call]:
    """By id, for each array that lies within reach of another: a view of one copy of them all."""
    views = {id(it): np.asarray(it) for it in arrays if can_be_viewed(it)}
    groups: list[tuple[int, int, list[int]]] = []
    for (low, high), key in sorted((bounds_of(view), key) for key, view in views.items()):
        start, end, keys = groups.pop() if groups and low < groups[-1][1] else (low, high, [])
        keys.append(key)
        groups.append((start, max(end, high), keys))

    calls = {}
    for start, end, keys in (group for group in groups if len(group[2]) > 1):
        memory = (ctypes.c_uint8 * (end - start)).from_address(start)
        span = np.frombuffer(memoryview(memory), np.uint8)
        for key in keys:
            view = views[key]
            layout = view.shape, view.dtype, span, view.ctypes.data - start, view.strides
            calls[key] = Call(np.ndarray, layout)
    return calls
