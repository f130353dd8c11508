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
