"""Iterations, and where each of them starts."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from pinfeed._batch import Batch
from pinfeed._connection import Connection, Position
from pinfeed._deferred import DeferredConnection
from pinfeed._errors import Error, UsageError

Item = TypeVar("Item")

# More of them are a loop that breaks at each epoch's last batch, and would get that one for ever.
MOST_LOOKS_AT_LAST_BATCH = 3


class Epochs:
    """Each iteration is the next epoch, unless the last one was only a look at one batch.

    Such a look is undone where it would do harm: on several ranks, of which one may look alone, and
    after a resume, whose epoch would lose its rest.
    """

    def __init__(self, link: DeferredConnection, on_bad_sample: Callable[[Error], object]) -> None:
        self.link, self.on_bad_sample = link, on_bad_sample
        self.resumed: bytes | None = None  # a loaded state, until an iteration has left it behind
        self._reader: object = None  # stands for the iteration that may take batches
        self._if_left: Position | None = None  # where the next starts, if that one is left now
        self._epoch = self._batches = 0  # of that one
        self._looks_at_last = 0  # of the resumed epoch's batches

    def set_epoch(self, epoch: int) -> None:
        with self.link.turn():
            self._looks_at_last = 0
            if not (self.resumed and epoch == self.link.epoch()):
                self._move_to(epoch)
            elif self._reader:
                self._move_to(self.resumed)

    def set_order(self, epoch: int | None, indices: NDArray[np.int64] | None) -> None:
        with self.link.turn():
            connection = self.link.open()
            if self._if_left is not None:
                self._move_to(self._if_left)
            connection.set_order(connection.epoch() if epoch is None else epoch, indices)
            self.resumed = self._reader = None

    def resume(self, state: bytes) -> None:
        with self.link.turn():
            self._looks_at_last = 0
            self._move_to(state)

    def _move_to(self, position: Position) -> None:
        self.link.move_to(position)
        self.resumed = position if isinstance(position, bytes) else None
        self._reader = self._if_left = None

    def begin(self, connection: Connection) -> object:
        """Ends any other iteration. Returns what stands for this one."""
        if self.resumed and self._looks_at_last >= MOST_LOOKS_AT_LAST_BATCH:
            raise UsageError(
                "the resumed epoch had one batch left, and leaving the loop after it counts as a "
                "look, so it came again; call set_epoch before each epoch, or let the loop end"
            )
        if self._if_left is not None:
            self._move_to(self._if_left)
        self._reader, self._epoch, self._batches = object(), connection.epoch(), 0
        look_would_harm = self.resumed or connection.description.info.world > 1
        if look_would_harm and self.link.outline().length > 1:
            self._if_left = self.resumed or self._epoch
        else:
            self._use_up_epoch()
        return self._reader

    def _use_up_epoch(self) -> None:
        self.resumed, self._if_left = None, self._epoch + 1

    def take(self, reader: object, connection: Connection, stream: int) -> Batch | None:
        """Gives None if no batch came in time."""
        if reader is not self._reader:
            raise UsageError(
                "the loader was iterated again, or its epoch or state was set, during "
                "this iteration; use a second loader to read two epochs at once"
            )
        try:
            batch = connection.take(stream, self.on_bad_sample)
        except StopIteration:
            self.resumed = self._if_left = None
            raise
        self._batches += batch is not None
        if self._batches == 2:
            self._use_up_epoch()
        elif self.resumed and batch is not None and batch.last:
            length = connection.description.info.batches_per_epoch
            self._looks_at_last += batch.number == length - 1
        return batch


class Iteration(Iterator[Item], Generic[Item]):
    """One epoch, which is chosen at the first `next`. Threads may share it.

    Unlike a generator, it keeps no batch alive, and goes on after a bad sample's exception.
    """

    def __init__(
        self,
        epochs: Epochs,
        stream: Callable[[Connection], int],
        present: Callable[[Batch, Connection], Item],
    ) -> None:
        epochs.link.turn()  # a closed loader says so at once
        self._epochs, self._stream, self._present = epochs, stream, present
        self._reader: object = None
        self._over = False

    def __next__(self) -> Item:
        while not self._over:
            with self._epochs.link.turn():
                if self._over:  # another thread met the end while this one waited
                    break
                connection = self._epochs.link.open()
                stream = self._stream(connection)
                self._reader = self._reader or self._epochs.begin(connection)
                try:
                    batch = self._epochs.take(self._reader, connection, stream)
                except StopIteration:
                    self._over = True
                    raise
                if batch is not None:
                    return self._present(batch, connection)
        raise StopIteration
