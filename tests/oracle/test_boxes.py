"""Boxes, keypoints and detection's steps, against torchvision v2."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from chances import SIGNIFICANCE, both_samples, least_p_value, looks, seed_everything
from conftest import draw
from PIL import Image, ImageOps
from torchvision import tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

import pinfeed

WIDTH, HEIGHT = 97, 61
BOXES = np.array([[0, 0, 12.5, 20], [20.25, 9, 70, 55], [60, 40, 97, 61], [40, 28, 44, 33]], "f4")
POINTS = np.stack([BOXES[:, :2], (BOXES[:, :2] + BOXES[:, 2:]) / 2], 1)
ORIENTATION = 0x0112


def write_coco(root, images):
    """Each of `images` is a file's name, its size, its boxes and their points."""
    entries, objects = [], []
    for number, (name, (width, height), boxes, points) in enumerate(images):
        entries.append({"id": number, "file_name": name, "width": width, "height": height})
        for label, (box, own) in enumerate(zip(boxes.tolist(), points.tolist(), strict=True)):
            objects.append(
                {
                    "id": len(objects),
                    "image_id": number,
                    "category_id": label,
                    "bbox": [*box[:2], box[2] - box[0], box[3] - box[1]],
                    "keypoints": [value for point in own for value in (*point, 2)],
                }
            )
    categories = [{"id": label, "name": f"class {label}"} for label in range(len(BOXES))]
    coco = {"images": entries, "annotations": objects, "categories": categories}
    (root / "coco.json").write_text(json.dumps(coco))
    return pinfeed.Source(root, boxes=root / "coco.json")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    root = tmp_path_factory.mktemp("scene")
    image = draw(np.random.default_rng(3), WIDTH, HEIGHT)
    image.save(root / "a.png")
    return write_coco(root, [("a.png", image.size, BOXES, POINTS)]), image


def ours(source, transform, count=1, **options):
    """A dictionary of fields for each of so many draws of the first sample."""
    with pinfeed.Loader(
        source.subset([0] * count), transform=transform, batch_size=count, exact=True, **options
    ) as loader:
        batch = {name: np.array(field) for name, field in next(iter(loader)).items()}
    return [{name: field[row] for name, field in batch.items()} for row in range(count)]


def theirs(image, transform):
    canvas = {"canvas_size": (HEIGHT, WIDTH)}
    return transform(
        {
            "image": image,
            "boxes": tv_tensors.BoundingBoxes(BOXES.copy(), format="XYXY", **canvas),
            "points": tv_tensors.KeyPoints(POINTS.copy(), **canvas),
            "labels": torch.arange(len(BOXES)),
        }
    )


def assert_same(got, wanted, levels=2):
    length, labels = got["boxes_length"], wanted["labels"].numpy()
    np.testing.assert_array_equal(got["box_labels"][:length], labels)
    np.testing.assert_allclose(got["boxes"][:length], wanted["boxes"].numpy(), atol=2e-4)
    points = wanted["points"].numpy()[labels]
    np.testing.assert_allclose(got["keypoints"][:length, :, :2], points, atol=2e-4)
    pixels = np.asarray(wanted["image"]).transpose(2, 0, 1).astype(int)
    assert got["image"].shape == pixels.shape
    assert (abs(got["image"] - pixels) > levels).mean() < 0.002  # a warp's pixels on a border


FIXED = [
    [v2.RandomHorizontalFlip(1)],
    [v2.RandomVerticalFlip(1)],
    [v2.Resize((40, 131))],
    [v2.Resize(33, max_size=50)],
    [v2.CenterCrop((30, 42))],
    [v2.CenterCrop((81, 41))],
    [v2.Pad((3, 9, 14, 1), fill=7)],
    [v2.Pad((-22, 4, -9, -30))],
    [v2.RandomCrop((69, 103), padding=(3, 4))],
    [v2.RandomResizedCrop(48, scale=(2, 2), ratio=(1, 1))],
    *([v2.RandomRotation((angle, angle))] for angle in (17, -123.5, 90, 180)),
    *([v2.RandomRotation((angle, angle), expand=True)] for angle in (17, -123.5, 180)),
    [v2.RandomRotation((31, 31), center=[20, 11])],
    [v2.RandomAffine((0, 0), scale=(1.7, 1.7))],
    [v2.RandomAffine((25, 25), scale=(0.8, 0.8), shear=(12, 12, -7, -7), interpolation="bilinear")],
    [v2.RandomAffine((-70, -70), shear=(20, 20), center=[70, 5])],
    *([v2.ScaleJitter((120, 50), (scale, scale))] for scale in (0.3, 1, 1.7)),
    *([v2.RandomShortestSize(side, most)] for side, most in ((40, None), (77, 100), (49, 1333))),
    [v2.RandomZoomOut(side_range=(1, 1), p=1)],
    [v2.CenterCrop(30), v2.Pad(40), v2.RandomHorizontalFlip(1), v2.Resize((64, 200))],
    [v2.RandomRotation((30, 30)), v2.RandomRotation((-30, -30)), v2.ClampBoundingBoxes()],
    [v2.CenterCrop(40), v2.SanitizeBoundingBoxes(), v2.RandomRotation((40, 40))],
    [v2.Resize(20), v2.ConvertBoundingBoxFormat("XYXY"), v2.SanitizeBoundingBoxes(min_size=2)],
    [v2.SanitizeBoundingBoxes(min_area=251)],
]


@pytest.mark.parametrize("steps", FIXED, ids=pinfeed.recipe)
def test_fixed_steps_give_torchvisions(scene, steps):
    source, image = scene
    assert_same(ours(source, steps)[0], theirs(image, v2.Compose(steps)))


def test_an_odd_padding_moves_boxes_as_far_as_the_pixels(scene):
    """torchvision's CenterCrop pads by 9 of these 19 rows, and moves its boxes by 10."""
    source, image = scene
    wanted = theirs(image, v2.CenterCrop((HEIGHT + 19, WIDTH)))
    wanted["boxes"][:, 1::2] -= 1
    wanted["points"][..., 1] -= 1
    (got,) = ours(source, [v2.CenterCrop((HEIGHT + 19, WIDTH))])
    assert_same(got, wanted, levels=0)
    assert got["image"][:, 9].any() and not got["image"][:, 8].any() and got["boxes"][0, 1] == 9


def with_parameters(step, **parameters):
    step.make_params = lambda _: parameters
    return step


def test_random_crops_and_shifts_give_torchvisions_for_the_same_draws(scene):
    source, image = scene
    for got in ours(source, [v2.RandomResizedCrop(40)], 30, geometry=True):
        across, _, x, _, down, y = got["geometry"][:6].tolist()
        box = np.rint([-y / down, -x / across, 40 / down, 40 / across]).astype(int).tolist()
        crop = dict(zip(["top", "left", "height", "width"], box, strict=True))
        assert_same(got, theirs(image, with_parameters(v2.RandomResizedCrop(40), **crop)))
    for got in ours(source, [v2.RandomAffine(0, (0.4, 0.4))], 30, geometry=True):
        shift = got["geometry"][[2, 5]].tolist()
        step = with_parameters(v2.RandomAffine(0), angle=0, translate=shift, scale=1, shear=(0, 0))
        assert_same(got, theirs(image, step))
    for got in ours(source, [v2.RandomZoomOut((9, 99, 199), (2.5, 2.5), 1)], 30, geometry=True):
        left, top = map(int, got["geometry"][[2, 5]])
        padding = [left, top, int(2.5 * WIDTH) - WIDTH - left, int(2.5 * HEIGHT) - HEIGHT - top]
        step = with_parameters(v2.RandomZoomOut((9, 99, 199), p=1), padding=padding)
        assert_same(got, theirs(image, step))


def test_a_perspective_gives_torchvisions_for_the_same_corners(scene):
    """Points on the image's corners tell where they were drawn to."""
    _, image = scene
    corners = [[0, 0], [WIDTH - 1, 0], [WIDTH - 1, HEIGHT - 1], [0, HEIGHT - 1]]
    arrays = {"x": np.asarray(image), "boxes": BOXES, "points": POINTS, "corners": corners}
    source = pinfeed.Source({name: np.array([values]) for name, values in arrays.items()})
    kinds = {"boxes": "boxes", "points": "points", "corners": "points"}
    for got in ours(source, [v2.RandomPerspective(0.6, 1)], 30, outputs=kinds):
        ends = got["corners"].round()
        np.testing.assert_allclose(got["corners"], ends, atol=1e-3)
        coefficients = F._geometry._get_perspective_coeffs(corners, ends.astype(int).tolist())
        step = with_parameters(v2.RandomPerspective(p=1), coefficients=coefficients)
        wanted = theirs(image, step)
        np.testing.assert_allclose(got["boxes"], wanted["boxes"].numpy(), atol=1e-3)
        np.testing.assert_allclose(got["points"], wanted["points"].numpy(), atol=1e-3)


SQUARE = v2.Resize((24, 24))
SSD = [v2.RandomZoomOut(), v2.RandomIoUCrop(), v2.RandomHorizontalFlip()]
RANDOM = [
    [v2.RandomIoUCrop(), SQUARE],
    [v2.RandomIoUCrop(0.5, 0.9, 0.8, 1.6, [0.3, 0.6], 7), SQUARE],
    [v2.RandomZoomOut(), SQUARE],
    [v2.ScaleJitter((50, 70)), v2.CenterCrop(200)],
    [v2.RandomShortestSize([20, 40, 60], 80), v2.CenterCrop(200)],
    [*SSD, v2.SanitizeBoundingBoxes(), SQUARE],
]


@pytest.mark.parametrize("steps", RANDOM, ids=pinfeed.recipe)
def test_random_steps_move_boxes_as_often_and_as_far(scene, steps):
    source, image = scene
    got = [it["boxes"][: it["boxes_length"]] for it in ours(source, steps, 1500)]
    seed_everything()
    wanted = [theirs(image, v2.Compose(steps))["boxes"].numpy() for _ in got]

    def features(boxes):
        sums = boxes.astype("f8").sum(0)
        return np.floor(np.array([len(boxes), (boxes == 0).sum(), *sums]) * 2 + 0.123)

    assert least_p_value(got, wanted, features) > SIGNIFICANCE


@pytest.mark.parametrize(
    "step",
    [
        v2.RandomPhotometricDistort(),
        v2.RandomPhotometricDistort((0.3, 1), (1, 3), (0, 1), (0.1, 0.3), p=0.8),
        v2.RandomChannelPermutation(),
    ],
    ids=pinfeed.recipe,
)
def test_colours_are_distorted_as_often_and_as_far(copies, step):
    assert least_p_value(*both_samples(copies, step, 2000), looks) > SIGNIFICANCE


def test_a_fixed_distortion_is_one_of_torchvisions_twelve(scene):
    source, image = scene
    step = v2.RandomPhotometricDistort((1.2, 1.2), (1.6, 1.6), (0.4, 0.4), (0.1, 0.1), p=1)
    seed_everything()
    wanted = {np.asarray(step(image)).transpose(2, 0, 1).tobytes() for _ in range(200)}
    assert len(wanted) == 12
    assert {it["image"].tobytes() for it in ours(source, [step], 200)} == wanted


@pytest.mark.parametrize("steps", [*RANDOM, [v2.RandomPhotometricDistort()]], ids=pinfeed.recipe)
def test_the_printed_form_means_the_same(scene, steps):
    for printed, given in zip(
        *(ours(scene[0], it, 8) for it in (repr(v2.Compose(steps)), steps)), strict=True
    ):
        assert all(np.array_equal(printed[name], given[name]) for name in given)


@pytest.mark.parametrize("as_stored", [False, True])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_frames_its_object_in_every_orientation(tmp_path, orientation, as_stored):
    """An annotation of the stored size is in stored coordinates, where that differs."""
    stored = Image.new("L", (640, 400))
    stored.paste(255, (130, 60, 380, 250))
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    stored.save(tmp_path / "a.jpg", exif=exif, quality=95)
    with Image.open(tmp_path / "a.jpg") as photo:
        seen = stored if as_stored and orientation > 4 else ImageOps.exif_transpose(photo)
    box = np.array([seen.point(lambda level: level > 127).getbbox()], "f4")
    source = write_coco(tmp_path, [("a.jpg", seen.size, box, box[None, :, :2] + 30)])
    recipe = (
        "RandomZoomOut(), RandomResizedCrop(120, (0.4, 1)), RandomHorizontalFlip(), "
        "RandomVerticalFlip(), Pad((9, 2)), RandomCrop((100, 120)), Letterbox(64)"
    )
    with pinfeed.Loader(source.subset([0] * 60), transform=recipe, batch_size=60) as loader:
        batch = {name: np.array(field) for name, field in next(iter(loader)).items()}
    framed = 0
    for image, (moved,), ((point,),) in zip(
        batch["image"][:, 0], batch["boxes"], batch["keypoints"], strict=True
    ):
        if min(moved[2:] - moved[:2]) < 2:
            assert (image > 127).sum() < 2 * 64
            continue
        np.testing.assert_allclose(moved, Image.fromarray(image > 127).getbbox(), atol=1)
        assert not point[2] or (all(moved[:2] - 1 <= point[:2]) and all(point[:2] <= moved[2:] + 1))
        framed += 1
    assert framed > 30


def test_the_example_learns_to_find_shapes(tmp_path):
    example = Path(__file__).parents[2] / "examples/detect_shapes.py"
    command = [sys.executable, example, tmp_path / "shapes", "--device", "cpu"]
    last = subprocess.check_output(command, text=True, timeout=600).splitlines()[-1]
    found, shapes, claims = map(int, re.search(r"(\d+) of (\d+) shapes with (\d+)", last).groups())
    assert found > 0.8 * max(shapes, claims), last
