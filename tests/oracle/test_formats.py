"""Whole images of every format against Pillow, exactly."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import draw
from oracle import dump, planes
from PIL import Image, ImageOps

# What a refusal must say, by a part of the conformance file's path. No other file may be refused.
CAUSES = {
    "jpegsuite/ls/": "JPEG-LS",
    "/lossless_": "lossless JPEG",
    "x12_": "12-bit JPEG",
    "_dnl": "DNL",
    "pngsuite/x": "PNG",
    "tm3n3p02": "only in its alpha",
}


def conformance_files():
    if not os.environ.get("PINFEED_TEST_DATA"):
        return []
    files = sorted((Path(os.environ["PINFEED_TEST_DATA"]) / "formats").rglob("*"))
    return [path for path in files if path.is_file() and path.name not in ("NOTES", "LICENSE")]


def expected_pixels(data):
    """Pillow's, upright and with the high byte of 16-bit grey; None if it refuses the file."""
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    except (OSError, SyntaxError, ValueError):
        return None
    if image.mode.startswith("I;16") or (image.mode == "I" and data.startswith(b"P")):
        image = Image.fromarray((np.asarray(image) >> 8).astype("u1"))
    return planes(image.convert("RGB"))


@pytest.fixture
def folder_of(tmp_path):
    def make(data):
        (tmp_path / "images" / "class").mkdir(parents=True)
        (tmp_path / "images" / "class" / "image.png").write_bytes(data)  # the content decides
        return tmp_path / "images"

    return make


def assert_exact(folder, expected, *options):
    assert expected is not None
    np.testing.assert_array_equal(dump(folder, "", *options).images[0], expected)


def refusal(folder):
    """The message, or None if the file is decoded."""
    command = [os.environ["PINFEED"], "dump", folder, "--out", folder.parent / "out"]
    command += ["--device", "cpu", "--transform", ""]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode in (0, 1), done.stderr
    return done.stderr if done.returncode else None


@pytest.mark.parametrize("path", conformance_files(), ids=lambda path: "/".join(path.parts[-2:]))
def test_conformance(path, folder_of):
    data = path.read_bytes()
    folder, expected = folder_of(data), expected_pixels(data)
    causes = [cause for part, cause in CAUSES.items() if part in str(path)]
    if path.name == "rgb32bf.bmp":  # Pillow lacks its bit fields
        expected = expected_pixels(path.with_name("rgb32.bmp").read_bytes())

    if expected is not None and not any(part in str(path) for part in ("/lossless_", "tm3n3p02")):
        assert_exact(folder, expected)
    else:
        message = refusal(folder)
        assert message and "image.png" in message
        assert any(cause in message for cause in causes), message


def picture(mode, seed=0):
    random = np.random.default_rng(seed)
    image = draw(random, 75, 53)
    grey = np.asarray(image.convert("L"))
    if mode in ("I;16", "I;16B"):
        deep = grey * np.uint16(256) + random.integers(256, size=grey.shape, dtype="u2")
        return Image.fromarray(deep.astype(">u2" if mode == "I;16B" else "<u2"))
    if mode in ("I", "F"):
        return Image.fromarray((grey * 1.3 - 30).astype("i4" if mode == "I" else "f4"))
    if mode == "CMYK":
        return Image.merge(mode, [*image.split(), draw(random, 75, 53).convert("L")])
    if mode in ("LA", "RGBA"):
        image.putalpha(draw(random, 75, 53).convert("L"))
    return image.convert(mode)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def cases(kind, modes, **options):
    name = "-".join([kind, *(f"{key}={value}" for key, value in options.items())])
    return [pytest.param(kind, mode, options, id=f"{name}-{mode}") for mode in modes.split()]


EVERY_TIFF_MODE = "1 L LA P RGB RGBA CMYK I;16 I;16B I F"
WRITTEN = [
    *cases("BMP", "1 L P RGB RGBA"),
    *cases("PPM", "1 L I;16 RGB"),
    *cases("WEBP", "L RGB RGBA", quality=70),
    *cases("WEBP", "P RGB RGBA", lossless=True),
    *cases("GIF", "1 L P RGB RGBA"),
    *cases("GIF", "P", interlace=False, transparency=3),
    *cases("TIFF", EVERY_TIFF_MODE),
    *cases("TIFF", "RGB", big_tiff=True),
    *cases("TIFF", EVERY_TIFF_MODE, compression="tiff_lzw", strip_size=1000),
    *cases("TIFF", "L RGB YCbCr", compression="tiff_adobe_deflate", strip_size=1000),
    *cases("TIFF", "P RGB", compression="packbits"),
    *cases("TIFF", "L RGB YCbCr CMYK", compression="jpeg", strip_size=4000),
    *cases("TIFF", "RGB", compression="zstd"),
    *cases("TIFF", "RGB", compression="lzma"),
    *cases("TIFF", "1", compression="group3"),
    *cases("TIFF", "1", compression="group4"),
]


@pytest.mark.parametrize(("kind", "mode", "options"), WRITTEN)
def test_what_pillow_writes(kind, mode, options, folder_of):
    data = saved(picture(mode), kind, **options)
    folder = folder_of(data)
    if mode not in ("I", "F"):
        assert_exact(folder, expected_pixels(data))
        return
    assert "--range" in refusal(folder)
    clamped = dump(folder, "", "--range", "0:255", "--dtype", "u8").images[0]
    np.testing.assert_allclose(clamped, expected_pixels(data), atol=mode == "F")  # Pillow truncates


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *cases("PNG", "L LA P RGB RGBA"),
        *cases("PNG", "L P", transparency=15),
        *cases("GIF", "P", transparency=15),
        *cases("WEBP", "RGB RGBA", quality=70),
        *cases("WEBP", "RGBA", lossless=True),
        *cases("TIFF", "LA PA RGBA CMYK"),
        *cases("JPEG", "L RGB"),
        *cases("BMP", "RGB"),
    ],
)
def test_four_channels_are_rgba(kind, mode, options, folder_of):
    data = saved(picture(mode), kind, **options)
    expected = planes(Image.open(io.BytesIO(data)).convert("RGBA"))
    assert_exact(folder_of(data), expected, "--channels", 4)


@pytest.mark.parametrize("subsampling", ["4:0:0", "4:2:0", "4:2:2", "4:4:4"])
@pytest.mark.parametrize("levels", ["full", "limited"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_avif(mode, levels, subsampling, folder_of):
    data = saved(picture(mode), "AVIF", subsampling=subsampling, range=levels)
    folder = folder_of(data)
    assert_exact(folder, expected_pixels(data))
    assert_exact(folder, planes(Image.open(io.BytesIO(data)).convert("RGBA")), "--channels", 4)


@pytest.mark.parametrize("kind", ["WEBP", "GIF", "AVIF"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_the_first_of_several_frames(kind, mode, folder_of):
    first = Image.new(mode, (75, 53))
    first.paste(picture(mode).crop((0, 0, 30, 20)), (11, 14))  # WebP stores just this, if RGBA
    data = saved(first, kind, save_all=True, append_images=[picture(mode, 1)])
    assert_exact(folder_of(data), expected_pixels(data))


@pytest.mark.parametrize("kind", ["WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(kind, orientation, folder_of):
    exif = Image.Exif()
    exif[0x112] = orientation
    data = saved(picture("RGB"), kind, exif=exif)
    assert_exact(folder_of(data), expected_pixels(data))


@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
@pytest.mark.parametrize("maxval", [1, 6, 100, 255, 256, 1000, 65535])
def test_any_maxval(magic, maxval, folder_of):
    values = np.linspace(0, maxval, 1200).round().astype(">u2" if maxval > 255 else "u1")
    height = 10 if magic in ("P3", "P6") else 30
    body = " ".join(map(str, values)).encode() if magic in ("P2", "P3") else values.tobytes()
    data = f"{magic}\n# a comment\n40 {height}\n{maxval}\n".encode() + body
    assert_exact(folder_of(data), expected_pixels(data))


def segment(marker, payload):
    return bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2, "big") + payload


ODDITIES = {
    "junk after the end": lambda jpeg: jpeg + b"\xff\xd8 junk" * 9,
    "stray bytes": lambda jpeg: jpeg.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "a bad ICC profile": lambda jpeg: jpeg[:2] + segment(0xE2, b"ICC_PROFILE\0\5\1no") + jpeg[2:],
    "broken EXIF": lambda jpeg: jpeg[:2] + segment(0xE1, b"Exif\0\0II*\0\xff\xff") + jpeg[2:],
}


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("oddity", ODDITIES)
def test_harmless_oddities_in_jpeg(oddity, progressive, folder_of):
    data = saved(picture("RGB"), "JPEG", progressive=progressive)
    assert_exact(folder_of(ODDITIES[oddity](data)), expected_pixels(data))


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM", "WEBP", "TIFF"])
def test_harmless_oddities_in_the_rest(kind, folder_of):
    broken = {"icc_profile": b"no profile"} | ({} if kind == "TIFF" else {"exif": b"II*\0\xff\xff"})
    data = saved(picture("RGB"), kind, **broken) + b"junk after the end"
    assert_exact(folder_of(data), expected_pixels(saved(picture("RGB"), kind)))


def test_other_formats_are_named(folder_of):
    assert "a JPEG 2000 image" in refusal(folder_of(saved(picture("RGB"), "JPEG2000")))
