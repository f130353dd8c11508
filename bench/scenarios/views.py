"""DINO's ten views, against its own augmentation in a DataLoader."""

import argparse
import importlib.metadata
import random
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from PIL import Image, ImageFilter, ImageOps

from bench import command, folders, options
from bench.race import Entrant, race
from bench.recipe import MEAN, STD
from bench.report import Table

BATCH = 32
FILES = 512
JITTER = (0.4, 0.4, 0.2, 0.1)
RADIUS = (0.1, 2.0)


class View(NamedTuple):
    side: int
    scale: tuple[float, float]
    blur: float  # these two are chances
    solarize: float = 0

    def recipe(self) -> str:
        return (
            f"RandomResizedCrop({self.side}, {self.scale}, interpolation=bicubic), "
            f"RandomHorizontalFlip(), RandomApply([ColorJitter{JITTER}], 0.8), "
            f"RandomGrayscale(0.2), RandomApply([GaussianBlur(radius={RADIUS})], {self.blur}), "
            f"RandomSolarize(128, {self.solarize}), Normalize(imagenet)"
        )

    def with_pillow(self) -> Callable[[Image.Image], Any]:
        from torchvision import transforms

        bicubic = transforms.InterpolationMode.BICUBIC
        steps: Callable[[Image.Image], Any] = transforms.Compose(
            [
                transforms.RandomResizedCrop(self.side, self.scale, interpolation=bicubic),
                transforms.RandomHorizontalFlip(),
                transforms.RandomApply([transforms.ColorJitter(*JITTER)], 0.8),
                transforms.RandomGrayscale(0.2),
                transforms.RandomApply([blur], self.blur),
                transforms.RandomApply([ImageOps.solarize], self.solarize),
                transforms.ToTensor(),
                transforms.Normalize(MEAN, STD),
            ]
        )
        return steps


VIEWS = [View(224, (0.4, 1), 1), View(224, (0.4, 1), 0.1, 0.2), *[View(96, (0.05, 0.4), 0.5)] * 8]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def blur(image: Image.Image) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(random.uniform(*RADIUS)))


def each_view(views: list[Callable[[Image.Image], Any]], image: Image.Image) -> list[Any]:
    return [view(image) for view in views]


def data_loader_entrant(loader: Iterable[Any]) -> Entrant:
    """Its batches are pairs, whose second is as long as the batch. Its workers are running."""

    def epoch() -> float:
        start = time.perf_counter()
        count = sum(len(second) for _, second in loader)
        return count / (time.perf_counter() - start)

    epoch()
    return Entrant("DataLoader, Pillow", epoch)


def pinfeed_entrants(count: int, *arguments: command.Argument) -> list[Entrant]:
    first = partial(command.first_epoch, count, *arguments)
    return [
        Entrant("pinfeed, first epoch", first, "start-up included"),
        Entrant("pinfeed, later epochs", partial(command.later_epochs, 4, *arguments)),
    ]


def torch_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in ("torch", "torchvision", "pillow")}


def run(chosen: argparse.Namespace) -> list[Table]:
    from torch.utils.data import DataLoader
    from torchvision.datasets import ImageFolder

    photos = folders.derive(chosen.folder, "original", chosen.files or FILES)
    dataset = ImageFolder(photos.root, partial(each_view, [it.with_pillow() for it in VIEWS]))
    theirs = DataLoader(dataset, BATCH, True, num_workers=chosen.threads, persistent_workers=True)
    flags = [f"--view=view{number}={it.recipe()}" for number, it in enumerate(VIEWS)]
    ours = pinfeed_entrants(
        len(dataset), photos.root, *flags, "--batch", BATCH, "--threads", chosen.threads
    )
    rows = race([data_loader_entrant(theirs), *ours], chosen.rounds)
    notes = [f"Two views of 224 and eight of 96 pixels, to f32, in batches of {BATCH}."]
    return [Table(f"DINO: {photos}", "Images/s", rows, rows[0], notes, torch_versions())]
