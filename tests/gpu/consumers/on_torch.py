"""PyTorch's trainers. harness.py tells how to run it."""

from harness import DEVICE, STEP_CYCLES, fields, require, run, skip

torch = require("torch")
ON_GPU = DEVICE != "cpu"
if ON_GPU and not torch.cuda.is_available():
    skip("this torch cannot use a GPU")
backend = torch.cuda if ON_GPU else torch.cpu


def slow_step(tensors):
    if ON_GPU:
        torch.cuda._sleep(STEP_CYCLES)
    return [tensor.clone() for tensor in tensors]


def step_on(side, tensors):
    side.wait_stream(backend.current_stream())
    with backend.stream(side):
        seen = slow_step(tensors)
    for tensor in tensors if ON_GPU else ():
        tensor.record_stream(side)
    return seen


def a_plain_loop(loader):
    return [slow_step(tensors) for tensors in loader.torch()]


def a_loop_on_a_stream_of_its_own(loader):
    with backend.stream(backend.Stream()):
        return a_plain_loop(loader)


def a_side_stream_with_record_stream(loader):
    side = backend.Stream()
    return [step_on(side, tensors) for tensors in loader.torch()]


def prefetched(batches):
    """As timm's does, it reads each batch on a stream that waits for nothing, and drops it."""
    side, ready = backend.Stream(), None
    for images, labels in batches:
        with backend.stream(side):
            (images,) = slow_step([images])
        if ready:
            yield ready
        backend.current_stream().wait_stream(side)
        if ON_GPU:
            images.record_stream(backend.current_stream())
        ready = images, labels
    yield ready


def a_prefetcher(loader):
    return [slow_step(tensors) for tensors in prefetched(loader.torch())]


def keeping_every_batch(loader):
    return list(loader.torch())


def each_fields_own_tensor(loader):
    side = backend.Stream()
    return [step_on(side, [it.torch() for it in fields(batch)]) for batch in loader]


def dlpack(loader):
    return [slow_step([torch.from_dlpack(it) for it in fields(batch)]) for batch in loader]


def dlpack_and_a_side_stream(loader):
    side = backend.Stream()
    return [step_on(side, [torch.from_dlpack(it) for it in fields(batch)]) for batch in loader]


def keeping_dlpacks_copies(loader):
    return [[torch.from_dlpack(it, copy=True) for it in fields(batch)] for batch in loader]


def to_host(tensor):
    backend.synchronize()
    return tensor.cpu().numpy()


ON_NAMED_STREAMS = [a_plain_loop, a_loop_on_a_stream_of_its_own, dlpack]
ON_ANY_STREAMS = [
    a_side_stream_with_record_stream,
    a_prefetcher,
    keeping_every_batch,
    each_fields_own_tensor,
    dlpack_and_a_side_stream,
    keeping_dlpacks_copies,
]
run(torch, to_host, ON_NAMED_STREAMS + ON_ANY_STREAMS, ON_NAMED_STREAMS)
