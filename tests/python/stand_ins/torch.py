import types

import runtime

__version__ = "stand-in"
Tensor, from_dlpack = runtime.Array, runtime.from_dlpack


class Stream(runtime.Stream):
    def __init__(self, device=None, priority=0):
        super().__init__(runtime.new_stream())


runtime.Stream.cuda_stream = property(lambda stream: stream.handle)

cuda = types.SimpleNamespace(
    is_available=lambda: True,
    is_initialized=lambda: True,
    current_device=lambda: 0,
    current_stream=lambda device=None: runtime.current[-1],
    stream=runtime.on_stream,
    Stream=Stream,
    Event=runtime.Event,
    synchronize=runtime.driver.double_finish,
    _sleep=lambda cycles: runtime.current[-1].pause(cycles // 2),
)
