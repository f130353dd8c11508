"""Columns from NumPy, pandas or lists, as more fields of a source."""

import ctypes
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from pinfeed import _abi
from pinfeed._arrays import open_array, open_arrays
from pinfeed._errors import DataError, UsageError
from pinfeed._handle import Handle
from pinfeed._images import ENCODED, ImageFiles, is_pillows
from pinfeed._options import fill

Type = Literal[
    "text", "names", "tags", "i64", "f32", "f64", "numbers", "points", "boxes", "pair", "mask"
]
OF_WORDS = ("text", "names", "tags")
OF_IMAGES = ("pair", "mask")
LARGEST_WHOLE_F32 = 1 << 24
LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True, eq=False)
class Column:
    """A value for each sample, and what to take it for. `classes` numbers its names or tags."""

    values: Any
    type: Type | None = None
    classes: Sequence[str] | None = None
    _origin: str = field(default="", repr=False)  # its columns' names, which may be x and y


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        value is None
        or (isinstance(value, float | np.floating) and bool(np.isnan(value)))
        or (pandas is not None and value is pandas.NA)
    )


def type_of(name: str, values: Iterable[Any]) -> Type | None:
    """By the first value that tells. None is for numbers."""
    for value in values:
        if name == "mask" and (isinstance(value, str) or getattr(value, "ndim", 0) > 1):
            return "mask"
        if isinstance(value, str):
            return "names" if name == "label" else "text"
        if isinstance(value, ENCODED | os.PathLike) or is_pillows(value):
            return "mask" if name == "mask" else "pair"
        if isinstance(value, LISTS) and getattr(value, "ndim", 1) == 1:
            if len(value):
                return "tags" if isinstance(next(iter(value)), str) else None
        elif not is_missing(value):
            break
    return None


def as_plain(value: Any) -> Any:
    """The rows of a frame whose columns differ in type are arrays of objects."""
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim:
        return [as_plain(it) for it in value]
    return np.nan if is_missing(value) else value


def as_numbers(name: str, values: list[Any]) -> Any:
    try:
        array = np.array([as_plain(it) for it in values])
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"{name}: its values are not numbers of one shape; pad them, or give them as "
            'pinfeed.Column(values, "tags") or "text"'
        )
    return array


def are_integers(values: Any) -> bool:
    """As they were given: NumPy makes floats of them if one is missing."""
    if hasattr(values, "columns"):  # a frame of pandas'
        return all(getattr(it, "kind", "O") in "iu" for it in getattr(values, "dtypes", [None]))
    if hasattr(values, "null_count"):  # an array of Arrow's
        return str(getattr(values, "type", "")).startswith(("int", "uint"))
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind != "O" or not (isinstance(values, LISTS) or hasattr(values, "iloc")):
        return kind in "iu"
    return all(isinstance(it, int | np.integer) or is_missing(it) for it in values)


def must_stay_whole(name: str, given: Column, array: Any) -> bool:
    if given.type or not are_integers(given.values):
        return False
    return name == "label" or bool((abs(array) > LARGEST_WHOLE_F32).any())


def numbers_column(name: str, given: Column, array: Any, origin: str) -> Column:
    """The library would cast a gap to a whole number, or for its sake a class or an id to f32."""
    if "float" in str(array.dtype) and (given.type == "i64" or must_stay_whole(name, given, array)):
        with np.errstate(invalid="ignore"):
            rows = np.nonzero(np.asarray(array % 1 != 0))[0]
        if len(rows):
            raise DataError(
                f"{name}: the value of sample {rows[0]} is missing or no whole number; correct it, "
                'or give pinfeed.Column(values, "f32") or "f64", in which a gap is NaN'
            )
    return Column(array, given.type, _origin=origin)


def as_classes(values: list[Any], classes: Sequence[Any]) -> list[Any]:
    """pandas turns the class 10 into 10.0 if another row has none."""
    known = {it: it for it in classes}
    return [known.get(it, it) if isinstance(it, float | np.floating) else it for it in values]


def origin_of(values: Any) -> str:
    """What pandas calls a frame's columns, or a series."""
    names = values.columns if hasattr(values, "columns") else [getattr(values, "name", "")]
    return ",".join(map(str, names))


def is_part_of_a_frame(values: Any) -> bool:
    """pandas keeps the numbers that the rows had in the whole."""
    rows = np.asarray(getattr(values, "index", None))
    return bool(rows.ndim == 1 and rows.dtype.kind in "iu" and rows.max(initial=-1) >= len(rows))


def settled(name: str, given: object) -> Column:
    """With its type, and with values that are an array of numbers, a list, or image files."""
    column = given if isinstance(given, Column) else Column(given)
    values, kind, classes = column.values, column.type, column.classes
    if isinstance(values, ImageFiles):
        return column
    if isinstance(values, str | bytes | os.PathLike | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{name}: give a value for each sample, not a {type(values).__name__}")
    if "=" in name:
        raise UsageError(f"{name}: a field's name cannot have an equals sign; rename it")
    origin = column._origin or origin_of(values)
    categories = getattr(getattr(values, "dtype", None), "categories", None)
    if categories is not None and kind in (None, "names") and classes is None:
        classes = list(categories)
    kind = kind or (None if classes is None else "names")
    if hasattr(values, "__array__"):
        is_torchs = type(values).__module__ == "torch"  # which may be of a type that NumPy lacks
        array: Any = values if is_torchs else np.asanyarray(values, object if classes else None)
        values = array
        if (is_torchs or array.dtype.kind in "biuf") and kind not in OF_WORDS + OF_IMAGES:
            return numbers_column(name, column, values, origin)
    values = list(values)
    found = type_of(name, values)
    if kind == "names" and found == "tags" and not column.type:
        kind = found
    if not found and kind not in OF_WORDS + OF_IMAGES:
        return numbers_column(name, column, as_numbers(name, values), origin)
    kind = kind or found
    if kind in ("names", "tags") and classes is None and is_part_of_a_frame(column.values):
        raise UsageError(
            f"{name}: these are only some of a table's rows, and a part that lacks a class would "
            "number the others differently; give each part pinfeed.Column(values, "
            f'"{kind}", classes), or if there is no other part, use reset_index()'
        )
    return Column(values if classes is None else as_classes(values, classes), kind, classes)


def as_text(value: Any, kind: Type | None) -> bytes | None:
    if is_missing(value):
        return None
    if isinstance(value, Mapping):
        value = json.dumps(value, ensure_ascii=False, default=str)
    elif isinstance(value, LISTS):
        items = value.tolist() if isinstance(value, np.ndarray) else list(value)
        value = json.dumps(
            [str(it) for it in items] if kind == "tags" else items, ensure_ascii=False
        )
    return str(value).replace("\0", "\ufffd").encode(errors="replace")


def texts_of(values: Sequence[Any], kind: Type | None) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * len(values))(*(as_text(it, kind) for it in values))


def are_class_numbers(name: str, column: Column) -> bool:
    """The library takes an array for plain numbers, so those of a label go as texts."""
    if name != "label" or column.type or isinstance(column.values, list):
        return False
    return bool(column.values.ndim == 1 and "int" in str(column.values.dtype))


def joined(source: Handle, name: str, column: Column) -> Handle:
    values, kind = column.values, column.type
    if are_class_numbers(name, column):
        values = values.tolist()
    members = {"name": f"{name}={column._origin}", "type": None if kind == "pair" else kind}
    struct = fill(_abi.Column(), members)
    count = _abi.source_count(source.address)
    part = None
    if kind in OF_IMAGES:
        if not isinstance(values, ImageFiles):
            values = ImageFiles.of(name, values, is_mask=kind == "mask")
        part = values.open()
        struct.pair = part.address
    elif not isinstance(values, list):
        part = open_array(name, values, _abi.SourceOptions())
        struct.array = part.address
    elif len(values) == count:
        struct.texts = texts_of(values, kind)
    else:
        raise UsageError(f"{name}: it has {len(values)} values, but there are {count} samples")
    if column.classes is not None:
        struct.class_count = len(column.classes)
        struct.class_names = texts_of(column.classes, None)
    return Handle(
        _abi.source_join, source.address, struct, close=_abi.source_close, needs=(source, part)
    )


def open_images(images: Any, columns: Mapping[str, Column]) -> Handle:
    """Takes settled columns, and a list of images or one array of them all."""
    if isinstance(images, list) or any(it.type in OF_IMAGES for it in columns.values()):
        source = ImageFiles.of("images", images).open()
    else:
        source = open_arrays({"image": images}, {})
    for name in sorted(columns, key=lambda name: name != "label"):
        column = columns[name]
        is_stack_of_masks = name == "mask" and not column.type and column.values.ndim > 2
        if is_stack_of_masks and isinstance(images, list):
            column = Column(column.values, "mask")
        source = joined(source, name, column)
    return source
