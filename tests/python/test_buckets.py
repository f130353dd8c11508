"""Batches by aspect ratio."""

import pickle

import numpy as np
import pytest
from PIL import Image
from support import COUNT, order

import pinfeed

SIZES = [(32, 32), (24, 40), (40, 24)]
USUAL = {"buckets": SIZES, "batch_size": 4, "shuffle": True}


def as_pillow_covers(path, height, width):
    with Image.open(path) as image:
        scale = max(width / image.width, height / image.height)
        size = int(image.width * scale + 0.5), int(image.height * scale + 0.5)
        left, top = (size[0] - width) // 2, (size[1] - height) // 2
        resized = image.resize(size, Image.Resampling.LANCZOS)
    return np.asarray(resized)[top : top + height, left : left + width]


def test_each_batch_has_its_buckets_shape_and_pillows_pixels(photos, masks):
    paths = sorted(photos.glob("*/*"))
    loader = pinfeed.Loader(
        photos, masks=masks, transform="Bucket(lanczos)", layout="nhwc", **USUAL
    )
    seen = dict.fromkeys(SIZES, 0)
    for batch in loader:
        images, size = batch["image"].numpy(), batch["image"].shape[1:3]
        seen[size] += batch.count
        for image, mask, index in zip(images, batch["mask"].numpy(), order([batch]), strict=True):
            assert np.abs(image - as_pillow_covers(paths[index], *size).astype(int)).max() <= 2
            assert np.array_equal(mask, np.full(size, index + 1))
    assert seen == loader.buckets
    assert sum(seen.values()) == COUNT
    assert min(seen.values()) > 0


@pytest.mark.parametrize(
    "more", [{}, {"micro_batch": 3}, {"drop_last": True}, {"world": 4, "rank": 3}]
)
def test_its_length_is_known_before_the_first_batch(photos, more):
    loader = pinfeed.Loader(photos, **USUAL, **more)
    length = len(loader)
    assert sum(1 for _ in loader) == length == len(loader)


def test_a_state_resumes_in_a_loader_that_is_pickled_first(photos):
    unbroken, resumed = (pinfeed.Loader(photos, **USUAL) for _ in range(2))
    batches = iter(unbroken)
    for _ in range(3):
        next(batches)
    state = unbroken.state_dict()
    resumed.load_state_dict(state)
    assert order(pickle.loads(pickle.dumps(resumed))) == order(batches)
    with pytest.raises(pinfeed.DataError, match="its batch_size of 4"):
        pinfeed.Loader(photos, **USUAL | {"batch_size": 5}).load_state_dict(state)


def test_torch_gets_each_shape(photos):
    pytest.importorskip("torch")
    arrays = [np.array(batch["image"]) for batch in pinfeed.Loader(photos, **USUAL)]
    for array, (images, _) in zip(arrays, pinfeed.Loader(photos, **USUAL).torch(), strict=True):
        assert np.array_equal(images.numpy(), array)


def test_pairs_boxes_and_captions_follow(tmp_path):
    """Each image is black, with a white box."""
    for folder in ("images", "large", "labels"):
        (tmp_path / folder).mkdir()
    for number, (width, height) in enumerate([(80, 40), (40, 96), (56, 48), (96, 40)]):
        image = Image.new("L", (width, height))
        image.paste(255, (width // 4, height // 4, width // 2, height // 2))
        image.save(tmp_path / f"images/{number}.png")
        image.resize((2 * width, 2 * height), 0).save(tmp_path / f"large/{number}.png")
        (tmp_path / f"images/{number}.txt").write_text(f"photo {number}")
        (tmp_path / f"labels/{number}.txt").write_text("0 0.375 0.375 0.25 0.25")
    loader = pinfeed.Loader(
        tmp_path / "images",
        pairs={"large": tmp_path / "large"},
        boxes=tmp_path / "labels",
        fields={"caption": "txt"},
        transform="Bucket(random_crop=True), RandomHorizontalFlip()",
        **USUAL,
    )
    shapes = set()
    for batch in loader:
        shapes.add(batch["image"].shape[2:])
        assert batch["caption"] == [f"photo {index}" for index in order([batch])]
        for name, scale in ("image", 1), ("large", 2):
            for pixels, boxes in zip(batch[name].numpy(), batch["boxes"].numpy(), strict=True):
                white = Image.fromarray(pixels[0] > 127).getbbox()
                assert np.abs(np.divide(white, scale) - boxes[0]).max() <= 1
    assert shapes == set(SIZES)


def test_a_side_gives_sizes_of_its_area(photos):
    buckets = pinfeed.Loader(photos, buckets=64).buckets
    assert {(64, 64), (32, 128), (72, 56)} < buckets.keys()
    assert pinfeed.Loader(photos, transform="Resize((4, 4))").buckets == {}
    with pytest.raises(pinfeed.UsageError, match=r"is not a side, such as 512, or a list"):
        pinfeed.Loader(photos, buckets=(64, 64))
