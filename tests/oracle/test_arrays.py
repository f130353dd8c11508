"""Array files, windows, targets and scaling against NumPy."""

import ctypes
import gzip
import os
import subprocess
import warnings
import zipfile
from pathlib import Path

import binding
import numpy as np
import pytest

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "b1"]


def draw(random, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind != "f":
        return random.integers(
            np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True
        )
    return np.where(random.random(shape) < 0.05, np.nan, random.normal(3, 10, shape)).astype(dtype)


def draw_shape(random, steps):
    shape = random.integers(1, 7, random.integers(1, 5))
    axis = int(random.integers(len(shape)))
    shape[axis] = steps
    return tuple(shape), axis


def as_delivered(array):
    return array.astype("f4") if array.dtype == "f8" else array


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours, theirs, strict=True)


def windows(array, axis, targets, window, horizon):
    starts = [t - horizon + 1 - window for t in targets]
    return np.stack([array.take(range(start, start + window), axis) for start in starts])


@pytest.fixture
def dump(tmp_path_factory):
    def run(*arguments):
        out = tmp_path_factory.mktemp("dump")
        command = [
            os.environ["PINFEED"],
            "dump",
            *arguments,
            "--out",
            out,
            "--device",
            "cpu",
        ]
        done = subprocess.run(
            [*map(str, command)],
            check=False,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return {path.stem: np.load(path) for path in out.glob("*.npy")}

    return run


@pytest.mark.parametrize("seed", range(36))
def test_windows_of_npy_files(tmp_path, dump, seed):
    random = np.random.default_rng(seed)
    window, horizon = int(random.integers(1, 8)), int(random.integers(0, 4))
    steps = window + horizon + int(random.integers(20))
    shape, axis = draw_shape(random, steps)
    x = draw(random, shape, TYPES[seed % len(TYPES)])
    stored = x.astype(x.dtype.newbyteorder(random.choice(["<", ">"])), random.choice(["C", "F"]))
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, stored, version=(1 + seed // len(TYPES), 0))

    options = [
        "--window",
        window,
        "--horizon",
        horizon,
        "--time-axis",
        axis,
        "--shuffle",
        "--batch",
        4,
    ]
    y = np.moveaxis(x, axis, 0)
    if random.random() < 0.5:
        y = draw(random, (steps, 3), "f8")
        np.save(tmp_path / "y.npy", y)
        options += ["--targets", tmp_path / "y.npy"]
    got = dump(tmp_path / "x.npy", *options)
    targets = got["index"] + window + horizon - 1
    assert sorted(targets) == list(range(window + horizon - 1, steps))
    assert_same(got["x"], as_delivered(windows(x, axis, targets, window, horizon)))
    assert_same(got["y"], as_delivered(y[targets]))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_file_too_large_to_load(tmp_path, dump, order):
    path = tmp_path / "x.npy"
    x = np.lib.format.open_memmap(path, "w+", "f8", (70, 1000, 530), fortran_order=order == "F")
    x[:, :40] = draw(np.random.default_rng(0), (70, 40, 530), "f8")
    x.flush()
    got = dump(
        path,
        "--window",
        33,
        "--time-axis",
        1,
        "--batch",
        3,
        "--micro-batch",
        1,
        "--batches",
        1,
    )
    assert_same(got["x"], windows(x[:, :40], 1, got["index"] + 33, 33, 1).astype("f4"))
    assert_same(got["y"], np.moveaxis(x, 1, 0)[got["index"] + 33].astype("f4"))
    path.unlink()


@pytest.mark.parametrize("dtype", ["f16", "f32", "f64"])
def test_casts_are_not_scaled(tmp_path, dump, dtype):
    random = np.random.default_rng(0)
    for x in (draw(random, (50, 9, 9), "u1"), draw(random, (500, 401), "f8")):
        np.save(tmp_path / "x.npy", x)
        assert_same(
            dump(tmp_path / "x.npy", "--dtype", dtype)["x"],
            x.astype(f"float{dtype[1:]}"),
        )


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64", [False, True])
def test_npz(tmp_path, dump, monkeypatch, save, zip64):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    random = np.random.default_rng(0)
    x, y = draw(random, (30, 5), "f8"), random.integers(10, size=30, dtype="u1")
    save(tmp_path / "set.npz", names=np.array(["a"]), y=y, x=x)
    got = dump(tmp_path / "set.npz")
    assert_same(got["x"], x.astype("f4"))
    assert_same(got["y"], y.astype("i8"))


@pytest.mark.parametrize(("name", "delimiter"), [("x.csv", ","), ("x.tsv", "\t"), ("x.gz", " ")])
def test_text(tmp_path, dump, name, delimiter):
    x = draw(np.random.default_rng(0), (300, 6), "f8")
    np.savetxt(tmp_path / name, x, delimiter=delimiter, header="a header")
    assert_same(dump(tmp_path / name, "--dtype", "f64")["x"], x)


def test_fashion_mnist(dump):
    folder = Path("/usr/share/datasets/fashion-mnist")
    if not folder.exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    images, labels = (
        folder / "t10k-images-idx3-ubyte.gz",
        folder / "t10k-labels-idx1-ubyte.gz",
    )
    x = np.frombuffer(gzip.decompress(images.read_bytes()), "u1", offset=16).reshape(-1, 28, 28)
    y = np.frombuffer(gzip.decompress(labels.read_bytes()), "u1", offset=8)
    got = dump(
        images,
        "--labels",
        labels,
        "--shuffle",
        "--transform",
        "RandomHorizontalFlip(1)",
    )
    assert_same(got["x"], x[got["index"], None, :, ::-1])
    assert_same(got["y"], y[got["index"]].astype("i8"))


def strided(random, array):
    """The same values, with the axes stored in any order and direction, and with gaps."""
    order, steps = (
        random.permutation(array.ndim),
        random.choice([1, 1, -1, 2], array.ndim),
    )
    room = np.zeros(np.abs(steps * array.shape)[order], array.dtype).transpose(np.argsort(order))
    view = room[tuple(slice(None, None, step) for step in steps)]
    view[...] = array
    return view


def statistics(training, method, own_axes):
    over = tuple(axis for axis in range(training.ndim) if axis not in own_axes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about slices that are all NaN
        offset = np.nanmean(training, over, keepdims=True) * (method == binding.Z_SCORE)
        if method == binding.Z_SCORE:
            spread = np.nanstd(training, over, keepdims=True)
        else:
            spread = np.nanmax(np.abs(training), over, keepdims=True)
    return np.nan_to_num(offset), np.where(spread > 0, spread, 1)


@pytest.mark.parametrize("seed", range(150))
def test_splits_and_scaling_of_strided_memory(seed):
    random = np.random.default_rng(seed)
    window, horizon, span, stride = (int(n) for n in random.integers(1, [8, 4, 4, 4]))
    split = window + horizon + span + int(random.integers(15))
    steps = split + span + int(random.integers(10))
    shape, axis = draw_shape(random, steps)
    x = strided(random, draw(random, shape, random.choice(["f8", "f4", "f2", "i2", "u1"])))
    method = seed % 2
    own_axes = [n for n in range(x.ndim) if n != axis and random.random() < 0.5]
    offset, spread = statistics(x.take(range(split), axis).astype("f8"), method, own_axes)
    scaled = np.nan_to_num((x - offset) / spread, nan=-7)

    array, sources = binding.wrap(x), []
    axes = sum(1 << n for n in own_axes)
    scaling = ctypes.pointer(binding.sized(binding.Scaling, method=method, axes=axes))
    cutting = {
        "window": window,
        "horizon": horizon,
        "target_steps": span,
        "stride": stride,
    }
    for begin, end in ((0, split), (split, steps)):
        common = {"array": array, "axis": axis}
        fields = [
            binding.sized(
                binding.Field,
                name=b"x",
                dtype=binding.dtype_number("f8"),
                scaling=scaling,
                replace_nan=True,
                nan_value=-7,
                **common,
            ),
            binding.sized(binding.Field, name=b"y", role=binding.TARGET, **common),
        ]
        sources.append(binding.source(fields, begin=begin, end=end, **cutting))
        scaling = binding.library().pinfeed_source_scaling(sources[-1], b"x")
        np.testing.assert_allclose(
            scaling[0].spread[: scaling[0].count], spread.ravel(), rtol=1e-12
        )

        ours, y = binding.epoch(sources[-1], [b"x", b"y"], batch_size=5, micro_batch=seed % 3)
        targets = range(max(begin, window + horizon - 1), end - span + 1, stride)
        theirs = windows(scaled, axis, targets, window, horizon)
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-10, strict=True)
        assert_same(
            y,
            as_delivered(np.stack([x.take(range(t, t + span), axis) for t in targets])),
        )
    for opened in sources:
        binding.library().pinfeed_source_close(opened)
    binding.library().pinfeed_array_close(array)
