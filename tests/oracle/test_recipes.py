"""Recipes in other orders, with other arguments and to other types, against torchvision."""

import random

import numpy as np
import pytest
import torch
from oracle import assert_close, dump, planes, upright, whole_box
from torchvision import transforms as T
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms import functional as F

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FILTERS = [InterpolationMode.BILINEAR, InterpolationMode.BICUBIC, InterpolationMode.NEAREST]
PADDING_MODES = ["constant", "edge", "reflect", "symmetric"]


def assert_matches(folder, recipe):
    """Pastes the printed form of a Compose that draws nothing at random."""
    names = [type(step).__name__ for step in recipe.transforms]
    level = 1 / 255 / min(STD) if "Normalize" in names else 1 / 255 if "ToTensor" in names else 1
    for image, sample in dump(folder, repr(recipe), "--exact"):
        assert_close(image, planes(recipe(upright(sample["path"]))), (recipe, sample), level)


@pytest.mark.parametrize("api", [T, v2], ids=["v1", "v2"])
@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
def test_printed_compose(drawn, api):
    steps = [
        api.Resize(48, InterpolationMode.BICUBIC, max_size=70),
        api.RandomHorizontalFlip(1.0),
        api.CenterCrop((31, 40)),
        api.RandomVerticalFlip(0.0),
        api.ToTensor(),
        api.Normalize(MEAN, STD),
    ]
    assert_matches(drawn, api.Compose(steps))


@pytest.mark.parametrize("api", [T, v2], ids=["v1", "v2"])
def test_printed_random_steps_mean_what_is_typed(drawn, api):
    steps = [
        api.RandomResizedCrop((40, 50), scale=(0.2, 0.9), ratio=(0.5, 2.0)),
        api.RandomCrop(32, padding=4),
        api.RandomHorizontalFlip(),
    ]
    typed = "RandomResizedCrop((40, 50), (0.2, 0.9), (0.5, 2)), RandomCrop(32, 4), "
    typed += "RandomHorizontalFlip()"
    printed = repr(api.Compose(steps)).replace("padding=4)", "padding=4, fill=0)")  # v1 omits it
    assert np.array_equal(dump(drawn, printed).images, dump(drawn, typed).images)


def seeded_recipe(seed):
    draw = random.Random(seed)

    def size():
        return draw.randint(8, 90), draw.randint(8, 90)

    def step():
        return draw.choice(
            [
                T.Resize(size(), draw.choice(FILTERS)),
                T.Resize(draw.randint(8, 90), draw.choice(FILTERS)),
                T.CenterCrop(size()),
                T.RandomHorizontalFlip(1.0),
                T.RandomVerticalFlip(1.0),
            ]
        )

    steps = [step() for _ in range(draw.randint(1, 3))]
    steps.insert(draw.randint(0, len(steps)), T.CenterCrop(size()))  # gives all one size
    position = 0
    for conversion in [T.ToTensor(), T.Normalize(MEAN, STD)][: draw.randint(0, 2)]:
        position = draw.randint(position, len(steps))
        steps.insert(position, conversion)
        position += 1
    return T.Compose(steps)


@pytest.mark.parametrize("seed", range(150))
def test_any_order(drawn, seed):
    assert_matches(drawn, seeded_recipe(seed))


@pytest.mark.parametrize("mode", PADDING_MODES)
@pytest.mark.parametrize("padding", [4, (3, 9), (1, 12, 7, 0)], ids=str)
@pytest.mark.parametrize("first", ["", "ToTensor(), "], ids=["image", "tensor"])
def test_padded_random_crop(drawn, mode, padding, first):
    fill = 1 if first else (10, 200, 30)
    recipe = f"{first}RandomCrop((40, 36), {padding}, fill={fill}, padding_mode='{mode}')"
    left, top = np.resize(padding, 2).tolist()
    for image, sample in dump(drawn, f"{recipe}, RandomHorizontalFlip()", "--epochs", 8):
        x, y, w, h = whole_box(sample)
        source = upright(sample["path"])
        padded = F.pad(F.to_tensor(source) if first else source, padding, fill, mode)
        expected = F.crop(padded, y + top, x + left, h, w)
        expected = F.hflip(expected) if sample["flip"] else expected
        np.testing.assert_allclose(image, planes(expected), atol=1e-6, err_msg=str(sample))


@pytest.mark.parametrize("mode", PADDING_MODES)
def test_pad_if_needed(drawn_folder, mode):
    recipe = f"RandomCrop(32, pad_if_needed=True, padding_mode='{mode}')"
    for image, sample in dump(drawn_folder([(25, 40), (40, 29), (20, 21)]), recipe, "--epochs", 8):
        x, y, w, h = whole_box(sample)
        source = upright(sample["path"])
        left, top = (max(0, 32 - side) for side in source.size)
        assert -left <= x <= source.width + left - w and -top <= y <= source.height + top - h
        expected = F.crop(F.pad(source, [left, top], 0, mode), y + top, x + left, h, w)
        assert np.array_equal(image, planes(expected)), sample


@pytest.mark.parametrize("interpolation", FILTERS, ids=lambda mode: mode.value)
@pytest.mark.parametrize("flip_first", [False, True])
def test_random_resized_crop(drawn, interpolation, flip_first):
    steps = [T.RandomResizedCrop((50, 37), interpolation=interpolation), T.RandomVerticalFlip()]
    recipe = T.Compose(steps[::-1] if flip_first else steps)
    for image, sample in dump(drawn, repr(recipe), "--exact", "--epochs", 8):
        x, y, w, h = whole_box(sample)
        crop = F.crop(upright(sample["path"]), y, x, h, w)
        flip = T.RandomVerticalFlip(float(sample["flip_vertical"]))
        resize = T.Resize((50, 37), interpolation)
        assert_close(
            image, planes(resize(flip(crop)) if flip_first else flip(resize(crop))), sample
        )


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("channels", [3, 1])
def test_float_outputs(drawn, layout, channels):
    recipe = T.Compose(
        [T.CenterCrop(43), T.ToTensor(), T.Normalize(MEAN[:channels], STD[:channels])]
    )

    def delivered(dtype):
        return dump(
            drawn, repr(recipe), "--dtype", dtype, "--layout", layout, "--channels", channels
        )

    result = delivered("f32")
    expected = torch.stack([recipe(upright(sample["path"], channels)) for _, sample in result])
    expected = expected if layout == "nchw" else expected.permute(0, 2, 3, 1)
    singles = torch.from_numpy(result.images)
    torch.testing.assert_close(singles, expected, rtol=0, atol=1e-6)

    # The narrow types are the f32 result, rounded to nearest even.
    assert np.array_equal(delivered("f16").images, singles.half().numpy())
    assert np.array_equal(delivered("bf16").images, singles.bfloat16().view(torch.uint16).numpy())
