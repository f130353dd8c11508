"""The threads and slots that loaders run on."""

import itertools
import os
import threading
from typing import Self

from pinfeed import _abi
from pinfeed._errors import UsageError
from pinfeed._handle import Handle

ring_numbers = itertools.count()


class Ring:
    """What the loaders that share slots keep track of together."""

    def __init__(self) -> None:
        self.number = next(ring_numbers)
        self.slots = self.device_slots = 0
        # A batch that is about to be copied may be in the last free slot, so loaders take turns.
        self.turn = threading.RLock()


class Pool:
    """Loaders that are given one pool share its threads and its memory."""

    def __init__(self) -> None:
        self._handle: Handle | None = Handle(_abi.pool_create, close=_abi.pool_close)
        self._ring = Ring()

    def _open_handle(self) -> Handle:
        handle = self._handle
        if handle is None or handle.process != os.getpid():
            raise UsageError("pool: it is closed, or was made before fork()")
        return handle

    def close(self) -> None:
        """Loaders that are open keep working, and the last to close frees the memory."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
