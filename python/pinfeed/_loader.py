"""Loaders: batches from a source."""

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, Self, TypeVar, Unpack

from pinfeed import _abi, _native
from pinfeed._batch import HOST, LEGACY_STREAM, Batch, Place, device_name
from pinfeed._config import Data, configure, plan_of
from pinfeed._connection import Connection
from pinfeed._errors import Error, UsageError, exception, warn, warn_of_all
from pinfeed._options import LoaderOptions, whole_number
from pinfeed._pool import Pool
from pinfeed._reports import Info, Plan, Stats, read

if TYPE_CHECKING:
    import torch

Item = TypeVar("Item")

BEHIND_SOFT_LABELS = {"hard_label", "mixed_label", "mix_weight"}


class Loader:
    """Batches from a source, or from anything that Source takes. Each iteration is an epoch."""

    def __init__(self, source: Data, **options: Unpack[LoaderOptions]) -> None:
        pool = options.get("pool")
        if not isinstance(pool, Pool | None):
            raise TypeError(f"pool: {pool!r} is not a pinfeed.Pool")
        self._on_bad_sample = options.get("on_bad_sample") or warn_of_bad_sample
        if not callable(self._on_bad_sample):
            raise TypeError(f"on_bad_sample: {self._on_bad_sample!r} is not a function")
        self.source, self._config = configure(source, options)
        self._connection = Connection(self.source, self._config, pool)

        use = self._connection.use
        info = use(_abi.describe).contents
        self.info = read(Info, info)
        self._gpu: int = info.devices[0] if info.device_count else HOST
        self._device = HOST if self._config.manual_copy else self._gpu
        tensors = [use(_abi.describe_field_at, n).contents for n in range(info.field_count)]
        self._places = {os.fsdecode(it.name): Place.of(n, it) for n, it in enumerate(tensors)}
        if self._device != HOST:
            ring = self._connection.ring
            ring.device_slots = max(ring.device_slots, self._config.device_slots)

        self._iteration = 0  # an Epoch works while this is its number
        self._begun: int | None = None  # the epoch that was last asked for a batch
        self._resumed = False  # nothing has been asked for since a state was loaded
        self._copying = False
        warn_of_all(lambda number: use(_abi.warning, number))

    # ---- What it is ----

    def __len__(self) -> int:
        """The batches of a whole epoch on this rank, or its micro-batches."""
        size = self.info.batch_size
        piece: int = self._config.micro_batch or size
        whole, rest = divmod(self.info.samples_per_epoch, size)
        return whole * -(-size // piece) + -(-rest // piece)

    def __repr__(self) -> str:
        return f"<pinfeed.Loader: {len(self)} batches of {', '.join(self.fields)} on {self.device}>"

    @property
    def classes(self) -> list[str]:
        return self.source.classes

    @property
    def fields(self) -> dict[str, tuple[int, ...]]:
        """The shape of one sample of each."""
        return {name: place.sample_shape for name, place in self._places.items()}

    @property
    def device(self) -> str:
        """Where the batches are: "cpu" or "cuda:N"."""
        return device_name(self._device)

    def plan(self) -> Plan:
        """The most memory that this loader would take on a pool of its own."""
        config = _abi.Config.from_buffer_copy(self._config)
        config.pool = None
        if self._gpu == HOST:  # "auto" may have fallen back
            config.device = b"cpu"
        return plan_of(self.source, config)

    def stats(self) -> Stats:
        """Totals since it was opened. Any thread may ask."""
        return self._connection.stats()

    # ---- Where it is ----

    @property
    def epoch(self) -> int:
        """The one that is under way, or else the next."""
        with self._connection.turn():
            return int(self._connection.use(_abi.get_epoch))

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next iteration's epoch. Naming the one just resumed keeps its place."""
        epoch = whole_number("epoch", epoch)
        with self._connection.turn():
            if not (self._resumed and epoch == self.epoch):
                self._connection.call(_abi.set_epoch, epoch)
                self._iteration += 1
                self._begun, self._resumed = None, False

    def state_dict(self) -> dict[str, str]:
        """The place after the last batch delivered. It is text, so any checkpoint can hold it."""
        state = ctypes.create_string_buffer(_abi.STATE_BYTES)
        with self._connection.turn():
            self._connection.use(_abi.get_state, state)
        return {"state": state.raw.hex()}

    def load_state_dict(self, state_dict: Mapping[str, str]) -> None:
        """Makes the next iteration give the rest of that state's epoch."""
        try:
            state = bytes.fromhex(state_dict["state"])
        except (KeyError, TypeError, ValueError):
            state = b""
        if len(state) != _abi.STATE_BYTES:
            raise UsageError("this is not what a pinfeed.Loader's state_dict() gives")
        with self._connection.turn():
            self._connection.call(_abi.set_state, state)
            self._iteration += 1
            self._begun, self._resumed = None, True

    # ---- Batches ----

    def __iter__(self) -> Iterator[Batch]:
        return self.batches()

    def batches(self, stream: int | None = None) -> Iterator[Batch]:
        """An epoch whose batches are taken and released on a CUDA stream, given by its handle."""
        handle = whole_number("stream", stream or LEGACY_STREAM, ctypes.c_size_t)

        def present(batch: Batch, ring_is_short: bool) -> Batch:
            if ring_is_short and self._device == HOST:
                self._warn_of_copies()
                batch._leave_ring()
            return batch

        return Epoch(self, lambda: handle, present)

    def torch(self, *fields: str) -> "TorchLoader":
        """Stands in for a DataLoader. It gives tuples of these fields, or of the usual ones."""
        for name in fields:
            if not isinstance(name, str) or name not in self._places:
                raise UsageError(f"there is no field {name!r}, only {', '.join(self._places)}")
        unusual = {"index"}
        if self._places.keys() >= BEHIND_SOFT_LABELS:
            unusual |= BEHIND_SOFT_LABELS
        return TorchLoader(self, fields or [name for name in self._places if name not in unusual])

    def _begin_iteration(self) -> int:
        with self._connection.turn():
            if self._begun == self.epoch:  # the last one was left early
                self.set_epoch(self.epoch + 1)
            self._iteration += 1
            return self._iteration

    def _fewest_slots(self) -> tuple[int, str]:
        """How many batches can be held, and the option that says so."""
        ring = self._connection.ring
        if self._device != HOST and ring.device_slots < ring.slots:
            return ring.device_slots, "device_slots"
        return ring.slots, "slots"

    def _ring_is_short(self) -> bool:
        return _native.leased(self._connection.ring.number) >= self._fewest_slots()[0]

    def _warn_of_copies(self) -> None:
        if not self._copying:
            self._copying = True
            slots, option = self._fewest_slots()
            warn(
                f"the tensors that you keep leave the ring short ({option} is {slots}), so batches "
                f"are copied while that lasts; to avoid it, keep fewer or raise {option}"
            )

    def _wait(self, stream: int, present: Callable[[Batch, bool], Item]) -> Item | None:
        """Gives None if no batch came in time."""
        connection, error = self._connection, _abi.Error()
        self._begun, self._resumed = connection.use(_abi.get_epoch), False
        taken = connection.use(
            _native.take, stream, connection.ring.number, ctypes.addressof(error)
        )
        while connection.bad_samples:
            why = _abi.Error.from_buffer_copy(connection.bad_samples.pop(0))
            if self._config.on_error:
                self._on_bad_sample(exception(why))
        if taken:
            batch = Batch(*taken, self._places, self._device)
            return present(batch, self._ring_is_short())
        if error.status == _abi.END:
            raise StopIteration
        if error.status != _abi.TIMEOUT:
            raise self._explained(exception(error))
        return None

    def _explained(self, error: Error) -> Error:
        if isinstance(error, UsageError) and self._ring_is_short():
            error.add_note(
                "Python has no pinfeed_release: a batch is released when it and its tensors are "
                "gone. Keep copies, or iterate Loader.torch(), which makes them as it must."
            )
        return error

    # ---- Closing ----

    def close(self) -> None:
        """Works at any point, from any thread. Tensors that are kept stay as they are."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def warn_of_bad_sample(error: Error) -> None:
    warn(f"passing over a bad sample: {error}")


class Epoch(Iterator[Item], Generic[Item]):
    """Unlike a generator, it keeps no batch alive, and goes on after a bad sample's exception."""

    def __init__(
        self, loader: Loader, stream: Callable[[], int], present: Callable[[Batch, bool], Item]
    ) -> None:
        self._loader, self._stream, self._present = loader, stream, present
        self._number = loader._begin_iteration()
        self._over = False

    def __next__(self) -> Item:
        loader = self._loader
        while not self._over:
            with loader._connection.turn():
                if loader._iteration != self._number:
                    raise UsageError(
                        "the loader was iterated again, or its epoch or state was set, during "
                        "this iteration; use a second loader to read two epochs at once"
                    )
                try:
                    item = loader._wait(self._stream(), self._present)
                except StopIteration:
                    self._over = True
                    raise
            if item is not None:
                return item
        raise StopIteration


class Sampler:
    """What a training loop asks of its DistributedSampler."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __len__(self) -> int:
        return self._loader.info.samples_per_epoch

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)


class TorchLoader:
    """A loader as PyTorch's code expects one. Each iteration is an epoch."""

    def __init__(self, loader: Loader, fields: Sequence[str]) -> None:
        import torch

        self.loader, self.dataset = loader, loader.source
        self.batch_size = loader.info.batch_size
        self.sampler = Sampler(loader)
        self._fields = fields
        self._cuda = torch.cuda
        if loader._device != HOST and not torch.cuda.is_available():
            raise UsageError(f"this torch cannot use {loader.device}; give the loader device='cpu'")

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> "Iterator[tuple[torch.Tensor, ...]]":
        return Epoch(self.loader, self._stream, self._present)

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, str]:
        return self.loader.state_dict()

    def load_state_dict(self, state_dict: Mapping[str, str]) -> None:
        self.loader.load_state_dict(state_dict)

    def _stream(self) -> int:
        gpu = self.loader._gpu
        return 0 if gpu == HOST else int(self._cuda.current_stream(gpu).cuda_stream)

    def _present(self, batch: Batch, ring_is_short: bool) -> "tuple[torch.Tensor, ...]":
        if ring_is_short:
            self.loader._warn_of_copies()
        return batch._torch(self._fields, copy_all=ring_is_short)
