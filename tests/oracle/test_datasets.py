"""Hugging Face's datasets, Arrow's tables and pandas' columns as sources."""

import gc
import os
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

import pinfeed

os.environ["HF_HUB_OFFLINE"] = os.environ["HF_DATASETS_OFFLINE"] = "1"
import datasets

COUNT = 24
RECIPE = "RandomResizedCrop(24), RandomHorizontalFlip(), Normalize(imagenet)"
DOCS = Path(__file__).resolve().parents[2] / "docs"

pytestmark = pytest.mark.filterwarnings("error::pinfeed.LoaderWarning")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for number in range(COUNT):
        image = Image.fromarray(random.integers(256, size=(40, 30 + number, 3), dtype="u1"))
        exif = Image.Exif()
        exif[274] = 1 + number % 8
        (root / "abc"[number % 3]).mkdir(exist_ok=True)
        image.save(root / "abc"[number % 3] / f"{number:02}.jpg", exif=exif)
    return sorted(root.glob("*/*"))


@pytest.fixture(scope="module")
def dataset(paths, tmp_path_factory):
    """Mapped from the disk, in several chunks. Every third image is only a path."""
    columns = {
        "image": [
            {"bytes": it.read_bytes() if n % 3 else None, "path": it.name if n % 3 else str(it)}
            for n, it in enumerate(paths)
        ],
        "label": ["abc".index(it.parent.name) for it in paths],
        "text": [f"photo «{n}»" for n in range(COUNT)],
        "score": [n / 4 for n in range(COUNT)],
        "vector": [[n, -n] for n in range(COUNT)],
        "style": [n % 3 - 1 for n in range(COUNT)],
        "tags": [[n % 2, 2][: n % 3] for n in range(COUNT)],
    }
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=list("abc")),
        "text": datasets.Value("string"),
        "score": datasets.Value("float32"),
        "vector": datasets.Sequence(datasets.Value("int32")),
        "style": datasets.ClassLabel(names=["oil", "ink"]),
        "tags": datasets.Sequence(datasets.ClassLabel(names=["z", "y", "x"])),
    }
    folder = tmp_path_factory.mktemp("dataset")
    datasets.Dataset.from_dict(columns, datasets.Features(features)).save_to_disk(
        folder, num_shards=3
    )
    return datasets.load_from_disk(folder)


def epoch(source, **options):
    batch = next(iter(pinfeed.Loader(source, **options)))
    return {name: np.array(values) for name, values in batch.items()}


def test_a_dataset_gives_the_batches_of_its_folder_and_resumes(dataset, paths):
    options = {"transform": RECIPE, "shuffle": True, "batch_size": 5}
    ours, folder = (
        pinfeed.Loader(dataset, **options),
        pinfeed.Loader(paths[0].parents[1], **options),
    )
    assert ours.classes == folder.classes
    for number, (a, b) in enumerate(zip(ours, folder, strict=True)):
        for name in b:
            np.testing.assert_array_equal(a[name], b[name])
        if number == 1:
            state = ours.state_dict()
        if number == 2:
            third = np.array(a["image"])
    resumed = pinfeed.Loader(pickle.loads(pickle.dumps(ours.source)), **options)
    resumed.load_state_dict(state)
    np.testing.assert_array_equal(next(iter(resumed))["image"], third)


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it,
        lambda it: it.select(range(5, 20)),
        lambda it: it.select([7, 3, 3, 22]),
        lambda it: it.shuffle(1).filter(lambda row: row["score"] > 2),
        lambda it: it.train_test_split(0.3, seed=0)["test"].rename_column("image", "photo"),
        lambda it: datasets.concatenate_datasets([it.shuffle(2), it.select([1])]).with_format("np"),
    ],
)
def test_each_row_is_the_datasets_own(dataset, change):
    changed = change(dataset)
    source = pinfeed.Source(changed)
    batch = epoch(source, transform="Resize((8, 8), nearest)", layout="nhwc")
    assert (source.classes_of("tags"), source.classes_of("style")) == (list("zyx"), ["oil", "ink"])
    assert len(batch["index"]) == len(changed)
    for number, row in enumerate(changed.with_format(None)):
        image = row.pop("image", None) or row.pop("photo")
        np.testing.assert_array_equal(
            batch["image"][number], image.resize((8, 8), Image.Resampling.NEAREST)
        )
        row["tags"] = [tag in row["tags"] for tag in range(3)]
        assert {name: batch[name][number].tolist() for name in row} == row


def test_the_images_are_not_copied_and_outlive_the_table(paths):
    files = [it.read_bytes() for it in paths] * 200
    table = pa.table({"jpg": pa.chunked_array([files[:99], [], files[99:]], pa.large_binary())})
    before = pa.total_allocated_bytes()
    source = pinfeed.Source(table.slice(3))
    assert pa.total_allocated_bytes() - before < sum(map(len, files)) / 100
    items = pinfeed.plan(source, transform=RECIPE).items
    assert next(it.bytes for it in items if it.name == "source") < sum(map(len, files)) / 10
    del table
    gc.collect()
    expected = epoch(pinfeed.Source.from_images(paths[3:7]), transform=RECIPE)
    np.testing.assert_array_equal(
        epoch(source, transform=RECIPE, batch_size=4)["image"], expected["image"]
    )


def test_columns_are_chosen_by_the_options_of_a_manifest(paths):
    grey = [Image.open(it).getchannel("R") for it in paths[:1] * 2]
    names = [it.name for it in paths[:1] * 2]
    columns = {"file_name": names, "annotation": grey, "kind": ["b", "a"], "u": [1, 2], "w": [3, 4]}
    dataset = datasets.Dataset.from_dict(columns | {"words": [["p"], ["q", "p"]], "to": names})
    options = {"root": paths[0].parent, "path_column": "file_name"}
    with pytest.warns(pinfeed.LoaderWarning, match="left out the columns annotation, words"):
        pinfeed.Source(dataset, **options)
    batch = epoch(
        dataset.select([0, 0]),
        **options,
        label_columns="kind",
        classes="own",
        mask_column="annotation",
        pairs={"again": "to"},
        fields={"both": "u,w:f32", "words": "words:tags"},
        transform="RandomCrop(8)",
    )
    np.testing.assert_array_equal(batch["again"], batch["image"])
    np.testing.assert_array_equal(batch["mask"], batch["image"][:, 0])
    assert [batch[it][0].tolist() for it in ("label", "both", "words")] == [1, [1, 3], [1]]


def test_a_split_that_lacks_a_class_never_gets_other_labels(paths):
    def labels(source, name="label"):
        return epoch(source, transform=RECIPE)[name].tolist()

    names, rows = ["a", "b", "c"], {"path": [str(it) for it in paths[:2]], "label": ["c", "a"]}
    for part in (datasets.Dataset.from_dict(rows), pa.table(rows)):
        for options in ({}, {"fields": {"label": "label"}}, {"label_columns": "label:names"}):
            with pytest.raises(pinfeed.UsageError, match=r"the same classes=\[...\]"):
                pinfeed.Source(part, **options)
            assert labels(pinfeed.Source(part, **options, classes=names)) == [2, 0]
            assert labels(pinfeed.Source(part, **options, classes="own")) == [1, 0]
        with pytest.raises(pinfeed.UsageError, match=r'join\(t=pinfeed.Column\(values, "tags"'):
            pinfeed.Source(part, fields={"t": "label:tags"}, classes=names)
        with pytest.raises(pinfeed.DataError, match='class "c", which its list lacks'):
            pinfeed.Source(part, classes=names[:2])
    encoded = datasets.Dataset.from_dict(rows).class_encode_column("label")
    source = pinfeed.Source(encoded, classes=names)
    assert labels(source) == [2, 0]
    tagged = source.join(t=pinfeed.Column(datasets.Dataset.from_dict(rows)["label"], "tags", names))
    assert labels(tagged, "t") == [[0, 0, 1], [1, 0, 0]]

    frame = pd.DataFrame({"path": paths[:3], "kind": names})
    part = frame[1:]
    with pytest.raises(pinfeed.UsageError, match="only some of a table's rows"):
        pinfeed.Source.from_images(part.path, label=part.kind)
    for kinds, expected in (
        (pinfeed.Column(part.kind, "names", names), [1, 2]),
        (frame.kind.astype("category")[1:], [1, 2]),
        (part.reset_index().kind, [0, 1]),
    ):
        assert labels(pinfeed.Source.from_images(part.path, label=kinds)) == expected


def test_columns_named_like_coordinates_must_be_declared_under_any_name(paths):
    frame = pd.DataFrame({"path": [str(paths[0])], "x": [1.0], "y": [2.0], "name": [3]})
    table, flip = pa.Table.from_pandas(frame), "RandomHorizontalFlip(1)"
    for source in (
        pinfeed.Source.from_images(frame.path, label=frame[["x", "y", "name"]]),
        pinfeed.Source.from_images(frame.path, label=frame.x),
        pinfeed.Source(table, label_columns="x,y"),
        pinfeed.Source(table, fields={"eye": "x"}),
    ):
        with pytest.raises(pinfeed.UsageError, match="named like coordinates"):
            epoch(pickle.loads(pickle.dumps(source)), transform=flip)
    for source in (
        pinfeed.Source.from_images(frame.path, label=pinfeed.Column(frame[["x", "y"]], "points")),
        pinfeed.Source(table, label_columns="x,y:points"),
    ):
        assert epoch(source, transform=flip)["label"].tolist() == [[[28, 2]]]


def test_a_zipped_image_folder_is_read_in_place(paths, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", paths[0].parents[1])
    zipped = datasets.load_dataset(
        "imagefolder", data_files=archive, split="train", drop_labels=True
    )
    images = epoch(zipped, transform="Resize((8, 8), nearest)", layout="nhwc")["image"]
    expected = [it.resize((8, 8), Image.Resampling.NEAREST) for it in zipped["image"]]
    np.testing.assert_array_equal(images, expected)


def test_a_structures_members_are_columns(paths):
    rows = {"path": [str(it) for it in paths[:2]], "json": [{"c": "é", "n": 3}, {"c": "b", "n": 1}]}
    dataset = datasets.Dataset.from_dict(rows).select([1, 0])
    fields = {"caption": "json.c", "all": "json:text"}
    batch = epoch(dataset, fields=fields, label_columns="json.n", transform=RECIPE)
    assert (batch["caption"].tolist(), batch["label"].tolist()) == (["b", "é"], [1, 3])
    assert batch["all"][1] == '{"c": "é", "n": 3}'
    with pytest.raises(TypeError, match="dictionary"):
        pinfeed.Source(dataset, fields=["json"])


def test_what_cannot_be_read_is_refused_with_a_remedy(dataset):
    holed = pa.table({"image": [b"broken", None]})
    for data, words in (
        (datasets.DatasetDict(train=dataset), "choose one of the splits 'train'"),
        (dataset.to_iterable_dataset(), "streaming=True"),
        (dataset.with_transform(dict), r"with_format\(None\)"),
        (dataset.remove_columns("image"), "Set path_column"),
        (holed, "row 1 has neither bytes nor a path"),
    ):
        with pytest.raises(pinfeed.Error, match=words):
            pinfeed.Source(data)
    assert len(pinfeed.Source(dataset.with_transform(dict).with_format(None))) == COUNT
    with pytest.raises(pinfeed.DataError, match="<image 0>"):
        epoch(holed.drop_null())


def test_an_empty_file_is_a_bad_sample_and_pixels_are_explained(paths):
    table = pa.table({"image": [paths[0].read_bytes(), b"", paths[1].read_bytes()]})
    with pinfeed.Loader(table, transform=RECIPE, on_error="skip", on_bad_sample=repr) as loader:
        assert [batch["index"].numpy().tolist() for batch in loader] == [[0, 2]]
    features = datasets.Features(image=datasets.Array3D((3, 2, 2), "uint8"))
    pixels = datasets.Dataset.from_dict({"image": [np.ones((3, 2, 2), "u1")]}, features)
    with pytest.raises(pinfeed.UsageError, match="from_images a NumPy array"):
        pinfeed.Source(pixels)


def test_the_line_in_the_error_opens_parquet(dataset, tmp_path):
    dataset.to_parquet(tmp_path / "photos.parquet")
    with pytest.raises(pinfeed.UsageError) as caught:
        pinfeed.Source(tmp_path / "photos.parquet")
    source = eval(str(caught.value).partition(" as ")[2])
    assert (len(source), source.classes) == (COUNT, list("abc"))


def test_a_data_frames_columns_are_fields(paths):
    frame = pd.DataFrame(
        {
            "path": paths[:3],
            "label": pd.Categorical(["low", "high", None], ["low", "high"]),
            "caption": pd.array(["a", None, "c"], "string"),
            "age": pd.array([1, None, 3], "Int64"),
            "good": [True, False, True],
            "u": [0.5, 1.5, 2.5],
        },
        index=[9, 4, 7],
    )
    source = pinfeed.Source.from_images(frame.pop("path"), **frame, both=frame[["age", "good"]])
    batch = epoch(source, transform=RECIPE)
    assert (source.classes, batch["label"].tolist()) == (["low", "high"], [0, 1, -1])
    assert (batch["caption"].tolist(), batch["good"].tolist()) == (["a", "", "c"], [1, 0, 1])
    np.testing.assert_array_equal(batch["age"], [1, np.nan, 3])
    np.testing.assert_array_equal(batch["both"], [[1, 1], [np.nan, 0], [3, 1]])
    for make in (pinfeed.Source, pinfeed.Source.from_images):
        with pytest.raises(TypeError, match="columns"):
            make(frame)


def test_the_manuals_code_runs(dataset, paths, tmp_path, monkeypatch):
    (tmp_path / "photos").symlink_to(paths[0].parents[1])
    dataset.select_columns(["image", "text"]).to_parquet(tmp_path / "captioned.parquet")
    table = {"path": list(map(str, paths)), "breed": "pug", "caption": "a", "age": 1, "tags": "b c"}
    pd.DataFrame(table).to_csv(tmp_path / "pets.csv")
    monkeypatch.chdir(tmp_path)
    text = (DOCS / "hugging-face.md").read_text() + (DOCS / "fields.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)
    blocks = [it for it in blocks if re.search("^import (datasets|pandas)", it, re.M)]
    assert len(blocks) == 4
    for code in blocks:
        exec(code.replace('device="cuda"', 'device="cpu"'), {})
