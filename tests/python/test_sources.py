import gc
import os
import shutil
import tarfile
import weakref

import numpy as np
import pytest
from support import CLASSES, COUNT, RECIPE, assert_same, epoch, joined, numbered, order

import pinfeed
from pinfeed import Field, Scaling, Source


def paths(source):
    return [source.path(index) for index in range(len(source))]


def test_a_folder(photos):
    source = Source(photos)
    assert paths(source) == sorted(map(str, photos.glob("*/*")))
    assert (source.classes, source.label(0), source.label(np.int64(29))) == (CLASSES, 0, 2)
    with pytest.raises(IndexError):
        source.path(COUNT)
    with pytest.raises(pinfeed.UsageError, match="masks: give that to the Source"):
        pinfeed.Loader(source, masks="masks")


def test_a_tilde_is_the_home_folder(photos, masks, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.parent))
    np.save(tmp_path / "x.npy", numbered())
    assert paths(Source(f"~/{photos.name}", masks=f"~/{masks.name}")) == paths(Source(photos))
    assert len(Source({"x": f"~/{tmp_path.name}/x.npy"})) == 40


def test_names_that_are_not_utf8_lead_back_to_their_files(photos, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    shutil.copytree(photos / "cat", tmp_path / name)
    source = Source(tmp_path)
    assert source.classes == [name]
    assert paths(source) == sorted(map(str, tmp_path.glob("*/*")))


def test_a_sources_warning_is_pythons(photos, tmp_path):
    shutil.copytree(photos / "cat", tmp_path / "cat")
    (tmp_path / "cat" / "gone.jpg").symlink_to("nowhere")
    with pytest.warns(pinfeed.LoaderWarning, match="leads nowhere"):
        Source(tmp_path)


def test_a_depth_of_zero_allows_no_subfolders(photos, tmp_path):
    shutil.copytree(photos / "cat", tmp_path / "cat" / "nested")
    assert len(Source(tmp_path)) == 10
    with pytest.raises(pinfeed.Error, match="max_depth"):
        Source(tmp_path, max_depth=0)


def test_a_manifest_gives_the_folders_batches(photos, tmp_path):
    rows = [f"{it.parent.name},{it.relative_to(photos)}\n" for it in sorted(photos.glob("*/*"))]
    (tmp_path / "list.csv").write_text("kind,where\n" + "".join(rows), "utf-8")
    source = Source(tmp_path / "list.csv", root=photos, path_column=2, label_columns=["kind"])
    assert_same(epoch(source, transform=RECIPE), epoch(photos, transform=RECIPE))


def test_tar_shards_give_the_folders_batches(photos, tmp_path):
    for number, name in enumerate(CLASSES):
        with tarfile.open(tmp_path / f"part-{number}.tar", "w") as tar:
            tar.add(photos / name, name)
    shards = tmp_path / "part-{0..2}.tar"
    assert_same(epoch(shards, transform=RECIPE), epoch(photos, transform=RECIPE))


def test_masks(photos, masks):
    fields = epoch(photos, masks=masks, transform="CenterCrop(90)", mask_fill=0, mask_dtype="u8")
    assert (fields["mask"].shape, fields["mask"].dtype) == ((COUNT, 90, 90), np.uint8)
    assert fields["mask"][:, 45, 45].tolist() == list(range(1, COUNT + 1))
    assert not fields["mask"][:, 0, 0].any()


def test_composing(photos):
    source = Source(photos)
    assert paths(source.subset([3, 3, 0])) == [source.path(index) for index in (3, 3, 0)]
    assert paths(source.subset(np.arange(COUNT, dtype="u1")[::-2])) == paths(source)[::-2]
    parts = source.split(0.7, 0.2, 0.1, stratify=True, seed=4)
    assert [len(part) for part in parts] == [21, 6, 3]
    assert sorted(paths(pinfeed.concat(*parts))) == paths(source)
    assert paths(source.split(0.7, stratify=True, seed=4)[0]) == paths(parts[0])
    assert len(order(pinfeed.Loader(pinfeed.concat(photos, parts[2]), transform=RECIPE))) == 33
    for indices in ([True, False], [0.5], 3):
        with pytest.raises(TypeError, match="indices"):
            source.subset(indices)
    with pytest.raises(pinfeed.UsageError, match="30"):
        source.subset([COUNT])
    for shares in ((), (80, 20), (0.5, 0), (float("nan"),)):
        with pytest.raises(pinfeed.UsageError, match="shares"):
            source.split(*shares)
    for function, listed in ((source.split, [0.5, 0.5]), (pinfeed.concat, parts)):
        with pytest.raises(TypeError, match="as an argument"):
            function(listed)


@pytest.mark.parametrize("dtype", "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 ?".split())
def test_arrays_of_any_type_and_stride(dtype):
    whole = np.random.default_rng(0).integers(3, size=(9, 6, 5)).astype(dtype)
    for view in (whole, whole[::-2, 1:, ::2], whole.T, np.broadcast_to(whole[0], (4, 6, 5))):
        batch = next(iter(pinfeed.Loader(view, dtype=view.dtype)))
        np.testing.assert_array_equal(batch["x"].numpy(), view, strict=True)
        np.testing.assert_array_equal(np.from_dlpack(batch["x"]), view, strict=True)


def test_an_array_is_not_copied():
    rows = numbered()
    source = Source(rows)
    rows[3] = -1
    assert (epoch(source)["x"] == rows).all()


def test_an_array_lives_as_long_as_it_is_read_and_no_longer():
    rows = numbered()
    alive = weakref.ref(rows)
    loader = pinfeed.Loader(pinfeed.concat(Source(rows).subset([5, 1])))
    del rows
    gc.collect()
    assert alive() is not None
    assert joined(loader)["x"][:, 0].tolist() == [5, 1]
    del loader
    assert alive() is None


def test_a_pair_is_samples_and_labels():
    labels = np.arange(40, dtype="u1") % 3
    with pinfeed.Loader((numbered(), labels)) as loader:
        assert loader.classes == ["0", "1", "2"]
        np.testing.assert_array_equal(joined(loader)["y"], labels.astype("i8"), strict=True)


def test_windows():
    series = np.arange(3 * 50, dtype="f4").reshape(3, 50)
    fields = epoch(series, window=8, horizon=2, time_axis=1, stride=3, end=40)
    steps = range(9, 40, 3)
    assert (fields["x"] == [series[:, step - 9 : step - 1] for step in steps]).all()
    assert (fields["y"] == [series[:, step] for step in steps]).all()
    fields = epoch({"past": series.T, "now": series[0]}, window=4, horizon=0)
    assert (fields["past"][:, -1, 0] == fields["now"]).all()


def test_scaling_is_fitted_and_passed_on(tmp_path):
    table = np.random.default_rng(0).normal([0, 50], [1, 9], size=(60, 2))
    table[55, 0] = np.nan
    np.save(tmp_path / "table.npy", table)
    train = Source(Field(table, scaling=Scaling(axes=[-1])), end=50)
    fitted = train.scaling("x")
    np.testing.assert_allclose(fitted.offset, table[:50].mean(axis=0))
    test = Source({"x": Field(tmp_path / "table.npy", scaling=fitted, nan_value=0)}, begin=50)
    expected = np.nan_to_num((table[50:] - fitted.offset) / table[:50].std(axis=0))
    np.testing.assert_allclose(epoch(test)["x"], expected, rtol=1e-5)
    assert train.scaling("y") is None


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (np.array(["a", "b"]), {}, "not numbers"),
        (object(), {}, "not a path or an array"),
        ([np.zeros(4), np.ones(4)], {}, r"a tuple \(x, y\)"),
        (np.ma.masked_equal([1, 2], 2), {}, "masked values"),
        (np.zeros(4), {"labels": np.zeros(4)}, r"labels: .* \(x, y\)"),
        (np.zeros(4), {"window": 2, "horizon": -1}, "horizon: -1 is negative"),
        (np.zeros(4, ">f4"), {}, "byte order"),
        (np.zeros((0, 3)), {}, "x: its shape is"),
        (np.zeros((1,) * 9), {}, "from 1 to 8"),
        ((np.zeros(4), np.zeros(5)), {}, "disagree"),
        ((np.zeros(4),) * 3, {}, "dict"),
        ({}, {}, "no arrays"),
        (np.zeros(4), {"masks": "m"}, "masks: .* a path"),
        (np.zeros((4, 4)), {"time_axis": 1}, "needs a window"),
        (Field(np.zeros(4), scaling=Scaling(axes=1)), {}, "no axis 1"),
        (Field(np.zeros(4), scaling=Scaling(offset=[1, 2], spread=[1])), {}, "same size"),
    ],
)
def test_bad_arrays_are_explained(data, options, words):
    with pytest.raises((TypeError, pinfeed.Error), match=words):
        Source(data, **options)


def test_mixing(photos):
    options = {"batch_size": 10, "shuffle": True}
    pairs = epoch(photos, transform=f"{RECIPE}, MixUp()", **options)
    soft = epoch(photos, transform=f"{RECIPE}, MixUp(num_classes=3)", **options)
    weight, one_hot = pairs["mix_weight"][:, None], np.eye(3)
    expected = weight * one_hot[pairs["label"]] + (1 - weight) * one_hot[pairs["mixed_label"]]
    np.testing.assert_allclose(soft["label"], expected, atol=1e-6)
