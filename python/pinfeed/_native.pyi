from typing import NewType

Lease = NewType("Lease", object)
"""Keeps a batch held, or a copy allocated, as long as it or a tensor exported from it lives."""

def take(loader: int, stream: int, ring: int, error: int, /) -> tuple[Lease, int] | None:
    """pinfeed_next, without the GIL. Gives the batch's address, or fills the error."""

def copy(data: int, size: int, /) -> tuple[Lease, int]:
    """Copies host memory, and gives the copy's address."""

def copy_on_gpu(lease: Lease, data: int, size: int, /) -> tuple[Lease, int]:
    """Copies some of a batch on its GPU, waits for that, and gives the copy's address."""

def use_on(lease: Lease, stream: int, other_streams: bool, /) -> None:
    """Makes a batch safe to read on a stream, and its release wait for that one or for all."""

def export(
    lease: Lease,
    data: int,
    device: int,
    dtype: int,
    shape: tuple[int, ...],
    versioned: bool,
    copied: bool,
    /,
) -> object:
    """A DLPack capsule of a dense tensor within the leased memory."""

def leased(ring: int, /) -> int:
    """How many of the batches that were taken under this number are still held."""

def sweep() -> None:
    """Releases the batches that were dropped during a graph capture."""

def bad_sample_callback() -> int:
    """An on_bad_sample whose `user` is a list, to which it appends the bytes of each error."""
