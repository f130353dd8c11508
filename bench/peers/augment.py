"""The steps of the richer recipes in OpenCV and NumPy, for peers that lack them. Pixels are RGB."""

import math
import random
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from bench.recipe import (
    BLUR_CHANCE,
    CUTMIX_ALPHA,
    ERASE_CHANCE,
    GRAY_CHANCE,
    HUE,
    JITTER,
    JITTER_CHANCE,
    MEAN,
    MIXUP_ALPHA,
    RESNET50,
    SIMCLR,
    STD,
    Floats,
    Recipe,
    draw_blur,
)

Pixels = NDArray[Any]  # u8, which OpenCV's own annotations do not promise
LUMA = np.array([0.299, 0.587, 0.114])
LEVELS = np.arange(256, dtype="u1")
CENTRE = np.pad([[1.0]], 1)
SMOOTH = (1 + 4 * CENTRE) / 13

cv2.setNumThreads(1)


def brightness(image: Pixels, factor: float) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(image, alpha=factor))


def contrast(image: Pixels, factor: float) -> Pixels:
    mean = LUMA @ cv2.mean(image)[:3]
    return np.asarray(cv2.addWeighted(image, factor, image, 0, (1 - factor) * mean))


def saturation(image: Pixels, factor: float) -> Pixels:
    return np.asarray(cv2.transform(image, factor * np.eye(3) + (1 - factor) * LUMA))


def hue(image: Pixels, turns: float) -> Pixels:
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] += np.uint8(int(turns * 255) % 256)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL))


def warp(image: Pixels, matrix: Any) -> Pixels:  # noqa: ANN401
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(image, np.array(matrix, "f8"), image.shape[1::-1], flags=flags)
    )


def rotate(image: Pixels, degrees: float) -> Pixels:
    middle = (len(image) - 1) / 2
    return warp(image, cv2.getRotationMatrix2D((middle, middle), degrees, 1))


def stretch(plane: Pixels) -> Pixels:
    return np.asarray(cv2.normalize(plane, plane, 0, 255, cv2.NORM_MINMAX))


def solarize(image: Pixels, threshold: float) -> Pixels:
    return np.asarray(cv2.LUT(image, np.where(threshold > LEVELS, LEVELS, ~LEVELS)))


# Each takes a strength from -1 to 1.
TRIVIAL_OPERATIONS: list[Callable[[Pixels, float], Pixels]] = [
    lambda image, _: image,
    lambda image, s: warp(image, [[1, 0.99 * s, 0], [0, 1, 0]]),
    lambda image, s: warp(image, [[1, 0, 0], [0.99 * s, 1, 0]]),
    lambda image, s: warp(image, [[1, 0, int(32 * s)], [0, 1, 0]]),
    lambda image, s: warp(image, [[1, 0, 0], [0, 1, int(32 * s)]]),
    lambda image, s: rotate(image, 135 * s),
    lambda image, s: brightness(image, 1 + 0.99 * s),
    lambda image, s: saturation(image, 1 + 0.99 * s),
    lambda image, s: contrast(image, 1 + 0.99 * s),
    lambda image, s: cv2.filter2D(image, -1, CENTRE + 0.99 * s * (CENTRE - SMOOTH)),
    lambda image, s: image & np.uint8(256 - 2 ** round(6 * abs(s))),
    lambda image, s: solarize(image, 255 * (1 - abs(s))),
    lambda image, _: cv2.merge([stretch(plane) for plane in cv2.split(image)]),
    lambda image, _: cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(image)]),
]


def trivial_augment(image: Pixels) -> Pixels:
    strength = random.randrange(31) / 30 * random.choice((-1, 1))
    return random.choice(TRIVIAL_OPERATIONS)(image, strength)


def distort(image: Pixels) -> Pixels:
    """SimCLR's. A gray image keeps one channel."""
    if random.random() < JITTER_CHANCE:
        for step in random.sample([brightness, contrast, saturation, hue], 4):
            spread, middle = (HUE, 0) if step is hue else (JITTER, 1)
            image = step(image, middle + random.uniform(-spread, spread))
    if random.random() < GRAY_CHANCE:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if random.random() < BLUR_CHANCE:
        size, sigma = draw_blur()
        image = cv2.GaussianBlur(image, (size, size), sigma)
    return image


def normalize(planes: list[Pixels], out: Floats) -> None:
    for plane, mean, std, target in zip(planes, MEAN, STD, out, strict=True):
        cv2.addWeighted(plane, 1 / (255 * std), plane, 0, -mean / std, target, cv2.CV_32F)


def erase(sample: Floats) -> None:
    side = sample.shape[-1]
    for _ in range(10 if random.random() < ERASE_CHANCE else 0):
        area = side * side * random.uniform(0.02, 0.33)
        ratio = math.exp(random.uniform(math.log(0.3), math.log(3.3)))
        h, w = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if h < side and w < side:
            y, x = random.randint(0, side - h), random.randint(0, side - w)
            sample[:, y : y + h, x : x + w] = 0
            return


def finish(recipe: Recipe, image: Pixels, out: Floats) -> None:
    """All that the recipe does to one sample after its crop and flip."""
    if recipe == RESNET50:
        image = trivial_augment(image)
    elif recipe == SIMCLR:
        image = distort(image)
    normalize([image] * 3 if image.ndim == 2 else list(cv2.split(image)), out)
    if recipe == RESNET50:
        erase(out)


def mix_up(rows: Floats, weight: float) -> None:
    last = rows[-1].copy()
    for i in reversed(range(len(rows))):
        cv2.addWeighted(rows[i], weight, rows[i - 1] if i else last, 1 - weight, 0, rows[i])


def mix(images: Floats, pool: Executor | None = None, threads: int = 1) -> None:
    """MixUp or CutMix with the sample before, in place."""
    if random.random() < 0.5:
        weight = random.betavariate(MIXUP_ALPHA, MIXUP_ALPHA)
        parts = np.array_split(images.reshape(len(images), 1, -1), threads, axis=2)
        list((pool.map if pool else map)(mix_up, parts, [weight] * threads))
        return
    side = images.shape[-1]
    half = int(side * math.sqrt(1 - random.betavariate(CUTMIX_ALPHA, CUTMIX_ALPHA)) / 2)
    x, y = random.randrange(side), random.randrange(side)
    boxes = images[..., max(y - half, 0) : y + half, max(x - half, 0) : x + half]
    last = boxes[-1].copy()
    for i in reversed(range(len(boxes))):
        boxes[i] = boxes[i - 1] if i else last
