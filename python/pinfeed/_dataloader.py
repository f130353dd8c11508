"""torch's DataLoader, with the library in place of its workers.

torch's own code makes the samplers and draws the seeds; only the iterator is another. Accelerate
copies a loader's arguments to a plain DataLoader, so a subclass's methods would be lost. Therefore
the choice of iterator is made in torch's class, for the loaders that carry an `Engine`.
"""

import collections
import copy
import itertools
import random
from collections.abc import Iterator, MutableMapping
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.fetch import _MapDatasetFetcher
from torch.utils.data._utils.pin_memory import pin_memory
from torch.utils.data.dataloader import _BaseDataLoaderIter

from pinfeed._config import plan
from pinfeed._datasets import Contents, contents_of, has_source
from pinfeed._errors import DataError, FileError, UsageError, warn
from pinfeed._feed import LOOKAHEAD, Columns, Feed, draws_undone
from pinfeed._options import LoaderOptions, check_names
from pinfeed._source import Source

Sample_co = TypeVar("Sample_co", covariant=True)

# The loader's options that leave it to the sampler which samples come when.
OPTIONS = {"exact", "ignore_exif", "decode", "host_convert", "threads", "slots", "simd", "io"}
OPTIONS |= {"memory", "cache", "seek_cache", "max_pixels", "max_file_bytes", "max_scans"}
FOR_SOURCES = {"transform", "outputs", "dtype", "layout", "channels", "max_recipe_bytes"}
FOR_SOURCES |= {"range", "mask_dtype", "mask_fill", "upright_masks", "stored_masks"}

# A sampler with no length may run on into epochs that `set_epoch` has yet to choose.
BATCHES_AHEAD_OF_ENDLESS = 8


def has_length(sampler: Any) -> bool:
    try:
        len(sampler)
    except (TypeError, NotImplementedError):
        return False
    return True


def moved(batch: Any, device: torch.device | None) -> Any:
    if device is None:
        return batch
    if isinstance(batch, torch.Tensor):
        return batch.to(device, non_blocking=device.type == "cuda")
    if isinstance(batch, MutableMapping):
        result = copy.copy(batch)
        result.update({key: moved(value, device) for key, value in batch.items()})
        return result
    if isinstance(batch, list | tuple):
        make = getattr(batch, "_make", type(batch))
        return make(moved(value, device) for value in batch)
    return batch


class Engine:
    """What a DataLoader and the copies that frameworks make of it have in common."""

    def __init__(self, device: torch.device | None, options: dict[str, Any]) -> None:
        self.device, self.options = device, options
        self._feed: Feed | None = None
        self._warned: set[str] = set()

    def __reduce__(self) -> tuple[object, ...]:
        return Engine, (self.device, self.options), {"_warned": self._warned}

    def warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warn(message)

    def prepare(self, loader: Any) -> tuple[Contents, Feed] | None:
        """None if torch must load. People edit datasets at any time, so each epoch asks anew."""
        try:
            return self._prepare(loader)
        except Exception as error:  # whatever is wrong, torch loads it or raises its own error
            if has_source(loader.dataset):
                raise
            reason = str(error) or repr(error)
        self.warn_once(reason, f"torch's own workers load this dataset, because: {reason}")
        return None

    def _prepare(self, loader: Any) -> tuple[Contents, Feed]:
        contents = contents_of(loader.dataset)
        if loader.batch_sampler is None:
            raise UsageError("batch_size is None, and pinfeed makes only batches")
        if len(contents.rows) == 0:
            raise UsageError("it is empty")
        if not (self._feed and self._feed.serves(contents)):
            feed = Feed(contents, self.options)
            feed.check_against(loader.dataset, contents)
            self._feed = feed
        if self._feed.failed > self._feed.taken:
            raise UsageError("pinfeed could not load most of its batches")
        return contents, self._feed


class Timeout(float):
    """The caller's `timeout`, and the engine with it: every framework passes that argument on."""

    engine: Engine


class NativeIterator(_BaseDataLoaderIter):  # type: ignore[misc]
    def __init__(self, loader: Any, engine: Engine, contents: Contents, feed: Feed) -> None:
        super().__init__(loader)
        self._engine, self._contents, self._feed = engine, contents, feed
        self._collates = self._collate_fn is not default_collate
        runs_callers_code = self._collates or contents.target_transform
        self._acts_as_worker = bool(self._num_workers and runs_callers_code)
        on_gpu = engine.device is not None and engine.device.type == "cuda"
        self._feed_device = str(engine.device) if on_gpu and not self._collates else "cpu"
        self._epochs = 0
        self._begin(loader)
        if self._num_workers:  # torch's iterator starts the sampler over, and reads from it now
            self._reset(loader)

    def _begin(self, loader: Any) -> None:
        self._waiting: collections.deque[Any] = collections.deque()  # batches of indices
        self._order: object = None  # stands for the feed's order, while that is `_waiting`
        self._epochs += 1
        self._read = 0
        self._is_endless = not has_length(self._index_sampler)
        # A RandomSampler draws once more as it ends, which an epoch that is left early must not.
        pauses = loader.generator is not None and loader.batch_size and not self._is_endless
        self._pause = len(self._index_sampler) - 1 if pauses else 0

    def _reset(self, loader: Any, first_iter: bool = False) -> None:
        super()._reset(loader, first_iter)
        self._begin(loader)
        self._read_ahead()

    def _read_ahead(self) -> None:
        count = 0
        for indices in self._sampler_iter:
            self._waiting.append(list(indices))  # a sampler may fill the same list again
            count += len(self._waiting[-1])
            self._read += 1
            is_far = self._is_endless and len(self._waiting) >= BATCHES_AHEAD_OF_ENDLESS
            if is_far or count >= LOOKAHEAD or self._read == self._pause:
                break
        self._order = None

    def _seed(self) -> int:
        """It differs between ranks that were seeded alike, so they do not augment alike."""
        words = self._base_seed, self._rank, self._epochs, self._read - len(self._waiting)
        return int(np.random.SeedSequence(words).generate_state(1, np.uint64)[0])

    def _start_feed(self) -> None:
        indices = np.array(list(itertools.chain.from_iterable(self._waiting)))
        rows, largest = self._contents.rows[indices], max(map(len, self._waiting))
        self._feed.start(rows, largest, self._feed_device, self._seed())
        self._feed.reader = self._order = object()

    def _take(self) -> Columns:
        feed = self._feed
        with feed.lock:
            if self._order is None or feed.reader is not self._order:
                self._start_feed()
            feed.reader = None  # after an exception its place is not known
            columns = feed.take(len(self._waiting[0]))
            feed.reader = self._order
            feed.taken += 1
            return columns

    def _targets(self, indices: list[int]) -> list[Any]:
        contents = self._contents
        assert contents.targets is not None
        targets = [contents.targets[row] for row in contents.rows[np.array(indices)].tolist()]
        if self._acts_as_worker:  # which would change only its own copy
            targets = [it if isinstance(it, int | str) else copy.deepcopy(it) for it in targets]
        return (
            list(map(contents.target_transform, targets)) if contents.target_transform else targets
        )

    def _collate(self, columns: Columns, indices: list[int]) -> Any:
        targets = [] if self._contents.targets is None else [self._targets(indices)]
        if not self._collates:
            return [*columns, *map(default_collate, targets)]
        return self._collate_fn(list(zip(*columns, *targets, strict=True)))

    def _collated(self, columns: Columns, indices: list[int]) -> Any:
        if not self._acts_as_worker:
            return self._collate(columns, indices)
        # In a worker the draws, such as MixUp's, would leave the next epoch's order alone.
        with draws_undone():
            seed = self._seed()
            torch.default_generator.manual_seed(seed)
            random.seed(seed)
            np.random.seed(seed >> 32)
            return self._collate(columns, indices)

    def _load(self, indices: list[int]) -> Any:
        try:
            columns = self._take()
        except (DataError, FileError, UsageError) as error:
            if self._contents.is_of_sources:
                raise
            reason = str(error)
        else:
            return self._collated(columns, indices)
        batch = _MapDatasetFetcher(self._dataset, True, self._collate_fn, False).fetch(indices)
        self._feed.failed += 1
        self._engine.warn_once("batch", f"torch loads the batches that pinfeed cannot: {reason}")
        return batch

    def _next_data(self) -> Any:
        if not self._waiting:
            self._read_ahead()
        if not self._waiting:
            raise StopIteration
        indices = self._waiting[0]
        try:
            batch = self._load(indices) if indices else self._collate_fn([])
        finally:
            self._waiting.popleft()
        if self._pin_memory and self._engine.device is None:
            return pin_memory(batch)
        return moved(batch, self._engine.device)


class MovingIterator(Iterator[Any]):
    """torch's own, with `device=`."""

    def __init__(self, batches: Any, device: torch.device) -> None:
        self._batches, self._device = batches, device
        self._reset = batches._reset

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return moved(next(self._batches), self._device)


torchs_iterator = torch.utils.data.DataLoader._get_iterator


def choose_iterator(loader: Any) -> Any:
    if not isinstance(loader.timeout, Timeout):
        return torchs_iterator(loader)
    engine = loader.timeout.engine
    if prepared := engine.prepare(loader):
        return NativeIterator(loader, engine, *prepared)
    batches = torchs_iterator(loader)
    return batches if engine.device is None else MovingIterator(batches, engine.device)


torch.utils.data.DataLoader._get_iterator = choose_iterator


def checked(options: LoaderOptions, dataset: object) -> dict[str, Any]:
    check_names(options, LoaderOptions.__annotations__)
    for name in options:
        if name not in OPTIONS | FOR_SOURCES:
            raise UsageError(f"options: a DataLoader takes no {name!r}; a pinfeed.Loader does")
        if name in FOR_SOURCES and not has_source(dataset):
            raise UsageError(f"options: {name!r} is for a pinfeed.Source; set the dataset's own")
    # A wrong value must raise here: later it would count against the dataset.
    trial: dict[str, Any] = {name: value for name, value in options.items() if name in OPTIONS}
    if trial:
        plan(Source.from_images(["unread.jpg"]), transform="CenterCrop(1)", world=1, **trial)
    return dict(options)


class DataLoader(torch.utils.data.DataLoader[Sample_co]):  # type: ignore[misc]
    """Takes torch.utils.data.DataLoader's arguments, and gives its batches.

    With `device`, they come there. `options` are those of a Loader that do not choose samples.
    A dataset that pinfeed cannot load runs on torch's workers, with a warning: see `native`.
    """

    __module__ = "pinfeed"

    def __init__(
        self,
        dataset: Any,
        *args: Any,
        device: str | int | torch.device | None = None,
        options: LoaderOptions | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dataset, *args, **kwargs)
        self.device = None if device is None else torch.device(device)
        self.options = checked(options or {}, dataset)
        given: float = self.timeout  # type: ignore[has-type]
        engine = given.engine if isinstance(given, Timeout) else None
        if not engine or (engine.device, engine.options) != (self.device, self.options):
            engine = Engine(self.device, self.options)
        self.timeout = Timeout(given)
        self.timeout.engine = engine
        engine.prepare(self)

    @property
    def native(self) -> bool:
        """Whether pinfeed, and not torch's workers, loads the dataset as it is now."""
        return self.timeout.engine.prepare(self) is not None
