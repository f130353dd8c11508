"""What python/build-wheel puts in the wheel, once that is installed."""

import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import ROOT, epoch, python, script

import pinfeed

LIBRARIES = Path(pinfeed.__file__).parent.with_name("pinfeed.libs")

pytestmark = pytest.mark.skipif(not LIBRARIES.is_dir(), reason="this is no wheel's installation")


def test_it_neither_carries_nor_loads_libjbig():
    assert "jbig" not in script("print(open('/proc/self/maps').read())")
    for file in [*LIBRARIES.iterdir(), Path(pinfeed._native.__file__)]:
        assert "jbig" not in file.name and b"JBIG-KIT" not in file.read_bytes()


def test_a_library_that_is_not_known_to_be_permissive_stops_the_build(tmp_path):
    with zipfile.ZipFile(tmp_path / "plain.whl", "w") as wheel:
        wheel.write(pinfeed._native.__file__, "pinfeed/_native.abi3.so")
    for folder in ("pinfeed.dist-info", "pinfeed.libs"):
        (tmp_path / folder).mkdir()
    (tmp_path / "pinfeed.libs/libjbig-0123abcd.so.0").touch()
    done = python(ROOT / "python/add_licences.py", tmp_path / "plain.whl", tmp_path)
    assert done.returncode == 1 and "would carry libjbig" in done.stderr


def folder_with(root, image, compression):
    (root / "scans").mkdir()
    image.save(root / "scans/0.tif", compression=compression)
    return root / "scans/0.tif"


@pytest.mark.parametrize(
    "compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "lzma", "zstd", "group4"]
)
def test_it_reads_tiff(tmp_path, compression):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype="u1"))
    image = image.convert("1") if compression == "group4" else image
    folder_with(tmp_path, image, compression)
    (pixels,) = epoch(tmp_path, layout="nhwc")["image"]
    np.testing.assert_array_equal(pixels, np.asarray(image.convert("RGB")))


def test_a_tiff_in_jbig_is_refused_by_name(tmp_path):
    path = folder_with(tmp_path, Image.new("1", (64, 64)), "raw")
    raw, jbig = (struct.pack("<HHIH", 259, 3, 1, compression) for compression in (1, 34661))
    path.write_bytes(path.read_bytes().replace(raw, jbig))
    with pytest.raises(pinfeed.DataError, match=r"0\.tif.*JBIG"):
        epoch(tmp_path)
