"""With no resampling, every stored value arrives: against tifffile and NumPy, exactly."""

import itertools

import imagecodecs
import numpy as np
import pytest
import tifffile
from oracle import dump, whole_box

HEIGHT, WIDTH = 45, 70
TYPES = ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"]


def noise(dtype, bands, seed=0, most=None):
    """As [C, H, W], over the type's whole range."""
    random = np.random.default_rng(seed)
    shape = bands, HEIGHT, WIDTH
    if np.dtype(dtype).kind == "f":
        return (random.standard_normal(shape) * 1000).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, most or limits.max, shape, dtype, endpoint=True)


def assert_arrive(folder, arrays, *options):
    """Whole and in crops, as floats of the stored values, and in the image's own type if it can."""
    expected = np.stack(arrays)
    options = "--channels", expected.shape[1], *options
    ways = [("--dtype", "f32", "--range", "0:1")]
    if expected.dtype in ("u1", "u2"):
        ways.append(("--dtype", f"u{8 * expected.itemsize}"))
    for way, recipe in itertools.product(ways, ["", "RandomCrop(19)"]):
        got = dump(folder, recipe, *options, *way)
        assert len(got.images) == len(expected)
        for (image, sample), stored in zip(got, expected, strict=True):
            x, y = whole_box(sample)[:2]
            part = stored[:, y : y + image.shape[1], x : x + image.shape[2]]
            np.testing.assert_array_equal(image, part.astype(image.dtype), sample["path"])


def write_tiff(path, planes, layout, **options):
    if layout == "pages" or len(planes) == 1:
        tifffile.imwrite(path, planes, photometric="minisblack", **options)
    else:
        data = planes if layout == "separate" else planes.transpose(1, 2, 0)
        colours = 3 if len(planes) in (3, 4) else 1
        options["photometric"] = "rgb" if colours == 3 else "minisblack"
        options["extrasamples"] = ["unspecified"] * (len(planes) - colours)
        tifffile.imwrite(path, data, planarconfig=layout, **options)
    read = tifffile.imread(path)
    return (
        read.transpose(2, 0, 1)
        if layout == "contig" and len(planes) > 1
        else read.reshape(planes.shape)
    )


@pytest.mark.parametrize("layout", ["contig", "separate", "pages"])
@pytest.mark.parametrize("dtype", ["u2", "f4", "i8"])
def test_rarer_tiffs(dtype, layout, tmp_path):
    """test_deep.py has the usual ones."""
    kinds = [{"bigtiff": True}, {"compression": "lzma"}, {"compression": "lzw", "tile": (256, 256)}]
    arrays = [
        write_tiff(tmp_path / f"{number}.tif", noise(dtype, 5, number), layout, **options)
        for number, options in enumerate(kinds)
    ]
    assert_arrive(tmp_path, arrays)


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_tiff(bits, tmp_path):
    planes = noise("u2", 1, most=2**bits - 1)
    stored = write_tiff(tmp_path / "a.tif", planes, "contig", bitspersample=bits)
    got = dump(tmp_path, "", "--channels", 1, "--dtype", "f32", "--range", "0:1")
    np.testing.assert_array_equal(got.images[0], stored)
    top = dump(tmp_path, "", "--channels", 1, "--dtype", "u8")
    np.testing.assert_array_equal(top.images[0], stored >> (bits - 8))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_the_stacks_of_microscopes(kind, tmp_path):
    planes = noise("u2", 5)
    tifffile.imwrite(tmp_path / "a.tif", planes, metadata={"axes": "CYX"}, **{kind: True})
    assert_arrive(tmp_path, [planes])


@pytest.mark.parametrize("marked", [0, 1])
def test_overviews_are_no_bands(marked, tmp_path):
    planes = noise("u2", 1)
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(planes[0], tile=(16, 16))
        for step in 2, 4:
            file.write(planes[0, ::step, ::step], subfiletype=marked)
    assert_arrive(tmp_path, [planes])


@pytest.mark.parametrize("alpha", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_fourth_band_may_be_alpha(dtype, alpha, tmp_path):
    planes = noise(dtype, 4)
    data = planes.transpose(1, 2, 0)
    tifffile.imwrite(tmp_path / "a.tif", data, photometric="rgb", extrasamples=[alpha])
    assert_arrive(tmp_path, [planes])
    if alpha == "unassalpha":
        assert_arrive(tmp_path, [planes[:3]])


@pytest.mark.parametrize("bands", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_png(dtype, bands, tmp_path):
    arrays = []
    for number, name in enumerate(["NONE", "SUB", "UP", "AVG", "PAETH", "ALL"]):
        arrays.append(noise(dtype, bands, number))
        pixels = np.ascontiguousarray(arrays[-1].transpose(1, 2, 0).squeeze())
        data = imagecodecs.png_encode(pixels, filter=imagecodecs.PNG.FILTER[name])
        (tmp_path / f"{number}.png").write_bytes(data)
    assert_arrive(tmp_path, arrays)


@pytest.mark.parametrize("maxval", [4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_pnm(magic, maxval, tmp_path):
    planes = noise("u2", 3 if magic in ("P3", "P6") else 1, most=maxval)
    values = planes.transpose(1, 2, 0).astype(">u2").ravel()
    body = " ".join(map(str, values)).encode() if magic in ("P2", "P3") else values.tobytes()
    (tmp_path / "a.pnm").write_bytes(f"{magic} {WIDTH} {HEIGHT} {maxval}\n".encode() + body)
    assert_arrive(tmp_path, [planes])


@pytest.mark.parametrize("bands", [1, 13])
@pytest.mark.parametrize("dtype", [*TYPES, "i8", "u8"])
def test_npy(dtype, bands, tmp_path):
    arrays = []
    for number, (axes, order, bytes_) in enumerate(
        itertools.product([(0, 1, 2), (1, 2, 0)], "CF", "<>")
    ):
        arrays.append(noise(dtype, bands, number))
        saved = arrays[-1].transpose(axes).astype(bytes_ + dtype, order)
        np.save(tmp_path / f"{number}.npy", saved.squeeze() if number % 2 else saved)
    assert_arrive(tmp_path, arrays)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_deep_bands_are_turned_upright(orientation, tmp_path):
    planes = noise("u2", 5)
    write_tiff(tmp_path / "a.tif", planes, "contig", extratags=[(274, "H", 1, orientation)])
    flips = {2: (2,), 3: (1, 2), 4: (1,), 5: (), 6: (1,), 7: (1, 2), 8: (2,)}[orientation]
    upright = np.flip(planes, flips)
    assert_arrive(tmp_path, [upright.transpose(0, 2, 1) if orientation > 4 else upright])
