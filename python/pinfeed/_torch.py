"""A loader as PyTorch's code expects one."""

import functools
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pinfeed._batch import HOST, Batch
from pinfeed._connection import Connection
from pinfeed._errors import UsageError
from pinfeed._framework import FrameworkLoader
from pinfeed._lightning import calling_fit_loop, has_several_loaders, withheld_state
from pinfeed._selection import Selection

if TYPE_CHECKING:
    import torch

    from pinfeed._loader import Loader


@functools.cache
def copy_stream(gpu: int) -> "torch.cuda.Stream":
    """Always the same one, because torch caches freed memory by stream."""
    import torch

    return torch.cuda.Stream(gpu, priority=-1)


def copies_on_gpu(connection: Connection) -> bool:
    return connection.description.device != HOST and not connection.zero_copy


class TorchHandover:
    def __init__(self, fields: Sequence[str]) -> None:
        import torch

        self._fields, self._cuda = fields, torch.cuda
        self._last_tensors: tuple[torch.Tensor, ...] = ()
        self._last_request: torch.cuda.Event | None = None

    def stream(self, connection: Connection) -> int:
        cuda, gpu = self._cuda, connection.description.gpu
        if gpu == HOST:
            return 0
        if not (cuda.is_initialized() or cuda.is_available()):
            raise UsageError(f"this torch cannot use cuda:{gpu}; give the loader device='cpu'")
        stream = copy_stream(gpu) if copies_on_gpu(connection) else cuda.current_stream(gpu)
        return int(stream.cuda_stream)

    def present(self, batch: Batch, connection: Connection) -> "tuple[torch.Tensor, ...]":
        if copies_on_gpu(connection):
            return self._copy(batch, connection.description.gpu)
        ring_is_short = connection.ring_is_short()
        if ring_is_short:
            connection.warn_of_copies()
        return batch._torch(self._fields, copy_all=ring_is_short)

    def _copy(self, batch: Batch, gpu: int) -> "tuple[torch.Tensor, ...]":
        """A prefetcher such as timm's reads on a stream that waits for nothing, so the copies must
        be complete. On the trainer's stream, that would mean waiting for its step too."""
        cuda = self._cuda
        trainer, copier = cuda.current_stream(gpu), copy_stream(gpu)
        with cuda.stream(copier):
            tensors = batch._torch(self._fields, copy_all=True)
        for tensor in tensors:
            if not isinstance(tensor, list):
                tensor.record_stream(trainer)
        # A prefetcher drops a tensor while its stream still reads it. By its next request, it has
        # made the trainer's stream wait for that one.
        self._last_tensors = tensors

        # A host that ran many steps ahead would have a copy in memory for each.
        if self._last_request is not None:
            self._last_request.synchronize()
        self._last_request = trainer.record_event(cuda.Event(blocking=True))
        copier.record_event(cuda.Event(blocking=True)).synchronize()
        return tensors


def accelerated_processes() -> int:
    """Those of Hugging Face's Accelerator, if the program has made one."""
    module = sys.modules.get("accelerate.state")
    state = module.AcceleratorState._shared_state if module else {}
    return int(state.get("num_processes", 1))


class Sampler:
    """What a training loop asks of its DistributedSampler."""

    def __init__(self, loader: "Loader") -> None:
        self._loader = loader

    def __len__(self) -> int:
        return self._loader._link.outline().samples

    def set_epoch(self, epoch: int) -> None:
        loop = calling_fit_loop()
        if state := withheld_state(loop, self):
            self._loader.load_state_dict(state)
        # One that has been round more often than Lightning's epochs would repeat itself.
        if not (has_several_loaders(loop) and self._loader.epoch > epoch):
            self._loader.set_epoch(epoch)


class TorchLoader(FrameworkLoader):
    """Tuples or dictionaries of torch's tensors. Each iteration is an epoch."""

    _handover = TorchHandover
    batch_sampler = None  # Lightning reads it from whatever has a sampler

    def __init__(self, loader: "Loader", selection: Selection) -> None:
        import torch  # noqa: F401 - if it is missing, this is the place to hear of it

        super().__init__(loader, selection)
        self.dataset = loader.source
        self.batch_size = loader._link.outline().batch_size
        self.sampler = Sampler(loader)

    def __iter__(self) -> Iterator[Any]:
        processes = accelerated_processes()
        if processes > 1 and self.loader._link.request.placement.world != 1:
            raise UsageError(
                f"an Accelerator of {processes} processes does not follow Loader.torch(), so its "
                "schedulers, gather_for_metrics and gradient accumulation would go wrong; use "
                "pinfeed.DataLoader(source, batch_size, options={'transform': ...}) and prepare "
                "that. If one process reads this loader alone, give it world=1."
            )
        return super().__iter__()
