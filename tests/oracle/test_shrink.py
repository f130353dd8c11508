"""Shrinking a JPEG while decoding it, against --exact."""

import numpy as np
import pytest
from oracle import dump, upright
from torchvision.datasets import ImageFolder


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype("f4") - b) ** 2), 1e-9))


def count_shrunk(folder, recipe, side, *options):
    """Checks every sample, and returns how many were shrunk. `side` is the output's."""
    quick, exact = dump(folder, recipe, *options), dump(folder, recipe, "--exact", *options)
    assert quick.samples == exact.samples
    shrunk = [
        (psnr(image, reference), sample)
        for (image, sample), reference in zip(quick, exact.images, strict=True)
        if not np.array_equal(image, reference)
    ]
    for decibels, sample in sorted(shrunk, key=lambda pair: pair[0]):
        assert min(sample["crop"][2:]) >= 4 * side, f"{sample} is too small to be shrunk"
        assert decibels >= 42, f"{sample}: {decibels:.1f} dB"
    return len(shrunk)


@pytest.fixture(scope="module")
def large_photos(photos, tmp_path_factory):
    paths = [path for path, _ in ImageFolder(photos).samples if min(upright(path).size) >= 4 * 224]
    if not paths:
        pytest.skip(f"no photo in {photos.name} is large enough to be shrunk")
    root = tmp_path_factory.mktemp("large")
    (root / "class").mkdir()
    for number, path in enumerate(paths):
        (root / "class" / f"{number}.jpg").symlink_to(path)
    return root


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_training_recipe(large_photos, interpolation):
    recipe = f"RandomResizedCrop(224, interpolation={interpolation}), RandomHorizontalFlip()"
    assert count_shrunk(large_photos, recipe, 224, "--epochs", 50) > 0


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_validation_recipe(large_photos, interpolation):
    recipe = f"Resize(256, interpolation={interpolation}), CenterCrop(224)"
    assert count_shrunk(large_photos, recipe, 224) > 0


def test_small_outputs(photos):
    """Here ordinary photos are shrunk too. Few are large enough at some of these sizes."""
    shrunk = [
        count_shrunk(photos, f"RandomResizedCrop({side})", side, "--epochs", 3)
        for side in (128, 64, 32, 16, 8)
    ]
    assert sum(shrunk) > 100, shrunk
