"""The training recipe, for the peers that have none of their own, and a check of what they give."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

TRAINING = "RandomResizedCrop(224), RandomHorizontalFlip(), Normalize(imagenet)"
SIDE = 224
SCALE = (0.08, 1.0)
RATIO = (3 / 4, 4 / 3)
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)

Floats = NDArray[np.float32]

# NORMALIZED[channel, level] is what ToTensor and Normalize make of a u8 level.
NORMALIZED: Floats = ((np.arange(256) / 255 - np.c_[list(MEAN)]) / np.c_[list(STD)]).astype("f4")


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def draw_box(width: int, height: int) -> Box:
    """A box with the distribution of RandomResizedCrop's."""
    for _ in range(10):
        area = width * height * random.uniform(*SCALE)
        ratio = math.exp(random.uniform(math.log(RATIO[0]), math.log(RATIO[1])))
        w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < w <= width and 0 < h <= height:
            return Box(random.randint(0, width - w), random.randint(0, height - h), w, h)
    w, h = min(width, round(height * RATIO[1])), min(height, round(width / RATIO[0]))
    return Box((width - w) // 2, (height - h) // 2, w, h)


def draw_flip() -> bool:
    return random.random() < 0.5


def reference_sample(path: str) -> Floats:
    with Image.open(path) as image:
        x, y, w, h = draw_box(*image.size)
        crop = image.convert("RGB").crop((x, y, x + w, y + h))
    pixels = np.asarray(crop.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return np.stack([NORMALIZED[c, pixels[..., c]] for c in range(3)])


@dataclass(frozen=True)
class Summary:
    """Enough of some batches to tell whether two loaders do the same work."""

    form: str
    means: list[float]  # of each channel
    deviation: float
    roughness: float  # the mean step between neighbours, which aliasing raises

    @classmethod
    def of(cls, batches: Iterable[NDArray[np.generic]]) -> Self:
        forms, copies = set(), []
        for batch in batches:
            forms.add(f"{batch.dtype} {list(batch.shape)}")
            copies.append(batch.astype("f4"))  # at once: a loader may reuse its buffer
        images = np.concatenate(copies)
        return cls(
            form=" and ".join(sorted(forms)),
            means=[float(images[:, c].mean()) for c in range(images.shape[1])],
            deviation=float(images.std()),
            roughness=float(np.abs(np.diff(images)).mean()),
        )

    @classmethod
    def of_reference(cls, paths: Sequence[str], batch: int) -> Self:
        return cls.of(
            np.stack([reference_sample(path) for path in paths[start : start + batch]])
            for start in range(0, len(paths), batch)
        )

    def agrees_with(self, other: Self) -> bool:
        """The margin covers other crops of the same files, but not swapped or unscaled channels."""
        if self.form != other.form:
            return False
        pairs = zip([*self.means, self.deviation], [*other.means, other.deviation], strict=True)
        return all(abs(ours - theirs) < 0.15 for ours, theirs in pairs)
