"""Masks of every format against Pillow's arrays, and through recipes against torchvision."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageOps
from torchvision.transforms import InterpolationMode
from torchvision.transforms import functional as F

WIDTH, HEIGHT = 53, 38
ORIENTATION = 0x0112


def blocks(bound, dtype, width=WIDTH, height=HEIGHT):
    coarse = np.random.default_rng(bound).integers(bound, size=(height // 5 + 1, width // 7 + 1))
    return coarse.repeat(5, 0).repeat(7, 1)[:height, :width].astype(dtype)


def palette(colours):
    image = Image.fromarray(blocks(colours, "u1"))
    image.putpalette(np.random.default_rng(2).integers(256, size=3 * colours, dtype="u1").tobytes())
    return image


@pytest.fixture
def load(tmp_path):
    """Dumps the masks that a test has saved in tmp_path/masks, for one photo `a`."""
    (tmp_path / "images").mkdir()
    (tmp_path / "masks").mkdir()

    def run(*options, size=(WIDTH, HEIGHT), exif=b""):
        Image.new("RGB", size).save(tmp_path / "images" / "a.jpg", exif=exif)
        out = tmp_path / "out"
        command = [os.environ["PINFEED"], "dump", tmp_path / "images", "--out", out]
        command += ["--masks", tmp_path / "masks", "--device", "cpu", *options]
        done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=300)
        if done.returncode:
            raise ValueError(done.stderr)
        samples = map(json.loads, (out / "samples.jsonl").read_text().splitlines())
        return np.load(out / "mask.npy"), [*samples]

    return run


KINDS = {
    "1": lambda: Image.fromarray(blocks(2, bool)),
    "L": lambda: Image.fromarray(blocks(256, "u1")),
    "LA": lambda: Image.fromarray(np.dstack([blocks(256, "u1"), blocks(200, "u1")])),
    "P2": lambda: palette(2),
    "P4": lambda: palette(4),
    "P16": lambda: palette(16),
    "P256": lambda: palette(256),
    "I;16": lambda: Image.fromarray(blocks(65536, "<u2")),
    "I;16B": lambda: Image.fromarray(blocks(65536, ">u2")),
    "I": lambda: Image.fromarray(blocks(65536, "i4")),
    "F": lambda: Image.fromarray(blocks(1000, "f4")),
    "RGB": lambda: Image.fromarray(blocks(256, "u1")).convert("RGB"),
    "RGBA": lambda: Image.fromarray(blocks(256, "u1")).convert("RGBA"),
}
FILES = [
    *[(kind, "png", {}) for kind in KINDS if kind not in ("I", "F")],
    *[(kind, "tif", {}) for kind in KINDS],
    *[(kind, "tif", {"compression": "tiff_lzw"}) for kind in ("1", "P16", "I;16", "I")],
    ("1", "tif", {"compression": "group4"}),
    *[(kind, "bmp", {}) for kind in ("1", "L", "P2", "P16", "P256", "RGB")],
    ("1", "pbm", {}),
    ("L", "pgm", {}),
    ("I;16", "pgm", {}),
    ("RGB", "ppm", {}),
    ("RGB", "webp", {"lossless": True}),
]


@pytest.mark.parametrize("kind, extension, options", FILES)
def test_values_are_pillows(tmp_path, load, kind, extension, options):
    path = tmp_path / "masks" / f"a.{extension}"
    KINDS[kind]().save(path, **options)
    with Image.open(path) as mask:
        expected = np.atleast_3d(np.asarray(mask))[..., 0]
    np.testing.assert_array_equal(load()[0][0], expected)


def test_a_jpeg_needs_a_table_of_ranges(tmp_path, load):
    path = tmp_path / "masks" / "a.jpg"
    KINDS["L"]().save(path)
    with pytest.raises(ValueError, match="mask_map of ranges"):
        load()
    with Image.open(path) as mask:
        expected = np.asarray(mask) // 128
    np.testing.assert_array_equal(load("--mask-map", "0-127=0, 128-255=1")[0][0], expected)


@pytest.mark.parametrize("value, dtype", [(-1, "i4"), (65536, "i4"), (0.5, "f4"), (np.nan, "f4")])
def test_a_tiff_value_that_is_no_class_is_refused(tmp_path, load, value, dtype):
    values = blocks(9, dtype)
    values[-1, -1] = value
    Image.fromarray(values).save(tmp_path / "masks" / "a.tif")
    with pytest.raises(ValueError, match=f"a.jpg: its mask .*a.tif: has the value {value}"):
        load()


@pytest.mark.parametrize("mode, extension", [("P", "png"), ("P", "tif"), ("RGB", "png")])
def test_colours_become_classes(tmp_path, load, mode, extension):
    mask = palette(21)
    mask.convert(mode).save(tmp_path / "masks" / f"a.{extension}")
    colours = bytes(mask.getpalette())
    table = ", ".join(f"#{colours[3 * i : 3 * i + 3].hex()}={100 - i}" for i in range(21))
    np.testing.assert_array_equal(load("--mask-map", table)[0][0], 100 - np.asarray(mask))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_masks_turn_as_exif_transpose_turns(tmp_path, load, orientation):
    mask = Image.fromarray(blocks(60000, "u2"))
    mask.save(tmp_path / "masks" / "a.png")
    mask.getexif()[ORIENTATION] = orientation
    ours, _ = load("--stored-masks", exif=mask.getexif())
    np.testing.assert_array_equal(ours[0], np.asarray(ImageOps.exif_transpose(mask)))

    Image.fromarray(ours[0].astype("u2")).save(tmp_path / "masks" / "a.png")
    np.testing.assert_array_equal(load("--upright-masks", exif=mask.getexif())[0], ours)


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (700, 520)])  # the larger is shrunk on load
def test_a_crop_is_torchvisions(tmp_path, load, size):
    mask = Image.fromarray(blocks(200, "u1", *size))
    mask.save(tmp_path / "masks" / "a.png")
    recipe = "RandomResizedCrop(48), RandomHorizontalFlip()"
    masks, samples = load("--transform", recipe, "--epochs", 40, size=size)
    wrong = []
    for ours, sample in zip(masks, samples, strict=True):
        x, y, width, height = map(int, sample["crop"])
        theirs = F.resized_crop(mask, y, x, height, width, [48, 48], InterpolationMode.NEAREST)
        wrong.append(ours != np.asarray(F.hflip(theirs) if sample["flip"] else theirs))
    assert np.mean(wrong) <= 0.005
