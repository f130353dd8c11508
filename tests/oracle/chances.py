"""Compares what a random transform makes of one image with what its library does."""

import random
from collections import Counter

import numpy as np
import torch
from oracle import dump, planes
from scipy import stats

import pinfeed

SIGNIFICANCE = 1e-4
COPIES = 100


def seed_everything():
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


def both_samples(copies, transform, count, text=None):
    """Ours and theirs, each an array of `count` images."""
    folder, image = copies
    options = "--epochs", count // COPIES
    ours = dump(folder, text or pinfeed.recipe(transform), *options).images
    seed_everything()
    return ours, np.array([planes(transform(image)) for _ in ours])


def assert_same_outcomes(ours, theirs, levels):
    """For a transform with few outcomes: each of ours is within `levels` of one of theirs, and
    comes as often. Only as many may lack a match as are too rare to be among theirs."""
    known, table = np.empty((0, ours[0].size), "i2"), []
    for side, images in enumerate([theirs, ours]):
        for pixels, count in Counter(map(bytes, images)).most_common():
            values = np.frombuffer(pixels, "u1")
            apart = np.abs(known - values)
            near = np.flatnonzero(apart.max(1) <= levels)
            if len(near) == 0:
                known, table = np.vstack([known, values]), [*table, [0, 0]]
            table[near[apart[near].sum(1).argmin()] if len(near) else -1][side] += count
    table = np.array(table)
    theirs_alone, ours_alone = (table[table[:, 1 - side] == 0].sum() for side in (0, 1))
    assert len(table) > 2 and ours_alone <= len(ours) / 100, (len(table), ours_alone)
    assert theirs_alone <= len(ours) / 100
    rare = table.sum(1) < 12
    pooled = [row for row in [*table[~rare], table[rare].sum(0)] if row.any()]
    assert stats.chi2_contingency(pooled).pvalue > SIGNIFICANCE


def least_p_value(ours, theirs, features):
    columns = (np.array([*map(features, side)]).T.round(5) for side in (ours, theirs))
    pairs = zip(*columns, strict=True)
    return min(stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs)


def looks(pixels):
    """In steps of 2 levels, so that a rounding does not count as a difference."""
    across = np.abs(np.diff(pixels.astype(int))).mean()
    return np.round(np.array([*pixels.mean((1, 2)), pixels.std(), across]) / 2)
