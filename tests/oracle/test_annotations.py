"""Boxes and keypoints against pycocotools and torchvision's VOCDetection."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from torchvision.datasets import VOCDetection

import pinfeed

WIDTH, HEIGHT, COUNT = 64, 48, 30
NAMES = ["person", "traffic light", "café", "a&b", "dog"]

pytestmark = pytest.mark.filterwarnings("ignore:.*no area")


def objects_of(source):
    """For each sample in order, its fields with the padding cut off."""
    with pinfeed.Loader(source, batch_size=1, device="cpu") as loader:
        for batch in loader:
            fields = {name: np.array(batch[name].numpy()[0]) for name in batch if name != "image"}
            count = fields.pop("boxes_length")
            yield {name: rows[:count] for name, rows in fields.items() if rows.ndim}


def save_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (WIDTH, HEIGHT)).save(path)


def draw_coco(random):
    ids = random.choice(600_000, COUNT, replace=False).tolist()
    size = {"width": WIDTH, "height": HEIGHT}
    categories = random.choice(90, len(NAMES), replace=False).tolist()
    annotations = [
        {
            "segmentation": [random.uniform(0, 40, 12).tolist()],
            "keypoints": (random.integers(1, 40, (3, 3)) % [40, 40, 3]).ravel().tolist(),
            "iscrowd": int(random.random() < 0.1),
            "image_id": int(random.choice(ids)),
            "bbox": random.uniform(0, 24, 4).round(random.integers(0, 17)).tolist(),
            "category_id": int(random.choice(categories)),
            "id": number,
        }
        for number in range(3 * COUNT)
    ]
    return {
        "images": [{"id": it, "file_name": f"{it:012}.jpg", **size} for it in ids],
        "annotations": annotations,
        "categories": [{"id": it, "name": n} for it, n in zip(categories, NAMES, strict=True)],
    }


@pytest.mark.parametrize("seed", range(10))
def test_coco(tmp_path, seed):
    whole, path = draw_coco(np.random.default_rng(seed)), tmp_path / "instances.json"
    path.write_text(json.dumps(whole, indent=seed % 2 or None, sort_keys=seed % 3 == 0))
    for image in whole["images"]:
        save_image(tmp_path / "train2017" / image["file_name"])

    coco, source = COCO(path), pinfeed.Source(tmp_path / "train2017", boxes=path)
    assert source.class_ids == sorted(coco.getCatIds())
    assert source.classes == [it["name"] for it in coco.loadCats(source.class_ids)]
    ids = [source.sample_id(index) for index in range(len(source))]
    assert ids == sorted(coco.imgs)  # CocoDetection's order
    for image, ours in zip(ids, objects_of(source), strict=True):
        theirs = [it for it in coco.loadAnns(coco.getAnnIds(image)) if min(it["bbox"][2:]) > 0]
        boxes = np.reshape([it["bbox"] for it in theirs], (-1, 2, 2)).cumsum(1).reshape(-1, 4)
        points = np.reshape([it["keypoints"] for it in theirs], (-1, 3, 3))
        np.testing.assert_array_equal(ours["boxes"], boxes.astype("f4"))
        np.testing.assert_array_equal(ours["keypoints"], points * (points[..., 2:] > 0))
        assert ours["box_crowd"].tolist() == [it["iscrowd"] for it in theirs]
        labels = [source.class_ids[label] for label in ours["box_labels"]]
        assert labels == [it["category_id"] for it in theirs]


def draw_voc_object(random, tag="object"):
    corners = random.integers(1, 24, (2, 2)).cumsum(0).ravel()
    sides = zip(["xmin", "ymin", "xmax", "ymax"], corners, strict=True)
    box = "".join(f"<{side}>{value}</{side}>" for side, value in random.permutation([*sides]))
    part = draw_voc_object(random, "part") if tag == "object" and random.random() < 0.3 else ""
    name = random.choice(NAMES).replace("&", "&amp;")
    members = f"<name>{name}</name><difficult>{random.integers(2)}</difficult>"
    return f"\n\t<{tag}>{members}<bndbox>{box}</bndbox>{part}</{tag}>"


@pytest.mark.parametrize("seed", range(5))
def test_voc(tmp_path, seed):
    random, root = np.random.default_rng(seed), tmp_path / "VOCdevkit/VOC2012"
    stems = [f"2008_{number:06}" for number in range(COUNT)]
    for folder in ("Annotations", "ImageSets/Main"):
        (root / folder).mkdir(parents=True)
    for stem in stems:
        save_image(root / f"JPEGImages/{stem}.jpg")
        objects = "".join(draw_voc_object(random) for _ in range(random.integers(5)))
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        (root / f"Annotations/{stem}.xml").write_text(f"<annotation>{size}{objects}</annotation>")
    listed = root / "ImageSets/Main/val.txt"
    listed.write_text("".join(f"{stem}\n" for stem in random.permutation(stems)[:10]))

    source = pinfeed.Source(listed, root=root / "JPEGImages", boxes=root / "Annotations")
    assert source.classes == sorted(NAMES)
    dataset = VOCDetection(tmp_path, image_set="val")
    for (_, target), ours in zip(dataset, objects_of(source), strict=True):
        theirs = target["annotation"]["object"]
        sides = ("xmin", "ymin", "xmax", "ymax")
        assert ours["boxes"].tolist() == [[int(it["bndbox"][s]) for s in sides] for it in theirs]
        assert [source.classes[it] for it in ours["box_labels"]] == [it["name"] for it in theirs]
        assert ours["box_crowd"].tolist() == [int(it["difficult"]) for it in theirs]
