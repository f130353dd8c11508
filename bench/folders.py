"""The sets that are made from a user's folder. They live in the cache folder and are reused."""

import hashlib
import itertools
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from bench.errors import BenchError
from bench.machine import cache_folder
from bench.report import progress

CLASSES = 10
TILE = (500, 375)

Sample = tuple[str, int]  # a path and its label


@dataclass(frozen=True)
class Kind:
    """A way to derive a set: `make` writes the distinct files, which are then copied."""

    description: str
    make: Callable[[list[Path], Path], Iterator[Path]]
    files: int


@dataclass(frozen=True)
class PhotoSet:
    root: Path
    description: str
    samples: list[Sample]  # shuffled, and so that any long run holds each photo about equally often

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path, _ in self.samples]

    @property
    def file_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.paths)

    def read_all(self) -> None:
        """Leaves the files in the page cache."""
        for path in self.paths:
            path.read_bytes()

    def __str__(self) -> str:
        mean = self.file_bytes / len(self.samples)
        return f"{len(self.samples):,} {self.description}, {mean / 1e3:,.0f} kB on average"


def find_photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise BenchError(f"{folder}: no such folder")
    photos = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not photos:
        raise BenchError(f"{folder}: no JPEG or PNG files")
    random.Random(0).shuffle(photos)
    return photos


def read_rgb(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.convert("RGB")
    except OSError as error:
        raise BenchError(f"{path}: {error}") from error


def mosaic(photos: Iterator[Path], size: tuple[int, int]) -> Image.Image:
    """Tiles photos at about their own resolution: an enlarged one would have too little detail."""
    canvas = Image.new("RGB", size)
    for y, x in itertools.product(range(0, size[1], TILE[1]), range(0, size[0], TILE[0])):
        canvas.paste(read_rgb(next(photos)).resize(TILE), (x, y))
    return canvas


def make_originals(photos: list[Path], _: Path) -> Iterator[Path]:
    return iter(photos)


def make_pngs(photos: list[Path], out: Path) -> Iterator[Path]:
    for number, photo in enumerate(photos[:250]):
        read_rgb(photo).save(path := out / f"{number}.png")
        yield path


def make_progressive_copies(photos: list[Path], out: Path) -> Iterator[Path]:
    """A JPEG file keeps its quantisation and its sampling."""
    for number, photo in enumerate(photos[:1000]):
        path = out / f"{number}.jpg"
        pixels = read_rgb(photo)
        with Image.open(photo) as image:
            if image.format == "JPEG":
                image.save(path, quality="keep", progressive=True)
            else:
                pixels.save(path, quality=90, progressive=True)
        yield path


def make_mosaics(photos: list[Path], out: Path) -> Iterator[Path]:
    tiles = itertools.cycle(photos)
    for number in range(8):
        mosaic(tiles, (4000, 3000)).save(path := out / f"{number}.jpg", quality=90)
        yield path


def make_progressive(photos: list[Path], out: Path) -> Iterator[Path]:
    path = out / "0.jpg"
    mosaic(itertools.cycle(photos), (8000, 6000)).save(path, quality=90, progressive=True)
    yield path


KINDS = {
    "original": Kind("unmodified photos", make_originals, 5000),
    "png": Kind("PNG copies", make_pngs, 1000),
    "progressive": Kind("progressive copies", make_progressive_copies, 5000),
    "12mp": Kind("12-megapixel quality-90 JPEG mosaics", make_mosaics, 128),
    "48mp": Kind("48-megapixel progressive JPEG mosaics", make_progressive, 16),
}


def fill(root: Path, kind: Kind, photos: list[Path], files: int) -> None:
    """Real copies, not links, so that each takes its own place in the page cache."""
    partial = root.with_name(root.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    (scratch := partial / "distinct").mkdir(parents=True)
    distinct = list(itertools.islice(kind.make(photos, scratch), files))
    for number, source in zip(range(files), itertools.cycle(distinct)):
        (folder := partial / str(number % CLASSES)).mkdir(exist_ok=True)
        shutil.copyfile(source, folder / f"{number:08}{source.suffix.lower()}")
    shutil.rmtree(scratch)
    partial.rename(root)


def derive(folder: Path, name: str, files: int | None = None) -> PhotoSet:
    kind, photos = KINDS[name], find_photos(folder)
    files = files or kind.files
    identity = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in photos]
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    root = cache_folder() / "sets" / f"{name}-{files}-{digest}"
    if not root.exists():
        progress(f"making {files:,} {kind.description} in {root}")
        fill(root, kind, photos, files)
    paths = sorted(root.glob("*/*"), key=lambda path: path.name)
    samples = [(str(path), int(path.parent.name)) for path in paths]
    return PhotoSet(root, f"{kind.description} from {folder.resolve().name}", samples)
