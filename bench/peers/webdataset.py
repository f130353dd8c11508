"""The webdataset package in DataLoader's workers, each of which streams its own shards."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any

import torch
import webdataset as wds
from torch.utils.data import DataLoader, IterableDataset
from torchvision.io import decode_image
from torchvision.transforms import Compose

from bench.peers import Indices, Job, Loader, pytorch
from bench.shard_sets import ShardJob

IMAGE = "jpg;jpeg;png"


def after_decoding(peer: pytorch.Photos) -> Any:  # noqa: ANN401
    """The steps of that peer, but for the first, which reads a path."""
    return Compose(peer.transform.transforms[1:])


class Turns(IterableDataset):  # type: ignore[misc]
    """Each pass gives the next `share` samples of a worker's endless stream."""

    def __init__(self, pipeline: Any) -> None:  # noqa: ANN401
        self.pipeline = pipeline
        self.stream: Iterator[Any] | None = None
        self.share = multiprocessing.get_context("fork").Value("q")

    def __iter__(self) -> Iterator[Any]:
        if self.stream is None:
            self.stream = itertools.chain.from_iterable(itertools.repeat(self.pipeline))
        return itertools.islice(self.stream, self.share.value)


class Streaming(Loader):
    note = "not shuffled"

    def start(self, job: Job, stages: Callable[[Any], Any]) -> None:
        assert isinstance(job, ShardJob)
        torch.set_num_threads(1)
        self.workers = job.threads
        self.turns = Turns(stages(wds.WebDataset(list(map(str, job.shards)), shardshuffle=False)))
        # DataLoader collates straight into shared memory, which spares the copy after .batched().
        self.loader = DataLoader(
            self.turns,
            job.batch,
            num_workers=job.threads,
            persistent_workers=True,
            multiprocessing_context="fork",
        )

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        """A stream cannot choose its samples, so only their number counts."""
        self.turns.share.value = len(indices) // self.workers
        yield from self.loader


class Pillow(Streaming):
    """As the package's examples have it."""

    def __init__(self, job: Job) -> None:
        transform = after_decoding(pytorch.Pillow(job))
        self.start(job, lambda data: data.decode("pil").to_tuple(IMAGE, "cls").map_tuple(transform))


class TorchvisionIo(Streaming):
    """The package only reads, and torchvision's fastest path does the rest."""

    def __init__(self, job: Job) -> None:
        transform = after_decoding(pytorch.TorchvisionIo(job))

        def load(file: bytes) -> Any:  # noqa: ANN401
            return transform(decode_image(torch.frombuffer(file, dtype=torch.uint8), mode="RGB"))

        self.start(job, lambda data: data.to_tuple(IMAGE, "cls").map_tuple(load, int))
