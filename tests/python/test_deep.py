"""Deep images, and the code of their page."""

import re

import numpy as np
import pytest
from support import ROOT

import pinfeed

BLOCKS = re.findall(
    r"^```python\n(.*?)^```", (ROOT / "docs/deep-images.md").read_text(), re.S | re.M
)


@pytest.fixture
def counts(tmp_path, monkeypatch):
    """Makes the folders `scans` and `tiles`, and gives the tiles' values."""
    values = np.random.default_rng(0).integers(4096, size=(3, 70, 80, 13), dtype="u2")
    for folder, images in {"scans": values[..., 0], "tiles": values}.items():
        (tmp_path / folder / "class").mkdir(parents=True)
        for number, image in enumerate(images):
            np.save(tmp_path / folder / "class" / f"{number}.npy", image)
    monkeypatch.chdir(tmp_path)
    return values


@pytest.mark.parametrize("code", BLOCKS, ids=range(len(BLOCKS)))
def test_the_page_gives_the_shapes_that_it_says(code, counts):
    names = {}
    exec(code.replace(".numpy()", ".numpy().copy()"), names)
    name, shape = re.search(r"(\w+) = batch.*# \w+ \[N, (.*)\]", code).groups()
    assert ", ".join(map(str, names[name].shape[1:])) == shape


def test_files_and_arrays_give_the_same_values(counts):
    options = {"range": (100, 4100), "dtype": "f32", "layout": "nhwc"}
    for data, more in ("tiles", {"channels": 13}), ({"image": counts}, {}):
        with pinfeed.Loader(data, **options, **more) as loader:
            images = next(iter(loader))["image"].numpy()
            np.testing.assert_allclose(images, (counts - 100.0) / 4000, atol=1e-6)
            assert loader.info.band_scale[12] == pytest.approx(1 / 4000)


def test_u16_reaches_torch(counts):
    torch = pytest.importorskip("torch")
    with pinfeed.Loader("tiles", channels=13, dtype=torch.uint16, layout="nhwc") as loader:
        images, _ = next(iter(loader.torch()))
        assert images.dtype == torch.uint16
        assert np.array_equal(images.numpy(), counts)
