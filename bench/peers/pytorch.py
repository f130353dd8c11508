"""PyTorch's DataLoader, and indexing a resident tensor."""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch.utils.data import DataLoader, TensorDataset, default_collate
from torchvision import transforms
from torchvision.datasets.folder import pil_loader
from torchvision.io import decode_image
from torchvision.transforms import v2

from bench import recipe
from bench.folders import CLASSES
from bench.peers import Indices, Job, Loader
from bench.recipe import MEAN, RESNET50, SIMCLR, STD

Step = Callable[[Any], Any]


class WithDataLoader(Loader):
    """Workers persist between rounds, as they would between epochs."""

    def start(self, dataset: object, batch: int, workers: int, collate: Step | None = None) -> None:
        torch.set_num_threads(1)
        self.order: list[int] = []
        self.loader = DataLoader(
            dataset,
            batch,
            sampler=self.order,
            num_workers=workers,
            collate_fn=collate,
            persistent_workers=workers > 0,
        )

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        self.order[:] = indices.tolist()
        yield from self.loader


def augmentations(job: Job, blur: Step) -> list[Step]:
    if job.recipe == RESNET50:
        return [v2.TrivialAugmentWide()]
    if job.recipe == SIMCLR:
        jitter = v2.ColorJitter(recipe.JITTER, recipe.JITTER, recipe.JITTER, recipe.HUE)
        return [
            v2.RandomApply([jitter], recipe.JITTER_CHANCE),
            v2.RandomGrayscale(recipe.GRAY_CHANCE),
            v2.RandomApply([blur], recipe.BLUR_CHANCE),
        ]
    return []


class Photos(WithDataLoader):
    def start_with(self, job: Job, steps: list[Step]) -> None:
        """The steps turn a path into floats from 0 to 1. The workers mix their own batches."""
        steps.append(v2.Normalize(MEAN, STD, inplace=True))
        collate = None
        if job.recipe == RESNET50:
            steps.append(transforms.RandomErasing(recipe.ERASE_CHANCE, inplace=True))
            mix_up = v2.MixUp(alpha=recipe.MIXUP_ALPHA, num_classes=CLASSES)
            cut_mix = v2.CutMix(alpha=recipe.CUTMIX_ALPHA, num_classes=CLASSES)
            collate = transforms.Compose([default_collate, v2.RandomChoice([mix_up, cut_mix])])
        self.samples, self.transform = job.samples, transforms.Compose(steps)
        self.start(self, job.batch, job.threads, collate)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self.transform(path), label


def pillow_blur(image: Image.Image) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(recipe.draw_blur()[1]))


class Pillow(Photos):
    def __init__(self, job: Job) -> None:
        if job.recipe == SIMCLR:
            self.note = "blurs with Pillow's box filters"
        steps = [
            pil_loader,
            transforms.RandomResizedCrop(job.recipe.side),
            transforms.RandomHorizontalFlip(),
            *augmentations(job, pillow_blur),
            transforms.ToTensor(),
        ]
        self.start_with(job, steps)


def tensor_blur(image: Any) -> Any:  # noqa: ANN401
    """One axis at a time, where GaussianBlur would convolve with the whole square."""
    size, sigma = recipe.draw_blur()
    across = v2.functional.gaussian_blur(image, [size, 1], sigma)
    return v2.functional.gaussian_blur(across, [1, size], sigma)


class TorchvisionIo(Photos):
    """Resizes as u8, which has the SIMD path, and converts afterwards."""

    def __init__(self, job: Job) -> None:
        steps = [
            lambda path: decode_image(path, mode="RGB"),
            v2.RandomResizedCrop(job.recipe.side, antialias=True),
            torch.Tensor.contiguous,  # the rest is three times slower on channels-last
            v2.RandomHorizontalFlip(),
            *augmentations(job, tensor_blur),
            v2.ToDtype(torch.float32, scale=True),
        ]
        self.start_with(job, steps)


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
