"""DLPack's consumers on the driver double, which aborts at any race. test_streams.py runs these."""

import ctypes
import os
import sys
import threading
from unittest import mock

import numpy as np
import pytest
import runtime
from runtime import LEGACY, PER_THREAD, Imported, driver, new_stream
from support import numbered

import pinfeed

ROWS = numbered(48)


def read(tensor, stream):
    return Imported(tensor, stream).read(stream)


def loader_of(**options):
    return pinfeed.Loader((ROWS, np.arange(48)), batch_size=4, **{"device": "cuda"} | options)


def check(seen, expected=ROWS):
    driver.double_finish()
    assert (np.concatenate(seen) == expected).all()


def consume_on(stream, batches):
    check([read(batch["x"], stream) for batch in batches])


# ---- With zero_copy, which waits for no more than the streams that are named ----


def each_kind_of_stream():
    with loader_of(zero_copy=True) as loader:
        for stream in (None, LEGACY, PER_THREAD, new_stream()):
            consume_on(stream, loader)
            consume_on(stream, loader.batches(new_stream()))


def several_streams_for_one_batch():
    streams = [new_stream() for _ in range(3)]
    with loader_of(zero_copy=True) as loader:
        seen = [[read(it["x"], stream) for stream in streams] for it in loader.batches(streams[1])]
    for of_one_stream in zip(*seen, strict=True):
        check(of_one_stream)


def a_second_gpu():
    driver.double_set_device(1)
    with loader_of(zero_copy=True) as loader:
        assert next(iter(loader))["x"].__dlpack_device__() == (2, 1)
        consume_on(new_stream(), loader)


def reading_long_after_the_export():
    stream, seen = new_stream(), []
    with loader_of(zero_copy=True) as loader:
        late = Imported(next(iter(loader))["x"], stream)
        consume_on(stream, loader)
        seen.append(late.read(stream))
        del late
        consume_on(new_stream(), loader)
        later = Imported(next(iter(loader))["x"], stream)
    seen.append(later.read(stream))
    del later
    check(seen, np.tile(ROWS[:4], (2, 1)))


def deleting_on_another_thread():
    with loader_of(zero_copy=True) as loader:
        seen = []
        for batch in loader:
            held = [Imported(batch["x"], PER_THREAD)]
            seen.append(held[0].read(PER_THREAD))
            del batch
            thread = threading.Thread(target=held.clear)
            thread.start()
            thread.join()
        check(seen)


def deleting_during_a_capture(zero_copy=True):
    stream, graph, seen = new_stream(), ctypes.c_void_p(), []
    with loader_of(zero_copy=zero_copy) as loader:
        for batch in loader.batches(stream):
            seen.append(read(batch["x"], stream))
            other = new_stream() if batch.number == 0 else None
            runtime.call("cuStreamBeginCapture", stream, 0)
            if other:
                with pytest.raises(BufferError, match="captured"):
                    batch["x"].__dlpack__(stream=other)
            del batch
            runtime.call("cuStreamEndCapture", stream, ctypes.pointer(graph))
            runtime.call("cuGraphDestroy", graph)
    check(seen)


def a_green_context():
    with loader_of(zero_copy=True) as loader:
        early = [next(iter(loader)) for _ in range(3)]
        driver.double_set_green_context(0)
        early.clear()  # their slots come back, though the legacy stream is another by now
        with pytest.raises(pinfeed.UsageError, match="a stream that was created in it"):
            next(iter(loader))
        stream = new_stream()
        with pytest.raises(BufferError, match="a stream that was created in it"):
            next(loader.batches(stream))["x"].__dlpack__(stream=LEGACY)
        consume_on(stream, loader.batches(stream))


def keeping_every_slot_is_an_error_that_loses_nothing():
    with loader_of(zero_copy=True) as loader:
        batches = iter(loader)
        kept = [next(batches) for _ in range(3)]
        with pytest.raises(pinfeed.UsageError, match="device_slots") as caught:
            next(batches)
        assert "Loader.torch()" in caught.value.__notes__[0]
        seen = [read(batch["x"], None) for batch in kept]
        kept.clear()
        check(seen + [read(batch["x"], None) for batch in batches])


def manual_copies():
    stream = new_stream()
    with loader_of(manual_copy=True) as loader:
        check([Imported(batch["x"], None).read(stream) for batch in loader.batches(stream)])


def torchs_views():
    import torch

    stream = torch.cuda.Stream()
    with loader_of(zero_copy=True) as loader, torch.cuda.stream(stream):
        seen, labels = [], []
        for x, y in loader.torch():
            assert isinstance(x, Imported)
            seen.append(x.read(stream.handle))
            labels.append(y)
        del x
        check(seen)
        check([y.numpy() for y in labels], np.arange(48))
        with pytest.warns(pinfeed.LoaderWarning, match="device_slots"):
            kept = [x for x, _ in loader.torch()]
        assert sum(isinstance(x, Imported) for x in kept) == 2
        check([x.numpy() for x in kept])
        del kept
        check([y.numpy() for y in [batch["y"].torch() for batch in loader]], np.arange(48))

    pool = pinfeed.Pool()
    pinned, loader = loader_of(pool=pool, manual_copy=True), loader_of(pool=pool, zero_copy=True)
    with pool, pinned, loader, pytest.warns(pinfeed.LoaderWarning, match="device_slots is 3"):
        next(iter(pinned))
        check([y.numpy() for _, y in list(loader.torch())], np.arange(48))


# ---- The frameworks' own memory, which needs no wait for the whole GPU either ----


def torchs_copies_are_few_and_wait_for_no_recent_step():
    import torch

    with loader_of(device_slots=1) as loader:
        addresses, steps = set(), []
        for x, _ in loader.torch():
            assert not isinstance(x, Imported)
            addresses.add(x.data)
            if steps:  # the double's first answer is "not ready", unless the host has waited
                assert not steps[-1].query()
            torch.cuda._sleep(10_000_000)
            steps.append(torch.cuda.current_stream().record_event())
    assert len(addresses) <= 4


def torchs_copies_outlast_a_prefetchers_reads():
    import torch

    side, seen = torch.cuda.Stream(), []
    with loader_of() as loader:
        for (x,) in loader.torch("x"):
            side.pause(5_000_000)
            seen.append(x.read(side.handle))
            del x
            torch.cuda.current_stream().wait_stream(side)
    check(seen)


def torchs_gpu():
    """It is the launcher's, unless torch was set to another than its first."""
    import torch

    for local_rank, chosen, device in ((0, 0, "cuda:0"), (1, 0, "cuda:1"), (0, 1, "cuda:1")):
        place = {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": str(local_rank)}
        with (
            mock.patch.object(torch.cuda, "current_device", return_value=chosen),
            mock.patch.dict(os.environ, place),
            loader_of(shuffle=True) as loader,
        ):
            assert loader.device == device
    with loader_of(device=0) as loader:
        assert loader.device == "cuda:0"


def jaxs_copies():
    import jax

    with loader_of(device_slots=1) as loader:
        jax.compute.pause(20_000_000)
        (left,) = next(iter(loader.jax("x")))
        kept = []
        for x, _ in loader.jax():
            jax.compute.pause(2_000_000)
            kept.append(x)
    check([left.read(jax.compute.handle)], ROWS[:4])
    check([x.read(jax.compute.handle) for x in kept])


LEFT_FOR_EXIT = []


def exit_with_a_live_loader(zero_copy=True):
    batches = iter(loader_of(zero_copy=zero_copy))
    LEFT_FOR_EXIT.extend([batches, next(batches)["x"].__dlpack__(stream=new_stream())])


# ---- DLPack's default, under which a consumer may read on any stream ----


def reading_on_a_stream_that_was_not_named(zero_copy=False):
    import jax

    with loader_of(zero_copy=zero_copy) as loader:
        check([jax.from_dlpack(batch["x"]).read(jax.compute.handle) for batch in loader])


def views_allocate_nothing():
    stream = new_stream()
    with loader_of() as loader:
        next(iter(loader))
        driver.double_forbid_allocation(True)
        consume_on(stream, loader)
        driver.double_forbid_allocation(False)


def naming_no_stream(zero_copy=False):
    stream = new_stream()
    with loader_of(zero_copy=zero_copy) as loader:
        for unnamed in (-1, None):
            check([Imported(batch["x"], unnamed).read(stream) for batch in loader])


def copies_hold_no_slot_and_outlive_the_loader():
    stream = new_stream()
    for zero_copy in (False, True):
        with loader_of(zero_copy=zero_copy, device_slots=2) as loader:
            kept = [Imported(batch["x"], stream, copy=True) for batch in loader]
        assert len({copy.data for copy in kept}) == 12
        seen = [copy.read(new_stream() if n == 0 else stream) for n, copy in enumerate(kept)]
        kept.clear()
        check(seen)


def requests():
    with loader_of() as loader:
        batch = next(iter(loader))
        assert (batch["y"].device, batch["y"].numpy().tolist()) == ("cuda:0", [0, 1, 2, 3])
        assert (np.from_dlpack(batch["x"], device="cpu") == ROWS[:4]).all()
        refused = [{"stream": 0}, {"stream": -2}, {"dl_device": (2, 1)}]
        for request in [*refused, {"dl_device": (1, 0), "copy": False}]:
            with pytest.raises(BufferError):
                batch["x"].__dlpack__(**request)
        with pytest.raises(BufferError, match=r"copy=True.*torch\(\).*jax\(\).*zero_copy=True"):
            batch["x"].__dlpack__(stream=-1, copy=False)
        for copy, flags in ((True, 2), (None, 0)):
            capsule = batch["x"].__dlpack__(stream=LEGACY, max_version=(1, 0), copy=copy)
            versioned = runtime.api.PyCapsule_GetPointer(capsule, b"dltensor_versioned")
            assert ctypes.c_uint64.from_address(versioned + 24).value == flags
    loader = pinfeed.Loader(np.zeros((4, 8, 8), "u1"), transform="ToTensor()", device="cuda")
    with loader, pytest.raises(BufferError, match="converted on cuda:0"):
        next(iter(loader))["x"].numpy()


def a_capture_and_an_exit_by_default():
    deleting_during_a_capture(zero_copy=False)
    exit_with_a_live_loader(zero_copy=False)


def decoding():
    options = {"transform": "RandomResizedCrop(8), ToTensor()", "batch_size": 4}
    with pinfeed.Loader(os.environ["PHOTOS"], **options) as loader:
        expected = np.concatenate([np.array(batch["image"]) for batch in loader])
    with pinfeed.Loader(os.environ["PHOTOS"], device="cuda", decode="device", **options) as loader:
        check([read(batch["image"], None) for batch in loader], expected)
        assert 0 < loader.stats().device_decoded <= loader.stats().images_decoded


def shapes_that_vary():
    options = {"buckets": "8x8,6x10,10x6", "transform": "Bucket(), ToTensor()", "batch_size": 4}
    with pinfeed.Loader(os.environ["PHOTOS"], shuffle=True, **options) as loader:
        expected = [np.array(batch["image"]) for batch in loader]
    with pinfeed.Loader(os.environ["PHOTOS"], shuffle=True, device="cuda", **options) as loader:
        seen = [read(batch["image"], new_stream()) for batch in loader]
    for ours, hosts in zip(seen, expected, strict=True):
        assert ours.shape == hosts.shape
        check([ours], hosts)


def copying_with_no_room():
    with loader_of() as loader, pytest.raises(MemoryError, match=r"32000 bytes.*OUT_OF_MEMORY"):
        batch = next(iter(loader))
        _ = [batch["x"].__dlpack__(copy=True) for _ in range(100)]


# ---- These must abort, or the others prove nothing ----


def zero_copy_with_no_stream():
    naming_no_stream(zero_copy=True)


def zero_copy_on_another_stream():
    reading_on_a_stream_that_was_not_named(zero_copy=True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        driver.double_set_device(0)
        globals()[name]()
        driver.double_check_thread()
