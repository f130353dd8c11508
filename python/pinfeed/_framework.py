"""What the loaders for torch and for JAX have in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from pinfeed._batch import Batch
from pinfeed._connection import Connection
from pinfeed._epochs import Iteration
from pinfeed._selection import Selection

if TYPE_CHECKING:
    from pinfeed._loader import Loader


class Handover(Protocol):
    """How one iteration's batches become a framework's arrays."""

    def stream(self, connection: Connection) -> int:
        """The one to take the next batch on."""

    def present(self, batch: Batch, connection: Connection) -> Iterable[object]:
        """An array for each of the fields."""


class FrameworkLoader:
    _handover: Callable[[Sequence[str]], Handover]

    def __init__(self, loader: "Loader", selection: Selection) -> None:
        self.loader, self._selection = loader, selection

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> Iterator[Any]:
        handover, pack = self._handover(self._selection.fields), self._selection.pack
        return Iteration(
            self.loader._epochs,
            handover.stream,
            lambda batch, connection: pack(handover.present(batch, connection)),
        )

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, str]:
        return self.loader.state_dict()

    def load_state_dict(self, state_dict: Mapping[str, str]) -> None:
        self.loader.load_state_dict(state_dict)
