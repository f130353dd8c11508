"""Unusual TIFF files as tifffile writes them: each gives all of its image, or says why not."""

import os
import subprocess

import numpy as np
import pytest
import tifffile

import pinfeed

STACK = np.random.default_rng(1).integers(65536, size=(5, 32, 48), dtype="u2")
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "images").mkdir()
    return tmp_path / "images" / "a.tif"


def load(path, channels):
    out = path.parent.parent / "out"
    command = [os.environ["PINFEED"], "dump", path.parent, "--out", out, "--device", "cpu"]
    command += ["--dtype", "u16", "--channels", channels]
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise ValueError(done.stderr)
    return np.load(out / "image.npy")[0]


@pytest.mark.parametrize(
    "options, fault, cause",
    [
        (GREY, {"volumetric": True}, "slices are not pages"),
        ({**GREY, "tile": (16, 16)}, {"volumetric": True}, "slices are not pages"),
        (GREY, {"truncate": True}, "slices are not pages"),
        ({"imagej": True}, {"truncate": True}, "slices are not pages"),
        ({**GREY, "compression": "lerc"}, {"byteorder": ">"}, "save it as little-endian"),
        ({**GREY, "compression": "lerc"}, {"predictor": 2}, "without the predictor"),
        ({**GREY, "compression": "packbits"}, {"predictor": True}, "without the predictor"),
        (
            {**GREY, "compression": "packbits", "bigtiff": True, "byteorder": ">"},
            {"predictor": True},
            "without the predictor",
        ),
    ],
)
def test_a_stack_is_refused_until_the_remedy_is_followed(path, options, fault, cause):
    tifffile.imwrite(path, STACK, **options, **fault)
    with pytest.raises(ValueError, match=cause):
        load(path, 1)
    tifffile.imwrite(path, STACK, **options)
    np.testing.assert_array_equal(load(path, 5), STACK)


def test_a_page_may_keep_the_description_of_its_stack(path):
    tifffile.imwrite(path, STACK[0], description="ImageJ=1.54\nimages=5\n", metadata=None)
    np.testing.assert_array_equal(load(path, 1), STACK[:1])


def test_imagejs_table_does_not_spoil_a_grey_image(path):
    tint = np.zeros((3, 256), "u2")
    tifffile.imwrite(path, STACK[0], imagej=True, colormap=tint, **GREY)
    np.testing.assert_array_equal(load(path, 1), STACK[:1])


@pytest.mark.parametrize("bits", [3, 5, 6, 7])
def test_a_mask_of_an_odd_depth_has_its_stored_classes(path, tmp_path, bits):
    classes = (STACK[0] >> 16 - bits).astype("u1")
    tifffile.imwrite(path, classes)
    (tmp_path / "masks").mkdir()
    tifffile.imwrite(tmp_path / "masks/a.tif", classes, bitspersample=bits)
    with pinfeed.Loader(path.parent, masks=tmp_path / "masks") as loader:
        np.testing.assert_array_equal(next(iter(loader))["mask"].numpy()[0], classes)


def test_rows_that_became_pages_are_explained(path):
    tifffile.imwrite(path, STACK.transpose(1, 2, 0))
    with pytest.raises(ValueError, match='planarconfig="contig"'):
        load(path, 5)
    tifffile.imwrite(path, STACK.transpose(1, 2, 0), planarconfig="contig", **GREY)
    np.testing.assert_array_equal(load(path, 5), STACK)


def test_pages_that_are_all_marked_as_reduced_are_bands(path):
    tifffile.imwrite(path, STACK, subfiletype=1, **GREY)
    np.testing.assert_array_equal(load(path, 5), STACK)


def test_an_unmarked_thumbnail_of_another_shape_is_no_page(path):
    tifffile.imwrite(path, STACK[0])
    tifffile.imwrite(path, np.zeros((8, 8, 3), "u1"), append=True)
    np.testing.assert_array_equal(load(path, 1), STACK[:1])


def test_a_preview_does_not_stand_in_for_the_image(path):
    with tifffile.TiffWriter(path) as file:
        file.write(STACK[0, ::4, ::4], subfiletype=1, subifds=1)
        file.write(STACK[0])
    with pytest.raises(ValueError, match="only a preview"):
        load(path, 1)


def test_a_sparse_file_is_named(path):
    tiles = iter([STACK[0, :16, :16], None])
    tifffile.imwrite(path, tiles, shape=(16, 32), dtype="u2", tile=(16, 16))
    with pytest.raises(ValueError, match="sparse"):
        load(path, 1)
