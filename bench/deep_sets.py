"""Made-up scenes of 12 bits in 16-bit files: smooth shapes under a sensor's noise."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.folders import Sample
from bench.peers import Job

MEAN, STD = 0.03, 0.015
SCENES = 8
NOISE = 6  # in levels; a PNG then takes about half of its pixels' bytes


@dataclass(frozen=True)
class DeepJob(Job):
    size: int = 0  # of the crop


@dataclass(frozen=True)
class DeepSet:
    extension: str
    bands: int
    side: int
    size: int  # of the crop
    files: int
    compression: str | None = None

    def __str__(self) -> str:
        kind = f"{self.bands}-band TIFFs" if self.extension == "tif" else "grey PNGs"
        packed = ", deflated" if self.compression else ""
        return f"{self.files:,} 16-bit {kind} of {self.side} x {self.side}{packed}"

    def band(self, random: np.random.Generator) -> NDArray[np.uint16]:
        coarse = Image.fromarray(random.uniform(300, 3700, (16, 16)).astype("f4"))
        smooth = np.asarray(coarse.resize((self.side, self.side), Image.Resampling.BICUBIC))
        return np.clip(random.normal(smooth, NOISE), 0, 4095).astype(np.uint16)

    def write_scene(self, path: Path, random: np.random.Generator) -> None:
        if self.extension == "png":
            Image.fromarray(self.band(random)).save(path)
            return
        import tifffile  # which no other scenario needs

        pixels = np.stack([self.band(random) for _ in range(self.bands)], axis=-1)
        form = {"photometric": "minisblack", "planarconfig": "contig"}
        tifffile.imwrite(path, pixels, compression=self.compression, **form)

    def write(self, root: Path) -> list[Sample]:
        (root / "class").mkdir(parents=True)
        paths = [root / "class" / f"{number:05}.{self.extension}" for number in range(self.files)]
        for number, path in enumerate(paths):
            if number < SCENES:
                self.write_scene(path, np.random.default_rng(number))
            else:
                shutil.copy(paths[number % SCENES], path)
        return [(str(path), 0) for path in paths]


SETS = {
    "tiles": DeepSet("tif", 13, 64, 64, 4096),  # as EuroSAT's
    "large-tiles": DeepSet("tif", 13, 256, 224, 384),
    "deflated-tiles": DeepSet("tif", 13, 64, 64, 2048, "zlib"),
    "pngs": DeepSet("png", 1, 1024, 224, 256),  # as chest X-rays'
}
