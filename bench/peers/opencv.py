"""A thread pool over OpenCV, which releases the GIL. Samples are written into their batch."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.peers import Indices, Job, Loader, split
from bench.recipe import MEAN, SIDE, STD, Floats, draw_box, draw_flip

Pixels = NDArray[np.uint8]
IN_FLIGHT = 3


def read(path: str, mode: int) -> Pixels:
    image = cv2.imread(path, mode)
    if image is None:
        raise OSError(f"OpenCV cannot read {path}")
    return np.asarray(image, np.uint8)


def normalize(planes: list[Pixels], out: Floats) -> None:
    for plane, mean, std, target in zip(planes, MEAN, STD, out, strict=True):
        cv2.addWeighted(plane, 1 / (255 * std), plane, 0, -mean / std, target, cv2.CV_32F)


class OpenCv(Loader):
    note = "no antialiasing"

    def __init__(self, job: Job) -> None:
        cv2.setNumThreads(1)
        self.job = job
        self.pool = ThreadPoolExecutor(job.threads)
        self.buffers = np.empty((IN_FLIGHT, job.batch, 3, SIDE, SIDE), np.float32)

    def read_crop(self, path: str) -> Pixels:
        image = read(path, cv2.IMREAD_COLOR)
        x, y, w, h = draw_box(image.shape[1], image.shape[0])
        return image[y : y + h, x : x + w]

    def fill(self, index: int, out: Floats) -> int:
        path, label = self.job.samples[index]
        image = cv2.resize(self.read_crop(path), (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
        if draw_flip():
            image = cv2.flip(image, 1)
        blue, green, red = cv2.split(image)
        normalize([red, green, blue], out)
        return label

    def batches(self, indices: Indices) -> Iterator[tuple[Any, Any]]:
        pending: deque[tuple[Floats, list[Future[int]]]] = deque()

        def oldest() -> tuple[Any, Any]:
            images, labels = pending.popleft()
            labels[-1].result()  # the last first, to wake up once for the batch
            return images, np.array([label.result() for label in labels])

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
        spare = min(box.width, box.height) // (2 * SIDE)
        factor = next((factor for factor in (8, 4, 2) if factor <= spare), 1)
        mode = getattr(cv2, f"IMREAD_REDUCED_COLOR_{factor}") if factor > 1 else cv2.IMREAD_COLOR
        image = read(path, mode | cv2.IMREAD_IGNORE_ORIENTATION)
        x, y, w, h = (length // factor for length in box)
        return image[y : y + h, x : x + w]
