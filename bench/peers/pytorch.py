"""PyTorch's DataLoader, and indexing a resident tensor."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, TensorDataset
from torchvision import transforms
from torchvision.datasets.folder import pil_loader
from torchvision.io import decode_image
from torchvision.transforms import v2

from bench.peers import Indices, Job, Loader
from bench.recipe import MEAN, SIDE, STD


class WithDataLoader(Loader):
    """Workers persist between rounds, as they would between epochs."""

    def start(self, dataset: object, batch: int, workers: int) -> None:
        torch.set_num_threads(1)
        self.order: list[int] = []
        self.loader = DataLoader(
            dataset, batch, sampler=self.order, num_workers=workers, persistent_workers=workers > 0
        )

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        self.order[:] = indices.tolist()
        yield from self.loader


class Pillow(WithDataLoader):
    def __init__(self, job: Job) -> None:
        self.samples = job.samples
        self.transform = transforms.Compose(
            [
                transforms.RandomResizedCrop(SIDE),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize(MEAN, STD, inplace=True),
            ]
        )
        self.start(self, job.batch, job.threads)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self.transform(pil_loader(path)), label


class TorchvisionIo(WithDataLoader):
    """Resizes as u8, which has the SIMD path, and converts afterwards."""

    def __init__(self, job: Job) -> None:
        self.samples = job.samples
        self.transform = v2.Compose(
            [
                v2.RandomResizedCrop(SIDE, antialias=True),
                torch.Tensor.contiguous,  # the rest is three times slower on channels-last
                v2.RandomHorizontalFlip(),
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize(MEAN, STD, inplace=True),
            ]
        )
        self.start(self, job.batch, job.threads)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self.transform(decode_image(path, mode="RGB")), label


class SmallImages(WithDataLoader):
    """What torchvision.datasets.CIFAR10 does with its array."""

    def __init__(self, job: Job) -> None:
        self.images, self.labels = np.load(job.arrays[0]), np.load(job.arrays[1]).tolist()
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(32, padding=4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize(MEAN, STD, inplace=True),
            ]
        )
        self.start(self, job.batch, job.threads)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.transform(Image.fromarray(self.images[index])), self.labels[index]


def read_idx(path: Path) -> Any:  # noqa: ANN401
    data = bytearray(gzip.decompress(path.read_bytes()))
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return torch.from_numpy(np.frombuffer(data, "u1", offset=4 + shape.nbytes).reshape(shape))


class Rows(WithDataLoader):
    has_workers = True

    def __init__(self, job: Job) -> None:
        rows, labels = map(read_idx, job.arrays)
        workers = job.threads if self.has_workers else 0
        self.start(TensorDataset(rows, labels.long()), job.batch, workers)


class RowsInProcess(Rows):
    has_workers = False


class IndexSelect(Loader):
    threaded = True

    def __init__(self, job: Job) -> None:
        torch.set_num_threads(job.threads if self.threaded else 1)
        self.batch = job.batch
        rows, labels = map(read_idx, job.arrays)
        self.rows, self.labels = rows, labels.long()

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        for part in torch.from_numpy(indices).split(self.batch):
            yield torch.index_select(self.rows, 0, part), torch.index_select(self.labels, 0, part)


class IndexSelectSerial(IndexSelect):
    threaded = False
