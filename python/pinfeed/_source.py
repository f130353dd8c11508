"""Sources: what the samples are."""

import ctypes
import functools
import itertools
import math
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Literal, NoReturn, TypeVar, Unpack

from numpy.typing import ArrayLike

from pinfeed import _abi
from pinfeed._arrays import OF_FILES, Arrays, Scaling, open_arrays
from pinfeed._arrow import is_of, is_table, open_table
from pinfeed._columns import joined, open_images, settled
from pinfeed._errors import UsageError, warn_of_all
from pinfeed._handle import Handle
from pinfeed._history import Step, flattened, replay
from pinfeed._options import (
    Path,
    SourceOptions,
    check_names,
    encoded,
    encoded_path,
    fill,
    first_of,
    member_names,
    whole_number,
    whole_numbers,
)
from pinfeed._views import Call, overlapping_views, with_arrays

Result = TypeVar("Result")
OF_PATHS = member_names(_abi.SourceOptions)
OF_ARRAYS = member_names(_abi.ArrayOptions) | OF_FILES | {"time_axis"}

MOST_CLASSES = 1 << 24


def interruptibly(work: Callable[[], Result]) -> Result:
    """Listing a folder can take minutes. After Ctrl-C it goes on unseen, and is thrown away."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, name="pinfeed-open", daemon=True)
    thread.start()
    thread.join()
    return outcome.result()


def open_source(data: object, options: dict[str, Any]) -> Handle:
    if is_table(data):
        return open_table(data, options)
    is_path = isinstance(data, str | bytes | os.PathLike)
    for name in options.keys() - (OF_PATHS if is_path else OF_ARRAYS):
        needed = "arrays, such as {'x': path}" if is_path else "a path"
        if name in ("labels", "targets"):
            raise UsageError(f"{name}: with arrays, give the source as a pair, (x, y)")
        raise UsageError(f"{name}: that option needs the source to be given as {needed}")
    if not is_path:
        return open_arrays(data, options)
    struct = fill(_abi.SourceOptions(), options)
    return Handle(_abi.source_open, encoded_path("path", data), struct, close=_abi.source_close)


class Source:
    """Samples: a folder of images, a manifest, tar shards, array files, arrays in memory, or a
    dataset of Hugging Face's or a table of Arrow's.

    Arrays in memory are not copied, and must not change while a loader uses them.
    A source is pickled as the call that made it.
    """

    def __init__(self, data: Path | Arrays, **options: Unpack[SourceOptions]) -> None:
        check_names(options, SourceOptions.__annotations__)
        given = {name: value for name, value in options.items() if value is not None}
        self._handle = interruptibly(lambda: open_source(data, given))
        self._made_by: Step | Callable[[], Source] = functools.partial(Source, data, **options)
        warn_of_all(lambda number: _abi.source_warning(self._handle.address, number))

    @staticmethod
    def from_images(images: Iterable[Any], /, **fields: object) -> "Source":
        """Paths, encoded bytes or pixels, and for each of `fields` a column that goes with them.

        A column called `label` has each image's class, by number or by name.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise TypeError("images: give a list of paths; a folder is opened by Source(folder)")
        if is_of(images, "pandas", "DataFrame"):
            raise TypeError("images: give a frame's columns, as in (frame.path, label=frame.kind)")
        if getattr(images, "ndim", 0) < 3:
            images = list(images)
        columns = {name: settled(name, it) for name, it in fields.items() if it is not None}
        source = Source.__new__(Source)
        source._handle = interruptibly(lambda: open_images(images, columns))
        source._made_by = functools.partial(Source.from_images, images, **columns)
        warn_of_all(lambda number: _abi.source_warning(source._handle.address, number))
        return source

    def join(self, **fields: object) -> "Source":
        """The same samples with more fields: columns, as for `from_images`."""
        return self._joined({name: settled(name, it) for name, it in fields.items()})

    def _joined(self, columns: Mapping[str, Any]) -> "Source":
        source = Source.__new__(Source)
        source._handle = self._handle
        for name, column in columns.items():
            source._handle = joined(source._handle, name, column)
        # Not a Step, which would not keep the memory that the columns were turned into.
        source._made_by = functools.partial(Source._joined, self, columns)
        return source

    @staticmethod
    def _composed(step: Step, make: Callable[..., Any], *arguments: object) -> "Source":
        """The step leads to the opened sources, so it keeps the memory that they read."""
        source = Source.__new__(Source)
        source._handle = Handle(make, *arguments, close=_abi.source_close, needs=step)
        source._made_by = step
        return source

    def _as_part(self) -> object:
        return self._made_by if isinstance(self._made_by, Step) else self

    def __reduce__(self) -> "tuple[Callable[..., object], tuple[object, ...]]":
        if isinstance(self._made_by, Step):
            return replay, (keeping_overlaps(flattened(self._made_by)),)
        return self._made_by, ()

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError(
            "a Source gives samples only through pinfeed.Loader or pinfeed.DataLoader, so not "
            "under Accelerate's use_stateful_dataloader; to choose some, call subset()"
        )

    def __len__(self) -> int:
        return int(_abi.source_count(self._handle.address))

    def __repr__(self) -> str:
        return f"<pinfeed.Source of {len(self)} samples in {self.class_count} classes>"

    @property
    def class_count(self) -> int:
        return int(_abi.source_class_count(self._handle.address))

    def _labels(self) -> range:
        if self.class_count > MOST_CLASSES:
            raise UsageError(
                f"its labels go up to {self.class_count - 1}, so they are no classes to list; "
                "give them as targets"
            )
        return range(self.class_count)

    @functools.cached_property
    def classes(self) -> list[str]:
        """By label. A class that has no name has its number for one."""
        names = (_abi.source_class_name(self._handle.address, n) for n in self._labels())
        return [os.fsdecode(name or str(label)) for label, name in enumerate(names)]

    @functools.cached_property
    def class_ids(self) -> list[int | None]:
        """By label: what the annotations call each class, such as COCO's `category_id`."""
        ids = (_abi.source_class_id(self._handle.address, n) for n in self._labels())
        return [None if number == -1 else number for number in ids]

    def classes_of(self, field: str) -> list[str]:
        """The names of a field's classes or tags, by number."""
        name = encoded("field", field)
        found = (_abi.source_field_class(self._handle.address, name, n) for n in itertools.count())
        if names := [os.fsdecode(it) for it in itertools.takewhile(bool, found)]:
            return names
        raise UsageError(f"there is no field {field!r} of names or tags")

    def _checked(self, index: int) -> int:
        index = whole_number("index", index)
        if not 0 <= index < len(self):
            raise IndexError(f"there is no sample {index} among {len(self)}")
        return index

    def path(self, index: int) -> str | None:
        index = self._checked(index)
        length = _abi.source_sample_path(self._handle.address, index, None, 0)
        text = ctypes.create_string_buffer(length + 1)
        _abi.source_sample_path(self._handle.address, index, text, len(text))
        return os.fsdecode(text.value) or None

    def label(self, index: int) -> int | None:
        label = _abi.source_sample_label(self._handle.address, self._checked(index))
        return label if label >= 0 else None

    def sample_id(self, index: int) -> int | None:
        """What the annotations call the sample's image: COCO's `image_id`."""
        number = _abi.source_sample_id(self._handle.address, self._checked(index))
        return None if number == -1 else number

    def scaling(self, field: str) -> Scaling | None:
        """A scaled field's statistics: to undo the scaling, or to give to another source."""
        found = _abi.source_scaling(self._handle.address, encoded("field", field))
        return Scaling._read(found.contents) if found else None

    def subset(self, indices: ArrayLike) -> "Source":
        """The samples at `indices`, in that order. They may repeat."""
        array = whole_numbers("indices", indices)
        first = first_of(array)
        step = Step(Source.subset, (self._as_part(),), (array,))
        return self._composed(step, _abi.source_subset, self._handle.address, first, len(array))

    def split(
        self,
        *shares: float,
        stratify: bool = False,
        seed: int = 0,
        by: Literal["auto", "sample"] = "auto",
        training: int | None = None,
    ) -> "list[Source]":
        """A source for each share, with no sample in two: `train, test = split(0.8, 0.2)`.

        Windows are split by time and a file's rows stay together, unless `by` is "sample". Fitted
        scaling is fitted anew to the share number `training`: the first, if none is larger.
        """
        if not all(isinstance(share, numbers.Real) for share in shares):
            raise TypeError("split: give each share as an argument, as in split(0.8, 0.2)")
        ends = [1 if math.isclose(end, 1) else end for end in itertools.accumulate(shares)]
        if not (shares and all(share > 0 for share in shares) and ends[-1] <= 1):
            raise UsageError(f"split: the shares {shares} must be positive, and at most 1 together")
        ranges = list(itertools.pairwise([0, *ends]))
        common: dict[str, object] = {"stratify": stratify, "seed": seed, "by": by}
        if training is not None or shares[0] == max(shares):
            number = whole_number("training", training or 0)
            if not 0 <= number < len(shares):
                raise UsageError(f"training: there is no share {number} among {len(shares)}")
            common["training_begin"], common["training_end"] = ranges[number]
        return [self._part({"begin": begin, "end": end, **common}) for begin, end in ranges]

    def _part(self, members: Mapping[str, object]) -> "Source":
        struct = fill(_abi.SplitOptions(), members)
        step = Step(Source._part, (self._as_part(),), (members,))
        return self._composed(step, _abi.source_split, self._handle.address, struct)


def keeping_overlaps(history: list[object]) -> list[object]:
    """For a history with a split, whose shares would change if views were copied apart."""
    if not any(isinstance(it, Step) and it.make is Source._part for it in history):
        return history
    calls = (it._made_by if isinstance(it, Source) else None for it in history)
    for_arrays = {
        place: call
        for place, call in enumerate(calls)
        if isinstance(call, functools.partial) and call.func is Source
        if not is_table(call.args[0])
    }
    arrays: list[object] = []
    for call in for_arrays.values():
        with_arrays(call.args[0], arrays.append)
    if len(for_arrays) > 1 and (views := overlapping_views(arrays)):
        for place, call in for_arrays.items():
            data = with_arrays(call.args[0], lambda array: views.get(id(array), array))
            history[place] = Call(functools.partial(Source, **call.keywords), (data,))
    return history


def concat(*sources: Source | Path) -> Source:
    """One source after another. Named classes are merged by name."""
    if any(isinstance(each, list | tuple) for each in sources):
        raise TypeError("concat: give each source as an argument, as in concat(*sources)")
    parts = [each if isinstance(each, Source) else Source(each) for each in sources]
    addresses = (ctypes.c_void_p * len(parts))(*(part._handle.address for part in parts))
    step = Step(concat, tuple(part._as_part() for part in parts))
    return Source._composed(step, _abi.source_concat, addresses, len(parts))
