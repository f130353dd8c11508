"""Rotations, affine maps and the policies, against torchvision on Pillow images."""

import random
from collections import Counter

import numpy as np
import pytest
import torch
from oracle import dump, planes, upright
from PIL import Image
from scipy import stats
from torchvision import transforms as T
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.autoaugment import _apply_op

NEAREST, BILINEAR = InterpolationMode.NEAREST, InterpolationMode.BILINEAR
MODES = [NEAREST, BILINEAR, InterpolationMode.BICUBIC]
SIGNIFICANCE = 1e-4


def assert_matches(folder, steps, *options, text=None):
    """Nearest must pick Pillow's very pixel, and the filters may round the other way."""
    recipe = T.Compose(steps)
    for ours, sample in dump(folder, text or repr(recipe), "--exact", *options):
        theirs = planes(recipe(upright(sample["path"], len(ours))))
        assert ours.shape == theirs.shape, recipe
        levels = np.abs(ours.astype(int) - theirs)
        exact = all(getattr(step, "interpolation", NEAREST) == NEAREST for step in steps)
        assert levels.max() <= (0 if exact else 1) and levels.mean() <= 0.3, (recipe, sample)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("angle", [30, -133.7, 90])
def test_rotated_photos(photos, angle, mode):
    steps = [T.RandomRotation((angle, angle), mode, fill=(9, 120, 250)), T.CenterCrop(500)]
    assert_matches(photos, steps)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("angle", "scale", "shear"), [(17, 0.8, (12, 12, -7, -7)), (0, 1.5, None), (0, 0.75, None)]
)
def test_affine_photos(photos, angle, scale, shear, mode):
    warp = T.RandomAffine((angle, angle), None, (scale, scale), shear, mode, fill=9)
    assert_matches(photos, [warp, T.CenterCrop(500)])


@pytest.mark.parametrize("seed", range(150))
def test_fixed_arguments(drawn, seed):
    draw = random.Random(seed)
    api, mode, fill = draw.choice([T, v2]), draw.choice(MODES), draw.randrange(256)
    angle = draw.choice(
        [0, 0, 30, 45, 60, 90, 180, 270, -90, draw.uniform(-400, 400), draw.uniform(-9, 9)]
    )
    center = draw.choice([None, None, (0, 0), (draw.randint(-9, 70), draw.randint(-9, 70))])
    if seed % 2:
        name, arguments = "RandomRotation", (mode, draw.random() < 0.6, center, fill)
    else:
        scale = draw.choice([1, 0.5, 0.75, 1.5, 3, draw.uniform(0.3, 3)])
        x, y = (draw.choice([0, 0, draw.uniform(-60, 60)]) for _ in "xy")
        name, arguments = "RandomAffine", (None, (scale, scale), (x, x, y, y), mode, fill, center)
    crop = T.CenterCrop((draw.randint(20, 90), draw.randint(20, 90)))
    # Either is pasted, but v1 is the measure: v2's matrix rounds otherwise, which moves a border.
    pasted, warp = (getattr(module, name)((angle, angle), *arguments) for module in (api, T))
    channels = draw.choice([1, 3, 3])
    assert_matches(drawn, [crop, warp], "--channels", channels, text=f"{crop}, {pasted}")


@pytest.mark.parametrize("angle", [45, -45, 135, 315])
def test_a_diagonal_that_lands_on_the_border(drawn, angle):
    turn = {"degrees": (angle, angle), "interpolation": BILINEAR, "center": (0, 0), "fill": 255}
    for warp in (T.RandomRotation(**turn, expand=True), T.RandomAffine(**turn, shear=(45, 45))):
        assert_matches(drawn, [T.CenterCrop((60, 47)), warp])


def ramp_folder(root, width, height, files):
    """Red is the column, green the row and blue 255, so an output shows its own matrix."""
    y, x = np.mgrid[:height, :width]
    image = Image.fromarray(np.dstack([x, y, np.full_like(x, 255)]).astype("u1"))
    (root / "class").mkdir()
    for number in range(files):
        image.save(root / "class" / f"{number}.png")
    return image


def fitted_matrix(pixels):
    y, x = np.nonzero(pixels[2])
    points = np.c_[x - pixels.shape[2] / 2, y - pixels.shape[1] / 2, np.ones_like(x)]
    fit = np.linalg.lstsq(points, pixels[:2, y, x].T, rcond=None)[0]
    return [*fit.ravel().round(6), np.linalg.det(fit[:2]).round(6), len(x)]


@pytest.mark.parametrize(
    "warp",
    [
        T.RandomRotation(50),
        v2.RandomRotation((10, 200), center=(20, 20)),
        T.RandomAffine(0, (0.05, 0.2)),
        v2.RandomAffine(0, scale=(0.5, 1.6), shear=25),
        T.RandomAffine((-10, 40), (0.2, 0.1), (0.8, 1.3), (-5, 20, -25, 10)),
    ],
    ids=repr,
)
def test_random_matrices(tmp_path, warp):
    image = ramp_folder(tmp_path, 48, 36, 100)
    ours = [*map(fitted_matrix, dump(tmp_path, repr(warp), "--epochs", 30).images)]
    torch.manual_seed(0)
    theirs = [fitted_matrix(planes(warp(image))) for _ in ours]
    for a, b in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert stats.ks_2samp(a, b, method="asymp").pvalue > SIGNIFICANCE


def outcomes(policy, image):
    """Each image that one operation of the policy can make, and its chance."""
    bins = policy.num_magnitude_bins
    if isinstance(policy, T.RandAugment):
        space, picks = policy._augmentation_space(bins, image.size[::-1]), [policy.magnitude]
    else:
        space, picks = policy._augmentation_space(bins), range(bins)
    chances = Counter()
    for name, (magnitudes, signed) in space.items():
        values = [float(magnitudes[pick]) for pick in picks] if magnitudes.ndim else [0.0]
        values += [-value for value in values if signed]
        for value in values:
            made = _apply_op(image, name, value, policy.interpolation, policy.fill)
            chances[planes(made).tobytes()] += 1 / len(space) / len(values)
    return chances


@pytest.mark.parametrize(
    "policy",
    [
        T.TrivialAugmentWide(),
        T.TrivialAugmentWide(7, BILINEAR, [10, 200, 90]),
        T.RandAugment(1),
        T.RandAugment(1, 30, fill=128),
        T.RandAugment(1, 5, 11, BILINEAR),
    ],
    ids=repr,
)
def test_a_policy_makes_torchvisions_images_as_often(drawn_folder, tmp_path, policy):
    image = upright(next(drawn_folder([(44, 36)]).glob("*/*"))).point(lambda v: 20 + v * 3 // 4)
    (tmp_path / "class").mkdir()
    for number in range(100):
        image.save(tmp_path / "class" / f"{number}.png")
    chances = outcomes(policy, image)
    known = np.array([np.frombuffer(pixels, "u1") for pixels in chances], "i2")
    made = Counter(map(bytes, dump(tmp_path, repr(policy), "--epochs", 100).images))
    seen = np.zeros(len(known))
    for pixels, count in made.items():
        levels = np.abs(known - np.frombuffer(pixels, "u1"))
        nearest = levels.sum(1).argmin()
        assert levels[nearest].max() <= (policy.interpolation != NEAREST)
        seen[nearest] += count
    assert seen.all()
    assert stats.chisquare(seen, seen.sum() * np.array([*chances.values()])).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("policy", [v2.RandAugment(3, 14), v2.TrivialAugmentWide()], ids=repr)
def test_what_v2_prints_has_its_statistics(tmp_path, policy):
    def features(pixels):
        return [*pixels.mean((1, 2)), pixels.std(), (pixels == 0).mean()]

    image = ramp_folder(tmp_path, 48, 36, 100)
    ours = [*map(features, dump(tmp_path, repr(policy), "--epochs", 30).images)]
    torch.manual_seed(0)
    theirs = [features(planes(policy(image))) for _ in ours]
    for a, b in zip(np.transpose(ours).round(6), np.transpose(theirs).round(6), strict=True):
        assert stats.ks_2samp(a, b, method="asymp").pvalue > SIGNIFICANCE
