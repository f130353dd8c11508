import os

import numpy as np
import pytest
from PIL import Image
from support import CLASSES, COUNT

os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::pinfeed.LoaderWarning")
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder of JPEGs and PNGs of several sizes."""
    root, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(1)
    for number in range(COUNT):
        folder = root / CLASSES[number % len(CLASSES)]
        folder.mkdir(exist_ok=True)
        coarse = Image.fromarray(random.integers(256, size=(5, 6, 3), dtype="u1"))
        image = coarse.resize(random.integers(40, 80, size=2).tolist(), Image.Resampling.BICUBIC)
        image.save(folder / f"{number:02}.{('jpg', 'png')[number % 2]}")
    return root


@pytest.fixture(scope="session")
def masks(photos, tmp_path_factory):
    """For each photo, a mask whose every pixel is its index plus one."""
    root = tmp_path_factory.mktemp("masks")
    for index, path in enumerate(sorted(photos.glob("*/*"))):
        mask = root / path.relative_to(photos).with_suffix(".png")
        mask.parent.mkdir(exist_ok=True)
        with Image.open(path) as image:
            Image.new("L", image.size, index + 1).save(mask)
    return root
