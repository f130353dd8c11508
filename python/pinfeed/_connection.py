"""The C loader, kept open for as long as a call is using it."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar

from pinfeed import _abi, _native
from pinfeed._errors import UsageError, call
from pinfeed._handle import Handle
from pinfeed._pool import Pool, Ring
from pinfeed._reports import Stats, read
from pinfeed._source import Source

Result = TypeVar("Result")

PATIENCE_MS = 100  # Python handles signals between waits of this length


class Connection:
    """Any thread, a signal's handler or the interpreter's exit may close it at any point."""

    def __init__(self, source: Source, config: _abi.Config, pool: Pool | None) -> None:
        shared = pool and pool._open_handle()  # keeps it open until the loader has joined
        config.pool = shared and shared.address
        self.ring = pool._ring if pool else Ring()
        self.bad_samples: list[bytes] = []
        config.on_bad_sample, config.user = _native.bad_sample_callback(), id(self.bad_samples)
        self._closed, self._calls = False, 0
        arguments = source._handle.address, config
        with self.ring.turn:
            self._handle = Handle(
                _abi.open_loader, *arguments, close=_abi.close_loader, needs=source
            )
            weakref.finalize(self, close_at_exit, weakref.ref(self))
            self.ring.slots = self.stats().slots  # a pool trades many small ones for a few large
        self.use(_abi.set_timeout, PATIENCE_MS)

    def _check(self) -> None:
        if self._handle.process != os.getpid():
            raise UsageError("the loader was opened before fork(); open a new one in the child")
        if self._closed:
            raise UsageError("the loader is closed")

    def turn(self) -> threading.RLock:
        """The lock to hold around any call that needs the loader to itself."""
        self._check()  # a child of fork() might never get it
        return self.ring.turn

    def use(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Calls a function that takes the loader first."""
        self._calls += 1
        try:
            self._check()
            return function(self._handle.address, *arguments)
        finally:
            self._calls -= 1
            self._free_if_unused()

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        """Likewise, for one that also takes `err` last and returns a status."""
        self.use(lambda address: call(function, address, *arguments))

    def stats(self) -> Stats:
        struct = _abi.Stats()
        self.call(_abi.get_stats, struct)
        return read(Stats, struct)

    def _free_if_unused(self) -> None:
        if self._closed and not self._calls:
            self._handle.close()

    def close(self) -> None:
        self._closed = True
        if self._handle.process == os.getpid():
            with self.ring.turn:
                self._free_if_unused()
            _native.sweep()


def close_at_exit(reference: "weakref.ref[Connection]") -> None:
    """One that is collected closes through its handle: the collector must wait for no lock."""
    if connection := reference():
        connection.close()
