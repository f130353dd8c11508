import io
import pickle
import shutil
import tarfile

import numpy as np
import pytest
from support import CLASSES

import pinfeed
from pinfeed import Field, Scaling, Source

SERIES = np.arange(1000.0)


def values(source, field):
    return np.concatenate([np.array(batch[field]) for batch in pinfeed.Loader(source)])


def test_validation_takes_the_training_labels(photos, tmp_path):
    shutil.copytree(photos, tmp_path / "train")
    shutil.copytree(photos / CLASSES[2], tmp_path / "val" / CLASSES[2])
    validation = Source(tmp_path / "val")
    assert (validation.classes, validation.label(0)) == (CLASSES, 2)
    own = Source(tmp_path / "val", classes="own")
    assert (own.classes, own.label(0)) == (CLASSES[2:], 0)
    with pytest.raises(pinfeed.DataError, match="look like a dataset's splits"):
        Source(tmp_path)


def test_windows_are_split_by_time():
    windows = Source(SERIES, window=20)
    training, validation = windows.split(0.8, 0.2)
    assert values(validation, "y").tolist() == list(range(804, 1000))
    assert values(training, "x").max() < 804
    training, validation = windows.split(0.8, 0.2, by="sample")
    assert np.isin(values(validation, "y"), values(training, "x")).all()


def test_every_share_is_scaled_as_the_one_that_trains():
    rows = Source({"x": Field(SERIES, scaling=Scaling()), "row": SERIES})
    with pytest.raises(pinfeed.UsageError, match="training="):
        rows.split(0.2, 0.8)
    with pytest.raises(pinfeed.UsageError, match="no share 2"):
        rows.split(0.2, 0.8, training=2)
    for shares, trains in (rows.split(0.6, 0.2, 0.2), 0), (rows.split(0.2, 0.8, training=1), 1):
        seen = values(shares[trains], "row").astype("f8")
        for share in (*shares, pickle.loads(pickle.dumps(shares[0]))):
            expected = (values(share, "row") - seen.mean()) / seen.std()
            np.testing.assert_allclose(values(share, "x"), expected, atol=1e-5)


def test_a_late_range_is_told_what_to_fit_to():
    scaled = Field(SERIES, scaling=Scaling())
    with pytest.raises(pinfeed.UsageError, match="fit_end"):
        Source(scaled, begin=800)
    assert Source(scaled, begin=800, fit_end=800).scaling("x").offset == [399.5]


def test_the_members_of_a_shard_are_named(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for name in ("k.left.jpg", "k.right.jpg", "k.id"):
            member = tarfile.TarInfo(name)
            member.size = 1
            tar.addfile(member, io.BytesIO(b"7"))
    with pytest.raises(pinfeed.DataError, match="image_member"):
        Source(tmp_path / "a.tar")
    source = Source(tmp_path / "a.tar", image_member="right.jpg", label_member="id")
    assert (len(source), source.label(0)) == (1, 7)
