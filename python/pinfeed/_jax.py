"""Batches as JAX's arrays."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pinfeed._batch import HOST, LEGACY_STREAM, Batch, HostView, Tensor
from pinfeed._connection import Connection
from pinfeed._errors import UsageError
from pinfeed._framework import FrameworkLoader

if TYPE_CHECKING:
    import jax


@functools.cache
def copier() -> "jax.stages.Wrapped":
    """Gives copies, and a scalar that is ready when they are: a trainer may donate the copies."""
    import jax

    return jax.jit(lambda arrays: ([jax.numpy.copy(it) for it in arrays], jax.numpy.zeros(())))


class JaxHandover:
    def __init__(self, fields: Sequence[str]) -> None:
        self._being_copied: tuple[Batch, jax.Array] | None = None
        self._fields = fields

    def stream(self, connection: Connection) -> int:
        import jax

        self._release()
        if (gpu := connection.description.device) != HOST:
            try:
                jax.devices("cuda")
            except RuntimeError as error:
                raise UsageError(
                    f"this JAX cannot use cuda:{gpu}; give the loader device='cpu'"
                ) from error
        return LEGACY_STREAM

    def present(self, batch: Batch, connection: Connection) -> list[object]:
        texts = {name for name in self._fields if batch._places[name].is_text}
        arrays = iter(
            self._arrays(batch, [it for it in self._fields if it not in texts], connection)
        )
        return [batch[name] if name in texts else next(arrays) for name in self._fields]

    def _arrays(
        self, batch: Batch, names: Sequence[str], connection: Connection
    ) -> "tuple[jax.Array, ...]":
        import jax

        views = batch._views(names)
        for name, view in zip(names, views, strict=True):
            check_integers(name, view)
        if connection.description.device == HOST:
            return tuple(jax.device_put([host_array(view) for view in views]))
        copies, done = copier()([jax.dlpack.from_dlpack(view) for view in views])
        self._being_copied = batch, done
        return tuple(copies)

    def _release(self) -> None:
        """JAX computes on streams that it does not name, so only the host can tell when it has read
        a batch. By the next request that wait is cheap: the GPU has the batch's step to do."""
        if self._being_copied is not None:
            self._being_copied[1].block_until_ready()
            self._being_copied = None

    __del__ = _release


class JaxLoader(FrameworkLoader):
    """Tuples or dictionaries of JAX's arrays. Each iteration is an epoch."""

    _handover = JaxHandover


def host_array(view: Tensor) -> np.ndarray[Any, Any]:
    """A copy, since JAX may go on reading it."""
    if view.dtype == "bf16":
        bits = np.asarray(HostView(view._host_copy(), "=u2"))
        return bits.view(np.dtype("bfloat16"))  # importing JAX teaches NumPy that name
    return view._host_copy().numpy()


def check_integers(name: str, view: Tensor) -> None:
    """By default JAX cuts 64 bits to 32 without a word."""
    import jax

    if view.dtype not in ("i64", "u64"):
        return
    values = view.numpy()
    limits = np.iinfo(jax.dtypes.canonicalize_dtype(values.dtype))
    for value in values.min(initial=0), values.max(initial=0):
        if not limits.min <= value <= limits.max:
            raise UsageError(
                f"{name} holds {value}, which does not fit JAX's {limits.dtype}; "
                "call jax.config.update('jax_enable_x64', True)"
            )
