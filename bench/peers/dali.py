"""NVIDIA DALI, on the CPU alone or with its GPU decoder."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.auto_aug.trivial_augment import trivial_augment_wide

from bench import recipe
from bench.peers import Indices, Job, Loader
from bench.peers.augment import erase, mix
from bench.recipe import MEAN, PLAIN, RATIO, RESNET50, SCALE, SIMCLR, STD

NOTES = {
    RESNET50: "; erases and mixes with NumPy and OpenCV",
    SIMCLR: "; jitter and grayscale are one matrix, with no HSV and no mean for the contrast",
}


def happens(chance: float) -> Any:  # noqa: ANN401
    return fn.random.coin_flip(probability=chance, dtype=types.BOOL)


def distort(images: Any) -> Any:  # noqa: ANN401
    jittered = happens(recipe.JITTER_CHANCE)
    brightness, contrast, saturation, hue = (
        jittered * fn.random.uniform(range=(-most, most))
        for most in (*[recipe.JITTER] * 3, 360 * recipe.HUE)
    )
    coloured = happens(1 - recipe.GRAY_CHANCE)
    if jittered or not coloured:
        images = fn.color_twist(
            images,
            brightness=1 + brightness,
            contrast=1 + contrast,
            saturation=(1 + saturation) * coloured,
            hue=hue,
        )
    if happens(recipe.BLUR_CHANCE):
        images = fn.gaussian_blur(images, sigma=fn.random.uniform(range=recipe.SIGMA))
    return images


def graph(job: Job) -> tuple[Any, Any]:
    encoded, labels = fn.readers.file(
        files=[path for path, _ in job.samples], labels=[label for _, label in job.samples]
    )
    crops = fn.decoders.image_random_crop(
        encoded,
        device="cpu" if job.device == "cpu" else "mixed",
        random_area=SCALE,
        random_aspect_ratio=RATIO,
        num_attempts=10,
    )
    images = fn.resize(crops, size=(job.recipe.side,) * 2, interp_type=types.INTERP_LINEAR)
    if job.recipe == RESNET50:
        images = trivial_augment_wide(images, fill_value=0, interp_type=types.INTERP_NN)
    elif job.recipe == SIMCLR:
        images = distort(images)
    images = fn.crop_mirror_normalize(
        images,
        mirror=fn.random.coin_flip(),
        mean=[255 * value for value in MEAN],
        std=[255 * value for value in STD],
        dtype=types.FLOAT,
        output_layout="CHW",
    )
    return images, labels


class Dali(Loader):
    def __init__(self, job: Job) -> None:
        self.job = job
        self.note = "decodes only the crop" + NOTES.get(job.recipe, "")
        self.mixers = ThreadPoolExecutor(job.threads)
        # Every operator runs on the one pool of threads, so running ahead would gain nothing.
        self.pipeline = pipeline_def(graph, enable_conditionals=job.recipe != PLAIN)(
            job,
            batch_size=job.batch,
            num_threads=job.threads,
            device_id=None,
            exec_async=False,
            exec_pipelined=False,
            prefetch_queue_depth=1,
        )
        self.pipeline.build()

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        """The reader walks round the list by itself, which is the order that is asked for."""
        for _ in range(len(indices) // self.job.batch):
            made, labels = self.pipeline.run()
            images = np.asarray(made.as_tensor())
            if self.job.recipe == RESNET50:
                for sample in images:
                    erase(sample)
                mix(images, self.mixers, self.job.threads)
            yield images, labels.as_array()


class DaliOnGpu(Loader):
    """Its stages overlap, as they do by default, so a turn starts with two batches ready."""

    note = "decodes only the crop; each turn starts two batches ahead"

    def __init__(self, job: Job) -> None:
        self.batch = job.batch
        self.pipeline = pipeline_def(graph)(
            job, batch_size=job.batch, num_threads=job.threads, device_id=0
        )
        self.pipeline.build()

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        for _ in range(len(indices) // self.batch):
            images, labels = self.pipeline.run()
            yield images, labels.as_array()
        images.as_cpu()  # waits for the last of them

    def to_host(self, inputs: Any) -> NDArray[np.generic]:  # noqa: ANN401
        return np.array(inputs.as_cpu().as_tensor())
