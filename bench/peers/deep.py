"""A DataLoader over 16-bit files and torchvision v2."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile
import torch
from PIL import Image
from torchvision.io import decode_image
from torchvision.transforms import v2

from bench.deep_sets import MEAN, STD, DeepJob
from bench.peers.pytorch import WithDataLoader


class DeepImages(WithDataLoader):
    read: Callable[[str], Any]
    crops_first = True

    def __init__(self, job: DeepJob) -> None:
        steps = [v2.RandomResizedCrop(job.size), v2.ToDtype(torch.float32, scale=True)]
        if not self.crops_first:
            steps.reverse()
        steps += [v2.RandomHorizontalFlip(), v2.Normalize([MEAN], [STD], inplace=True)]
        self.samples, self.transform = job.samples, v2.Compose(steps)
        self.start(self, job.batch, job.threads)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self.transform(type(self).read(path)), label


class Tifffile(DeepImages):
    @staticmethod
    def read(path: str) -> torch.Tensor:
        return torch.from_numpy(tifffile.imread(path)).permute(2, 0, 1)


class TifffileAsFloats(Tifffile):
    crops_first = False


class Pillow(DeepImages):
    @staticmethod
    def read(path: str) -> torch.Tensor:
        with Image.open(path) as image:
            return torch.from_numpy(np.array(image))[None]


class TorchvisionIo(DeepImages):
    read = staticmethod(decode_image)
