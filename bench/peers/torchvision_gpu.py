"""torchvision.io's batched GPU decoder, with v2's transforms on the GPU."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.io import ImageReadMode, decode_jpeg, read_file
from torchvision.transforms import v2

from bench.peers import Indices, Job, Loader, split
from bench.recipe import MEAN, STD


class TorchvisionOnGpu(Loader):
    """Threads read the next batch's files while this one is decoded."""

    note = "decodes whole images, and crops and resizes them one by one"

    def __init__(self, job: Job) -> None:
        self.job = job
        self.readers = ThreadPoolExecutor(job.threads)
        self.each = v2.Compose([v2.RandomResizedCrop(job.recipe.side), v2.RandomHorizontalFlip()])
        self.all = v2.Compose(
            [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
        )

    def start_reading(self, part: Indices) -> Iterator[torch.Tensor]:
        return self.readers.map(read_file, [self.job.samples[index][0] for index in part])

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        parts = split(indices, self.job.batch)
        reading = self.start_reading(parts[0])
        for part, following in zip(parts, [*parts[1:], indices[:0]], strict=True):
            files, reading = list(reading), self.start_reading(following)
            decoded = decode_jpeg(files, ImageReadMode.RGB, device=self.job.device)
            images = self.all(torch.stack([self.each(image) for image in decoded]))
            yield images, [self.job.samples[index][1] for index in part]
        images[-1, -1, -1, -1].item()  # waits for the last of them

    def to_host(self, inputs: Any) -> NDArray[np.generic]:  # noqa: ANN401
        return np.asarray(inputs.cpu())
