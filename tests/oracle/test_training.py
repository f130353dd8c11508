"""Containers, padding, erasing and mixing, against torchvision. All draws are seeded."""

from collections import Counter

import numpy as np
import pytest
import torch
from oracle import assert_close, dump, planes, upright
from scipy import stats
from torchvision import transforms as T
from torchvision.transforms import v2

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
SIGNIFICANCE = 1e-4
APIS = pytest.mark.parametrize("api", [T, v2], ids=["v1", "v2"])


def assert_same_distribution(ours, theirs):
    for a, b in zip(np.array(ours).T, np.array(theirs).T, strict=True):
        assert stats.ks_2samp(a, b, method="asymp").pvalue > SIGNIFICANCE


def box_of(changed):
    """The x, y, width and height of a mask's true part, which must be a box."""
    rows, columns = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
    assert changed.sum() == len(rows) * len(columns)
    return (columns[0], rows[0], len(columns), len(rows)) if len(rows) else (0, 0, 0, 0)


@APIS
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [3, [2, 9], [1, 12, 7, 0], [-3, 4, 5, -1]], ids=str)
def test_pad(drawn, api, mode, padding):
    pad = api.Pad(padding, fill=(10, 200, 30) if mode == "constant" else 0, padding_mode=mode)
    recipe = api.Compose([api.CenterCrop((30, 32)), pad])
    for image, sample in dump(drawn, repr(recipe)):
        assert np.array_equal(image, planes(recipe(upright(sample["path"]))))


@pytest.mark.parametrize("scale", [True, False])
def test_printed_conversions_of_v2(drawn, scale):
    steps = [v2.ToImage(), v2.ToDtype(torch.uint8, scale=True), v2.Resize((40, 30))]
    steps += [v2.ToDtype(torch.float32, scale=scale), v2.Normalize(MEAN, STD), v2.ToPureTensor()]
    recipe = v2.Compose(steps)
    text = repr(recipe)
    for dtype in ("uint8", "float32"):  # which v2 does not print
        text = text.replace("ToDtype(scale", f"ToDtype(torch.{dtype}, scale", 1)
    for image, sample in dump(drawn, text, "--exact"):
        level = (1 / 255 if scale else 1) / min(STD)
        assert_close(image, planes(recipe(upright(sample["path"]))), sample, level)


@APIS
def test_printed_groups_choose_as_often(drawn_folder, api):
    """Each way leaves a margin of its own."""
    inner = T.RandomApply([T.Pad([1, 0, -1, 0])], p=0.3)  # v2 would not print p
    ways = [api.Pad([2, 0, -2, 0]), api.Compose([api.Pad([4, 0, -4, 0]), inner]), api.Pad(0)]
    recipe = api.Compose([api.RandomChoice(ways, p=[1, 4, 2])])
    result = dump(drawn_folder([(8, 8)] * 100), repr(recipe), "--epochs", 30)
    ours = Counter(-sample["crop"][0] for sample in result.samples)
    chances = {2: 1 / 7, 4: 4 / 7 * 0.7, 5: 4 / 7 * 0.3, 0: 2 / 7}
    assert ours.keys() == chances.keys()
    expected = [chance * ours.total() for chance in chances.values()]
    assert stats.chisquare([ours[margin] for margin in chances], expected).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("value", [0, 1.5, (1, -2, 0.25)], ids=str)
def test_erased_photos(photos, value):
    plain = f"Resize(72), CenterCrop(64), Normalize({MEAN}, {STD})"
    before = dump(photos, plain, "--batches", 1)
    after = dump(photos, f"{plain}, {v2.RandomErasing(1, value=value)}", "--batches", 1)
    for ours, image in zip(after.images, before.images, strict=True):
        x, y, w, h = box_of((ours != image).any(0))
        fill = torch.tensor(value).reshape(-1, 1, 1)
        assert np.array_equal(ours, v2.functional.erase(torch.tensor(image), y, x, h, w, fill))


@pytest.mark.parametrize(
    ("size", "erase"),
    [
        ((40, 30), T.RandomErasing(0.7, value=-1)),
        ((8, 50), T.RandomErasing(1, scale=(0.1, 0.9), ratio=(0.5, 4), value=-1)),  # tries fail
    ],
)
def test_erased_boxes(drawn_folder, size, erase):
    images = dump(drawn_folder([size] * 100), f"ToTensor(), {erase}", "--epochs", 50).images
    torch.manual_seed(0)
    theirs = [erase(torch.zeros(1, *size[::-1])).numpy() for _ in images]
    assert_same_distribution(
        *([box_of(image[0] == -1) for image in made] for made in (images, theirs))
    )


def test_erasing_with_noise(drawn_folder):
    folder = drawn_folder([(64, 64)] * 100)
    erase = T.RandomErasing(1, value="random")
    before = dump(folder, "Normalize(1, 2)").images
    after = dump(folder, f"ToTensor(), {erase}, Normalize(1, 2)").images
    noise = after[after != before] * 2 + 1
    assert len(noise) > 100_000 and stats.kstest(noise, "norm").pvalue > SIGNIFICANCE
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.02
    assert len(np.unique(noise)) > 0.98 * len(noise)


@pytest.mark.parametrize("mix", [v2.MixUp, v2.CutMix])
def test_mixed_photos(photos, mix):
    plain, options = "RandomResizedCrop(48), Normalize(imagenet)", ["--shuffle", "--batch", 8]
    theirs = mix(num_classes=1000)
    before = dump(photos, plain, *options, "--batches", 6)
    after = dump(photos, f"{plain}, {theirs}", *options, "--batches", 6)
    for start in range(0, len(after.images), 8):
        rows = slice(start, start + 8)
        images, labels = torch.tensor(before.images[rows]), torch.tensor(before.labels[rows])
        x, y, w, h = 0, 0, 0, 0
        if mix is v2.CutMix:
            x, y, w, h = box_of((after.images[rows] != before.images[rows]).any((0, 1)))
        drawn = {"lam": float(after.weights[start]), "labels": labels, "batch_size": len(labels)}
        drawn |= {"box": (x, y, x + w, y + h), "lam_adjusted": 1 - w * h / 48**2}
        assert np.allclose(after.images[rows], theirs.transform(images, drawn), 0, 1e-6)
        assert np.allclose(after.labels[rows], theirs.transform(labels, drawn), 0, 1e-6)


@pytest.mark.parametrize("alpha", [0.2, 1.0, 5.0])
def test_mixing_draws(drawn_folder, alpha):
    folder, options = drawn_folder([(24, 17)] * 100), ["--batch", 2, "--epochs", 80]
    weights = dump(folder, f"MixUp({alpha})", *options).weights[::2]
    inside = np.linspace(0.001, 0.999, 30)  # f32 rounds the ends
    counts = np.bincount(np.searchsorted(inside, weights), minlength=31)
    chances = np.diff(stats.beta.cdf([0, *inside, 1], alpha, alpha))
    assert np.abs(np.cumsum(counts / len(weights) - chances)).max() < 2.2 / len(weights) ** 0.5

    before, after = dump(folder, "", *options), dump(folder, f"CutMix({alpha})", *options)
    changed = (before.images != after.images).any(1)[::2]
    ours = [(*box_of(cut), weight) for cut, weight in zip(changed, after.weights[::2], strict=True)]
    torch.manual_seed(0)
    theirs, cut_mix = [], v2.CutMix(alpha=alpha)
    for _ in ours:
        drawn = cut_mix.make_params([torch.empty(1, 17, 24)])
        x, y, right, bottom = drawn["box"] if drawn["lam_adjusted"] < 1 else (0, 0, 0, 0)
        theirs.append((x, y, right - x, bottom - y, np.float32(drawn["lam_adjusted"])))
    assert_same_distribution(ours, theirs)
