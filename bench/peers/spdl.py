"""Meta's SPDL: its thread pipeline over FFmpeg's decoders and filters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import spdl.io
from spdl.pipeline import PipelineBuilder

from bench.peers import Indices, Job, Loader, split
from bench.peers.augment import finish, mix
from bench.recipe import PLAIN, RESNET50, Floats, draw_box, draw_flip


class Spdl(Loader):
    note = "resizes JPEGs before converting them to RGB"

    def __init__(self, job: Job) -> None:
        self.job = job
        self.side = job.recipe.side
        if job.recipe != PLAIN:
            self.note += "; augments with OpenCV"

    def fill(self, index: int, out: Floats) -> int:
        path, label = self.job.samples[index]
        packets = spdl.io.demux_image(path)
        x, y, w, h = draw_box(packets.width, packets.height)
        flip = "hflip," if draw_flip() else ""
        scale = f"scale={self.side}:{self.side}:flags=bilinear"
        filters = f"crop={w}:{h}:{x}:{y},{flip}{scale},format=rgb24"
        frames = spdl.io.decode_packets(packets, filter_desc=filters)
        finish(self.job.recipe, spdl.io.to_numpy(spdl.io.convert_frames(frames)), out)
        return label

    def load(self, indices: Indices) -> tuple[Any, Any]:
        """A task for each batch keeps the event loop's share small."""
        images = np.empty((len(indices), 3, self.side, self.side), np.float32)
        labels = np.array([self.fill(*task) for task in zip(indices, images, strict=True)])
        if self.job.recipe == RESNET50:
            mix(images)
        return images, labels

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        pipeline = (
            PipelineBuilder()
            .add_source(split(indices, self.job.batch))
            .pipe(self.load, concurrency=self.job.threads, max_failures=0)
            .add_sink(2)
            .build(num_threads=self.job.threads)
        )
        with pipeline.auto_stop():
            yield from pipeline
