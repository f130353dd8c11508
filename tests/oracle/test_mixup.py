"""timm's Mixup, on images that each have a class and a level of their own."""

import numpy as np
import pytest
import torch
from chances import SIGNIFICANCE, least_p_value, seed_everything
from oracle import dump
from PIL import Image
from timm.data.mixup import Mixup, mixup_target

import pinfeed

ROWS, WIDTH, HEIGHT, BATCHES = 6, 15, 10, 2000
LEVELS = 20 + 40 * np.arange(ROWS)


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    root = tmp_path_factory.mktemp("flat")
    for number, level in enumerate(LEVELS):
        (root / str(number)).mkdir()
        Image.new("RGB", (WIDTH, HEIGHT), (level,) * 3).save(root / str(number) / "0.png")
    return root


def features(batch):
    """What the first row took, and how that goes with the second's and the last's."""
    images, targets = batch
    own, other = LEVELS[:, None, None] / 255, LEVELS[::-1, None, None] / 255
    taken = (images[:, 0] - own) / (other - own)
    y, x = np.nonzero(taken[0] > 0.999)
    box = [x.min(), y.min(), x.max(), y.max(), len(x)] if len(x) else [-1] * 5
    shares = np.diagonal(targets)
    others = shares[0] - shares[1], shares[0] - shares[-1], shares[0] + taken[0].mean()
    return np.round([*box, taken[0].mean(), shares[0], *others], 3)


@pytest.mark.parametrize(
    "arguments",
    [
        {"mixup_alpha": 0.8, "cutmix_alpha": 1.0},
        {"mixup_alpha": 0.2, "prob": 0.7, "label_smoothing": 0.0},
        {"mixup_alpha": 0.0, "cutmix_alpha": 2.0, "correct_lam": False},
        {"mixup_alpha": 0.0, "cutmix_minmax": (0.2, 0.8), "mode": "pair"},
        {"cutmix_alpha": 0.5, "switch_prob": 0.3, "prob": 0.8, "mode": "elem"},
        {"cutmix_alpha": 1.0, "mode": "pair", "label_smoothing": 0.3},
    ],
    ids=str,
)
def test_mixup(flat, arguments):
    mixup = Mixup(**arguments, num_classes=9)
    options = "--batch", ROWS, "--epochs", BATCHES
    made = dump(flat, pinfeed.recipe(["ToTensor()", mixup]), *options)
    typed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    again = dump(flat, f"ToTensor(), Mixup({typed}, num_classes=9)", *options)
    np.testing.assert_array_equal(made.images, again.images)

    images = made.images.reshape(BATCHES, ROWS, 3, HEIGHT, WIDTH)
    targets, weights = made.labels.reshape(BATCHES, ROWS, 9), made.weights.reshape(BATCHES, ROWS)
    labels = torch.arange(ROWS)
    for ours, shares in zip(targets, torch.tensor(weights), strict=True):
        theirs = mixup_target(labels, 9, shares[:, None], mixup.label_smoothing)
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
    if mixup.correct_lam:
        means = weights * LEVELS + (1 - weights) * LEVELS[::-1]
        np.testing.assert_allclose(images.mean((2, 3, 4)) * 255, means, atol=1e-3)

    seed_everything()
    plain = torch.tensor(LEVELS / 255).float()[:, None, None, None].expand(-1, 3, HEIGHT, WIDTH)
    theirs = [[it.numpy() for it in mixup(plain.clone(), labels)] for _ in images]
    assert least_p_value(zip(images, targets, strict=True), theirs, features) > SIGNIFICANCE


def test_one_that_is_turned_off_only_smooths(flat):
    mixup = Mixup(num_classes=ROWS)
    mixup.mixup_enabled = False
    made = dump(flat, pinfeed.recipe(mixup))
    np.testing.assert_allclose(made.images.mean((1, 2, 3)) * 255, LEVELS, atol=1e-3)
    np.testing.assert_allclose(made.labels, 0.9 * np.eye(ROWS) + 0.1 / ROWS, atol=1e-6)
