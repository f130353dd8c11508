"""Loaders: batches from a source."""

import ctypes
from collections.abc import Iterator, Mapping
from typing import Any, Self, Unpack

from numpy.typing import ArrayLike

from pinfeed import _abi
from pinfeed._batch import HOST, LEGACY_STREAM, Batch, device_name
from pinfeed._config import Data, configure, plan_of
from pinfeed._connection import Connection
from pinfeed._deferred import DeferredConnection
from pinfeed._epochs import Epochs, Iteration
from pinfeed._errors import Error, UsageError, warn
from pinfeed._jax import JaxLoader
from pinfeed._options import LoaderOptions, whole_number, whole_numbers
from pinfeed._pool import Pool, SharedPool
from pinfeed._reports import Info, Plan, Stats, read
from pinfeed._selection import Selection
from pinfeed._targets import Targets
from pinfeed._torch import TorchLoader


class Loader:
    """Batches from a source, or from anything that Source takes. Each iteration is an epoch.

    Its rank, threads and GPU are settled when the first batch is asked for. Until then it can be
    pickled or inherited by another process.
    """

    def __init__(self, source: Data, **options: Unpack[LoaderOptions]) -> None:
        pool = options.pop("pool", None)
        if not isinstance(pool, Pool | None):
            raise TypeError(f"pool: {pool!r} is not a pinfeed.Pool")
        self._set_up(source, options, pool._share() if pool else None)

    def _set_up(self, source: Data, options: LoaderOptions, pool: SharedPool | None) -> None:
        on_bad_sample = options.get("on_bad_sample") or warn_of_bad_sample
        if not callable(on_bad_sample):
            raise TypeError(f"on_bad_sample: {on_bad_sample!r} is not a function")
        request = configure(source, options)
        self.source = request.source
        self._link = DeferredConnection(request, pool)
        self._epochs = Epochs(self._link, on_bad_sample)

    # ---- What it is ----

    def __len__(self) -> int:
        """The batches of a whole epoch on this rank, or its micro-batches."""
        return self._link.outline().length

    def __repr__(self) -> str:
        where = f" on {self.device}" if self._link.opened else ""
        return f"<pinfeed.Loader: {len(self)} batches of {', '.join(self.fields)}{where}>"

    @property
    def classes(self) -> list[str]:
        return self.source.classes

    @property
    def fields(self) -> dict[str, tuple[int, ...]]:
        """The shape of one sample of each: with buckets, in the largest."""
        return dict(self._link.outline().fields)

    @property
    def buckets(self) -> dict[tuple[int, int], int]:
        """How many of the source's samples each height and width has."""
        return dict(self._link.outline().buckets)

    @property
    def device(self) -> str:
        """Where the batches are, or would be if the first came now: "cpu" or "cuda:N"."""
        return device_name(self._link.describe().device)

    @property
    def info(self) -> Info:
        """What the loader settled on, or would if the first batch came now."""
        return self._link.describe().info

    def plan(self) -> Plan:
        """The most memory that this loader would take on a pool of its own."""
        config = self._link.config()
        config.pool = None
        if self._link.describe().gpu == HOST:  # "auto" may have fallen back
            config.device = b"cpu"
        return plan_of(self.source, config)

    def stats(self) -> Stats:
        """Totals since the first batch was asked for. Any thread may ask."""
        self._link.turn()  # a closed loader says so
        opened = self._link.opened
        return opened.stats() if opened else read(Stats, _abi.Stats())

    # ---- Where it is ----

    @property
    def epoch(self) -> int:
        """The one that is under way, or else the next."""
        with self._link.turn():
            return self._link.epoch()

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next iteration's epoch. Naming the one just resumed keeps its place."""
        self._epochs.set_epoch(whole_number("epoch", epoch))

    def set_order(self, indices: ArrayLike | None, epoch: int | None = None) -> None:
        """From the next iteration on, an epoch is the samples at `indices`, of which there may be
        `max_order`. None brings back its own order. Like a first batch, this settles the rank."""
        self._epochs.set_order(
            None if epoch is None else whole_number("epoch", epoch),
            None if indices is None else whole_numbers("indices", indices),
        )

    def state_dict(self) -> dict[str, str]:
        """The place after the last batch delivered. It is text, so any checkpoint can hold it."""
        with self._link.turn():
            return {"state": self._link.state().hex()}

    def load_state_dict(self, state_dict: Mapping[str, str]) -> None:
        """Makes the next iteration give the rest of that state's epoch."""
        try:
            state = bytes.fromhex(state_dict["state"])
        except (KeyError, TypeError, ValueError):
            state = b""
        if len(state) != _abi.STATE_BYTES:
            raise UsageError("this is not what a pinfeed.Loader's state_dict() gives")
        self._epochs.resume(state)

    # ---- Batches ----

    def __iter__(self) -> Iterator[Batch]:
        return self.batches()

    def batches(self, stream: int | None = None) -> Iterator[Batch]:
        """An epoch whose batches are taken and released on a CUDA stream, given by its handle."""
        handle = whole_number("stream", stream or LEGACY_STREAM, ctypes.c_size_t)
        return Iteration(self._epochs, lambda _: handle, out_of_a_short_ring)

    def torch(self, /, *fields: str, **keyed: str) -> TorchLoader:
        """Stands in for a DataLoader. It gives tuples of these fields, or of the usual ones.

        With keywords, as in `torch(pixel_values="image")`, it gives dictionaries.
        """
        return TorchLoader(self, Selection.of(self.fields, fields, keyed))

    def torch_detection(self, first_label: int = 1) -> TorchLoader:
        """Gives images and a list of target dictionaries, as torchvision's detection models take
        them. Those keep label 0 for the background, so the first class is `first_label`."""
        boxes = self._link.request.options.get("outputs", {}).get("boxes")
        first = whole_number("first_label", first_label)
        return TorchLoader(self, Targets.among(self.fields, boxes and boxes.follows, first))

    def jax(self, /, *fields: str, **keyed: str) -> JaxLoader:
        """As `torch()`, with JAX's arrays: on the loader's GPU, or else on JAX's default device."""
        return JaxLoader(self, Selection.of(self.fields, fields, keyed))

    # ---- Going to another process ----

    def __getstate__(self) -> tuple[Any, ...]:
        with self._link.turn():
            if self._link.opened:
                raise TypeError(
                    "a loader that has given a batch cannot be pickled or copied; use a new one, "
                    "and carry its place over with state_dict() if you need that"
                )
            position = self._link.state(), bool(self._epochs.resumed)
            return self.source, self._link.request.options, self._link.pool, *position

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        source, options, pool, state, resumed = pickled
        self._set_up(source, options, pool)
        self._epochs.resume(state)  # the source was read again, and this refuses one that changed
        if not resumed:
            self._epochs.resumed = None

    # ---- Closing ----

    def close(self) -> None:
        """Works at any point, from any thread. Tensors that are kept stay as they are."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def warn_of_bad_sample(error: Error) -> None:
    warn(f"passing over a bad sample: {error}")


def out_of_a_short_ring(batch: Batch, connection: Connection) -> Batch:
    if connection.description.device == HOST and connection.ring_is_short():
        connection.warn_of_copies()
        batch._leave_ring()
    return batch
