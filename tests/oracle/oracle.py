"""Runs `pinfeed dump`, and compares pixels."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


@dataclass
class Dump:
    images: np.ndarray
    labels: np.ndarray | None
    samples: list[dict]
    weights: np.ndarray | None  # of MixUp and CutMix

    def __iter__(self):
        assert self.samples
        return zip(self.images, self.samples, strict=True)


def dump(folder, recipe, *options):
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        command = [os.environ["PINFEED"], "dump", folder, "--out", out, "--device", "cpu"]
        command += ["--transform", recipe, *options]
        done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{recipe}: {done.stderr}"
        lines = (out / "samples.jsonl").read_text().splitlines()
        fields = {path.stem: np.load(path) for path in out.glob("*.npy")}
        samples = [*map(json.loads, lines)]
        return Dump(fields["image"], fields.get("label"), samples, fields.get("mix_weight"))


def upright(path, channels=3):
    with Image.open(path) as image:
        rgb = ImageOps.exif_transpose(image).convert("RGB")
    return rgb if channels == 3 else rgb.convert("L")


def planes(image):
    """A Pillow image or a tensor, as an array of [channels, height, width]."""
    if isinstance(image, Image.Image):
        return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)
    return image.numpy()


def whole_box(sample):
    assert all(float(number).is_integer() for number in sample["crop"]), sample
    return [int(number) for number in sample["crop"]]


def assert_close(ours, theirs, what, level=1.0):
    """The promise: within 2 levels at each pixel, and within 0.3 on average."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), what
    levels = np.abs(ours.astype("f4") - theirs) / level
    worst, mean = levels.max(), levels.mean()
    assert worst <= 2.001 and mean <= 0.3, f"{what}: off by {worst:.2f}, {mean:.3f} on average"
