import pickle
import weakref

import numpy as np
import pytest

import pinfeed
from pinfeed import Source

DEPTH = 10_000


def rows_of(source):
    return np.concatenate([np.array(batch["x"]) for batch in pinfeed.Loader(source)]).tolist()


@pytest.mark.parametrize("how", ["subset", "concat"])
def test_a_source_made_in_a_long_loop_is_read_pickled_and_freed(how):
    rows = np.arange(3)
    source = part = Source(rows)
    for _ in range(DEPTH):
        earlier = weakref.ref(source)
        source = source.subset([1, 2, 0]) if how == "subset" else pinfeed.concat(source, part)
    assert earlier() is None
    expected = np.roll(rows, -DEPTH) if how == "subset" else np.tile(rows, DEPTH + 1)
    assert rows_of(source) == rows_of(pickle.loads(pickle.dumps(source))) == expected.tolist()
    alive = weakref.ref(rows)
    del rows, part, source
    assert alive() is None


def test_a_part_that_is_used_twice_is_pickled_once():
    source = Source(np.arange(2))
    for _ in range(40):
        source = pinfeed.concat(source, source).subset([3, 0])
    assert rows_of(pickle.loads(pickle.dumps(source))) == [0, 1]


@pytest.mark.parametrize("window", [None, 5])
def test_a_share_of_views_that_overlap_is_the_same_when_unpickled(window):
    steps = np.arange(400, dtype=np.float32).reshape(200, 2)
    parts = [steps[:120, 1], pinfeed.Field(steps[100:, 1]), {"x": steps[:50, 0]}]
    whole = pinfeed.concat(*(pinfeed.Source(part, window=window) for part in parts))

    def values(share):
        return np.concatenate([batch["x"].numpy() for batch in pinfeed.Loader(share)]).tolist()

    for share in whole.split(0.8, 0.2):
        once = pickle.loads(pickle.dumps(share))
        assert values(once) == values(pickle.loads(pickle.dumps(once))) == values(share)


def test_arrays_refuse_a_class_list():
    with pytest.raises(pinfeed.UsageError, match="no class list"):
        pinfeed.Source((np.zeros(2), np.arange(2)), classes="classes.txt")
