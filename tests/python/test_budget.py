"""A loader's budget holds while its source opens."""

import numpy as np
import pytest

import pinfeed

MIB = 1 << 20
ROWS = np.arange(4 * MIB, dtype="f4").reshape(-1, 1024)


@pytest.mark.parametrize("named", [str, lambda path: {"x": path}], ids=["path", "field"])
def test_an_array_streams_unless_it_is_compressed(tmp_path, named):
    np.save(tmp_path / "x.npy", ROWS)
    with pinfeed.Loader(named(tmp_path / "x.npy"), memory=8 * MIB, threads=1) as loader:
        assert np.array_equal(np.concatenate([np.array(batch["x"]) for batch in loader]), ROWS)

    np.savez_compressed(tmp_path / "x.npz", x=np.zeros_like(ROWS))
    with pytest.raises(pinfeed.OutOfMemoryError, match="opening it takes at least 17 MiB"):
        pinfeed.Loader(named(tmp_path / "x.npz"), memory=8 * MIB)
    assert len(pinfeed.Source(named(tmp_path / "x.npz"), memory=17 * MIB)) == len(ROWS)
