"""torchvision's AutoAugment, AugMix and RandomPerspective."""

import numpy as np
import pytest
from chances import SIGNIFICANCE, assert_same_outcomes, both_samples, least_p_value, looks
from oracle import dump, planes
from PIL import Image
from scipy import stats
from torchvision import transforms as T
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms import functional as F

import pinfeed

MODES = [InterpolationMode.NEAREST, InterpolationMode.BILINEAR, InterpolationMode.BICUBIC]


@pytest.mark.parametrize("policy", T.AutoAugmentPolicy)
def test_auto_augment(copies, policy):
    theirs = T.AutoAugment(policy, fill=[9, 99, 199])
    assert_same_outcomes(*both_samples(copies, theirs, 8000), 0)


@pytest.mark.parametrize("all_ops", [True, False])
def test_aug_mix_with_one_operation_and_even_weights(copies, all_ops):
    theirs = T.AugMix(10, 1, 1, 1e6, all_ops)
    assert_same_outcomes(*both_samples(copies, theirs, 5000), 2)


@pytest.mark.parametrize(
    "theirs", [T.AugMix(), v2.AugMix(8, 2, 3, 0.3), v2.AutoAugment(interpolation=2)], ids=repr
)
def test_what_is_printed_has_its_statistics(copies, theirs):
    assert least_p_value(*both_samples(copies, theirs, 2000, repr(theirs)), looks) > SIGNIFICANCE


def fitted_corners(pixels):
    """Red is twice the input's column and green twice its row, so they tell the map."""
    y, x = np.add(np.nonzero(pixels[2]), 0.5)
    u, v = (pixels[:2, pixels[2] > 0] + 0.25) / 2 + 0.5
    one, zero = np.ones_like(x), np.zeros_like(x)
    rows = [[u, v, one, zero, zero, zero, -x * u, -x * v]]
    rows += [[zero, zero, zero, u, v, one, -y * u, -y * v]]
    fit = np.linalg.lstsq(np.hstack(rows).T, np.r_[x, y], rcond=None)[0]
    height, width = np.subtract(pixels.shape[1:], 1)
    starts = [[0, 0], [width, 0], [width, height], [0, height]]
    ends = np.c_[starts, np.ones(4)] @ np.r_[fit, 1].reshape(3, 3).T
    return starts, (ends[:, :2] / ends[:, 2:]).round().astype(int).tolist()


@pytest.mark.parametrize("mode", MODES)
def test_perspective(tmp_path, mode):
    y, x = np.mgrid[:90, :121]
    grain = np.random.default_rng(0).integers(100, 200, x.shape)
    image = Image.fromarray(np.dstack([2 * x, 2 * y, grain]).astype("u1"))
    (tmp_path / "class").mkdir()
    image.save(tmp_path / "class" / "0.png")
    warp = T.RandomPerspective(0.45, 1, mode, fill=(7, 70, 0))
    ours = []
    for pixels in dump(tmp_path, pinfeed.recipe(warp), "--epochs", 400).images:
        starts, ends = fitted_corners(pixels)
        theirs = planes(F.perspective(image, starts, ends, mode, warp.fill))
        # A point on a pixel's very border is decided by the last bit of a fitted coefficient.
        assert (np.abs(pixels.astype(int) - theirs) > (mode != MODES[0])).mean() < 1e-3
        ours.append(np.abs(np.subtract(ends, starts)))
    for moved, most in zip(np.transpose(ours), (27, 20), strict=True):
        counts = np.bincount(moved.ravel())
        assert len(counts) == most + 1 and stats.chisquare(counts).pvalue > SIGNIFICANCE


def test_every_slight_perspective(copies):
    theirs = v2.RandomPerspective(0.08, 0.8)
    assert_same_outcomes(*both_samples(copies, theirs, 2000, repr(theirs)), 1)


@pytest.mark.parametrize(
    ("step", "lost"), [(T.RandomPerspective(0.2), "distortion"), (T.AutoAugment(), "interpolation")]
)
def test_a_lossy_printed_form_is_refused(drawn, step, lost):
    with pytest.raises(pinfeed.UsageError, match=f"needs {lost}"):
        pinfeed.Loader(drawn, transform=f"Resize((8, 8)), {step}")
    pinfeed.Loader(drawn, transform=["Resize((8, 8))", step]).close()


def test_edited_policies_are_refused():
    step = T.AutoAugment()
    step.policies.pop()
    with pytest.raises(pinfeed.UsageError, match="AutoAugment: its policies were edited"):
        pinfeed.recipe(step)
