"""The colour transforms against torchvision on Pillow images: their pixels, and their draws."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from oracle import dump, planes, upright
from PIL import Image
from scipy import stats
from torchvision import transforms as T
from torchvision.transforms import functional as F
from torchvision.transforms import v2

DRAWS = 3000
SIGNIFICANCE = 1e-4  # for each comparison, of which there are about twenty


def jitter(api=T, **amounts):
    return api.ColorJitter(**{name: (amount, amount) for name, amount in amounts.items()})


def exact_steps(api):
    return [
        *(jitter(api, brightness=factor) for factor in (0.3, 1.7)),
        *(jitter(api, contrast=factor) for factor in (0.2, 1.8)),
        *(jitter(api, saturation=factor) for factor in (0.6, 1.9)),
        *(jitter(api, hue=turn) for turn in (-0.2, 0.001, 0.5)),
        *(api.RandomAdjustSharpness(factor, 1) for factor in (0, 1.9)),
        *(api.RandomSolarize(threshold, 1) for threshold in (128, 76.5)),
        *(api.Grayscale(channels) for channels in (1, 3)),
        api.RandomGrayscale(1),
        api.RandomPosterize(3, 1),
        api.RandomAutocontrast(1),
        api.RandomEqualize(1),
        api.RandomInvert(1),
    ]


BLURS = [(23, 0.1), (23, 0.3), (23, 1.0), (23, 2.0), ((5, 9), 4.0), ((1, 3), 0.8)]


def errors(folder, steps, *options, channels=3):
    """Each image's differences from torchvision, for the printed form of the steps."""
    recipe = T.Compose(steps)
    for image, sample in dump(folder, repr(recipe), "--channels", channels, *options):
        expected = planes(recipe(upright(sample["path"], channels)))
        assert image.shape == expected.shape
        yield np.abs(image.astype("i2") - expected), sample["path"]


def assert_exact(*arguments, **keywords):
    for error, path in errors(*arguments, **keywords):
        assert not error.any(), (path, arguments)


def assert_blur_is_close(*arguments, **keywords):
    for error, path in errors(*arguments, **keywords):
        assert error.max() <= 1 and error.mean() <= 0.05, (path, arguments)


@pytest.mark.parametrize("step", exact_steps(T), ids=str)
def test_photos_are_exact(photos, step):
    assert_exact(photos, [T.CenterCrop((150, 201)), step])


@pytest.mark.parametrize("blur", BLURS, ids=str)
def test_blurred_photos(photos, blur):
    assert_blur_is_close(photos, [T.CenterCrop((70, 101)), T.GaussianBlur(*blur)])


@pytest.mark.parametrize("channels", [3, 1])
def test_v2_and_a_crop_afterwards(drawn, channels):
    for step in exact_steps(v2):
        assert_exact(drawn, [step, T.CenterCrop((40, 33))], channels=channels)
    for blur in [*BLURS, (61, 20.0)]:
        steps = [v2.GaussianBlur(*blur), T.CenterCrop((40, 33))]
        assert_blur_is_close(drawn, steps, channels=channels)


@pytest.mark.parametrize("seed", range(20))
def test_chains_are_exact(drawn, seed):
    choices = [*exact_steps(T), T.RandomHorizontalFlip(1), T.CenterCrop((35, 50))]
    picks = np.random.default_rng(seed).integers(len(choices), size=2 + seed // 2)
    assert_exact(drawn, [*(choices[pick] for pick in picks), T.CenterCrop(31)])


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (3, 3), (16, 16), (17, 16)])
def test_tiny_images(drawn_folder, size):
    folder = drawn_folder([size] * 2)
    for step in (T.RandomEqualize(1), T.RandomAutocontrast(1), T.RandomAdjustSharpness(2, 1)):
        assert_exact(folder, [step])
    assert_blur_is_close(folder, [T.GaussianBlur((2 * size[0] - 1, 2 * size[1] - 1), 3.0)])


def folder_of(root, pixels, copies=1):
    (root / "class").mkdir()
    for number in range(copies):
        Image.fromarray(np.array(pixels, "u1")).save(root / "class" / f"{number}.bmp")
    return root


def test_the_hue_of_every_colour(tmp_path):
    colours = np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3]
    assert_exact(folder_of(tmp_path, colours), [jitter(hue=0.13)], "--batch", 1)


def both_draws(root, pixels, step):
    """What each side makes of one image, many times over."""
    folder = folder_of(root, pixels, copies=100)
    ours = dump(folder, repr(step), "--epochs", DRAWS // 100).images
    torch.manual_seed(0)
    image = upright(folder / "class" / "0.bmp")
    return ours, np.array([planes(step(image)) for _ in range(DRAWS)])


COLOURS = [[(120, 60, 30), (20, 90, 70), (200, 180, 240)]]
DOT = np.pad(np.full((1, 1, 3), 255), [(3, 3), (3, 3), (0, 0)])


@pytest.mark.parametrize(
    ("pixels", "step"),
    [
        (COLOURS, T.ColorJitter(brightness=1.3)),  # the low end stops at 0
        (COLOURS, T.ColorJitter(contrast=(0.5, 0.9))),
        (COLOURS, T.ColorJitter(saturation=0.4)),
        (COLOURS, T.ColorJitter(hue=0.1)),
        (COLOURS, T.ColorJitter(0.8, 0.8, 0.8, 0.2)),
        (COLOURS, T.RandomGrayscale()),
        (COLOURS, T.RandomSolarize(100, 0.2)),
        (COLOURS, T.RandomInvert()),
        (DOT, T.GaussianBlur(7)),
    ],
    ids=lambda value: None if isinstance(value, list | np.ndarray) else repr(value),
)
def test_distributions(tmp_path, pixels, step):
    ours, theirs = both_draws(tmp_path, pixels, step)
    _, _, height, width = ours.shape
    for channel in range(2):
        at = np.s_[:, channel, height // 2, width // 2]
        assert stats.ks_2samp(ours[at], theirs[at], method="asymp").pvalue > SIGNIFICANCE


def test_every_order_is_as_likely(drawn_folder):
    amounts = {"brightness": 1.4, "contrast": 0.7, "saturation": 1.6, "hue": 0.2}
    folder = drawn_folder([(12, 12)])
    orders = {}
    for order in itertools.permutations(amounts):
        image = upright(folder / "class" / "0.jpg")
        for name in order:
            image = getattr(F, f"adjust_{name}")(image, amounts[name])
        orders[planes(image).tobytes()] = order
    ours = dump(folder, repr(jitter(**amounts)), "--epochs", 1200).images
    seen = Counter(orders[image.tobytes()] for image in ours)
    assert len(seen) == 24
    assert stats.chisquare(list(seen.values())).pvalue > SIGNIFICANCE
