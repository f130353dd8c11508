"""Options, reports, pools and errors."""

import errno
import gzip
import importlib.metadata
import json
import os
import pickle
import random
import shutil
import subprocess

import numpy as np
import pytest
from support import (
    CLASSES,
    COUNT,
    RECIPE,
    assert_same,
    epoch,
    joined,
    numbered,
    order,
    script,
    shuffled,
)

import pinfeed


def command(*arguments):
    words = [os.environ["PINFEED"], *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def test_the_version_is_the_same_everywhere():
    assert pinfeed.__version__ == importlib.metadata.version("pinfeed")
    assert command("--version").split()[1] == pinfeed.__version__


@pytest.mark.parametrize(("dtype", "layout"), [("f32", "nchw"), ("f16", "nhwc")])
def test_the_bytes_are_those_of_dump(photos, tmp_path, dtype, layout):
    flags = ["--batch", 7, "--shuffle", "--seed", 5, "--epoch", 3, "--epochs", 2, "--device", "cpu"]
    flags += ["--transform", RECIPE, "--dtype", dtype, "--layout", layout]
    command("dump", photos, *flags, "--out", tmp_path)
    options = {"batch_size": 7, "shuffle": True, "seed": 5, "epoch": 3, "transform": RECIPE}
    with pinfeed.Loader(photos, dtype=dtype, layout=layout, **options) as loader:
        ours = joined(batch for _ in range(2) for batch in loader)
    assert_same(ours, {path.stem: np.load(path) for path in tmp_path.glob("*.npy")})


def test_the_plan_is_the_commands(photos):
    theirs = json.loads(command("plan", photos, "--transform", RECIPE, "--device", "cpu", "--json"))
    plan = pinfeed.plan(photos, transform=RECIPE)
    assert plan.host_bytes == theirs["host_bytes"] == sum(item.bytes for item in plan.items)
    assert pinfeed.Loader(photos, transform=RECIPE).plan() == plan
    assert pinfeed.plan(photos, transform=RECIPE, device="cuda").device_slots == 3


def test_a_loader_describes_itself(photos):
    with pinfeed.Loader(photos, batch_size=8, transform=RECIPE, threads=3) as loader:
        assert (len(loader), loader.classes, loader.device) == (4, CLASSES, "cpu")
        assert loader.fields == {"image": (3, 32, 32), "label": (), "index": ()}
        assert [(it.number, it.count) for it in loader] == [(0, 8), (1, 8), (2, 8), (3, 6)]
        assert (loader.stats().samples, loader.stats().batches) == (COUNT, 4)
        assert loader.info.threads == 3


@pytest.mark.parametrize("micro_batch", [None, 1, 3, 7, 50])
@pytest.mark.parametrize("drop_last", [False, True])
def test_len_is_what_an_iteration_gives(micro_batch, drop_last):
    loader = pinfeed.Loader(numbered(), batch_size=7, micro_batch=micro_batch, drop_last=drop_last)
    assert len(loader) == sum(1 for _ in loader) == len(loader)


@pytest.mark.parametrize("seed", range(30))
def test_what_it_says_before_the_first_batch_holds_after_it(photos, seed):
    choose = random.Random(seed).choice
    world = choose([1, 2, 7])
    options = {"world": world, "rank": choose(range(world)), "batch_size": choose([None, 1, 4, 9])}
    options |= choose(
        [{"tail": "exact"}, {"tail": "drop"}, {"drop_last": True, "tail": "pad", "batch_size": 4}]
    )
    options |= choose([{}, {"balance": True, "epoch_samples": 100}, {"threads": 3, "epoch": 5}])
    mixed = {"transform": f"{RECIPE}, {choose(['MixUp()', 'CutMix(num_classes=3)'])}"}
    options |= choose([mixed, {"transform": RECIPE, "micro_batch": choose([None, 2])}])
    loader = pinfeed.Loader(photos, **options)

    def says():
        return len(loader), loader.fields, loader.info, loader.plan(), loader.state_dict()

    before, first_epoch = says(), loader.epoch
    assert sum(1 for _ in loader) == before[0]
    loader.set_epoch(first_epoch)
    assert says() == before


def test_making_a_loader_takes_no_batchs_memory():
    grown = script("""
        before = peak_memory()
        rows = np.broadcast_to(np.zeros(1 << 20, "u1"), (500, 1 << 20))
        loader = pinfeed.Loader(rows, batch_size=500)
        loader.set_epoch(len(loader))
        print(peak_memory() - before)
    """)
    assert int(grown) < 20 << 20


def test_a_gzipped_manifest_opens_within_its_budget(photos, tmp_path):
    first = next(path for path in photos.rglob("*") if path.is_file())
    rows = "".join(f"images/part{n % 977}/photo_{n}.jpg,c{n % 100}\n" for n in range(900_000))
    manifest = tmp_path / "list.csv.gz"
    manifest.write_bytes(gzip.compress(f"path,label\n{first},c0\n{rows}".encode(), 1))
    grown = script(
        """
        before = peak_memory()
        assert len(pinfeed.Source(sys.argv[1], memory=64 << 20)) == 900_001
        print(peak_memory() - before)
        """,
        manifest,
    )
    assert 48 << 20 < int(grown) < 66 << 20


def test_labels_that_are_ids_are_not_listed_as_classes(tmp_path):
    table = tmp_path / "a.csv"
    table.write_text("v,y\n0.5,1\n1.5,20000000\n")
    with pytest.raises(pinfeed.UsageError, match="up to 20000000"):
        len(pinfeed.Source(table, labels=f"{table}:y").classes)


def test_loaders_on_a_pool_share_its_memory():
    with pinfeed.Pool() as pool:
        first, second = shuffled(pool=pool), shuffled(pool=pool, seed=1)
    assert order(first) == order(shuffled())
    assert order(second) == order(shuffled(seed=1))
    assert second.stats().host_bytes < 1.5 * shuffled().plan().host_bytes
    with pytest.raises(pinfeed.UsageError, match="pool: it is closed"):
        shuffled(pool=pool)


def test_loaders_that_fall_back_to_the_host_share_a_pool():
    pool = pinfeed.Pool()
    for loader in [shuffled(pool=pool, device="auto:99") for _ in range(2)]:
        with pytest.warns(pinfeed.LoaderWarning, match="stay on the host"):
            assert order(loader) == order(shuffled())


def test_weights_are_those_that_it_was_made_with():
    weights = np.eye(40)[7]
    loader = shuffled(weights=weights, epoch_samples=5)
    weights[:] = 1
    assert order(loader) == [7] * 5


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"batchsize": 4}, TypeError, "the nearest is 'batch_size'"),
        ({"num_workers": 4}, TypeError, "'threads'"),
        ({"pin_memory": True}, TypeError, "device='cuda'"),
        ({"launcher": "no"}, TypeError, "launcher: 'no'"),
        ({"max_depth": -1}, ValueError, "max_depth: -1 is negative"),
        ({"balance": True, "epoch_samples": 0}, ValueError, "epoch_samples: 0"),
        ({"transform": {"train": RECIPE}}, ValueError, "dict: it is not a transform"),
        ({"batch_size": 0}, ValueError, "batch_size: 0"),
        ({"batch_size": -1}, ValueError, "batch_size: -1 is negative"),
        ({"batch_size": 2.5}, TypeError, "batch_size: 2.5 is not a whole number"),
        ({"threads": 2**32 + 1}, ValueError, "threads: 4294967297 is out of range"),
        ({"seed": -1}, ValueError, "seed: -1 is out of range"),
        ({"shuffle": "false"}, TypeError, "shuffle: 'false'"),
        ({"layout": "hwc"}, ValueError, "nchw, nhwc"),
        ({"dtype": complex}, ValueError, "dtype: 'complex128'"),
        ({"max_bad_share": "all"}, TypeError, "max_bad_share"),
        ({"transform": "CentreCrop(8)"}, ValueError, "the nearest is CenterCrop"),
        ({"transform": "CenterCrop(8)\0, x"}, ValueError, "null character"),
        ({"transform": [abs]}, ValueError, "cannot run abs"),
        ({"weights": [1, 2]}, ValueError, "weights: .* 30 samples"),
        ({"device": "gpu"}, ValueError, 'device: "gpu"'),
        ({"device": "cuda:0,1"}, ValueError, "one GPU"),
        ({"pool": 2}, TypeError, "pool"),
        ({"on_bad_sample": "skip"}, TypeError, "on_bad_sample"),
        ({"stride": 2}, ValueError, "stride: .* arrays"),
        ({"memory": 1}, MemoryError, "memory"),
    ],
)
def test_a_bad_option_is_named(photos, options, kind, words):
    with pytest.raises(kind, match=words):
        pinfeed.Loader(photos, **options)


def test_a_missing_folder_is_pythons_own_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere") as caught:
        pinfeed.Loader(tmp_path / "nowhere")
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), str(again)) == (pinfeed.MissingFileError, str(caught.value))
    assert caught.value.errno == errno.ENOENT


@pytest.fixture
def spoiled(photos, tmp_path):
    """The photos, with number 5 broken."""
    root = shutil.copytree(photos, tmp_path / "spoiled")
    sorted(root.glob("*/*"))[5].write_text("<html>")
    return root


def test_iteration_goes_on_after_a_bad_samples_exception(spoiled):
    batches = iter(pinfeed.Loader(spoiled, batch_size=4, transform=RECIPE))
    next(batches)
    with pytest.raises(pinfeed.DataError, match=r"cat/15\.png") as caught:
        next(batches)
    assert caught.value.index == 5
    assert order(batches) == list(range(8, COUNT))


def test_bad_samples_that_are_passed_over_are_told_of(spoiled):
    options = {"transform": RECIPE, "on_error": "skip"}
    with pytest.warns(pinfeed.LoaderWarning, match=r"cat/15\.png") as caught:
        assert len(epoch(spoiled, **options)["index"]) == COUNT - 1
    assert caught[0].filename.endswith("support.py")
    errors = []
    epoch(spoiled, on_bad_sample=errors.append, **options)
    assert [error.index for error in errors] == [5]
    with pytest.raises(ZeroDivisionError):
        epoch(spoiled, on_bad_sample=lambda _: 1 / 0, **options)
    with pytest.raises(pinfeed.TooManyBadSamplesError):
        epoch(spoiled, on_bad_sample=errors.append, max_bad_share=0, **options)


@pytest.mark.parametrize("taken", [0, 1])
def test_a_closed_loader_says_so(taken):
    with shuffled() as loader:
        batches = iter(loader)
        assert len(order(next(batches) for _ in range(taken))) == 4 * taken
    loader.close()
    for use in (batches.__next__, loader.__iter__, loader.stats, loader.state_dict):
        with pytest.raises(pinfeed.UsageError, match="closed"):
            use()
