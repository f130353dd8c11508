"""timm's policies, crops and erasing, as objects and as text, against timm."""

import copy

import numpy as np
import pytest
from chances import SIGNIFICANCE, assert_same_outcomes, both_samples, least_p_value, looks
from oracle import assert_close, dump, planes, upright
from PIL import Image
from scipy import ndimage, stats
from timm.data import auto_augment as policies
from timm.data import create_transform
from timm.data.mixup import FastCollateMixup, Mixup
from timm.data.random_erasing import RandomErasing
from timm.data.transforms import RandomResizedCropAndInterpolation
from torchvision import transforms as T

import pinfeed

FILL = (124, 116, 104)


def policy(config, interpolation):
    """timm's object, and the text that should mean the same."""
    name, make = {
        "rand": ("RandAugment", policies.rand_augment_transform),
        "augmix": ("AugMix", policies.augment_and_mix_transform),
    }.get(config.split("-")[0], ("AutoAugment", policies.auto_augment_transform))
    hparams = {"img_mean": FILL}
    if interpolation != "random":
        hparams["interpolation"] = Image.Resampling[interpolation.upper()]
    return make(config, hparams), f"{name}('{config}', {interpolation}, {FILL})"


# Where two operations follow each other, a threshold would enlarge the first's rounding.
@pytest.mark.parametrize(
    ("config", "interpolation", "levels"),
    [
        ("rand-m9-n1-inc1", "random", 1),
        ("rand-m3-n1-p0.9", "bicubic", 1),
        ("rand-n1-p1-inc1", "bilinear", 1),
        ("rand-m17-mmax20-n1-p1-inc1", "nearest", 0),
        ("rand-m17-mmax20-n1-p1", "nearest", 0),
        ("rand-m17-n1-p1-tweights", "random", 1),
        ("rand-m7-n1-p1-t3aw", "random", 1),
        ("rand-m6-n3-t3a", "random", 0),
        ("original", "nearest", 0),
        ("originalr", "nearest", 0),
        ("v0", "nearest", 0),
        ("v0r", "nearest", 0),
    ],
)
def test_a_policy_makes_timms_images_as_often(copies, config, interpolation, levels):
    theirs, text = policy(config, interpolation)
    assert_same_outcomes(*both_samples(copies, theirs, 8000, text), levels)


def test_a_weighted_policy_picks_no_operation_twice(copies):
    theirs, text = policy("rand-m7-n2-p1-t3aw", "nearest")
    assert_same_outcomes(*both_samples(copies, theirs, 20000, text), 0)  # it has 403 of them


@pytest.mark.parametrize(
    "config",
    [
        "rand-m9-mstd0.5-inc1",
        "rand-m4-mstd3-n1-p1-mmax6",
        "rand-m12-mstd101-mmax15-n1-p1-inc1",
        "original-mstd2",
        "3a",
        "3a-mstd4",
        "augmix",
        "augmix-m7-w2-d3-a0.3-mstd1",
    ],
)
def test_noisy_levels(copies, config):
    theirs, text = policy(config, "random")
    assert least_p_value(*both_samples(copies, theirs, 4000, text), looks) > SIGNIFICANCE
    made = [dump(copies[0], it).images for it in (text, pinfeed.recipe(copy.deepcopy(theirs)))]
    np.testing.assert_array_equal(*made)


def test_other_noise_is_noticed(copies):
    theirs, _ = policy("rand-m4-mstd3-n1-p1-mmax6", "random")
    _, text = policy("rand-m4-mstd1-n1-p1-mmax6", "random")
    assert least_p_value(*both_samples(copies, theirs, 4000, text), looks) < SIGNIFICANCE


def test_random_interpolation(copies):
    crop = RandomResizedCropAndInterpolation(40, (1, 1), (28 / 22, 28 / 22), "random")
    text = "RandomResizedCropAndInterpolation(40, (1, 1), (28/22, 28/22), 'random')"
    steps = T.Compose([crop, T.RandomHorizontalFlip()])
    for recipe in (None, f"{text}, RandomHorizontalFlip()"):
        assert_same_outcomes(*both_samples(copies, steps, 2000, recipe), 2)


@pytest.mark.parametrize(
    "arguments",
    [
        {"probability": 0.25, "mode": "pixel"},
        {"mode": "rand", "max_count": 3},
        {"probability": 1, "min_area": 0.3, "max_area": 0.9, "min_aspect": 0.5, "max_aspect": 1},
        {"probability": 0.9, "mode": "pixel", "min_count": 2, "max_count": 4},
    ],
    ids=str,
)
def test_erasing(copies, arguments):
    plain = T.Compose([T.ToTensor(), T.Normalize(0.5, 0.25)])
    before = plain(copies[1]).numpy()

    def features(pixels):
        erased = (np.abs(pixels - before) > 1e-5).any(0)
        if not erased.any():
            return [0] * 9
        (y, x), values = np.nonzero(erased), pixels[:, erased]
        box = x.min(), y.min(), x.max(), y.max(), len(x), ndimage.label(erased)[1]
        return [*box, values[0].mean(), values[1].std(), values[2, 0] - values[0, 0]]

    steps = T.Compose([plain, RandomErasing(**arguments, device="cpu")])
    typed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    for text in (None, f"Normalize(0.5, 0.25), RandomErasing({typed})"):
        assert least_p_value(*both_samples(copies, steps, 3000, text), features) > SIGNIFICANCE


@pytest.mark.parametrize("config", ["rand-m9-mstd0.5-inc1", "3a", "augmix-m5", None])
def test_create_transform_for_training(copies, config):
    steps = create_transform(
        16, True, auto_augment=config, interpolation="random", re_prob=0.25, re_mode="pixel"
    )
    ours, theirs = both_samples(copies, steps, 3000)
    assert least_p_value(ours * 58, theirs * 58, looks) > SIGNIFICANCE


@pytest.mark.parametrize("mode", ["rkrc", "rkrr"])
def test_crops_that_keep_the_ratio(copies, mode):
    steps = create_transform(
        (12, 15), True, train_crop_mode=mode, scale=(0.7, 1.6), hflip=0, color_jitter=None,
        interpolation="nearest", normalize=False,
    )  # fmt: skip
    assert_same_outcomes(*both_samples(copies, steps, 8000), 0)


@pytest.mark.parametrize(
    "arguments",
    [
        {"interpolation": "bicubic", "crop_pct": 0.9},
        {"interpolation": "lanczos", "crop_border_pixels": 9},
        {"crop_mode": "squash", "crop_pct": 1},
        {"crop_mode": "border", "crop_pct": 0.95},
        {"input_size": (160, 240)},
    ],
    ids=str,
)
def test_create_transform_for_validation(photos, arguments):
    steps = create_transform(std=[0.25] * 3, **arguments)
    for ours, sample in dump(photos, pinfeed.recipe(steps), "--exact"):
        assert_close(ours, planes(steps(upright(sample["path"]))), sample, 4 / 255)


class OwnErasing(RandomErasing):
    pass


def edited_policy():
    made, _ = policy("rand-m9", "random")
    made.ops[3].prob = 1
    return made


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (OwnErasing(), "OwnErasing"),
        (FastCollateMixup(), "FastCollateMixup"),
        (Mixup(multi_label=True), "multi_label"),
        (edited_policy(), "RandAugment: its operations"),
        (policies.rand_augment_transform("rand-m9", None, ["Invert"]), "RandAugment: its op"),
        (policies.AutoAugment([[abs]]), "AutoAugment: its operations"),
        (policy("augmix-b1", "random")[0], "without b1"),
        (policy("rand-m9", "lanczos")[0], "interpolation is 'lanczos'"),
        (create_transform(32, True, naflex=True), "RandomResizedCropToSequence"),
    ],
)
def test_what_cannot_run_is_named(drawn, step, words):
    with pytest.raises(pinfeed.UsageError, match=words):
        pinfeed.Loader(drawn, transform=["Resize((8, 8))", step])


def test_pixel_noise_is_standard_normal(copies):
    erased = dump(copies[0], "Normalize(9, 1), RandomErasing(1, mode=pixel)").images
    assert stats.kstest(erased[erased > -7], "norm").pvalue > SIGNIFICANCE
