"""JAX names one stream to DLPack's producers, and computes on another."""

import types

import runtime

readiness, compute = (runtime.Stream(runtime.new_stream()) for _ in range(2))


def from_dlpack(tensor):
    array = runtime.Imported(tensor, readiness.handle)
    compute.wait_stream(readiness)
    return array


def zeros(shape):
    return types.SimpleNamespace(block_until_ready=compute.record_event().synchronize)


def jit(function):
    return function


def devices(platform):
    return [platform]


dlpack = types.SimpleNamespace(from_dlpack=from_dlpack)
dtypes = types.SimpleNamespace(canonicalize_dtype=lambda dtype: dtype)
numpy = types.SimpleNamespace(copy=lambda array: array.copy_on(compute), zeros=zeros)
