"""The library's side of a DataLoader: tensors for the rows that a sampler asks for."""

import bisect
import contextlib
import copy
import os
import random
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pinfeed._batch import HOST, Batch
from pinfeed._connection import Connection
from pinfeed._datasets import Contents
from pinfeed._epochs import Iteration
from pinfeed._errors import UsageError
from pinfeed._loader import Loader
from pinfeed._selection import usual_fields
from pinfeed._source import concat
from pinfeed._torch import TorchHandover

Columns = tuple[torch.Tensor, ...]

LOOKAHEAD = 1 << 16  # a sampler may be endless, so it is read in stretches of about so many indices
SLOTS = 6  # Accelerate keeps a batch in hand besides the two of a for loop


@contextlib.contextmanager
def draws_undone() -> Iterator[None]:
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def sample_of(dataset: Any, index: int) -> Any:
    """Without its target_transform, which may change a label in place."""
    if isinstance(dataset, torch.utils.data.Subset):
        return sample_of(dataset.dataset, dataset.indices[index])
    if isinstance(dataset, torch.utils.data.ConcatDataset):
        index = int(index) % len(dataset)
        part = bisect.bisect_right(dataset.cumulative_sizes, index)
        return sample_of(dataset.datasets[part], index - [0, *dataset.cumulative_sizes][part])
    if getattr(dataset, "target_transform", None):
        dataset = copy.copy(dataset)
        dataset.target_transform = None
    return dataset[index]


def form_of(value: object) -> str:
    if isinstance(value, torch.Tensor):
        return f"{value.dtype} {list(value.shape)}"
    return f"a {type(value).__module__}.{type(value).__name__}"


def copy_of(column: Any) -> Any:
    return column if isinstance(column, list) else column.clone()


def one_of(pieces: tuple[Any, ...]) -> Any:
    """Text comes as lists."""
    if isinstance(pieces[0], list):
        return [text for piece in pieces for text in piece]
    return torch.cat(pieces)


class Feed:
    """A source and a recipe. It serves one reader at a time, and lasts from epoch to epoch."""

    def __init__(self, contents: Contents, options: dict[str, Any]) -> None:
        self._made_for = contents.parts, contents.transform, os.getpid()
        sources = [part.open() for part in contents.parts]
        self._source = concat(*sources) if sources[1:] else sources[0]
        self._options: dict[str, Any] = {"world": 1, "ignore_exif": not contents.is_of_sources}
        self._options |= options | ({"transform": contents.transform} if contents.transform else {})
        self._loader: Loader | None = None
        self._shape = 0, ""  # its batch size and device
        self._batches: Iterator[Columns] = iter(())
        self._rest: Columns = ()  # of the last of those
        self.lock = threading.Lock()
        self.reader: object = None
        self.taken = self.failed = 0  # batches

    def serves(self, contents: Contents) -> bool:
        return self._made_for == (contents.parts, contents.transform, os.getpid())

    def check_against(self, dataset: Any, contents: Contents) -> None:
        """Loads one sample both ways, for the types and shapes that no attribute tells."""
        small: dict[str, Any] = self._options | {
            "batch_size": 1,
            "threads": 1,
            "slots": 2,
            "seek_cache": 0,
        }
        with Loader(self._source.subset(contents.rows[:1]), **small) as loader:
            ours = [form_of(column[0]) for column in next(iter(loader.torch()))]
        if contents.is_of_sources:
            return
        with draws_undone():
            sample = sample_of(dataset, 0)
        theirs = [form_of(it) for it in (sample if contents.targets is None else sample[:-1])]
        if ours != theirs:
            raise UsageError(f"its samples are {', '.join(theirs)}, and not {', '.join(ours)}")

    def start(self, rows: NDArray[np.int64], batch_size: int, device: str, seed: int) -> None:
        if not self._loader or batch_size > self._shape[0] or device != self._shape[1]:
            sizes = {"batch_size": batch_size, "max_order": LOOKAHEAD + batch_size}
            usual = {} if "memory" in self._options else {"slots": SLOTS}
            options: dict[str, Any] = usual | self._options | sizes
            self._loader = Loader(self._source, device=device, **options)
            self._shape = batch_size, device
        self._loader.set_order(rows, epoch=seed >> 3)  # the draws follow from the epoch
        fields = usual_fields(self._loader.fields)
        handover = TorchHandover(fields)

        def present(batch: Batch, connection: Connection) -> Columns:
            if connection.description.device != HOST:
                return handover.present(batch, connection)
            return batch._torch(fields, copy_all=connection.ring_is_short())

        self._batches, self._rest = Iteration(self._loader._epochs, handover.stream, present), ()

    def take(self, count: int) -> Columns:
        """The next rows. They are copied only if a batch sampler's sizes vary."""
        pieces = []
        while count > 0:
            columns, self._rest = self._rest or next(self._batches), ()
            if len(columns[0]) > count:
                self._rest = tuple(column[count:] for column in columns)
                columns = tuple(column[:count] for column in columns)
            count -= len(columns[0])
            # A batch that is made of many must not keep all of their slots.
            pieces.append(tuple(map(copy_of, columns)) if count else columns)
        return tuple(map(one_of, zip(*pieces, strict=True))) if pieces[1:] else pieces[0]
