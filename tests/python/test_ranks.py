"""How a loader finds its rank and its threads, and when."""

import contextlib
import copy
import os
import pickle
import shutil

import numpy as np
import pytest
from support import RECIPE, assert_same, joined, numbered, order, script, shuffled
from test_streams import DOUBLE

import pinfeed

CORES = pinfeed.plan(numbered()).threads


@pytest.fixture
def export(monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@contextlib.contextmanager
def process_group(rank, world):
    distributed = pytest.importorskip("torch.distributed")
    fake = pytest.importorskip("torch.testing._internal.distributed.fake_pg")
    distributed.init_process_group("fake", store=fake.FakeStore(), rank=rank, world_size=world)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def place(**options):
    loader = shuffled(**options)
    next(iter(loader))
    return loader.info.rank, loader.info.world


def test_ranks_come_from_torchrun(export):
    whole = order(shuffled())
    for rank in range(3):
        export(RANK=rank, WORLD_SIZE=3, LOCAL_RANK=rank, LOCAL_WORLD_SIZE=3)
        assert order(shuffled(tail="exact")) == whole[rank::3]
        assert sum(batch.padded for batch in shuffled()) == (rank > 0)
        assert order(shuffled(world=1)) == order(shuffled(launcher=False)) == whole


def test_a_rank_or_world_that_is_given_changes_only_itself(export):
    export(WORLD_SIZE=4)
    assert (place(rank=2, world=4), place(world=1)) == ((2, 4), (0, 1))
    for options in ({}, {"world": 4}, {"rank": 0}):
        with pytest.raises(pinfeed.UsageError, match=r"(?s)RANK is not set.*world=1"):
            place(**options)
    export(RANK=3)
    assert (place(world=4), place(rank=1), place(rank=0, world=2)) == ((3, 4), (1, 4), (0, 2))


def test_other_launchers_are_asked_for(export):
    variables = {"RANK": 1, "SIZE": 2, "LOCAL_RANK": 1, "LOCAL_SIZE": 2}
    export(**{f"OMPI_COMM_WORLD_{name}": value for name, value in variables.items()})
    assert order(shuffled(launcher=True)) == order(shuffled())[1::2]


def test_ranks_come_from_a_process_group_with_no_launcher():
    whole = order(shuffled())
    with process_group(2, 3):
        assert order(shuffled(tail="exact")) == whole[2::3]
        assert order(shuffled(world=1)) == order(shuffled(launcher=False)) == whole


@pytest.mark.parametrize("variables", [{}, {"WORLD_SIZE": 2, "LOCAL_RANK": 1}])
def test_a_loader_made_before_the_group_follows_it(export, variables):
    saver = shuffled(epoch=2)
    next(iter(saver))
    rest = order(shuffled(epoch=2))[4:]
    export(**variables)
    loader = shuffled()
    loader.load_state_dict(saver.state_dict())
    batches = iter(loader)
    assert (len(loader), loader.device, loader.info.world, loader.epoch) == (10, "cpu", 1, 2)
    with process_group(1, 2):
        assert (len(loader), loader.info.rank, len(loader.torch().sampler)) == (5, 1, 20)
        assert order(batches) == rest[1::2]
    assert (len(loader), loader.info.threads) == (5, max(CORES // 2, 1))


def test_a_state_that_is_loaded_early_is_not_rounded_to_one_ranks_batches():
    options = {"micro_batch": 1, "batch_size": 4}
    saver = shuffled(rank=1, world=2, **options)
    batches = iter(saver)
    next(batches)
    loader = shuffled(**options)
    loader.load_state_dict(saver.state_dict())
    assert loader.state_dict() == saver.state_dict()
    with process_group(1, 2):
        assert [it.micro_number for it in loader] == [it.micro_number for it in batches]


def test_a_group_that_appears_after_the_first_batch_is_an_error(export):
    late, alone = shuffled(), shuffled(world=1)
    under_way = iter(late)
    next(under_way), next(iter(alone))
    export(RANK=1, WORLD_SIZE=2)
    foretold = shuffled()
    next(iter(foretold))
    with process_group(1, 2):
        for batches in (under_way, iter(late)):
            with pytest.raises(pinfeed.UsageError, match=r"as rank 0 of 1, .* rank 1 of 2"):
                next(batches)
        assert (len(order(alone)), len(order(foretold)), len(order(shuffled()))) == (40, 20, 20)


def test_a_group_takes_its_threads_from_slurm(export):
    export(SLURM_PROCID=1, SLURM_STEP_NUM_TASKS=8, SLURM_LOCALID=0, SLURM_NODEID=1)
    export(SLURM_STEP_TASKS_PER_NODE="1(x8)", SLURM_CPUS_ON_NODE=CORES)
    assert place() == (0, 1)
    with process_group(1, 8):
        assert shuffled().info.threads == CORES
    with process_group(3, 16):  # each task has spawned two ranks
        assert shuffled().info.threads == max(CORES // 2, 1)


def test_the_sources_order_on_several_ranks_needs_a_tail_or_a_world(export):
    def scored(rank, **options):
        export(RANK=rank, WORLD_SIZE=4)
        return order(pinfeed.Loader(numbered(10), **options))

    with pytest.raises(pinfeed.UsageError, match=r'4 ranks .* tail="exact" .* world=1'):
        scored(0)
    assert scored(0, world=1) == list(range(10))
    assert sorted(it for rank in range(4) for it in scored(rank, tail="exact")) == list(range(10))
    for random in ({"shuffle": True}, {"weights": np.ones(10)}):
        assert len(scored(3, **random)) == 3
    assert (len(scored(3, tail="pad")), len(scored(3, tail="drop"))) == (3, 2)
    assert pinfeed.plan(numbered(10)).slots > 0


def test_so_does_one_that_was_made_before_the_group():
    loader = pinfeed.Loader(numbered())
    with process_group(0, 2), pytest.raises(pinfeed.UsageError, match="needs tail or world=1"):
        next(iter(loader))


def test_len_tells_of_options_that_the_group_makes_wrong():
    loader = shuffled(batch_size=32, drop_last=True)
    with process_group(0, 2), pytest.raises(pinfeed.UsageError, match="drop_last leaves no batch"):
        len(loader)


@pytest.mark.skipif(not (DOUBLE / "libcuda.so.1").exists(), reason="the driver double is not built")
def test_the_gpu_is_left_alone_until_the_first_batch_and_chosen_then():
    output = script(
        """
        import threading, types
        from concurrent.futures import ThreadPoolExecutor

        loaders = [shuffled(device=device) for device in ("cuda", "auto")]
        for loader in loaders:
            loader.load_state_dict(loader.state_dict())
            loader.set_epoch(len(loader) + len(loader.fields) + len(repr(loader)))
        assert "libcuda" not in Path("/proc/self/maps").read_text()

        chosen = threading.local()
        cuda = types.SimpleNamespace(is_initialized=lambda: True)
        cuda.current_device = lambda: getattr(chosen, "gpu", 0)
        sys.modules["torch"] = types.SimpleNamespace(cuda=cuda, Tensor=())
        print(loaders[0].device)
        chosen.gpu = 1
        print(*(next(iter(loader))["x"].device for loader in loaders))
        with ThreadPoolExecutor() as prefetcher:
            print(prefetcher.submit(next, iter(shuffled(device="cuda"))).result()["x"].device)
        """,
        LD_LIBRARY_PATH=f"{DOUBLE}:{os.environ.get('LD_LIBRARY_PATH', DOUBLE)}",
        PINFEED_DOUBLE_DEVICES=2,
    )
    assert output.split() == ["cuda:0", "cuda:1", "cuda:1", "cuda:1"]


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("duplicate", [sent, copy.deepcopy])
def test_loaders_go_to_another_process_with_their_sources_pool_and_place(photos, duplicate):
    training, testing = pinfeed.Source(photos).split(0.7, 0.3, stratify=True, seed=3)
    composed = pinfeed.concat(testing, training.subset([5, 1, 1]))
    windows = pinfeed.Source(numbered().T, window=3, time_axis=1)
    with pinfeed.Pool() as pool:
        options = {"shuffle": True, "batch_size": 4, "epoch": 2, "pool": pool}
        loaders = [pinfeed.Loader(composed, transform=RECIPE, **options)]
        loaders.append(pinfeed.Loader(windows, **options))
    loaders[0].set_epoch(7)
    copies = duplicate(loaders)
    for ours, theirs in zip(copies, loaders, strict=True):
        assert_same(joined(ours), joined(theirs))
    assert copies[0].stats().slots == copies[1].stats().slots == loaders[0].stats().slots


def test_a_resume_goes_along():
    saver, loader = shuffled(), shuffled()
    batches = iter(saver)
    next(batches)
    loader.load_state_dict(saver.state_dict())
    loader = sent(loader)
    loader.set_epoch(0)
    assert order(loader) == order(batches)


def test_data_that_changed_on_the_way_is_refused(photos, tmp_path):
    root = shutil.copytree(photos, tmp_path / "photos")
    pickled = pickle.dumps(pinfeed.Loader(root, transform=RECIPE))
    next(root.glob("*/*")).unlink()
    with pytest.raises(pinfeed.DataError, match="30 samples, not 29"):
        pickle.loads(pickled)


@pytest.mark.parametrize("duplicate", [sent, copy.deepcopy])
def test_what_holds_batches_cannot_be_duplicated(duplicate):
    loader = shuffled()
    for thing in (next(iter(loader))["x"], loader):
        with pytest.raises(TypeError, match="cannot be pickled"):
            duplicate(thing)
