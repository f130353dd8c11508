"""The threads and slots that loaders run on."""

import itertools
import os
import threading
from typing import Self

from pinfeed import _abi
from pinfeed._errors import UsageError
from pinfeed._handle import Handle, close_at_exit

ring_numbers = itertools.count()


class Ring:
    """What the loaders that share slots keep track of together."""

    def __init__(self) -> None:
        self.number = next(ring_numbers)
        self.slots = self.device_slots = 0
        # A batch that is about to be copied may be in the last free slot, so loaders take turns.
        self.turn = threading.RLock()


class SharedPool:
    """The library's pool, made when a loader first joins it, in whichever process that is."""

    def __init__(self) -> None:
        self.ring = Ring()
        self._handle: Handle | None = None
        self._closed = False

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def check(self) -> None:
        if self._handle and self._handle.process != os.getpid():
            raise UsageError("pool: it gave batches before fork(); make a new one in the child")
        if self._closed:
            raise UsageError("pool: it was closed at the interpreter's exit")

    def address(self) -> int:
        """Valid for as long as the caller keeps the ring's turn."""
        self.check()
        if not self._handle:
            self._handle = Handle(_abi.pool_create, close=_abi.pool_close)
            close_at_exit(self)
        return self._handle.address

    def close(self) -> None:
        if self._handle and self._handle.process == os.getpid():
            with self.ring.turn:
                self._closed = True
                self._handle.close()


class Pool:
    """Loaders that are given one pool share its threads and its memory."""

    def __init__(self) -> None:
        self._shared: SharedPool | None = SharedPool()

    def _share(self) -> SharedPool:
        if self._shared is None:
            raise UsageError("pool: it is closed")
        return self._shared

    def close(self) -> None:
        """Its loaders keep working, and the last to close frees the memory."""
        self._shared = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
