"""A transform of torchvision's loses nothing, and its printed form is right or refused."""

import numpy as np
import pytest
from PIL import Image
from support import assert_same, epoch

import pinfeed

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")
v1, v2 = torchvision.transforms, pytest.importorskip("torchvision.transforms.v2")
tv_tensors = torchvision.tv_tensors

NAMES = {"torch": torch, "FILLS": {tv_tensors.Image: (9, 99, 199), "others": 3}}
WHOLE = [
    "RandomResizedCrop(20, (0.3, 0.9), (0.5, 2), InterpolationMode.BICUBIC)",
    "Resize(20, max_size=22, antialias=None)",
    "ToTensor(), Resize((20, 30), antialias=False)",
    "RandomCrop(30)",
    "Pad((1, 2, 3, 4), fill=(200, 3, 4))",
    "RandomRotation(30, center=(3, 4), fill=5)",
    "RandomAffine(10, (0.1, 0.2), (0.9, 1.1), 5)",
    "RandomAffine(10, interpolation=2, fill=7)",
    "RandAugment(3, 7, fill=9)",
    "TrivialAugmentWide()",
    "ColorJitter(0.25, (0.5, 0.75), 0, 0.125)",
    "RandomGrayscale(0.5), GaussianBlur((3, 5), (0.5, 1.5)), RandomSolarize(100, p=0.9)",
    "RandomPosterize(3), RandomInvert(), RandomAdjustSharpness(2, 0.7)",
    "RandomChoice([Grayscale(3), Compose([RandomVerticalFlip(), Pad(2)])], p=[0.75, 0.25])",
    "ToTensor(), RandomErasing(0.9, value=(1, 2, 3)), Normalize([0.5], [0.25])",
]
# Each with the argument that its printed form loses, and a recipe that means the same.
LOSSY = [
    (v1, "RandomCrop(60, 20, fill=9)", "padding_mode", "RandomCrop(60, 20, fill=9)"),
    (v1, "RandomAffine(40, interpolation=2)", "fill", "RandomAffine(40, interpolation=bilinear)"),
    (v1, "PILToTensor(), ConvertImageDtype(torch.half)", "dtype", "ToDtype(half, True)"),
    (v2, "Pad(20, fill=FILLS)", "fill", "Pad(20, (9, 99, 199))"),
    (v2, "RandomCrop(60, 20, fill=FILLS)", "fill", "RandomCrop(60, 20, fill=(9, 99, 199))"),
    (v2, "RandomCrop(90, None, True, FILLS)", "fill", "RandomCrop(90, None, True, (9, 99, 199))"),
    (v2, "RandomRotation(40, fill=FILLS)", "fill", "RandomRotation(40, fill=(9, 99, 199))"),
    (v2, "RandomAffine(40, fill=FILLS)", "fill", "RandomAffine(40, fill=(9, 99, 199))"),
    (v2, "Pad(20, fill={'others': 7})", "fill", "Pad(20, 7)"),
    (v2, "ToImage(), ToDtype(torch.uint8, scale=True)", "dtype", "Identity()"),
    (v2, "ToImage(), ToDtype({'others': None})", "dtype", "Identity()"),
    (v2, "ToImage(), ToDtype({torch.Tensor: torch.half}, True)", "dtype", "ToDtype(half, True)"),
    (
        v2,
        "ToTensor(), Resize(9, antialias=None)",
        "antialias",
        "ToTensor(), Resize(9, 2, None, False)",
    ),
    (v2, "RandomApply([Grayscale(3)], 0.2)", "p", "RandomApply([Grayscale(3)], 0.2)"),
    (
        v2,
        "ToTensor(), RandomErasing(value='random')",
        "value",
        "ToTensor(), RandomErasing(value=random)",
    ),
]

pytestmark = pytest.mark.filterwarnings("ignore:The transform `ToTensor")


def made(module, text):
    return eval(f"Compose([{text}])", vars(module) | NAMES)


def delivered(photos, transform, **options):
    return epoch(photos, transform=[transform, "CenterCrop(96)"], **options)


@pytest.mark.parametrize("text", WHOLE)
@pytest.mark.parametrize("module", [v1, v2], ids=["v1", "v2"])
def test_a_whole_printed_form_means_what_was_typed(photos, module, text):
    assert_same(delivered(photos, repr(made(module, text))), delivered(photos, text))


@pytest.mark.parametrize(("module", "text", "lost", "meaning"), LOSSY, ids=[it[1] for it in LOSSY])
def test_a_lossy_one_is_refused_and_the_object_is_right(photos, module, text, lost, meaning):
    transform = made(module, text)
    with pytest.raises(pinfeed.UsageError, match=f"needs {lost}: .* add"):
        delivered(photos, repr(transform))
    assert_same(delivered(photos, transform), delivered(photos, meaning))


def test_dictionaries_give_the_image_and_the_mask_what_torchvision_does(photos, masks):
    types = {tv_tensors.Image: torch.float32, tv_tensors.Mask: torch.int32, "others": None}
    fills = {tv_tensors.Image: (9, 99, 199), tv_tensors.Mask: 77}
    steps = [v2.ToImage(), v2.CenterCrop(40), v2.Pad(5, fill=fills), v2.ToDtype(types)]
    transform = v2.Compose(steps)
    ours = epoch(photos, masks=masks, transform=transform)

    path = sorted(photos.glob("cat/*.png"))[0]
    with Image.open(path) as image, Image.open(masks / "cat" / path.name) as mask:
        theirs = transform(image, tv_tensors.Mask(mask))
    index = sorted(photos.glob("*/*")).index(path)
    np.testing.assert_array_equal(ours["image"][index], theirs[0].numpy(), strict=True)
    np.testing.assert_array_equal(ours["mask"][index], theirs[1][0].numpy(), strict=True)


def test_dictionaries_that_disagree(photos, masks):
    steps = [v2.Pad(9, fill={"others": number}) for number in (101, 102)]
    with pytest.raises(pinfeed.UsageError, match="give mask_fill"):
        delivered(photos, steps, masks=masks)
    assert delivered(photos, steps, masks=masks, mask_fill=103)["mask"].max() == 103
    with pytest.raises(pinfeed.UsageError, match="differs between types of image"):
        pinfeed.recipe(v2.Pad(1, fill={Image.Image: 1, tv_tensors.Image: 2}))
