"""What the user keeps never changes, and what they drop goes back to the ring."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import numbered, order, script

import pinfeed

WAYS = {
    "batch": lambda batch: batch,
    "tensor": lambda batch: batch["x"],
    "numpy": lambda batch: np.asarray(batch["x"])[:, ::2],
    "dlpack": lambda batch: np.from_dlpack(batch["x"]),
}


def loader_of(slots=4, **options):
    return pinfeed.Loader((numbered(), np.arange(40)), batch_size=2, slots=slots, **options)


def values(kept):
    rows = np.concatenate([it["x"] if isinstance(it, pinfeed.Batch) else it for it in kept])
    assert (rows == rows[:, :1]).all()
    return rows[:, 0].tolist()


@pytest.mark.parametrize("slots", [1, 2, 4])
@pytest.mark.parametrize("way", WAYS)
def test_all_that_is_kept_is_intact_with_one_warning(way, slots):
    with loader_of(slots) as loader, pytest.warns(pinfeed.LoaderWarning, match="copied") as caught:
        kept = [WAYS[way](batch) for _ in range(2) for batch in loader]
        assert loader.stats().slots == slots
    assert [warning.filename for warning in caught] == [__file__]
    assert values(kept) == list(range(40)) * 2


def addresses(batches):
    return {batch["x"].numpy().ctypes.data for batch in batches}


def test_a_plain_loop_copies_nothing_even_after_copies_were_needed():
    loader = loader_of(slots=3)
    ring = addresses(loader)
    assert len(ring) <= 3
    with pytest.warns(pinfeed.LoaderWarning):
        assert len(addresses(list(loader))) == len(loader)
    assert len(ring | addresses(loader)) <= 3


def test_numpy_and_dlpack_share_the_memory():
    tensor = next(iter(loader_of()))["x"]
    assert (tensor.shape, tensor.dtype, tensor.device) == ((2, 2000), "f32", "cpu")
    assert np.shares_memory(np.asarray(tensor), np.from_dlpack(tensor))
    assert not np.shares_memory(tensor.numpy(), np.array(tensor))
    assert not np.shares_memory(tensor.numpy(), np.from_dlpack(tensor, copy=True))
    assert np.asarray(tensor, dtype="f8").dtype == "f8"
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(tensor, dtype="f8", copy=False)
    for request in ({"stream": 1}, {"dl_device": (2, 0)}):
        with pytest.raises(BufferError):
            tensor.__dlpack__(**request)


def test_a_capsule_that_nobody_takes_holds_no_slot():
    for batch in loader_of(slots=3):
        assert '"dltensor"' in repr(batch["x"].__dlpack__())
        assert '"dltensor_versioned"' in repr(batch["x"].__dlpack__(max_version=(1, 3)))


def test_a_batch_names_its_fields():
    batch = next(iter(loader_of(dtype="bf16")))
    assert list(batch) == ["x", "y", "index"]
    with pytest.raises(KeyError, match="only x, y, index"):
        batch["image"]
    with pytest.raises(TypeError, match="NumPy has no bf16"):
        batch["x"].numpy()


def test_kept_labels_cost_their_own_memory_alone():
    grown = script("""
        def resident():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        __import__("warnings").simplefilter("error")
        loader = pinfeed.Loader((numbered(4096, 512), np.arange(4096)), batch_size=256)
        for _ in range(3):
            order(loader)
        before = resident()
        labels = [batch["y"].numpy() for _ in range(20) for batch in loader]
        print(resident() - before)
        assert np.concatenate(labels).tolist() == list(range(4096)) * 20
    """)
    assert int(grown) < 2 * 20 * 4096 * 8  # one slot more would pass that


def test_threads_that_keep_everything_from_one_pool():
    pool = pinfeed.Pool()
    loaders = [loader_of(pool=pool) for _ in range(3)]
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(3) as threads:
        for kept in threads.map(lambda it: [*it, *it, *it], loaders):
            assert values(kept) == order(kept) == list(range(40)) * 3


def test_a_pool_whose_many_small_slots_become_a_few_large_ones():
    pool = pinfeed.Pool()
    small = loader_of(None, pool=pool)
    next(iter(small))
    before = small.stats().slots
    large = pinfeed.Loader(numbered(12, 1 << 18), batch_size=1, threads=1, pool=pool)
    next(iter(large))
    assert large.stats().slots < len(large) < before
    for loader in (small, large):
        with pytest.warns(pinfeed.LoaderWarning, match=f"slots is {large.stats().slots}"):
            assert values(list(loader)) == list(range(len(loader.source)))


def test_tensors_may_die_on_other_threads():
    loader = loader_of()
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(2) as threads:
        arrays = (np.from_dlpack(batch["x"]) for _ in range(20) for batch in loader)
        seen = threads.map(lambda array: values([array]), arrays)
        assert [number for pair in seen for number in pair] == list(range(40)) * 20
