"""Keyword arguments, and how they fill the structs of pinfeed.h."""

import ctypes
import difflib
import numbers
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinfeed import _abi
from pinfeed._errors import Error, UsageError

if TYPE_CHECKING:
    from pinfeed._outputs import Kind, Output
    from pinfeed._pool import Pool

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Struct = TypeVar("Struct", bound=ctypes.Structure)


class SourceOptions(TypedDict, total=False):
    """The members of pinfeed_source_options and pinfeed_array_options."""

    index_file: Path | None
    classes: Path | Sequence[str] | None  # a list only for a dataset or a table
    max_depth: int | None
    allow_empty_classes: bool
    root: Path | None
    path_column: str | int | None
    label_columns: str | int | Sequence[str | int] | None
    mask_column: str | int | None
    masks: Path | None
    mask_suffix: str | None
    mask_map: str | None
    image_member: str | None
    label_member: str | None
    labels: Path | None
    targets: Path | None
    time_axis: int | None
    window: int | None
    horizon: int | None
    encoding: str | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    missing: str | float | Sequence[str | float] | None
    where: str | None
    skip_rows: int | None
    header: bool | Literal["yes", "no"] | None
    row_order: Literal["file", "date"] | None
    extensions: str | Sequence[str] | None
    fields: Mapping[str, str | int] | None
    pairs: Mapping[str, Path] | None
    boxes: Path | None
    disk_cache: Path | None
    disk_cache_size: int | None
    target_steps: int | None
    stride: int | None
    begin: int | None
    end: int | None
    memory: int | None
    fit_begin: int | None
    fit_end: int | None


class LoaderOptions(SourceOptions, total=False):
    """pinfeed_config's members, `launcher`, `zero_copy`, and those of a source yet to be opened."""

    batch_size: int | None
    micro_batch: int | None
    seed: int | None
    epoch: int | None
    shuffle: bool
    drop_last: bool
    balance: bool
    weights: ArrayLike | None
    epoch_samples: int | None
    shuffle_block: int | None
    repeats: int | None
    max_order: int | None
    rank: int | None
    world: int | None
    tail: Literal["pad", "drop", "exact"] | None
    launcher: bool | None
    exact: bool
    ignore_exif: bool
    dtype: object  # a name such as "bf16", or a type of NumPy's or torch's
    layout: Literal["nchw", "nhwc"] | None
    channels: int | None
    transform: object  # a recipe, a torchvision transform, or a list of those
    mask_dtype: object
    mask_fill: int | None
    upright_masks: bool
    stored_masks: bool
    outputs: "Mapping[str, Kind | Output] | None"
    views: Mapping[str, object] | None
    max_boxes: int | None
    geometry: bool
    buckets: int | str | Sequence[tuple[int, int]] | None
    range: str | tuple[float, float] | None
    max_pixels: int | None
    max_file_bytes: int | None
    max_recipe_bytes: int | None
    max_scans: int | None
    on_error: Literal["fail", "skip", "replace"] | None
    max_bad_share: float | None
    on_bad_sample: Callable[[Error], object] | None
    device: object  # a name such as "cuda:1", a GPU's number, or a torch.device
    zero_copy: bool
    manual_copy: bool
    host_convert: bool
    decode: Literal["host", "device", "auto"] | None
    threads: int | None
    slots: int | None
    device_slots: int | None
    pool: "Pool | None"
    device_memory: int | None
    seek_cache: int | None
    cache: int | None
    simd: Literal["scalar", "avx2", "avx512", "neon"] | None
    io: Literal["uring", "pread"] | None


# What NumPy and torch call each type, and pinfeed's number for it.
LONG_DTYPES = {
    {"u": "uint", "i": "int", "f": "float", "bf": "bfloat", "bool": "bool"}[kind]
    + name.removeprefix(kind): number
    for number, name in enumerate(_abi.DTYPES[1:], start=1)
    for kind in [name.rstrip("0123456789")]
}
CHOICES = {
    "layout": _abi.LAYOUTS,
    "on_error": _abi.ON_ERROR,
    "tail": _abi.TAILS,
    "by": _abi.SPLIT_BY,
    "role": _abi.ROLES,
    "kind": _abi.KINDS,
    "header": _abi.HEADERS,
    "row_order": _abi.ROW_ORDERS,
    "method": _abi.SCALING_METHODS,
}
LISTS = {"path_column", "label_columns", "mask_column", "missing", "extensions"}
PATHS = {"index_file", "classes", "root", "masks", "labels", "targets", "boxes", "disk_cache"}
# Mappings, which C takes as a list of "NAME=VALUE" and its length.
NAMED = {"fields": "field_count", "pairs": "pair_count"}

# In C, zero asks for the default. Here None does, so zero is either meant or a mistake.
ZERO_IS_OFF = {"horizon", "max_bad_share", "max_depth", "seek_cache"}
ZERO_IS_WRONG = {"batch_size", "world", "epoch_samples", "channels", "slots", "device_slots"}
ZERO_IS_WRONG |= {"window", "target_steps", "stride", "end", "fit_end", "repeats"}

# What to do about the arguments of PyTorch's DataLoader and ImageFolder that are not ours.
FROM_PYTORCH = {
    "num_workers": "the workers are 'threads'",
    "prefetch_factor": "the batches in the ring are 'slots'",
    "pin_memory": "device='cuda' pins the batches and copies them",
    "persistent_workers": "the workers always persist",
    "generator": "give a 'seed'",
    "worker_init_fn": "'seed' decides every random draw",
    "sampler": "ranks are found by themselves; otherwise see 'weights', or pinfeed.DataLoader",
    "collate_fn": "MixUp and CutMix go last in 'transform'; do the rest to the batches",
    "target_transform": "apply it to the batches",
}


def check_names(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name in FROM_PYTORCH:
            raise TypeError(f"there is no option {name!r}; {FROM_PYTORCH[name]}")
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise TypeError(f"there is no option {name!r}; the nearest is {nearest!r}")


def dtype_number(name: str, dtype: Any) -> int:
    if isinstance(dtype, type):
        dtype = np.dtype(dtype)
    text = str(dtype).removeprefix("torch.")
    if text in _abi.DTYPES[1:]:
        return _abi.DTYPES.index(text)
    if text not in LONG_DTYPES:
        raise UsageError(f"{name}: {text!r} is not one of {', '.join(_abi.DTYPES[1:])}")
    return LONG_DTYPES[text]


def whole_number(name: str, value: Any, kind: Any = ctypes.c_int64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: {value!r} is not a whole number") from None
    if kind(number).value != number:  # ctypes would wrap it around
        raise UsageError(f"{name}: {number} is out of range")
    return number


def encoded(name: str, value: Any) -> bytes:
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name}: it must be a string or a path, not {type(value).__name__}")
    result = os.fsencode(value)
    if b"\0" in result:
        raise UsageError(f"{name}: {value!r} has a null character in it")
    return result


def encoded_path(name: str, value: Any) -> bytes:
    """A leading ~ is the home folder, as for torchvision's datasets."""
    return os.path.expanduser(encoded(name, value))  # noqa: PTH111 - pathlib would rewrite the rest


def converted(name: str, value: Any, kind: Any) -> object:
    if name == "header" and isinstance(value, bool):
        value = "yes" if value else "no"
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise UsageError(f"{name}: {value!r} is not one of {', '.join(CHOICES[name])}")
        return CHOICES[name].index(value)
    if name.endswith("dtype"):
        return dtype_number(name, value)
    if name in LISTS:
        value = ",".join(map(str, value if isinstance(value, list | tuple) else [value]))
    if name == "buckets" and not isinstance(value, str):
        value = ",".join(f"{h}x{w}" for h, w in value) if np.ndim(value) == 2 else str(value)
    if name == "range" and isinstance(value, list | tuple):
        value = ":".join(map(str, value))
    if kind is ctypes.c_char_p:
        return encoded_path(name, value) if name in PATHS else encoded(name, value)
    if kind is ctypes.c_bool:
        if value not in (False, True):
            raise TypeError(f"{name}: {value!r} is not True or False")
        return bool(value)
    if kind is not ctypes.c_double:
        value = whole_number(name, value, kind)
    elif not isinstance(value, numbers.Real):
        raise TypeError(f"{name}: {value!r} is not a number")
    if value == 0 and name in ZERO_IS_WRONG:
        raise UsageError(f"{name}: 0 is too little; None is the default")
    if value < 0 and name in ZERO_IS_OFF:  # C would take -1 for PINFEED_OFF
        raise UsageError(f"{name}: {value} is negative")
    return _abi.OFF if value == 0 and name in ZERO_IS_OFF else value


def named_items(name: str, mapping: object) -> list[bytes]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"{name}: it must be a dictionary, not {type(mapping).__name__}")
    return [
        encoded(name, key) + b"=" + encoded_path(name, str(v) if isinstance(v, int) else v)
        for key, v in mapping.items()
    ]


def member_names(kind: type[ctypes.Structure]) -> set[str]:
    return {member[0] for member in kind._fields_}


def fill(struct: Struct, values: Mapping[str, object]) -> Struct:
    """Sets the members that hold a number, a choice or a string. None leaves the default."""
    kinds = {member[0]: member[1] for member in struct._fields_}
    for name, value in values.items():
        if value is not None and name in NAMED:
            items = named_items(name, value)
            setattr(struct, name, (ctypes.c_char_p * len(items))(*items))
            setattr(struct, NAMED[name], len(items))
        elif value is not None:
            setattr(struct, name, converted(name, value, kinds[name]))
    return struct


def whole_numbers(name: str, values: ArrayLike) -> "NDArray[np.int64]":
    """A copy."""
    given = np.asarray(values)
    if given.ndim != 1 or (given.size > 0 and given.dtype.kind not in "iu"):
        raise TypeError(f"{name}: they must be a sequence of whole numbers")
    return np.array(given, np.int64)


def first_of(array: "NDArray[np.int64]") -> "ctypes._Pointer[ctypes.c_int64]":
    return array.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))


def doubles(values: ArrayLike) -> "ctypes.Array[ctypes.c_double]":
    """A struct keeps the result alive once a member points to it."""
    array = np.require(values, np.float64, ["C", "A", "W"]).reshape(-1)
    return (ctypes.c_double * array.size).from_buffer(array.data)
