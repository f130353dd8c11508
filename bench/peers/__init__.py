"""The other loaders, a module for each library. Only a worker process imports those modules."""

import importlib.metadata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.folders import Sample
from bench.recipe import PLAIN, Recipe

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Job:
    batch: int
    threads: int
    samples: Sequence[Sample] = ()  # image files, already shuffled; or
    arrays: Sequence[Path] = ()  # the files of the inputs and of the labels,
    rows: int = 0  # and their length
    recipe: Recipe = PLAIN  # for image files
    device: str = "cpu"  # where the batches end

    @property
    def step(self) -> int:
        """Rounds are multiples of this: a batch for each worker, so that none is left idle."""
        return self.batch * self.threads

    @property
    def checked(self) -> int:
        """The samples to summarise. Random colours and mixing take many to average out."""
        return self.step * (1 if self.recipe == PLAIN else max(1, 1024 // self.step))

    def order(self) -> Indices:
        if self.samples:
            return np.arange(len(self.samples), dtype=np.int64)
        return np.random.default_rng(0).permutation(self.rows)


class Loader(ABC):
    """Made from a Job, once, outside the timing."""

    note = ""  # how its work differs from the recipe

    @abstractmethod
    def __init__(self, job: Job) -> None: ...

    @abstractmethod
    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        """Yields inputs and labels for these samples, which fill whole batches.

        It starts with nothing prefetched and leaves nothing in flight, so all its work is timed.
        """

    def to_host(self, inputs: Any) -> NDArray[np.generic]:  # noqa: ANN401
        return np.asarray(inputs)


@dataclass(frozen=True)
class Peer:
    name: str
    loader: str  # module.Class, in this package
    packages: tuple[str, ...]  # whose versions are reported
    conda_libraries: bool = False  # it loads FFmpeg or OpenCV's C++ libraries
    converts: bool = False  # it reads its own copy of the data, not the files
    plain_only: str = ""  # why it cannot run the other recipes

    def versions(self) -> dict[str, str]:
        return {package: importlib.metadata.version(package) for package in self.packages}


def split(indices: Indices, batch: int) -> list[Indices]:
    return list(indices.reshape(-1, batch))
