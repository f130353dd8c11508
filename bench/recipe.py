"""The recipes, their draws for the peers that have none, and a check of what the peers give."""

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

ERASE_CHANCE, MIXUP_ALPHA, CUTMIX_ALPHA = 0.1, 0.2, 1.0
JITTER, HUE, SIGMA = 0.8, 0.2, (0.1, 2.0)
JITTER_CHANCE, GRAY_CHANCE, BLUR_CHANCE = 0.8, 0.2, 0.5


class Recipe(NamedTuple):
    text: str
    side: int


PLAIN = Recipe(TRAINING, SIDE)
RESNET50 = Recipe(
    "RandomResizedCrop(176), RandomHorizontalFlip(), TrivialAugmentWide(), Normalize(imagenet), "
    f"RandomErasing({ERASE_CHANCE}), "
    f"RandomChoice([MixUp(alpha={MIXUP_ALPHA}), CutMix(alpha={CUTMIX_ALPHA})])",
    176,
)
SIMCLR = Recipe(
    "RandomResizedCrop(224), RandomHorizontalFlip(), "
    f"RandomApply([ColorJitter({JITTER}, {JITTER}, {JITTER}, {HUE})], {JITTER_CHANCE}), "
    f"RandomGrayscale({GRAY_CHANCE}), RandomApply([GaussianBlur(23, {SIGMA})], {BLUR_CHANCE}), "
    "Normalize(imagenet)",
    224,
)
RECIPES = {"plain": PLAIN, "resnet50": RESNET50, "simclr": SIMCLR}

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


def draw_blur() -> tuple[int, float]:
    """A window and a deviation. Stopping at three deviations spares the peer the rest."""
    sigma = random.uniform(*SIGMA)
    return 2 * math.ceil(3 * sigma) + 1, sigma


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
        forms, moments = set(), []
        for batch in batches:
            forms.add(f"{batch.dtype} {list(batch.shape)}")
            images = batch.astype("f4").reshape(len(batch), -1, *batch.shape[-2:])  # grey too
            steps = np.abs(np.diff(images))
            moments.append([*images.mean((0, 2, 3), "f8"), np.square(images).mean(), steps.mean()])
        *means, square, roughness = map(float, np.mean(moments, axis=0))
        return cls(
            form=" and ".join(sorted(forms)),
            means=means,
            deviation=math.sqrt(square - np.mean(means) ** 2),
            roughness=roughness,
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
