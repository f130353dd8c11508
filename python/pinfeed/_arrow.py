"""Hugging Face's datasets and Arrow's tables as sources. Their images stay where they are."""

import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from pinfeed._columns import Column, Type, joined, settled
from pinfeed._errors import DataError, UsageError, warn
from pinfeed._handle import Handle
from pinfeed._images import ImageFiles
from pinfeed._options import NAMED, encoded_path, named_items

OF_TABLES = {"path_column", "label_columns", "mask_column", "fields", "pairs", "root", "classes"}
OF_TABLES |= {"memory"}  # which a loader shares with its source
ZIPPED = re.compile(rb"zip://(?P<member>.+)::(?P<zip>.+)")  # as fsspec writes it
IMAGE_NAMES = ("image", "img", "file_name", "filename", "path", "image_path")
EMPTY = np.zeros(1, np.uint8)


def is_of(data: object, module: str, *names: str) -> bool:
    """Without importing it."""
    found = sys.modules.get(module)
    return any(isinstance(data, getattr(found, name, ())) for name in names)


def is_table(data: object) -> bool:
    if is_of(data, "datasets", "DatasetDict", "IterableDatasetDict"):
        splits = ", ".join(map(repr, data))  # type: ignore[call-overload]
        raise UsageError(f"choose one of the splits {splits}, as in dataset['train']")
    if is_of(data, "datasets", "IterableDataset"):
        raise UsageError(
            "a streamed dataset cannot be shuffled or resumed; leave out streaming=True"
        )
    return is_of(data, "datasets", "Dataset") or is_of(data, "pyarrow", "Table")


def places_in(chunk: Any) -> tuple[NDArray[np.uintp], NDArray[np.int64]]:
    """The address and the size of each value of a binary array; zeros for those that it lacks."""
    import pyarrow as pa

    _, offsets, data = chunk.buffers()
    kind = np.int64 if pa.types.is_large_binary(chunk.type) else np.int32
    bounds = np.frombuffer(offsets, kind, chunk.offset + len(chunk) + 1)[chunk.offset :]
    is_there = chunk.is_valid().to_numpy(zero_copy_only=False)
    sizes = np.diff(bounds).astype(np.int64) * is_there
    addresses = bounds[:-1].astype(np.uintp) + np.uintp(data.address if data else 0)
    # An empty file needs an address too, so that it is a bad sample like any other.
    return np.where(sizes > 0, addresses, np.uintp(EMPTY.ctypes.data)) * is_there, sizes


class Table:
    """The rows that `select`, `shuffle` and `filter` have left, in their order."""

    def __init__(self, data: Any, root: bytes) -> None:
        self.table, self.rows, self.root = data, None, root
        schema = data.schema if is_of(data, "pyarrow", "Table") else data.features.arrow_schema
        if not is_of(data, "pyarrow", "Table"):
            if data.format["type"] == "custom":
                raise UsageError(
                    "this dataset has a transform, which would not run; give pinfeed "
                    "dataset.with_format(None), and a recipe as transform="
                )
            self.table = data.data.table
            self.rows = None if data._indices is None else data._indices.column(0).to_numpy()
        if len(data) == 0:
            raise UsageError("the table has no rows")
        self.names: list[str] = self.table.column_names
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        self.features: dict[str, Any] = described.get("info", {}).get("features", {})

    def find(self, option: str, name: object) -> str:
        """A structure's member, such as "json.caption", becomes a column of its own."""
        if name not in self.names:
            members = self.table.flatten()
            if name not in members.column_names:
                names = ", ".join(self.names)
                raise UsageError(f"{option}: there is no column {name!r}, only {names}")
            self.table = self.table.append_column(name, members[name])
        return str(name)

    def chosen(self, column: Any) -> Any:
        return column if self.rows is None else column.take(self.rows)

    def classes(self, name: str) -> list[str] | None:
        """The names of a ClassLabel, or of a list of those."""
        feature = self.features.get(name, {})
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return feature["names"] if feature.get("_type") == "ClassLabel" else None

    def holds_images(self, name: str) -> bool:
        import pyarrow as pa

        kind = self.table[name].type
        if pa.types.is_struct(kind):
            feature = self.features.get(name, {}).get("_type", "Image")
            return feature == "Image" and {it.name for it in kind} == {"bytes", "path"}
        return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))

    def images(self, name: str) -> ImageFiles:
        import pyarrow as pa

        column = self.table[name]
        if self.holds_images(name) and pa.types.is_struct(column.type):
            parts = dict(zip((it.name for it in column.type), column.flatten(), strict=True))
        else:
            parts = {"bytes" if self.holds_images(name) else "path": column}
        is_nested = column.type.num_fields or isinstance(column.type, pa.BaseExtensionType)
        if is_nested and len(parts) == 1:
            raise UsageError(
                f"the column {name!r} holds neither image files nor their paths; if it holds "
                "pixels, give Source.from_images a NumPy array of them"
            )
        count = len(self.table if self.rows is None else self.rows)
        addresses, sizes = np.zeros(count, np.uintp), np.zeros(count, np.int64)
        if "bytes" in parts and not pa.types.is_null(parts["bytes"].type):
            places = [places_in(chunk) for chunk in parts["bytes"].chunks if len(chunk)]
            rows = slice(None) if self.rows is None else self.rows
            addresses = np.concatenate([it[0] for it in places])[rows]
            sizes = np.concatenate([it[1] for it in places])[rows]
        names = self.chosen(parts["path"]).to_pylist() if "path" in parts else [None] * count
        paths = [os.fsencode(it) if isinstance(it, str) and it else None for it in names]
        for row in np.flatnonzero(addresses == 0):
            if not (path := paths[row]):
                raise DataError(
                    f"row {row} has neither bytes nor a path in {name!r}; filter it out, or set "
                    "path_column to the images' column"
                )
            if zipped := ZIPPED.fullmatch(path):
                path = zipped["zip"] + b"/" + zipped["member"]
            paths[row] = os.path.join(self.root, path)  # noqa: PTH118 - they are bytes
        return ImageFiles(paths, addresses, sizes, parts)

    def values(self, name: str) -> Any:
        import pyarrow as pa

        column = self.chosen(self.table[name])
        is_whole = pa.types.is_integer(column.type) and not column.null_count
        is_number = is_whole or pa.types.is_floating(column.type)
        if is_number or pa.types.is_fixed_size_list(column.type) or pa.types.is_list(column.type):
            values = column.to_numpy()
            if is_number or all(it is not None and it.dtype != object for it in values):
                return values
        return column.to_pylist()

    def column(self, name: str, kind: Any = None) -> Column:
        classes = self.classes(name)
        if classes is None or kind not in (None, "names", "tags", "text"):
            return Column(self.values(name), kind, _origin=name)

        def named(label: Any) -> Any:
            if isinstance(label, list):
                return [classes[it] for it in label]
            return None if label is None or label < 0 else classes[label]

        names = [named(it) for it in self.chosen(self.table[name]).to_pylist()]
        if kind == "text":
            return Column(names, kind)
        return Column(
            names, "tags" if any(isinstance(it, list) for it in names) else "names", classes
        )

    def described(self, option: str, text: object) -> Column:
        """From "COLUMN", or several with commas between them, and perhaps ":TYPE"."""
        names, _, kind = str(text).rpartition(":")
        if kind not in get_args(Type) or text in self.names:
            names, kind = str(text), ""
        if names in self.names or "," not in names:
            return self.column(self.find(option, names), kind or None)
        several = [self.values(self.find(option, it.strip())) for it in names.split(",")]
        return Column(np.stack(several, axis=1), kind or None, _origin=names)  # type: ignore[arg-type]


def image_column(table: Table) -> str:
    held = [name for name in table.names if table.holds_images(name)]
    found = held if len(held) == 1 else [it for it in held or table.names if it in IMAGE_NAMES]
    if len(found) != 1:
        choices = ", ".join(held or table.names)
        raise UsageError(f"which column holds the images? Set path_column to one of {choices}")
    return found[0]


def label_column(table: Table, taken: set[str]) -> str:
    others = [it for it in table.names if it not in taken and not table.holds_images(it)]
    named: list[str] = [it for it in ("label", "labels") if it in others]
    found = named[:1] or [it for it in others if table.classes(it) is not None]
    return found[0] if len(found) == 1 else "none"


def class_list(classes: object) -> list[str] | None:
    if classes is None or (isinstance(classes, str) and classes == "own"):
        return None
    if isinstance(classes, str | bytes | os.PathLike):
        raise UsageError('classes: for a dataset or a table, give a list of the names, or "own"')
    return [str(it) for it in classes]  # type: ignore[attr-defined]


def numbered(table: Table, name: str, text: object, classes: object) -> Column:
    """A table does not know the other splits, and any of them may lack a class."""
    column = settled(name, table.described("label_columns" if name == "label" else "fields", text))
    if column.type not in ("names", "tags"):
        return column
    if name == "label" and (listed := class_list(classes)):
        return replace(column, classes=listed)
    if column.classes is not None:
        return column
    if classes is None or class_list(classes):
        remedy = (
            "give each split the same classes=[...]"
            if name == "label"
            else f"add it to each split by source.join({name}=pinfeed.Column(values, "
            f'"{column.type}", classes))'
        )
        raise UsageError(
            f"{name}: {text!r} is no ClassLabel, so a split that lacks a class would number the "
            f'others differently; {remedy}, or if there is no other split, set classes="own"'
        )
    if text in table.names and column.type == "names":
        # Those of all rows, so that the parts of one table agree.
        every = table.table[text].unique().drop_null().to_pylist()
        return replace(column, classes=sorted(filter(None, every)))
    return column


def open_labelled(table: Table, images: ImageFiles, label: str, classes: object) -> Handle:
    import pyarrow as pa

    if label == "none":
        return images.open()
    if label in table.names and pa.types.is_integer(table.table[label].type):
        own, listed = table.classes(label), class_list(classes)
        if not (own and listed):
            numbers = table.chosen(table.table[label]).cast(pa.int64()).fill_null(-1).to_numpy()
            return images.open(np.ascontiguousarray(numbers), own or listed or ())
    return joined(images.open(), "label", numbered(table, "label", label, classes))


def with_the_rest(source: Handle, table: Table, names: list[str]) -> Handle:
    left_out = []
    for name in names:
        try:
            column = None if table.holds_images(name) else settled(name, table.column(name))
            # Lists of strings may be tags or captions.
            if column and (column.type in (None, "text") or column.classes):
                source = joined(source, name, column)
                continue
        except (TypeError, UsageError, DataError):
            pass
        left_out.append(name)
    if left_out:
        warn(
            f"left out the columns {', '.join(left_out)}, whose types leave a doubt; name those "
            "that you need in fields, pairs or mask_column, and give fields={} for no more"
        )
    return source


def open_table(data: Any, options: Mapping[str, Any]) -> Handle:
    for name in options.keys() - OF_TABLES:
        raise UsageError(f"{name}: that option is not for a dataset or a table; leave it out")
    for name in options.keys() & NAMED:
        named_items(name, options[name])  # which checks their types
    table = Table(data, encoded_path("root", options.get("root", "")))
    image = table.find("path_column", options.get("path_column") or image_column(table))
    pairs = {name: table.find("pairs", it) for name, it in options.get("pairs", {}).items()}
    mask = options.get("mask_column", "none")
    fields = options.get("fields")
    taken = {image, mask, *pairs.values()}
    label = options.get("label_columns") or (
        "none" if "label" in (fields or ()) else label_column(table, taken)
    )
    classes = options.get("classes")
    label = ",".join(label) if isinstance(label, list | tuple) else str(label)

    source = open_labelled(table, table.images(image), label, classes)
    if mask != "none":
        source = joined(
            source, "mask", Column(table.images(table.find("mask_column", mask)), "mask")
        )
    for name, column in pairs.items():
        source = joined(source, name, Column(table.images(column), "pair"))
    for name, text in (fields or {}).items():
        source = joined(source, name, numbered(table, name, text, classes))
    taken |= {label, *label.partition(":")[0].split(",")}
    rest = [name for name in table.names if name not in taken]
    return source if fields is not None else with_the_rest(source, table, rest)
