"""FFCV, which first converts the dataset to a file of its own."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import ffcv
import numpy as np
import torch
from ffcv.fields import IntField, RGBImageField
from ffcv.fields.decoders import IntDecoder, RandomResizedCropRGBImageDecoder
from ffcv.fields.rgb_image import encode_jpeg, resizer
from ffcv.transforms import NormalizeImage, RandomHorizontalFlip

from bench.folders import read_rgb
from bench.peers import Indices, Job, Loader
from bench.recipe import MEAN, SIDE, STD

# The settings that FFCV's authors use for ImageNet.
LONGEST_SIDE = 500
QUALITY = 90


class Ffcv(Loader):
    mode = "jpg"

    def __init__(self, job: Job) -> None:
        torch.set_num_threads(1)
        self.samples = job.samples
        converted = Path("photos.beton")  # in the worker's own folder
        start = time.perf_counter()
        image = RGBImageField(self.mode, max_resolution=LONGEST_SIDE, jpeg_quality=QUALITY)
        fields = {"image": image, "label": IntField()}
        writer = ffcv.DatasetWriter(str(converted), fields, num_workers=job.threads)
        writer.from_indexed_dataset(self, chunksize=16)
        seconds = time.perf_counter() - start
        size = converted.stat().st_size / sum(Path(path).stat().st_size for path, _ in job.samples)
        self.note = (
            f"converted in {seconds:.0f} s to {size:.0%} of the files' size; {self.loss()}; "
            "stays channels-last"
        )
        steps = [
            RandomResizedCropRGBImageDecoder((SIDE, SIDE)),
            RandomHorizontalFlip(),
            NormalizeImage(255 * np.array(MEAN), 255 * np.array(STD), np.float32),
        ]
        self.loader = ffcv.Loader(
            str(converted),
            job.batch,
            num_workers=job.threads,
            pipelines={"image": steps, "label": [IntDecoder()]},
        )

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return np.asarray(read_rgb(Path(path))), label

    def loss(self) -> str:
        """What the conversion does to the first photos, seen at their own size."""
        ratios = []
        for index in range(min(len(self), 32)):
            original, _ = self[index]
            stored = resizer(original, LONGEST_SIDE)
            if self.mode == "jpg":
                stored = cv2.imdecode(encode_jpeg(stored, QUALITY), cv2.IMREAD_COLOR_RGB)
            restored = cv2.resize(stored, original.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            ratios.append(cv2.PSNR(original, restored))
        changed = [ratio for ratio in ratios if ratio < 300]  # OpenCV's stand-in for infinity
        if not changed:
            return f"none of {len(ratios)} photos checked is changed"
        return (
            f"changes {len(changed)} of {len(ratios)} photos checked, to a median PSNR of "
            f"{np.median(changed):.0f} dB and {min(changed):.0f} dB at worst"
        )

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        order = indices.astype(np.uint64)
        self.loader.traversal_order.indices = self.loader.first_traversal_order = order
        for images, labels in self.loader:
            yield images.transpose(0, 3, 1, 2), labels


class FfcvRaw(Ffcv):
    mode = "raw"
