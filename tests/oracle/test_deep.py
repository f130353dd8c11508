"""Deep and many-band images, against tifffile, NumPy and torchvision v2."""

import itertools

import numpy as np
import pytest
import tifffile
import torch
from oracle import dump, whole_box
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

import pinfeed

DTYPES = ["u1", "u2", "i1", "i2", "u4", "i4", "f2", "f4", "f8"]
BANDS = [1, 2, 3, 4, 13, 64]
UNSCALED = "ToDtype(torch.float32)"
SCALED = v2.ToDtype(torch.float32, scale=True)
BILINEAR, BICUBIC = v2.InterpolationMode.BILINEAR, v2.InterpolationMode.BICUBIC


def noise(dtype, *shape):
    """Over the type's whole range, or for floats from -100 to 900."""
    random, dtype = np.random.default_rng(shape), np.dtype(dtype)
    if dtype.kind == "f":
        return (random.random(shape) * 1000 - 100).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def write_tiff(path, planes, layout="contig", **options):
    path.parent.mkdir(exist_ok=True)
    options["photometric"] = "minisblack"
    if layout == "pages" or len(planes) == 1:
        tifffile.imwrite(path, planes if len(planes) > 1 else planes[0], **options)
    else:
        values = planes.transpose(1, 2, 0) if layout == "contig" else planes
        tifffile.imwrite(path, values, planarconfig=layout, **options)


def read_tiff(path, layout):
    values = tifffile.imread(path)
    if values.ndim == 2:
        return values[None]
    return values.transpose(2, 0, 1) if layout == "contig" else values


def load(images, transform, **options):
    with pinfeed.Loader(pinfeed.Source({"x": images}), transform=transform, **options) as loader:
        return next(iter(loader))["x"].numpy().copy()


def assert_within_range(ours, theirs, span):
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs.numpy()).max() <= 1e-4 * span


# ---- With no resampling, every stored value arrives ----


@pytest.mark.parametrize("bands", BANDS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_tiffs_of_every_compression_and_layout(dtype, bands, tmp_path):
    forms = itertools.product(
        ["contig", "separate", "pages"],
        [
            (None, False),
            ("zlib", False),
            ("zlib", True),
            ("lzw", True),
            ("packbits", False),
            ("zstd", False),
        ],
        [{"rowsperstrip": 7}, {"tile": (16, 32)}],
        "<>",
    )
    stored = []
    for number, (layout, (compression, predictor), pieces, order) in enumerate(forms):
        path = tmp_path / "class" / f"{number:03}.tif"
        planes = np.roll(noise(dtype, bands, 37, 45), number)
        options = {"compression": compression, "predictor": predictor, "byteorder": order}
        write_tiff(path, planes, layout, **options, **pieces)
        stored.append(read_tiff(path, layout))
    recipe = "RandomCrop(20), RandomHorizontalFlip(), RandomVerticalFlip()"
    runs = [(f"{recipe}, {UNSCALED}", "f32", "f4")]
    runs += {"u1": [(recipe, "u8", "u1")], "u2": [(recipe, "u16", "u2")]}.get(dtype, [])
    for text, name, delivered in runs:
        result = dump(tmp_path, text, "--channels", bands, "--dtype", name)
        assert result.images.dtype == delivered and len(result.images) == len(stored)
        for ours, sample in result:
            x, y, width, height = whole_box(sample)
            theirs = stored[sample["index"]][:, y : y + height, x : x + width]
            across, down = (-1 if sample[key] else 1 for key in ("flip", "flip_vertical"))
            assert np.array_equal(ours, theirs[:, ::down, ::across].astype(delivered)), sample


@pytest.mark.parametrize("extension", ["png", "pgm", "npy"])
def test_16_bit_grey_files(extension, tmp_path):
    values = noise("u2", 50, 61)
    (tmp_path / "class").mkdir()
    path = tmp_path / "class" / f"0.{extension}"
    np.save(path, values) if extension == "npy" else Image.fromarray(values).save(path)
    assert np.array_equal(dump(tmp_path, "", "--dtype", "u16").images[0], [values] * 3)
    scaled = dump(tmp_path, "ToTensor()", "--channels", 1).images[0, 0]
    assert np.array_equal(scaled, SCALED(tv_tensors.Image(values))[0])


@pytest.mark.parametrize("bands", BANDS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_of_every_order(dtype, bands, tmp_path):
    images = noise(dtype, 3, bands, 70, 90)
    expected = images[..., ::-1].astype("f4")
    last = images.transpose(0, 2, 3, 1)
    recipe = f"RandomHorizontalFlip(1), {UNSCALED}"
    for stored in images, last, last.copy(), np.asfortranarray(images):
        assert np.array_equal(load(stored, recipe), expected)
    assert np.array_equal(load(images, recipe, layout="nhwc"), expected.transpose(0, 2, 3, 1))
    np.save(tmp_path / "x.npy", images.astype(f">{dtype}"))
    with pinfeed.Loader(pinfeed.Source(tmp_path / "x.npy"), transform=recipe) as loader:
        assert np.array_equal(next(iter(loader))["x"].numpy(), expected)


def test_u16_is_scaled_as_torchvision_scales_it():
    images = np.arange(1 << 16, dtype="u2").reshape(1, 1, 256, 256)
    assert np.array_equal(load(images, SCALED), SCALED(torch.from_numpy(images)))
    levels, widen = noise("u1", 1, 3, 9, 9), v2.ToDtype(torch.uint16, scale=True)
    assert np.array_equal(load(levels, widen), widen(torch.from_numpy(levels)))


# ---- Resampled, they are within 1e-4 of the range of v2's float result ----

STEPS = [
    v2.Resize((31, 200)),
    v2.Resize(17, BICUBIC),
    v2.Resize((150, 151), BICUBIC),
    v2.Pad((3, 9, 0, 4), padding_mode="reflect"),
    v2.CenterCrop((120, 40)),
    v2.GaussianBlur((9, 23), 2.5),
    v2.GaussianBlur(61, 0.7),
]
ONLY_ON_FLOATS = [
    v2.Resize((31, 200), antialias=False),
    v2.Resize(40, BICUBIC, antialias=False),
    v2.Resize(40, v2.InterpolationMode.NEAREST),
    v2.Resize(40, v2.InterpolationMode.NEAREST_EXACT),
    v2.Pad(3, fill=0.25),
]


@pytest.mark.parametrize("bands", [1, 3, 13])
@pytest.mark.parametrize("dtype", ["u2", "i2", "f4"])
def test_fixed_steps(dtype, bands):
    images = noise(dtype, 2, bands, 77, 101)
    floats = torch.from_numpy(images.astype("f4") / (65535 if dtype == "u2" else 1))
    span = float(floats.max() - floats.min())
    normalize = v2.Normalize([0.1 * c for c in range(bands)], [1.0 + c for c in range(bands)])
    for step in STEPS + ONLY_ON_FLOATS:
        theirs = normalize(step(floats))
        assert_within_range(load(images, [SCALED, step, normalize]), theirs, span)
        if step in STEPS:
            assert_within_range(load(images, [step, SCALED, normalize]), theirs, span)


@pytest.mark.parametrize(
    "step",
    [
        v2.RandomRotation((25, 25), BILINEAR),
        v2.RandomAffine((-70, -70), None, (1.2, 1.2), (9, 9), BILINEAR),
    ],
)
def test_warps_away_from_their_edges(step):
    """At the edge torch fades the image into the fill, and Pillow and pinfeed do not."""
    images = noise("u2", 2, 5, 77, 101)
    inside = step(torch.ones(1, 77, 101))[0] > 1 - 1e-6
    theirs = step(SCALED(torch.from_numpy(images)))
    assert inside.float().mean() > 0.7
    assert_within_range(load(images, [step, SCALED])[..., inside.numpy()], theirs[..., inside], 1)


@pytest.mark.parametrize(("bands", "side", "size"), [(13, 64, 64), (13, 120, 224), (1, 700, 96)])
def test_random_resized_crops_of_files(bands, side, size, tmp_path):
    planes = noise("u2", bands, side, side) // 16
    for number in range(12):
        write_tiff(tmp_path / "class" / f"{number}.tif", planes)
    recipe, options = f"RandomResizedCrop({size})", ("--channels", bands)
    ranged = dump(tmp_path, recipe, *options, "--dtype", "f32", "--range", "0:4095")
    whole = dump(tmp_path, recipe, *options, "--dtype", "u16")
    for (ours, sample), words in zip(ranged, whole.images, strict=True):
        x, y, width, height = whole_box(sample)
        floats = torch.from_numpy(planes.astype("f4"))
        theirs = v2.functional.resized_crop(floats, y, x, height, width, [size, size])
        assert_within_range(ours, theirs / 4095, 1)
        assert np.abs(words - theirs.numpy()).max() <= 0.5 + 1e-4 * 4095


def test_mixing():
    images, labels = noise("u2", 6, 13, 20, 20), np.arange(6)
    source = pinfeed.Source((images, labels))
    with pinfeed.Loader(source, transform=[SCALED, v2.MixUp(num_classes=6)]) as loader:
        batch = next(iter(loader))
        floats, weight = SCALED(torch.from_numpy(images)), float(batch["mix_weight"].numpy()[0])
        theirs = floats * weight + floats.roll(1, 0) * (1 - weight)
        assert_within_range(batch["x"].numpy(), theirs, 0.01)
