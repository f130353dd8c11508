"""NVIDIA DALI with no GPU."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nvidia.dali import Pipeline, fn, types

from bench.peers import Indices, Job, Loader
from bench.recipe import MEAN, RATIO, SCALE, SIDE, STD


class Dali(Loader):
    note = "decodes only the crop"

    def __init__(self, job: Job) -> None:
        self.batch = job.batch
        # Every operator runs on the one pool of threads, so running ahead would gain nothing.
        self.pipeline = Pipeline(
            job.batch,
            job.threads,
            device_id=None,
            exec_async=False,
            exec_pipelined=False,
            prefetch_queue_depth=1,
        )
        with self.pipeline:
            encoded, labels = fn.readers.file(
                files=[path for path, _ in job.samples], labels=[label for _, label in job.samples]
            )
            crops = fn.decoders.image_random_crop(
                encoded, random_area=SCALE, random_aspect_ratio=RATIO, num_attempts=10
            )
            images = fn.crop_mirror_normalize(
                fn.resize(crops, size=(SIDE, SIDE), interp_type=types.INTERP_LINEAR),
                mirror=fn.random.coin_flip(),
                mean=[255 * value for value in MEAN],
                std=[255 * value for value in STD],
                dtype=types.FLOAT,
                output_layout="CHW",
            )
            self.pipeline.set_outputs(images, labels)
        self.pipeline.build()

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        """The reader walks round the list by itself, which is the order that is asked for."""
        for _ in range(len(indices) // self.batch):
            images, labels = self.pipeline.run()
            yield np.asarray(images.as_tensor()), labels.as_array()
