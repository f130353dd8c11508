"""CuPy's trainers. harness.py tells how to run it."""

from harness import STEP_CYCLES, fields, require, run, skip

cupy = require("cupy")
if not cupy.cuda.is_available():
    skip("this CuPy cannot use a GPU")

spin = cupy.RawKernel(
    """extern "C" __global__ void spin(long long cycles)
    {
        for (long long start = clock64(); clock64() - start < cycles;)
            continue;
    }""",
    "spin",
)


def slow_step(arrays):
    spin((1,), (1,), (cupy.int64(STEP_CYCLES),))
    return [array.copy() for array in arrays]


def imported(batch, **request):
    return [cupy.from_dlpack(tensor, **request) for tensor in fields(batch)]


def a_plain_loop(loader):
    return [slow_step(imported(batch)) for batch in loader]


OWN, SIDE = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))  # they outlive their arrays


def a_loop_on_a_stream_of_its_own(loader):
    with OWN:
        return a_plain_loop(loader)


def step_on_side(arrays):
    SIDE.wait_event(cupy.cuda.get_current_stream().record())
    with SIDE:
        return slow_step(arrays)


def a_side_stream(loader):
    return [step_on_side(imported(batch)) for batch in loader]


def copies_on_a_side_stream(loader):
    return [step_on_side(imported(batch, copy=True)) for batch in loader]


def to_host(array):
    cupy.cuda.runtime.deviceSynchronize()
    return array.get()


ON_NAMED_STREAMS = [a_plain_loop, a_loop_on_a_stream_of_its_own]
run(cupy, to_host, [*ON_NAMED_STREAMS, a_side_stream, copies_on_a_side_stream], ON_NAMED_STREAMS)
