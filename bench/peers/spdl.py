"""Meta's SPDL: its thread pipeline over FFmpeg's decoders and filters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import spdl.io
from spdl.pipeline import PipelineBuilder

from bench.peers import Indices, Job, Loader, split
from bench.recipe import MEAN, SIDE, STD, Floats, draw_box, draw_flip


class Spdl(Loader):
    note = "resizes JPEGs before converting them to RGB"

    def __init__(self, job: Job) -> None:
        self.job = job

    def fill(self, index: int, out: Floats) -> int:
        path, label = self.job.samples[index]
        packets = spdl.io.demux_image(path)
        x, y, w, h = draw_box(packets.width, packets.height)
        flip = "hflip," if draw_flip() else ""
        filters = f"crop={w}:{h}:{x}:{y},{flip}scale={SIDE}:{SIDE}:flags=bilinear,format=rgb24"
        frames = spdl.io.decode_packets(packets, filter_desc=filters)
        pixels = spdl.io.to_numpy(spdl.io.convert_frames(frames))
        for channel, (mean, std) in enumerate(zip(MEAN, STD, strict=True)):
            np.multiply(pixels[..., channel], np.float32(1 / (255 * std)), out=out[channel])
            out[channel] -= np.float32(mean / std)
        return label

    def load(self, indices: Indices) -> tuple[Any, Any]:
        """A task for each batch keeps the event loop's share small."""
        images = np.empty((len(indices), 3, SIDE, SIDE), np.float32)
        return images, np.array([self.fill(*task) for task in zip(indices, images, strict=True)])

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
