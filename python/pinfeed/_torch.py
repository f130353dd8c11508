"""A loader as PyTorch's code expects one."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pinfeed._batch import HOST, Batch
from pinfeed._connection import Connection
from pinfeed._epochs import Iteration
from pinfeed._errors import UsageError
from pinfeed._selection import Selection

if TYPE_CHECKING:
    from pinfeed._loader import Loader


class Sampler:
    """What a training loop asks of its DistributedSampler."""

    def __init__(self, loader: "Loader") -> None:
        self._loader = loader

    def __len__(self) -> int:
        return self._loader._link.describe(with_gpu=False).info.samples_per_epoch

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)


class TorchLoader:
    """Tuples or dictionaries of torch's tensors. Each iteration is an epoch."""

    batch_sampler = None  # Lightning reads it from whatever has a sampler

    def __init__(self, loader: "Loader", selection: Selection) -> None:
        import torch  # noqa: F401 - if it is missing, this is the place to hear of it

        self.loader, self.dataset = loader, loader.source
        self.batch_size = loader._link.describe(with_gpu=False).info.batch_size
        self.sampler = Sampler(loader)
        self._selection = selection

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> Iterator[Any]:
        return Iteration(self.loader._epochs, current_stream, self._present)

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, str]:
        return self.loader.state_dict()

    def load_state_dict(self, state_dict: Mapping[str, str]) -> None:
        self.loader.load_state_dict(state_dict)

    def _present(self, batch: Batch, connection: Connection) -> object:
        ring_is_short = connection.ring_is_short()
        if ring_is_short:
            connection.warn_of_copies()
        return self._selection.pack(batch._torch(self._selection.fields, copy_all=ring_is_short))


def current_stream(connection: Connection) -> int:
    import torch

    gpu = connection.description.gpu
    if gpu == HOST:
        return 0
    if not (torch.cuda.is_initialized() or torch.cuda.is_available()):
        raise UsageError(f"this torch cannot use cuda:{gpu}; give the loader device='cpu'")
    return int(torch.cuda.current_stream(gpu).cuda_stream)
