"""Boxes, masks, pairs, captions, views and buckets at once, under every EXIF orientation."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image

import pinfeed

COUNT, BAD = 16, {3, 6}
# For each orientation from 2, what stores an upright image so that it is turned back.
STORING = (0, 3, 1, 5, 2, 6, 4)
OPTIONS = {
    "buckets": [(32, 48), (48, 32)],
    "views": {
        "large": "Bucket(random_crop=True), RandomHorizontalFlip()",
        "small": "RandomResizedCrop(8)",
    },
    "batch_size": 3,
    "shuffle": True,
    "on_error": "replace",
    "max_bad_share": 0.9,
    "on_bad_sample": repr,
}


def save(pixels, path, number):
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[274] = 1 + number % 8
    path.parent.mkdir(exist_ok=True)
    (image.transpose(STORING[number % 8 - 1]) if number % 8 else image).save(path, exif=exif)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A sample's blue is its number, and its object is red."""
    root, rows = tmp_path_factory.mktemp("together"), ["path,xmin,ymin,xmax,ymax"]
    for n in range(COUNT):
        pixels = np.full((64, 90, 3) if n % 3 else (90, 64, 3), (0, 0, n), "u1")
        pixels[20:50, 10 + n : 40, 0] = 255
        rows.append(f"{n}.png,{10 + n},20,40,50")
        save(pixels, root / f"images/{n}.png", n)
        save(pixels.repeat(2, 0).repeat(2, 1), root / f"sharp/{n}.png", n)
        save(pixels[..., 0] // 255, root / f"masks/{n}.png", n)
        (root / f"images/{n}.json").write_text(json.dumps({"caption": "é" * n}))
    (root / "boxes.csv").write_text("\n".join(rows))
    (root / "images/3.png").write_text("broken")
    (root / "sharp/6.png").write_text("broken")
    whole = pinfeed.Source(
        root / "images",
        boxes=root / "boxes.csv",
        masks=root / "masks",
        pairs={"sharp": root / "sharp"},
        fields={"caption": "json.caption"},
    )
    return pickle.loads(pickle.dumps(pinfeed.concat(*whole.split(0.4, 0.6))))


def bounds(inside):
    rows, columns = np.nonzero(inside)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def checked(batch):
    """Each sample's number, and then its bytes."""
    fields, samples = {name: np.array(values) for name, values in batch.items()}, []
    for row, caption in enumerate(batch["caption"]):
        large, small, sharp = (fields[name][row] for name in ("large", "small", "sharp"))
        assert {*np.unique(large[2]), *np.unique(small[2]), *np.unique(sharp[2])} == {len(caption)}
        for found in (
            bounds(large[0] > 127),
            bounds(sharp[0] > 127) / 2,
            bounds(fields["mask"][row]),
        ):
            np.testing.assert_allclose(found, fields["boxes"][row, 0], atol=1)
        samples.append((len(caption), large.tobytes(), small.tobytes(), sharp.tobytes()))
    return samples


def samples_of(batches):
    return [sample for batch in batches for sample in checked(batch)]


def test_every_output_is_its_samples_own_however_it_is_loaded(source):
    expected = sorted(samples_of(pinfeed.Loader(source, **OPTIONS, threads=1)))
    assert (len(expected), {it[0] for it in expected}) == (COUNT, set(range(COUNT)) - BAD)
    shared = {"world": 3, "tail": "exact", "micro_batch": 2, "cache": 1 << 22}
    ranks = [pinfeed.Loader(source, **OPTIONS, **shared, rank=rank) for rank in range(3)]
    assert sorted(it for rank in ranks for it in samples_of(rank)) == expected

    first, second = (pinfeed.Loader(source, **OPTIONS, micro_batch=2) for _ in range(2))
    head = checked(next(iter(first)))
    second.load_state_dict(first.state_dict())
    assert sorted(head + samples_of(second)) == expected
