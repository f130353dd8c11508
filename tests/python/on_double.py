"""A DLPack consumer on the driver double, which aborts at any race. test_streams.py runs these."""

import ctypes
import os
import sys
import threading
import types
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p, py_object
from unittest import mock

import numpy as np
import pytest
from support import numbered

import pinfeed

LEGACY, PER_THREAD = 1, 2
ROWS = numbered(48)

driver = ctypes.CDLL("libcuda.so.1")
driver.double_stream.restype, driver.double_stream.argtypes = c_void_p, [c_bool]
driver.double_step.argtypes = [c_void_p, c_void_p, c_void_p, c_size_t, c_int64]
api = ctypes.pythonapi
api.PyCapsule_GetPointer.restype = c_void_p
api.PyCapsule_GetPointer.argtypes = api.PyCapsule_SetName.argtypes = [py_object, c_char_p]
USED = b"used_dltensor"
WRITTEN_LATER = []  # a stream may get to an array after its user has dropped it


class Managed(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", c_int),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("context", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    )


class Consumed:
    """Like torch's, it is deleted without waiting for the work that reads it."""

    def __init__(self, tensor, stream):
        capsule = tensor.__dlpack__(stream=stream)
        self.managed = Managed.from_address(api.PyCapsule_GetPointer(capsule, b"dltensor"))
        api.PyCapsule_SetName(capsule, USED)
        assert tuple(self.managed.device) == tensor.__dlpack_device__()
        self.stream, self.dtype = stream, {"f32": "f4", "i64": "i8"}[tensor.dtype]

    def clone(self, stream=None):
        """The result is filled when the stream gets there."""
        seen = np.zeros(self.managed.shape[: self.managed.ndim], self.dtype)
        WRITTEN_LATER.append(seen)
        on = stream or self.stream
        driver.double_step(on, seen.ctypes.data, self.managed.data, seen.nbytes, 200_000)
        return seen

    def __del__(self):
        self.managed.deleter(ctypes.addressof(self.managed))


def driver_call(name, *arguments):
    found = c_void_p()
    driver.cuGetProcAddress(name.encode(), ctypes.byref(found), 11030, c_uint64(1))
    assert ctypes.CFUNCTYPE(c_int, *map(type, arguments))(found.value)(*arguments) == 0


def new_stream():
    return driver.double_stream(False)


def loader_of(**options):
    return pinfeed.Loader((ROWS, np.arange(48)), batch_size=4, **{"device": "cuda"} | options)


def check(seen, expected=ROWS):
    driver.double_finish()
    assert (np.concatenate(seen) == expected).all()


def consume_on(stream, batches):
    check([Consumed(batch["x"], stream).clone() for batch in batches])


def each_kind_of_stream():
    with loader_of() as loader:
        for stream in (None, LEGACY, PER_THREAD, new_stream()):
            consume_on(stream, loader)
            consume_on(stream, loader.batches(new_stream()))


def several_streams_for_one_batch():
    streams = [new_stream() for _ in range(3)]
    with loader_of() as loader:
        batches = loader.batches(streams[1])
        seen = [[Consumed(it["x"], stream).clone() for stream in streams] for it in batches]
    for of_one_stream in zip(*seen, strict=True):
        check(of_one_stream)


def a_second_gpu():
    driver.double_set_device(1)
    with loader_of() as loader:
        assert next(iter(loader))["x"].__dlpack_device__() == (2, 1)
        consume_on(new_stream(), loader)


def reading_long_after_the_export():
    stream, seen = new_stream(), []
    with loader_of() as loader:
        late = Consumed(next(iter(loader))["x"], stream)
        consume_on(stream, loader)
        seen.append(late.clone())
        del late
        consume_on(new_stream(), loader)
        later = Consumed(next(iter(loader))["x"], stream)
    seen.append(later.clone())
    del later
    check(seen, np.tile(ROWS[:4], (2, 1)))


def deleting_on_another_thread():
    with loader_of() as loader:
        seen = []
        for batch in loader:
            held = [Consumed(batch["x"], PER_THREAD)]
            seen.append(held[0].clone())
            del batch
            thread = threading.Thread(target=held.clear)
            thread.start()
            thread.join()
        check(seen)


def deleting_during_a_capture():
    stream, graph, seen = new_stream(), c_void_p(), []
    with loader_of() as loader:
        for batch in loader.batches(stream):
            seen.append(Consumed(batch["x"], stream).clone())
            other = new_stream() if batch.number == 0 else None
            driver_call("cuStreamBeginCapture", c_void_p(stream), c_int(0))
            if other:
                with pytest.raises(BufferError, match="captured"):
                    batch["x"].__dlpack__(stream=other)
            del batch
            driver_call("cuStreamEndCapture", c_void_p(stream), ctypes.pointer(graph))
            driver_call("cuGraphDestroy", graph)
    check(seen)


def requests():
    with loader_of() as loader:
        batch = next(iter(loader))
        assert (batch["y"].device, batch["y"].numpy().tolist()) == ("cuda:0", [0, 1, 2, 3])
        assert (np.from_dlpack(batch["x"], device="cpu") == ROWS[:4]).all()
        refused = [{"stream": 0}, {"stream": -2}, {"copy": True}, {"dl_device": (2, 1)}]
        for request in [*refused, {"dl_device": (1, 0), "copy": False}]:
            with pytest.raises(BufferError):
                batch["x"].__dlpack__(**request)
    loader = pinfeed.Loader(np.zeros((4, 8, 8), "u1"), transform="ToTensor()", device="cuda")
    with loader, pytest.raises(BufferError, match="converted on cuda:0"):
        next(iter(loader))["x"].numpy()


def keeping_every_slot_is_an_error_that_loses_nothing():
    with loader_of() as loader:
        batches = iter(loader)
        kept = [next(batches) for _ in range(3)]
        with pytest.raises(pinfeed.UsageError, match="device_slots") as caught:
            next(batches)
        assert "Loader.torch()" in caught.value.__notes__[0]
        seen = [Consumed(batch["x"], None).clone() for batch in kept]
        kept.clear()
        check(seen + [Consumed(batch["x"], None).clone() for batch in batches])


def manual_copies():
    stream = new_stream()
    with loader_of(manual_copy=True) as loader:
        check([Consumed(batch["x"], None).clone(stream) for batch in loader.batches(stream)])


def a_stand_in_for_torch():
    """The real one needs the CUDA runtime, which cannot run on the double."""
    current = types.SimpleNamespace(cuda_stream=new_stream())
    cuda = types.SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        current_device=lambda: 0,
        current_stream=lambda _: current,
    )
    sys.modules["torch"] = types.SimpleNamespace(
        cuda=cuda, Tensor=Consumed, from_dlpack=lambda tensor: Consumed(tensor, current.cuda_stream)
    )
    with loader_of() as loader:
        seen, labels = [], []
        for x, y in loader.torch():
            seen.append(x.clone())
            labels.append(y)
        del x
        check(seen)
        check(labels, np.arange(48))
        with pytest.warns(pinfeed.LoaderWarning, match="device_slots"):
            kept = [x for x, _ in loader.torch()]
        assert sum(isinstance(x, Consumed) for x in kept) == 2
        check([x.clone() if isinstance(x, Consumed) else x for x in kept])
        del kept
        check([batch["y"].torch() for batch in loader], np.arange(48))

    pool = pinfeed.Pool()
    pinned, loader = loader_of(pool=pool, manual_copy=True), loader_of(pool=pool)
    with pool, pinned, loader, pytest.warns(pinfeed.LoaderWarning, match="device_slots is 3"):
        check([y for _, y in list(loader.torch())], np.arange(48))

    # The launcher's GPU, unless torch was set to another than its first.
    for local_rank, chosen, device in ((0, 0, "cuda:0"), (1, 0, "cuda:1"), (0, 1, "cuda:1")):
        cuda.current_device = lambda chosen=chosen: chosen
        place = {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": str(local_rank)}
        with mock.patch.dict(os.environ, place), loader_of(tail="pad") as loader:
            assert loader.device == device
    with loader_of(device=0) as loader:
        assert loader.device == "cuda:0"
    del sys.modules["torch"]


LEFT_FOR_EXIT = []


def exit_with_a_live_loader():
    batches = iter(loader_of())
    LEFT_FOR_EXIT.extend([batches, next(batches)["x"].__dlpack__(stream=new_stream())])


def no_hand_over():
    """It must abort, or the others prove nothing."""
    stream = new_stream()
    with loader_of() as loader:
        check([Consumed(batch["x"], -1).clone(stream) for batch in loader])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        driver.double_set_device(0)
        globals()[name]()
        driver.double_check_thread()
