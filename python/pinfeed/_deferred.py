"""A loader whose opening is put off until its first batch.

Frameworks make the process group, choose the GPU and fork only after the user has made the loaders.
So until then a loader holds no threads, slots or CUDA state. Whatever it is asked is answered by a
stand-in: a small loader of the same samples, which is closed at once.
"""

import contextlib
import dataclasses
import threading
from typing import Self

from pinfeed import _abi
from pinfeed._config import Request, plan_of
from pinfeed._connection import Connection, Description, Position
from pinfeed._errors import UsageError, warn
from pinfeed._handle import copy_of
from pinfeed._placement import Ranks
from pinfeed._pool import Ring, SharedPool


@dataclasses.dataclass(frozen=True)
class Outline:
    """What can be told of an epoch on this rank with no GPU and no batch's memory."""

    fields: dict[str, tuple[int, ...]]
    samples: int
    batch_size: int
    length: int  # in batches, or micro-batches
    buckets: dict[tuple[int, int], int]

    @classmethod
    def of(cls, description: Description, config: _abi.Config) -> Self:
        """Without buckets, the description may be of a loader with another size of batch."""
        info, size = description.info, config.batch_size
        piece = config.micro_batch or size
        counts = [info.samples_per_epoch]
        if description.buckets:  # which of several ranks get the short batches is left to chance
            alone = info.world == 1 and config.micro_batch
            counts = [*description.buckets.values()] if alone else [info.batches_per_epoch * size]
        whole = sum(count // size for count in counts)
        rests = [] if config.drop_last else [count % size for count in counts]
        return cls(
            fields={name: place.sample_shape for name, place in description.places.items()},
            samples=min(whole * size + sum(rests), info.samples_per_epoch),
            batch_size=size,
            length=whole * -(-size // piece) + sum(-(-rest // piece) for rest in rests),
            buckets=description.buckets,
        )


def with_one_slot(config: _abi.Config) -> _abi.Config:
    result = copy_of(config)
    result.slots = result.device_slots = 1
    result.threads = config.threads if config.buckets else 1  # they read the images' headers
    result.cache, result.seek_cache = 0, _abi.OFF
    return result


def with_one_sample_on_the_host(config: _abi.Config) -> _abi.Config:
    result = with_one_slot(config)
    result.batch_size = config.batch_size if config.buckets else 1  # it decides their order
    if config.device != b"cpu":  # its budget allows for images as bytes, and not as floats
        result.device, result.manual_copy, result.memory = b"cpu", False, 0
        result.decode = None  # or it would warn that it has no GPU
    return result


class DeferredConnection:
    def __init__(self, request: Request, pool: SharedPool | None) -> None:
        self.request, self.pool = request, pool
        self.opened: Connection | None = None
        self._ring = pool.ring if pool else Ring()
        self._start: Position = request.config.epoch
        self._first_epoch: int = request.config.epoch
        self._outlines: dict[Ranks, Outline] = {}
        self._descriptions: dict[tuple[int, int, int, bytes], Description] = {}
        self._warned: set[str] = set()
        self._closed = False
        self.turn()  # refuses a pool that another process has used
        self.outline()  # a bad option is told of now

    def turn(self) -> threading.RLock:
        """The lock to hold around what reads or changes the position."""
        if self.opened:
            return self.opened.turn()
        if self._closed:
            raise UsageError("the loader is closed")
        if pool := self.pool:
            pool.check()
        return self._ring.turn

    def _warn(self, description: Description) -> None:
        for message in description.warnings:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)

    def _stand_in(self, config: _abi.Config) -> contextlib.closing[Connection]:
        return contextlib.closing(Connection(self.request.source, config, Ring()))

    def _tiny_stand_in(self) -> contextlib.closing[Connection]:
        return self._stand_in(with_one_sample_on_the_host(self.request.placed()))

    # ---- What it is, or would be if it were opened now ----

    def config(self) -> _abi.Config:
        return copy_of(self.opened.config) if self.opened else self.request.placed()

    def _check_options(self, config: _abi.Config) -> None:
        """The stand-in lacks some of them. A budget is refused only if it is sure to be short."""
        config.threads = self.request.config.threads or 1
        if config.device.startswith(b"auto"):  # its plan would ask the driver
            config.device, config.manual_copy = b"cpu", False
            config.memory = config.device_memory = 0
        plan_of(self.request.source, config)

    def outline(self) -> Outline:
        if self.opened:
            return Outline.of(self.opened.description, self.request.config)
        config = self.request.placed()
        ranks = Ranks(config.rank, config.world)
        if ranks not in self._outlines:
            self._check_options(copy_of(config))
            with self._tiny_stand_in() as connection:
                self._outlines[ranks] = Outline.of(connection.description, config)
                self._warn(connection.description)
        return self._outlines[ranks]

    def describe(self) -> Description:
        """For a loader on a GPU, this starts CUDA."""
        if self.opened:
            return self.opened.description
        config = self.request.placed()
        key = config.rank, config.world, config.threads, config.device
        if key not in self._descriptions:
            with self._stand_in(with_one_slot(config)) as connection:
                found = connection.description
            config.memory = config.device_memory = 0  # those are checked when it opens
            threads = plan_of(self.request.source, config).threads
            info = dataclasses.replace(found.info, threads=threads)
            self._descriptions[key] = dataclasses.replace(found, info=info)
            self._warn(found)
        return self._descriptions[key]

    # ---- Its position. The caller has the turn. ----

    def epoch(self) -> int:
        return self.opened.epoch() if self.opened else self._first_epoch

    def state(self) -> bytes:
        if self.opened:
            return self.opened.state()
        if isinstance(self._start, bytes):  # other ranks than it will have might round it off
            return self._start
        with self._tiny_stand_in() as connection:
            connection.move_to(self._start)
            return connection.state()

    def move_to(self, position: Position) -> None:
        if self.opened:
            self.opened.move_to(position)
        elif position != self._start:
            with self._tiny_stand_in() as connection:
                connection.move_to(position)
                self._start, self._first_epoch = position, connection.epoch()

    # ---- Opening and closing ----

    def open(self) -> Connection:
        """Settles the rank, the threads and the GPU, or checks them. The caller has the turn."""
        if not self.opened:
            config = self.request.placed(final=True)
            config.epoch = self._first_epoch
            connection = Connection(self.request.source, config, self._ring, self.pool)
            connection.zero_copy = bool(self.request.options.get("zero_copy"))
            if isinstance(self._start, bytes):
                connection.move_to(self._start)
            self.opened, self.pool = connection, None  # the library keeps the pool from here on
            if self._closed:  # meanwhile, by another thread or a signal's handler
                connection.close()
            self._warn(connection.description)
        info = self.opened.description.info
        self.request.placement.check_group(Ranks(info.rank, info.world))
        return self.opened

    def close(self) -> None:
        self._closed, self.pool = True, None
        if self.opened:
            self.opened.close()
