"""Random draws against torchvision's. Both sides are seeded, so the outcome is fixed."""

from collections import Counter

import numpy as np
import pytest
import torch
from oracle import dump, whole_box
from scipy import stats
from torchvision import transforms as T

FILES, EPOCHS = 100, 60
SIGNIFICANCE = 1e-4  # for each comparison, of which there are about fifty


def our_samples(drawn_folder, size, recipe):
    return dump(drawn_folder([size] * FILES), recipe, "--epochs", EPOCHS, "--shuffle").samples


def their_boxes(crop, size):
    torch.manual_seed(0)
    image = torch.empty(1, size[1], size[0])
    draws = (crop.get_params(image, crop.scale, crop.ratio) for _ in range(FILES * EPOCHS))
    return [(x, y, w, h) for y, x, h, w in draws]


def least_p_value(ours, theirs):
    def features(boxes):
        x, y, w, h = np.array(boxes).T
        return x, y, w, h, w * h, w / h, x + w, y + h, x - y

    pairs = zip(features(ours), features(theirs), strict=True)
    return min(stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs)


@pytest.mark.parametrize(
    ("size", "crop"),
    [
        ((160, 120), T.RandomResizedCrop(2)),
        ((30, 200), T.RandomResizedCrop(2)),  # ten tries often fail
        ((200, 50), T.RandomResizedCrop(2, scale=(0.3, 0.9))),
        ((99, 101), T.RandomResizedCrop(2, scale=(0.2, 0.5), ratio=(0.25, 2.0))),
    ],
)
def test_boxes(drawn_folder, size, crop):
    ours = [whole_box(sample) for sample in our_samples(drawn_folder, size, repr(crop))]
    assert least_p_value(ours, their_boxes(crop, size)) > SIGNIFICANCE


def test_a_slightly_different_distribution_is_noticed(drawn_folder):
    samples = our_samples(drawn_folder, (160, 120), "RandomResizedCrop(2, scale=(0.13, 1.0))")
    theirs = their_boxes(T.RandomResizedCrop(2), (160, 120))
    assert least_p_value([*map(whole_box, samples)], theirs) < SIGNIFICANCE


def test_every_box_of_a_tiny_image(drawn_folder):
    """Here a wrong rounding, or an offset that misses its last value, stands out."""
    samples = our_samples(drawn_folder, (5, 4), "RandomResizedCrop(2)")
    ours = Counter(tuple(whole_box(sample)) for sample in samples)
    theirs = Counter(their_boxes(T.RandomResizedCrop(2), (5, 4)))
    table = [[ours[box], theirs[box]] for box in ours | theirs]
    assert stats.chi2_contingency(table).pvalue > SIGNIFICANCE


def test_offsets_and_flips_are_uniform_and_independent(drawn_folder):
    recipe = "RandomCrop(4, padding=1), RandomHorizontalFlip(), RandomVerticalFlip(p=0.25)"
    seen = Counter(
        (*whole_box(sample)[:2], sample["flip"], sample["flip_vertical"])
        for sample in our_samples(drawn_folder, (5, 4), recipe)
    )
    chances = {
        (x, y, horizontal, vertical): 1 / 4 * 1 / 3 * 0.5 * (0.25 if vertical else 0.75)
        for x in range(-1, 3)
        for y in range(-1, 2)
        for horizontal in (False, True)
        for vertical in (False, True)
    }
    assert seen.keys() == chances.keys()
    expected = [chance * seen.total() for chance in chances.values()]
    assert stats.chisquare([seen[key] for key in chances], expected).pvalue > SIGNIFICANCE
