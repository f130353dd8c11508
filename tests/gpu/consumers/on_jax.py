"""JAX's trainers. harness.py tells how to run it."""

import os

from harness import DEVICE, fields, np, require, run, skip

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = require("jax")
if DEVICE != "cpu" and jax.default_backend() != "gpu":
    skip("this JAX cannot use a GPU")

WEIGHTS = jax.numpy.eye(128 if DEVICE == "cpu" else 2048)


def step(weights, arrays):
    """It reads the batch only after its products, whose result the compiler cannot know is 1."""
    one = jax.lax.fori_loop(0, 20, lambda _, it: it @ weights, weights)[0, 0]
    return [array * one.astype(array.dtype) for array in arrays]


slow_step, donating_step = jax.jit(step), jax.jit(step, donate_argnums=1)


def a_plain_loop(loader):
    return [slow_step(WEIGHTS, arrays) for arrays in loader.jax()]


def donating_each_batch(loader):
    return [donating_step(WEIGHTS, arrays) for arrays in loader.jax()]


def keeping_every_batch(loader):
    return list(loader.jax())


def dlpack(loader):
    return [slow_step(WEIGHTS, [*map(jax.dlpack.from_dlpack, fields(it))]) for it in loader]


run(jax, np.asarray, [a_plain_loop, donating_each_batch, keeping_every_batch, dlpack])
