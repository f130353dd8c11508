"""A loader whose opening is put off until its first batch.

Frameworks make the process group, choose the GPU and fork only after the user has made the loaders.
So until then a loader holds no threads, slots or CUDA state. Whatever it is asked is answered by a
stand-in: the smallest loader of the same samples, which is closed at once.
"""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator

from pinfeed import _abi
from pinfeed._config import Request, plan_of
from pinfeed._connection import Connection, Description, Position
from pinfeed._errors import UsageError, warn
from pinfeed._handle import copy_of
from pinfeed._placement import Ranks
from pinfeed._pool import Ring, SharedPool


def smallest(config: _abi.Config, *, with_gpu: bool) -> _abi.Config:
    result = copy_of(config)
    result.threads = result.slots = result.device_slots = 1
    result.memory = result.device_memory = result.cache = 0
    result.seek_cache = _abi.OFF
    if not with_gpu and config.device != b"cpu":
        result.device, result.manual_copy = b"cpu", False
    return result


class DeferredConnection:
    def __init__(self, request: Request, pool: SharedPool | None) -> None:
        self.request, self.pool = request, pool
        self.opened: Connection | None = None
        self._ring = pool.ring if pool else Ring()
        self._start: Position = request.config.epoch
        self._first_epoch: int = request.config.epoch
        self._descriptions: dict[object, Description] = {}
        self._warned: set[str] = set()
        self._closed = False

        # What is wrong wherever it runs is told now.
        self.turn()
        config = request.placed()
        config.threads = request.config.threads or 1
        plan_of(request.source, config)
        self.describe(with_gpu=False)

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

    @contextlib.contextmanager
    def _stand_in(self, *, with_gpu: bool = False) -> Iterator[Connection]:
        config = smallest(self.request.placed(), with_gpu=with_gpu)
        with contextlib.closing(Connection(self.request.source, config, Ring())) as connection:
            yield connection

    def describe(self, *, with_gpu: bool) -> Description:
        """As things stand. Without the GPU, it says nothing true of that, and leaves CUDA alone."""
        if self.opened:
            return self.opened.description
        config = self.request.placed()
        key = config.rank, config.world, config.threads, config.device if with_gpu else b"cpu"
        if key not in self._descriptions:
            with self._stand_in(with_gpu=with_gpu) as connection:
                found = connection.description
            config.memory = config.device_memory = 0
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
        with self._stand_in() as connection:
            connection.move_to(self._start)
            return connection.state()

    def move_to(self, position: Position) -> None:
        if self.opened:
            self.opened.move_to(position)
        elif position != self._start:
            with self._stand_in() as connection:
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
