"""The samples of shards against WebDataset's."""

import numpy as np
import pytest
import webdataset
from oracle import dump

IMAGES = ["png", "input.png", "left.ppm", "view1.png"]
LABELS = [None, "cls", "class", "cls2", "output.cls"]
OTHERS = {"json": {"label": 3}, "txt": "a caption", "npy": np.zeros(2)}


def write_shards(folder, random, images, label, others):
    keys = random.choice(["{:04}", "part{0}/{0:04}", "v1.0/n{0}/x"])
    for shard in range(2):
        with webdataset.TarWriter(str(folder / f"s-{shard}.tar")) as writer:
            for number in random.permutation(5):
                sample = {"__key__": keys.format(number), **others}
                for image in images:
                    sample[image] = np.full((2, 2, 3), random.integers(256), "u1")
                if label:
                    sample[label] = int(random.integers(10))
                writer.write(sample)


@pytest.mark.parametrize("seed", range(40))
def test_samples(tmp_path, seed):
    random = np.random.default_rng(seed)
    images = random.choice(IMAGES, random.integers(1, 4), replace=False).tolist()
    label = LABELS[seed % len(LABELS)]
    # With no further member at all, such a shard is a tar of class folders.
    names = random.choice(list(OTHERS), random.integers(label is None, 3), replace=False)
    write_shards(tmp_path, random, images, label, {name: OTHERS[name] for name in names})

    pattern = str(tmp_path / "s-{0..1}.tar")
    theirs = list(webdataset.WebDataset(pattern, shardshuffle=False).decode("rgb8"))
    naming = ["--image-member", images[0]] if len(images) > 1 else []
    ours = dump(pattern, "CenterCrop(1)", *naming)
    paths = [f"{sample['__url__']}:{sample['__key__']}.{images[0]}" for sample in theirs]
    assert [sample["path"] for sample in ours.samples] == paths
    assert ours.images[:, 0, 0, 0].tolist() == [sample[images[0]][0, 0, 0] for sample in theirs]
    if label:
        assert ours.labels.tolist() == [int(sample[label]) for sample in theirs]
    else:
        assert ours.labels is None
