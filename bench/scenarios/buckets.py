"""Aspect-ratio buckets with Lanczos and captions, against Pillow in a DataLoader."""

import argparse
import itertools
import math
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from bench import folders, options
from bench.machine import cache_folder
from bench.race import race
from bench.report import Table
from bench.scenarios.views import data_loader_entrant, pinfeed_entrants, torch_versions

BATCH = 4
RECIPE = "Bucket(lanczos), RandomHorizontalFlip(), Normalize([0.5], [0.5])"
CAPTION = "a photo of something, in daylight, seen from the front, sharp and detailed"
LARGE_SIZES = [(2048, 1536), (1536, 2048), (2048, 1365), (1365, 2048), (1920, 1080), (1600, 1600)]

Size = tuple[int, int]  # a width and a height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def bucket_sizes(side: int) -> list[Size]:
    """What `--buckets SIDE` gives."""
    wide = [(one, side * side // one // 64 * 64) for one in range(side // 2, 2 * side + 1, 64)]
    return sorted({*wide, *(size[::-1] for size in wide)})


class Captioned:
    """A dataset, and its batches."""

    def __init__(self, paths: list[Path], side: int) -> None:
        from torchvision import transforms

        self.paths, self.sizes = paths, [self.nearest(path, bucket_sizes(side)) for path in paths]
        self.finish = transforms.Compose(
            [
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize([0.5], [0.5], inplace=True),
            ]
        )

    @staticmethod
    def nearest(path: Path, sizes: list[Size]) -> Size:
        with Image.open(path) as image:
            ratio = image.width / image.height
        return min(sizes, key=lambda size: abs(math.log(size[0] / size[1] / ratio)))

    def batches(self) -> list[list[int]]:
        members = defaultdict(list)
        for index, size in enumerate(self.sizes):
            members[size].append(index)
        cut = [it[at : at + BATCH] for it in members.values() for at in range(0, len(it), BATCH)]
        return random.Random(0).sample(cut, len(cut))

    def __getitem__(self, index: int) -> tuple[Any, str]:
        path, (width, height) = self.paths[index], self.sizes[index]
        image = folders.read_rgb(path)
        scale = max(width / image.width, height / image.height)
        covering = round(image.width * scale), round(image.height * scale)
        left, top = (covering[0] - width) // 2, (covering[1] - height) // 2
        image = image.resize(covering, Image.Resampling.LANCZOS)
        image = image.crop((left, top, left + width, top + height))
        return self.finish(image), path.with_suffix(".txt").read_text()


def large_photos(photos: list[Path], out: Path) -> Iterator[Path]:
    tiles = itertools.cycle(photos)
    for number, size in enumerate(LARGE_SIZES):
        folders.mosaic(tiles, size).save(path := out / f"{number}.jpg", quality=90)
        yield path


def table(
    title: str, distinct: list[Path], count: int, side: int, chosen: argparse.Namespace
) -> Table:
    from torch.utils.data import DataLoader

    with tempfile.TemporaryDirectory(dir=cache_folder()) as root:
        paths = []
        for number, source in zip(range(count), itertools.cycle(distinct)):
            paths.append(shutil.copyfile(source, Path(root, f"{number:06}{source.suffix}")))
            paths[-1].with_suffix(".txt").write_text(CAPTION)
        dataset = Captioned(paths, side)
        theirs = DataLoader(
            dataset,
            batch_sampler=dataset.batches(),
            num_workers=chosen.threads,
            persistent_workers=True,
        )
        flags = ["--buckets", str(side), "--transform", RECIPE, "--field", "caption=txt"]
        ours = pinfeed_entrants(count, root, *flags, "--batch", BATCH, "--threads", chosen.threads)
        rows = race([data_loader_entrant(theirs), *ours], chosen.rounds)
    notes = [f"{RECIPE} to f32, in batches of {BATCH}. Only pinfeed's first epoch reads the sizes."]
    title = f"Buckets of {side}: {count:,} {title} from {chosen.folder.resolve().name}"
    return Table(title, "Images/s", rows, rows[0], notes, torch_versions())


def run(chosen: argparse.Namespace) -> list[Table]:
    photos, count = folders.find_photos(chosen.folder), chosen.files or 600
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        large = list(large_photos(photos, Path(scratch)))
        return [
            table("unmodified photos", photos, count, 512, chosen),
            table("mosaics of 2 to 3 megapixels", large, max(count // 6, 1), 1024, chosen),
        ]
