import types

import runtime

__version__ = "stand-in"
from_dlpack = runtime.from_dlpack
int64 = int


class Stream(runtime.Stream):
    def __init__(self, non_blocking):
        super().__init__(runtime.new_stream())

    def __enter__(self):
        runtime.current.append(self)

    def __exit__(self, *_):
        runtime.current.pop()


def RawKernel(code, name):  # noqa: N802
    return lambda grid, block, arguments: runtime.current[-1].pause(arguments[0] // 2)


runtime.Stream.record = runtime.Stream.record_event

cuda = types.SimpleNamespace(
    is_available=lambda: True,
    get_current_stream=lambda: runtime.current[-1],
    Stream=Stream,
    runtime=types.SimpleNamespace(deviceSynchronize=runtime.driver.double_finish),
)
