"""Boxes, as fields and as torchvision's targets."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from support import ROOT, epoch

import pinfeed

MANUAL = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/detection.md").read_text(), re.S | re.M)


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    """Image n is 100 x 60, and has the first n of two objects."""
    root = tmp_path_factory.mktemp("detection") / "coco"
    (root / "images").mkdir(parents=True)
    objects = [
        {"category_id": 90, "bbox": [0, 0, 10, 20], "iscrowd": 1, "keypoints": [5, 6, 2]},
        {"category_id": 3, "bbox": [20, 10, 40, 30], "iscrowd": 0, "keypoints": [50, 30, 1]},
    ]
    for number in range(3):
        Image.new("RGB", (100, 60)).save(root / "images" / f"{number}.jpg")
    contents = {
        "images": [
            {"id": n, "file_name": f"{n}.jpg", "width": 100, "height": 60} for n in range(3)
        ],
        "annotations": [{"image_id": n, **it} for n in range(3) for it in objects[:n]],
        "categories": [{"id": 3, "name": "car"}, {"id": 90, "name": "toothbrush"}],
    }
    (root / "instances.json").write_text(json.dumps(contents))
    return root


def annotated(coco, **options):
    return pinfeed.Loader(coco / "images", boxes=coco / "instances.json", **options)


def test_targets_come_with_the_view_that_the_boxes_follow(coco):
    pytest.importorskip("torch")
    views = {"small": "Resize((6, 10))", "large": "Resize((30, 50))"}
    outputs = {"boxes": pinfeed.Output(follows="large")}
    loader = annotated(coco, views=views, outputs=outputs, geometry=True)
    ((images, targets),) = loader.torch_detection()
    assert (images.shape[2:], targets[1]["boxes"].tolist()) == ((30, 50), [[0, 0, 5, 10]])
    assert targets[1]["geometry"][0] == 0.5


def test_a_class_for_the_whole_image_leaves_the_boxes_theirs(coco, tmp_path):
    (tmp_path / "m.csv").write_text("path,sky\n0.jpg,sun\n1.jpg,fog\n2.jpg,sun\n")

    def listed(**fields):
        options = {"root": coco / "images", "boxes": coco / "instances.json"}
        return pinfeed.Source(tmp_path / "m.csv", fields=fields, **options)

    with pytest.raises(pinfeed.UsageError, match="another name"):
        listed(label="sky")
    with pytest.raises(pinfeed.UsageError, match="another name"):
        listed().join(label=["sun", "fog", "sun"])
    source = listed(sky="sky:names")
    assert (source.classes, source.classes_of("sky")) == (["car", "toothbrush"], ["fog", "sun"])


def test_widths_and_heights_are_not_taken_for_corners(coco, tmp_path):
    (tmp_path / "m.csv").write_text("path,a,b,c,d\n0.jpg,20,10,5,5\n")
    options = {"transform": "RandomHorizontalFlip(1)"}
    with pytest.raises(pinfeed.DataError, match=r"0\.jpg: its box 20, 10, 5, 5 .* no width"):
        epoch(tmp_path / "m.csv", root=coco / "images", label_columns="2-5:boxes", **options)
    (tmp_path / "m.csv").write_text("Filename;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2\n0.jpg;20;10;25;15\n")
    for reading in (
        {"label_columns": "none", "fields": {"boxes": "2-5:boxes"}},
        {"boxes": tmp_path / "m.csv"},
    ):
        batch = epoch(tmp_path / "m.csv", root=coco / "images", **reading, **options)
        assert batch["boxes"].tolist() == [[[75, 10, 80, 15]]]


def test_a_yaml_file_is_said_to_be_no_source():
    with pytest.raises(pinfeed.UsageError, match="set boxes to this file"):
        pinfeed.Source("data.yaml")


def test_targets_are_torchvisions(coco):
    pytest.importorskip("torch")
    loader = annotated(coco, transform="Letterbox(50)", geometry=True)
    ((images, targets),) = loader.torch_detection()
    assert images.shape == (3, 3, 50, 50)
    assert targets[0]["boxes"].shape == (0, 4) and targets[1]["labels"].tolist() == [2]
    assert {key: value.tolist() for key, value in targets[2].items()} == {
        "boxes": [[0, 10, 5, 20], [10, 15, 30, 30]],
        "labels": [2, 1],
        "iscrowd": [True, False],
        "keypoints": [[[2.5, 13, 2]], [[25, 25, 1]]],
        "area": [50, 300],
        "index": 2,
        "geometry": [0.5, 0, 0, 0, 0.5, 10, 100, 60],
    }
    ((_, targets),) = loader.torch_detection(first_label=0)
    assert targets[2]["labels"].tolist() == [1, 0]


def test_an_arrays_targets_lack_padding_and_removed_boxes():
    pytest.importorskip("torch")
    arrays = {
        "image": np.zeros((1, 60, 100), "u1"),
        "boxes": np.array([[[0, 0, 10, 20], [20, 10, 60, 40], [0, 0, 0, 0]]]),
        "box_labels": np.array([[4, 5, -1]], "i1"),
    }
    recipe = "CenterCrop((60, 50)), SanitizeBoundingBoxes()"
    loader = pinfeed.Loader(arrays, transform=recipe, outputs={"boxes": "boxes"})
    ((_, (target,)),) = loader.torch_detection()
    assert (target["boxes"].tolist(), target["labels"].tolist()) == ([[0, 10, 35, 40]], [6])


@pytest.mark.parametrize("name, kind", [("boxes", "boxes"), ("keypoints", "points")])
def test_coordinates_do_not_stay_behind_unasked(name, kind):
    arrays = {
        "image": np.zeros((1, 9, 20), "u1"),
        name: np.array([[[1, 2, 3, 4]]])[..., : 4 if kind == "boxes" else 2],
    }
    with pytest.raises(pinfeed.UsageError, match=f"in outputs: {kind} to move"):
        pinfeed.Loader(arrays, transform="Pad(5)")
    for given, first in ((kind, 6), ("array", 1)):
        assert epoch(arrays, transform="Pad(5)", outputs={name: given})[name][0, 0, 0] == first


def test_a_tables_columns_are_several_points(tmp_path):
    np.save(tmp_path / "faces.npy", np.zeros((1, 9, 20), "u1"))
    (tmp_path / "eyes.csv").write_text("left_x,left_y,right_x,right_y\n3,4,12,5\n")
    options = {"labels": tmp_path / "eyes.csv", "outputs": {"y": "points"}}
    batch = epoch(tmp_path / "faces.npy", transform="Pad((1, 10))", **options)
    assert batch["y"].tolist() == [[4, 14, 13, 15]]


def test_targets_need_boxes(photos):
    with pytest.raises(pinfeed.UsageError, match="give the source boxes="):
        pinfeed.Loader(photos, transform="CenterCrop(9)").torch_detection()


def test_torchvisions_objects_mean_what_their_text_does(coco):
    v2 = pytest.importorskip("torchvision.transforms.v2")
    tv_tensors = pytest.importorskip("torchvision.tv_tensors")
    steps = [
        v2.RandomPhotometricDistort(p=0.9),
        v2.RandomZoomOut({tv_tensors.Image: (9, 8, 7), "others": 0}, (1, 2), 0.8),
        v2.RandomIoUCrop(sampler_options=[0.1, 0.3]),
        v2.ScaleJitter((40, 30)),
        v2.RandomShortestSize([20, 24], 30),
        v2.ConvertBoundingBoxFormat(tv_tensors.BoundingBoxFormat.XYXY),
        v2.SanitizeBoundingBoxes(2, labels_getter=lambda sample: sample[1]["labels"]),
    ]
    text = (
        "RandomPhotometricDistort(p=0.9), RandomZoomOut((9, 8, 7), (1, 2), 0.8), "
        "RandomIoUCrop(sampler_options=[0.1, 0.3]), ScaleJitter((40, 30)), "
        "RandomShortestSize([20, 24], 30), SanitizeBoundingBoxes(2)"
    )
    source = pinfeed.Source(coco / "images", boxes=coco / "instances.json").subset([2] * 9)
    given, typed = (epoch(source, transform=[it, "PadToSize(30)"]) for it in (steps, text))
    assert all(np.array_equal(given[name], typed[name]) for name in typed)


@pytest.mark.parametrize("code", MANUAL, ids=range(len(MANUAL)))
def test_the_manuals_code_runs(code, coco, monkeypatch):
    if "torch" in code:
        pytest.importorskip("torch")
    monkeypatch.chdir(coco.parent)
    exec(code, {})
