"""With JAX, on the CPU."""

import types

import numpy as np
import pytest
from support import RECIPE, ROOT, assert_same, epoch, numbered, python, script

import pinfeed
from pinfeed._jax import JaxHandover

jax = pytest.importorskip("jax")


def test_all_batches_can_be_kept(photos):
    options = {"transform": RECIPE, "batch_size": 4, "shuffle": True}
    with pinfeed.Loader(photos, slots=1, **options) as loader:
        kept = list(loader.jax("image", "label", "index"))
        assert len(kept) == len(loader.jax())
    assert all(isinstance(array, jax.Array) for arrays in kept for array in arrays)
    assert [str(array.dtype) for array in kept[0]] == ["float32", "int32", "int32"]
    images, labels, indices = (np.concatenate(column) for column in zip(*kept, strict=True))
    ours = {"image": images, "label": labels.astype("i8"), "index": indices.astype("i8")}
    assert_same(ours, epoch(photos, **options))


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "int16", "bool"])
def test_types(dtype):
    rows = np.arange(12.0).reshape(4, 3)
    loader = (
        pinfeed.Loader(rows, dtype=dtype) if "f" in dtype else pinfeed.Loader(rows.astype(dtype))
    )
    ((x,),) = loader.jax()
    assert x.dtype == dtype and (x == rows.astype(x.dtype)).all()


def test_an_integer_that_jax_would_cut_is_an_error():
    printed = script("""
        import jax, pytest

        loader = pinfeed.Loader(np.array([[1], [-(2**40)]]), dtype="i64").jax()
        with pytest.raises(pinfeed.UsageError, match="x holds -1099511627776.*jax_enable_x64"):
            list(loader)
        jax.config.update("jax_enable_x64", True)
        print(next(iter(loader))[0].min())
    """)
    assert int(printed) == -(2**40)


def test_a_gpus_way_gives_copies_that_can_be_donated(monkeypatch):
    """It is DLPack and a compiled copy, which the CPU can run too."""
    monkeypatch.setattr(jax, "devices", lambda platform: [])
    on_gpu = types.SimpleNamespace(description=types.SimpleNamespace(device=0))
    double = jax.jit(lambda x: 2 * x, donate_argnums=0)
    handover, seen, slots = JaxHandover(["x", "y"]), [], set()
    for batch in pinfeed.Loader((numbered(), np.arange(40)), batch_size=4, slots=3):
        handover.stream(on_gpu)
        x, y = handover.present(batch, on_gpu)
        slots.add(batch["x"].numpy().ctypes.data)
        assert x.unsafe_buffer_pointer() not in slots
        seen.append((double(x), y))
        assert x.is_deleted()
    doubled, labels = (np.concatenate(column) for column in zip(*seen, strict=True))
    assert (doubled == 2 * numbered()).all() and labels.tolist() == list(range(40))


def test_a_jax_without_gpus_says_so():
    if jax.default_backend() == "gpu":
        pytest.skip("this one has one")
    on_gpu = types.SimpleNamespace(description=types.SimpleNamespace(device=1))
    with pytest.raises(pinfeed.UsageError, match="cannot use cuda:1; give the loader device='cpu'"):
        JaxHandover(["x"]).stream(on_gpu)


def test_the_gpu_reports_trainers_on_the_cpu():
    done = python(ROOT / "tests/gpu/consumers/on_jax.py", "cpu", timeout=300)
    assert done.returncode == 0 and done.stdout.count("pass") == 4, done.stdout + done.stderr
