"""pinfeed.DataLoader, against torch's and timm's loaders."""

import argparse
import importlib.metadata
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench import folders, options
from bench.race import Entrant, race
from bench.recipe import MEAN, STD
from bench.report import Table

BATCH = 64
SIDE = 224
DEIT = {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic"}
DEIT_ERASING = {"re_prob": 0.25, "re_mode": "pixel"}

Batches = Iterable[Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def entrant(name: str, loader: Batches) -> Entrant:
    """It has had its first epoch."""

    def epoch() -> float:
        start = time.perf_counter()
        count = sum(len(images) for images, _ in loader)
        return count / (time.perf_counter() - start)

    epoch()
    return Entrant(name, epoch)


def table(title: str, entrants: list[Entrant], rounds: int, *packages: str) -> Table:
    rows = race(entrants, rounds)
    versions = {name: importlib.metadata.version(name) for name in packages}
    return Table(title, "Images/s", rows, rows[0], ["The first epoch is not timed."], versions)


def ours(dataset: object, arguments: dict[str, Any]) -> Batches:
    import pinfeed  # bench/run installs it for this scenario only

    loader: pinfeed.DataLoader[Any] = pinfeed.DataLoader(dataset, BATCH, **arguments)
    assert loader.native
    return loader


def plain(root: Path, workers: int) -> list[Entrant]:
    from accelerate import Accelerator
    from torch.utils.data import DataLoader
    from torchvision import datasets, transforms

    steps = [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
    dataset = datasets.ImageFolder(root, transforms.Compose(steps))
    arguments: dict[str, Any] = {
        "shuffle": True,
        "num_workers": workers,
        "persistent_workers": True,
    }
    prepare = Accelerator(cpu=True).prepare
    return [
        entrant("torch's DataLoader", DataLoader(dataset, BATCH, **arguments)),
        entrant("torch's, prepared", prepare(DataLoader(dataset, BATCH, **arguments))),
        entrant("pinfeed.DataLoader", ours(dataset, arguments)),
        entrant("pinfeed's, prepared", prepare(ours(dataset, arguments))),
    ]


def deit(root: Path, workers: int) -> list[Entrant]:
    """timm's prefetcher is for a GPU, so its workers normalise and erase, as in DeiT's own code."""
    from timm import data

    recipe: dict[str, Any] = {"is_training": True, **DEIT, **DEIT_ERASING}
    theirs = data.create_loader(
        data.ImageDataset(str(root)),
        SIDE,
        BATCH,
        use_prefetcher=False,
        num_workers=workers,
        **recipe,
    )
    dataset = data.ImageDataset(str(root), transform=data.create_transform(SIDE, **recipe))
    return [
        entrant("timm's create_loader", theirs),
        entrant("pinfeed.DataLoader", ours(dataset, {"shuffle": True, "drop_last": True})),
    ]


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    return [
        table(f"{title}: {photos}", entrants(photos.root, chosen.threads), chosen.rounds, *packages)
        for title, entrants, packages in (
            ("The plain recipe", plain, ("torch", "torchvision", "accelerate")),
            ("DeiT's recipe, without Mixup", deit, ("timm",)),
        )
    ]
