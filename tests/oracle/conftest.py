import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

torch.set_num_threads(1)


@pytest.fixture(scope="session", params=["imagenet", "flowers"])
def photos(request):
    """A folder of real photos, in class folders."""
    if not os.environ.get("PINFEED_TEST_DATA"):
        pytest.skip("PINFEED_TEST_DATA is not set")
    return Path(os.environ["PINFEED_TEST_DATA"]) / request.param


def draw(random, width, height):
    """Smooth colour, hard edges that make bicubic overshoot, and grain."""
    coarse = Image.fromarray(random.integers(256, size=(5, 6, 3), dtype="u1"))
    pixels = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC)).astype(int)
    pixels += random.integers(-25, 26, size=pixels.shape)
    for level in (0, 255, 0, 255):
        x, y = random.integers(width), random.integers(height)
        pixels[y : y + height // 5, x : x + width // 5] = level
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))


@pytest.fixture(scope="session")
def drawn_folder(tmp_path_factory):
    """Makes a folder with an image of each (width, height): JPEG and PNG in turn."""

    def make(sizes):
        root, random = tmp_path_factory.mktemp("drawn"), np.random.default_rng(1)
        (root / "class").mkdir()
        for number, size in enumerate(sizes):
            draw(random, *size).save(root / "class" / f"{number}.{('jpg', 'png')[number % 2]}")
        return root

    return make


@pytest.fixture(scope="session")
def drawn(drawn_folder):
    return drawn_folder([(97, 61), (64, 64), (45, 130), (200, 151), (33, 40), (120, 47), (81, 80)])


@pytest.fixture(scope="session")
def copies(tmp_path_factory):
    """A folder of 100 copies of a small image, and the image."""
    root = tmp_path_factory.mktemp("copies")
    image = draw(np.random.default_rng(2), 28, 22).point(lambda level: 20 + level * 3 // 4)
    (root / "class").mkdir()
    for number in range(100):
        image.save(root / "class" / f"{number}.png")
    return root, image
