"""The C loader, kept open for as long as a call is using it."""

import ctypes
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pinfeed import _abi, _native
from pinfeed._batch import HOST, Batch, Place, places_of
from pinfeed._config import is_remote, plan_of
from pinfeed._errors import Error, UsageError, call, exception, warn, warnings_of
from pinfeed._handle import Handle, close_at_exit, copy_of
from pinfeed._options import first_of
from pinfeed._pool import Ring, SharedPool
from pinfeed._reports import Info, Stats, read
from pinfeed._source import Source

Result = TypeVar("Result")

Position = int | bytes  # an epoch's start, or a pinfeed_state

PATIENCE_MS = 100  # Python handles signals between waits of this length


@dataclass(frozen=True)
class Description:
    """What the library settled on."""

    info: Info
    places: dict[str, Place]
    gpu: int
    device: int  # of the batches: the GPU's, unless the caller copies them there
    warnings: list[str]
    buckets: dict[tuple[int, int], int]  # the samples that each has
    bucket_places: list[dict[str, Place]]


def describe(loader: int, config: _abi.Config) -> Description:
    info = _abi.describe(loader).contents
    buckets: dict[tuple[int, int], int] = {}
    while bucket := _abi.describe_bucket(loader, len(buckets)):
        buckets[bucket.contents.height, bucket.contents.width] = bucket.contents.samples
    gpu = info.devices[0] if info.device_count else HOST
    return Description(
        info=read(Info, info),
        places=places_of(partial(_abi.describe_field_at, loader), info.field_count),
        gpu=gpu,
        device=HOST if config.manual_copy else gpu,
        warnings=list(warnings_of(lambda number: _abi.warning(loader, number))),
        buckets=buckets,
        bucket_places=[
            places_of(partial(_abi.bucket_field, loader, number), info.field_count)
            for number in range(len(buckets))
        ],
    )


class Connection:
    """Any thread, a signal's handler or the interpreter's exit may close it at any point."""

    def __init__(
        self, source: Source, config: _abi.Config, ring: Ring, pool: SharedPool | None = None
    ) -> None:
        self._ring = ring
        self.zero_copy = False
        self._bad_samples: list[bytes] = []
        self._closed, self._calls, self._copying = False, 0, False
        self.config = config = copy_of(config)
        if is_remote(source):  # it waits for the same files as opening does, but heeds Ctrl-C
            plan_of(source, config)
        if config.on_error:  # otherwise they are raised
            config.on_bad_sample, config.user = _native.bad_sample_callback(), id(self._bad_samples)
        with self._ring.turn:
            config.pool = pool.address() if pool else None
            self._handle = Handle(
                _abi.open_loader,
                source._handle.address,
                config,
                close=_abi.close_loader,
                needs=source,
            )
            close_at_exit(self)
            self.description = self._use(describe, config)
            self._ring.slots = self.stats().slots  # a pool trades many small ones for a few large
            if self.description.device != HOST:
                self._ring.device_slots = max(self._ring.device_slots, config.device_slots)
        self._use(_abi.set_timeout, PATIENCE_MS)

    # ---- Calls ----

    def _check(self) -> None:
        if self._handle.process != os.getpid():
            raise UsageError("the loader gave batches before fork(); make a new one in the child")
        if self._closed:
            raise UsageError("the loader is closed")

    def turn(self) -> threading.RLock:
        """The lock to hold around any call that needs the loader to itself."""
        self._check()  # a child of fork() might never get it
        return self._ring.turn

    def _use(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Calls a function that takes the loader first."""
        self._calls += 1
        try:
            self._check()
            return function(self._handle.address, *arguments)
        finally:
            self._calls -= 1
            self._free_if_unused()

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        """Likewise, for one that also takes `err` last and returns a status."""
        self._use(lambda address: call(function, address, *arguments))

    def stats(self) -> Stats:
        struct = _abi.Stats()
        self._call(_abi.get_stats, struct)
        return read(Stats, struct)

    # ---- Its position ----

    def epoch(self) -> int:
        return int(self._use(_abi.get_epoch))

    def state(self) -> bytes:
        state = ctypes.create_string_buffer(_abi.STATE_BYTES)
        self._use(_abi.get_state, state)
        return state.raw

    def move_to(self, position: Position) -> None:
        self._call(_abi.set_state if isinstance(position, bytes) else _abi.set_epoch, position)

    def set_order(self, epoch: int, indices: NDArray[np.int64] | None) -> None:
        listed = (None, 0) if indices is None else (first_of(indices), len(indices))
        self._call(_abi.set_order, epoch, *listed)
        self.description = self._use(describe, self.config)

    # ---- Batches ----

    def take(self, stream: int, on_bad_sample: Callable[[Error], object]) -> Batch | None:
        """Gives None if no batch came in time, and raises StopIteration at the epoch's end."""
        error = _abi.Error()
        taken = self._use(_native.take, stream, self._ring.number, ctypes.addressof(error))
        while self._bad_samples:
            on_bad_sample(exception(_abi.Error.from_buffer_copy(self._bad_samples.pop(0))))
        if taken:
            return Batch(*taken, self._places_in(taken[1]), self.description.device, self.zero_copy)
        if error.status == _abi.END:
            raise StopIteration
        if error.status != _abi.TIMEOUT:
            raise self._explained(exception(error))
        return None

    def _places_in(self, batch: int) -> dict[str, Place]:
        if not self.description.buckets:
            return self.description.places
        bucket: int = _abi.describe_batch(batch).contents.bucket
        return self.description.bucket_places[bucket]

    def _explained(self, error: Error) -> Error:
        if isinstance(error, UsageError) and self.ring_is_short():
            error.add_note(
                "Python has no pinfeed_release: a batch is released when it and its tensors are "
                "gone. Keep copies, or iterate Loader.torch(), which makes them as it must."
            )
        return error

    def _fewest_slots(self) -> tuple[int, str]:
        """How many batches can be held, and the option that says so."""
        ring = self._ring
        if self.description.device != HOST and ring.device_slots < ring.slots:
            return ring.device_slots, "device_slots"
        return ring.slots, "slots"

    def ring_is_short(self) -> bool:
        """Whether the batch that was just taken is in the last free slot."""
        return _native.leased(self._ring.number) >= self._fewest_slots()[0]

    def warn_of_copies(self) -> None:
        if not self._copying:
            self._copying = True
            slots, option = self._fewest_slots()
            warn(
                f"the tensors that you keep leave the ring short ({option} is {slots}), so batches "
                f"are copied while that lasts; to avoid it, keep fewer or raise {option}"
            )

    # ---- Closing ----

    def _free_if_unused(self) -> None:
        if self._closed and not self._calls:
            self._handle.close()

    def close(self) -> None:
        self._closed = True
        if self._handle.process == os.getpid():
            with self._ring.turn:
                self._free_if_unused()
            _native.sweep()
