"""A thread pool over OpenCV, which releases the GIL. Samples are written into their batch."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from PIL import Image

from bench.peers import Indices, Job, Loader, split
from bench.peers.augment import Pixels, finish, mix
from bench.recipe import RESNET50, Floats, draw_box, draw_flip

IN_FLIGHT = 3


def read(path: str, mode: int) -> Pixels:
    image = cv2.imread(path, mode)
    if image is None:
        raise OSError(f"OpenCV cannot read {path}")
    return np.asarray(image, np.uint8)


class OpenCv(Loader):
    note = "no antialiasing"

    def __init__(self, job: Job) -> None:
        self.job = job
        self.size = (job.recipe.side, job.recipe.side)
        self.pool = ThreadPoolExecutor(job.threads)
        self.buffers = np.empty((IN_FLIGHT, job.batch, 3, *self.size), np.float32)

    def read_crop(self, path: str) -> Pixels:
        image = read(path, cv2.IMREAD_COLOR_RGB)
        x, y, w, h = draw_box(image.shape[1], image.shape[0])
        return image[y : y + h, x : x + w]

    def fill(self, index: int, out: Floats) -> int:
        path, label = self.job.samples[index]
        image = cv2.resize(self.read_crop(path), self.size, interpolation=cv2.INTER_LINEAR)
        if draw_flip():
            image = cv2.flip(image, 1)
        finish(self.job.recipe, image, out)
        return label

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        pending: deque[tuple[Floats, list[Future[int]]]] = deque()

        def oldest() -> tuple[Any, Any]:
            images, labels = pending.popleft()
            labels[-1].result()  # the last first, to wake up once for the batch
            done = np.array([label.result() for label in labels])
            if self.job.recipe == RESNET50:
                mix(images)
            return images, done

        for number, part in enumerate(split(indices, self.job.batch)):
            if len(pending) == IN_FLIGHT:
                yield oldest()
            images = self.buffers[number % IN_FLIGHT]
            tasks = zip(part, images, strict=True)
            pending.append((images, [self.pool.submit(self.fill, *task) for task in tasks]))
        while pending:
            yield oldest()


class OpenCvReduced(OpenCv):
    """Shrinks a JPEG while decoding it, by pinfeed's rule: 2x at least is left to the resize."""

    note = "no antialiasing; shrinks while decoding"

    def read_crop(self, path: str) -> Pixels:
        with Image.open(path) as header:
            box = draw_box(*header.size)
        spare = min(box.width, box.height) // (2 * self.job.recipe.side)
        factor = next((factor for factor in (8, 4, 2) if factor <= spare), 1)
        reduced = getattr(cv2, f"IMREAD_REDUCED_GRAYSCALE_{factor}", 0)  # the scale's bit alone
        image = read(path, reduced | cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        x, y, w, h = (length // factor for length in box)
        return image[y : y + h, x : x + w]
