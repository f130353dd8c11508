"""Fields, pairs, and images that the program lists."""

import io
import os
import pickle
import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import COUNT, RECIPE, ROOT, assert_same, epoch

import pinfeed
from pinfeed import Column, Source

CAPTIONS = [f'photo {n}: "é", \x1b[31m🐈\n=1+1' + "!" * n for n in range(COUNT)]


@pytest.fixture
def paths(photos):
    return sorted(photos.glob("*/*"))


def column(source, name):
    return epoch(source, transform="CenterCrop(4)")[name].tolist()


def test_paths_bytes_and_pixels_give_the_same_batches(paths):
    pillows = [Image.open(path) for path in paths]
    pixels = [np.asarray(it) for it in pillows]
    expected = epoch(Source.from_images(paths), transform=RECIPE, exact=True)
    for images in (
        (path.read_bytes() for path in paths),
        [io.BytesIO(path.read_bytes()) if n % 2 else str(path) for n, path in enumerate(paths)],
        pillows,
        pixels,
        [it.transpose(2, 0, 1) for it in pixels],
    ):
        source = Source.from_images(images)
        del images
        assert_same(epoch(source, transform=RECIPE, exact=True), expected)


def test_one_array_of_images_takes_columns_too():
    pixels = np.arange(3, dtype="u1").repeat(48).reshape(3, 4, 4, 3)
    source = Source.from_images(pixels, caption=["a", "b", "c"], label=["y", "x", "y"])
    for options in ({}, {"transform": "RandomCrop(2)"}):
        batch = epoch(source.subset([2, 1]), **options)
        assert list(batch) == ["image", "label", "caption", "index"]
        assert batch["image"].reshape(2, -1)[:, 0].tolist() == [2, 1]
        assert (batch["label"].tolist(), batch["caption"].tolist()) == ([1, 0], ["c", "b"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2], [1, 2]),
        ([3, None], [3, np.nan]),
        ([0.5, None], [0.5, np.nan]),
        (np.eye(2, dtype="f2"), [[1, 0], [0, 1]]),
        ([np.ones(2), np.zeros(2)], [[1, 1], [0, 0]]),
        (np.array(["007", "12"]), ["007", "12"]),
        ([None, "a\0b"], ["", "a\ufffdb"]),
        ([[], ['a, "b"', "c"]], [[0, 0], [1, 1]]),
        (Column([[2], {0, 1}], "tags"), [[0, 0, 1], [1, 1, 0]]),
        (Column(["b", None], classes=["c", "b"]), [1, -1]),
        (Column([10, 2], "names"), [0, 1]),
        (Column(np.array([10, np.nan]), "names", [2, 10]), [1, -1]),
        (Column(np.array([3.0, 1.0]), "i64"), [3, 1]),
        (Column([3, None], "f32"), [3, np.nan]),
        (Column(np.array([1, 2]), "text"), ["1", "2"]),
    ],
)
def test_a_column_is_taken_for_what_it_holds(paths, values, expected):
    source = pickle.loads(pickle.dumps(Source.from_images(paths[:2], v=values)))
    np.testing.assert_equal(column(source, "v"), expected)


@pytest.mark.parametrize(
    ("values", "error", "words"),
    [
        (["a"], pinfeed.UsageError, "1 values, but there are 2 samples"),
        (np.ones(3), pinfeed.UsageError, "3 values, but there are 2 samples"),
        ("ab", TypeError, "a value for each sample"),
        ([[1], [1, 2]], TypeError, "not numbers of one shape"),
        (Column(["a", "b"], classes=["a"]), pinfeed.DataError, 'class "b", which its list lacks'),
        (Column(np.array([3, np.nan]), "i64"), pinfeed.DataError, "sample 1 is missing"),
        (Column([1.9, 2], "i64"), pinfeed.DataError, "sample 0 is missing or no whole"),
        ([123456789, None], pinfeed.DataError, "sample 1 is missing"),
        (Column([1, 2], "nubmers"), pinfeed.UsageError, "is no type"),
    ],
)
def test_a_bad_column_is_named(paths, values, error, words):
    with pytest.raises(error, match=f"v.*{words}"):
        Source.from_images(paths[:2], v=values)


def test_fields_follow_their_samples_whatever_the_threads_ranks_and_resuming(photos):
    whole = Source(photos).join(caption=CAPTIONS, number=np.arange(COUNT))
    source = pickle.loads(pickle.dumps(pinfeed.concat(*whole.split(0.3, 0.7, stratify=True))))
    options = {"transform": RECIPE, "shuffle": True, "batch_size": 4, "world": 2}
    seen = [epoch(source, rank=rank, threads=1 + rank, **options) for rank in (0, 1)]
    for part in seen:
        assert part["caption"].tolist() == [CAPTIONS[n] for n in part["number"]]
    assert sorted(n for part in seen for n in part["number"]) == list(range(COUNT))

    first, second = (pinfeed.Loader(source, rank=0, **options) for _ in range(2))
    next(iter(first))
    second.load_state_dict(first.state_dict())
    assert next(iter(second))["caption"] == seen[0]["caption"].tolist()[4:8]


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_framework_gets_text_as_a_list(photos, framework):
    pytest.importorskip(framework)
    loader = pinfeed.Loader(Source(photos).join(caption=CAPTIONS), transform=RECIPE, batch_size=3)
    images, labels, captions = next(iter(getattr(loader, framework)()))
    assert (len(images), len(labels), captions) == (3, 3, CAPTIONS[:3])


def test_the_dataloader_joins_text_over_batches_of_any_size(photos):
    pytest.importorskip("torch")
    source, sampler = Source(photos).join(caption=CAPTIONS), [[3, 1], [0], [2, 5], [4, 7]]
    loader = pinfeed.DataLoader(source, batch_sampler=sampler, options={"transform": RECIPE})
    assert [list(batch[2]) for batch in loader] == [[CAPTIONS[n] for n in it] for it in sampler]


def test_pairs_and_masks_may_be_listed(paths):
    larger = [Image.open(it) for it in paths]
    larger = [it.resize((2 * it.width, 2 * it.height), Image.Resampling.NEAREST) for it in larger]
    masks = [Image.open(it).getchannel("R") for it in paths]
    source = Source.from_images(paths, sharp=larger, mask=masks)
    views = {"a": "RandomCrop(16), RandomHorizontalFlip()", "b": "RandomCrop(8)"}
    outputs = {"sharp": "pair", "sharp_b": pinfeed.Output("sharp", follows="b")}
    batch = epoch(source, views=views, outputs=outputs)
    np.testing.assert_array_equal(batch["sharp"], batch["a"].repeat(2, 2).repeat(2, 3))
    np.testing.assert_array_equal(batch["sharp_b"], batch["b"].repeat(2, 2).repeat(2, 3))
    np.testing.assert_array_equal(batch["mask"], batch["a"][:, 0])


def test_a_mask_keeps_its_classes_in_any_form(tmp_path):
    classes = np.array([[0, 1], [1, 0]], "u1")
    indexed = Image.fromarray(classes)
    indexed.putpalette([9, 9, 9, 7, 7, 7])
    indexed.save(tmp_path / "mask.png")
    forms = [indexed, str(tmp_path / "mask.png"), classes, classes.astype("i8"), classes > 0]
    forms += [Image.fromarray(classes.astype(it)) for it in ("?", "i4")]
    for masks in (*([it] for it in forms), classes[None]):
        source = Source.from_images([np.zeros((2, 2, 3), "u1")], mask=masks)
        flipped = epoch(source, transform="RandomHorizontalFlip(1)")["mask"]
        assert flipped.tolist() == [[[1, 0], [0, 1]]]


def test_pillows_deep_modes_are_not_clipped():
    for mode in ("I", "I;16", "I;16B"):
        source = Source.from_images([Image.new(mode, (1, 1), 1000)])
        assert epoch(source, dtype="u16", channels=1)["image"].item() == 1000
    for mode, value in {"F": 0.5, "I": -1}.items():
        with pytest.raises(TypeError, match="as one array of all images"):
            Source.from_images([Image.new(mode, (1, 1), value)])


def test_pairs_and_text_go_into_buckets(paths):
    source = Source.from_images(paths, again=paths, caption=CAPTIONS)
    shapes = set()
    for batch in pinfeed.Loader(source, transform="Bucket()", buckets=[(16, 24), (24, 16)]):
        shapes.add(batch["again"].shape[2:])
        np.testing.assert_array_equal(batch["again"], batch["image"])
        assert batch["caption"] == [CAPTIONS[n] for n in batch["index"].numpy()]
    assert shapes == {(16, 24), (24, 16)}


def test_what_would_stay_behind_under_a_flip_must_be_declared(paths):
    depth = np.zeros((COUNT, 32, 32), "f4")
    for name, values in {"depth": depth, "nose_x": np.ones(COUNT)}.items():
        with pytest.raises(pinfeed.UsageError, match=f'"{name}" is .* would stay still'):
            epoch(Source.from_images(paths, **{name: values}), transform=RECIPE)
        declared = Source.from_images(paths, **{name: Column(values, "numbers")})
        np.testing.assert_array_equal(epoch(declared, transform=RECIPE)[name], values)


def test_check_lists_the_arrays_that_a_loader_would_refuse(tmp_path):
    for name in "abcd":
        Image.new("L", (1, 1)).save(tmp_path / f"{name}.png")
    for name, length in {"a": 2, "b": 3, "d": 2}.items():
        np.save(tmp_path / f"{name}.npy", np.zeros(length))
    command = [os.environ["PINFEED"], "check", tmp_path, "--field", "v=npy"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert re.findall(r"(\w)\.npy", report) == ["b", "c"]


def test_names_that_may_be_no_classes_do_not_pass_in_silence(paths, tmp_path):
    table = tmp_path / "m.csv"
    table.write_text(f"path,kind\n{paths[0]},cat\n{paths[1]},Cat\n{paths[2]},NA\n")
    with pytest.raises(pinfeed.DataError, match='"NA" looks like a missing label'):
        Source(table, fields={"label": "kind"})
    with pytest.warns(pinfeed.LoaderWarning, match='"Cat" and "cat" are two classes'):
        assert Source(table, fields={"label": "kind:names"}).classes == ["Cat", "NA", "cat"]
    with pytest.warns(pinfeed.LoaderWarning, match="are two classes"):
        Source.from_images(paths[:2], label=["a" + "ж" * 9000, "A" + "ж" * 9000])


def test_parquet_is_refused_with_the_line_that_opens_it():
    with pytest.raises(
        pinfeed.UsageError, match=r'load_dataset\("parquet", data_files="a.parquet"'
    ):
        Source("a.parquet")


@pytest.mark.parametrize("page", ["fields.md", "pairs.md"])
def test_the_guides_code_runs(page, paths, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    for folder, side in {"captioned": 40, "small": 40, "large": 80}.items():
        (tmp_path / folder).mkdir()
        Image.open(paths[0]).resize((side, side)).save(f"{folder}/a.png")
    (tmp_path / "captioned/a.txt").write_text("a cat")
    code = re.search(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)[1]
    exec(code.replace('device="cuda"', 'device="cpu"'), {})


def test_a_tables_coordinates_beside_an_array_of_images_must_be_declared_too(tmp_path):
    (tmp_path / "eyes.csv").write_text("eye_x,eye_y\n1,2\n")
    source = Source((np.zeros((1, 8, 8), "u1"), tmp_path / "eyes.csv"))
    with pytest.raises(pinfeed.UsageError, match='"eye_x" of "y" is named like coordinates'):
        epoch(source, transform="RandomHorizontalFlip(1)")
    for kind, expected in {"points": [[6, 2]], "array": [[1, 2]]}.items():
        batch = epoch(source, transform="RandomHorizontalFlip(1)", outputs={"y": kind})
        assert batch["y"].tolist() == expected


def test_declared_points_and_boxes_move_with_their_image(tmp_path):
    Image.new("RGB", (30, 20)).save(tmp_path / "a.png")
    (tmp_path / "m.csv").write_text("path,x,y,x2,y2\na.png,1,2,5,6\n")
    options = {"label_columns": "x,y:points", "fields": {"box": "2-5:boxes"}}
    source = Source(tmp_path / "m.csv", **options).join(eye=Column([[3, 4]], "points"))
    batch = epoch(source, transform="RandomHorizontalFlip(1)")
    moved = [batch[name][0].tolist() for name in ("label", "box", "eye")]
    assert moved == [[[28, 2]], [[25, 2, 29, 6]], [[26, 4]]]


def test_points_may_have_a_third_number_that_stays():
    points = Column(np.array([[[1, 2, 2], [5, 6, 1]]]), "points")
    source = Source.from_images([np.zeros((20, 30, 3), "u1")], k=points)
    batch = epoch(source, transform="RandomHorizontalFlip(1)")
    assert batch["k"].tolist() == [[[28, 2, 2], [24, 6, 1]]]


def test_pandas_gaps_and_names_are_heeded(paths):
    pd = pytest.importorskip("pandas")
    with pytest.raises(pinfeed.DataError, match="id: the value of sample 1"):
        Source.from_images(paths[:2], id=pd.Series([123456789, None], dtype="Int64"))
    with pytest.raises(pinfeed.DataError, match="id: the value of sample 1"):
        Source.from_images(paths[:2], id=pd.DataFrame([[1 << 30, 2], [3, None]], dtype="Int64"))
    assert column(Source.from_images(paths[:1], v=pd.DataFrame([[0.5, 1]])), "v") == [[0.5, 1]]
    with pytest.raises(pinfeed.DataError, match="label: the value of sample 1"):
        Source.from_images(paths[:2], label=pd.Series([3, None], dtype="Int64"))
    label = pd.Series(pd.Categorical([10, 2, None], categories=[2, 10]))
    assert column(Source.from_images(paths[:3], label=label), "label") == [1, 0, -1]
    frame = pd.DataFrame([[1, 5, 2, 6]], columns=["XMin", "XMax", "YMin", "YMax"])
    with pytest.raises(pinfeed.UsageError, match='"XMax" is named like an x'):
        Source.from_images(paths[:1], box=Column(frame, "boxes"))


@pytest.mark.parametrize("read", [lambda path: path.read_bytes(), Image.open])
def test_a_split_keeps_the_copies_of_an_image_in_memory_together(paths, read):
    files = [read(path) for path in paths[:6]]
    source = Source.from_images(files * 2, number=list(range(6)) * 2)
    first, second = (set(column(share, "number")) for share in source.split(0.5, 0.5))
    assert len(first) == len(second) == 3 and not first & second


def test_a_split_that_would_lose_a_joined_field_is_refused():
    scaled = Source({"x": pinfeed.Field(np.arange(10.0), scaling=pinfeed.Scaling())})
    with pytest.raises(pinfeed.UsageError, match="join it after the split"):
        scaled.join(n=np.arange(10)).split(0.7, 0.3)
    assert scaled.split(0.7, 0.3)[1].join(label=[4, 0, 1]).class_count == 5


@pytest.mark.parametrize(
    "step", ["ColorJitter(0.5)", "GaussianBlur(3)", "AugMix()", "Grayscale(3)"]
)
def test_a_deep_pair_passes_by_the_colour_steps(paths, step):
    depths = [np.asarray(Image.open(it))[..., 0].astype("u2") * 7 for it in paths]
    source = Source.from_images(paths, depth=[Image.fromarray(it) for it in depths])
    recipe = f"{step}, RandomRotation(0), ToTensor(), CenterCrop(8)"
    with pinfeed.Loader(source, transform=recipe) as loader:
        ours = next(iter(loader))["depth"].numpy().copy()
    with pinfeed.Loader(source, transform="ToTensor(), CenterCrop(8)") as loader:
        np.testing.assert_array_equal(ours, next(iter(loader))["depth"].numpy())
    assert 0 < ours.max() <= 255 * 7 / 65534

    with pytest.raises(pinfeed.DataError, match="Grayscale works only on 8-bit"):
        list(pinfeed.Loader(source, transform="Grayscale(), CenterCrop(8), ToTensor()"))


def test_a_pair_of_other_bands_is_explained(tmp_path):
    for name, bands in ("optical", 13), ("radar", 2):
        np.save(tmp_path / f"{name}.npy", np.zeros((20, 20, bands), "u1"))
    radar = pinfeed.Column([tmp_path / "radar.npy"], "pair")
    source = Source.from_images([tmp_path / "optical.npy"], radar=radar)
    with pytest.raises(pinfeed.DataError, match="has 2 bands and the image 13"):
        list(pinfeed.Loader(source, channels=13))


def test_a_pair_has_a_depth_of_its_own(paths):
    grey = [np.asarray(Image.open(it))[..., 0] for it in paths]
    deep = [it.astype("u2") * 257 for it in grey]
    for first, second in (grey, deep), (deep, grey):
        source = Source.from_images(first, other=Column(second, "pair"))
        batch = epoch(source, transform="RandomResizedCrop(8), Pad(2), ToTensor()")
        assert 0 < np.abs(batch["image"] - batch["other"]).max() < 1.01 / 255
