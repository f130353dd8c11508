"""Ownership of the library's objects."""

import os
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

from pinfeed import _abi
from pinfeed._errors import exception


def close_in_own_process(
    close: Callable[[int], None], address: int, process: int, _: object
) -> None:
    # After fork(), a lock may belong to a thread that is not there.
    if os.getpid() == process:
        close(address)


class Handle:
    """Closes an object when asked to or collected. What it `needs` lives until then."""

    def __init__(
        self,
        make: Callable[..., Any],
        *arguments: object,
        close: Callable[[int], None],
        needs: object = None,
    ) -> None:
        error = _abi.Error()
        self.address: int = make(*arguments, error)
        if not self.address:
            raise exception(error)
        self.process = os.getpid()
        self.close = weakref.finalize(
            self, close_in_own_process, close, self.address, self.process, needs
        )
        self.close.atexit = False  # a daemon thread may still be using it

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "pinfeed's sources, pools and loaders cannot be pickled or copied; make them in the "
            "process that uses them, and save a loader's place with state_dict()"
        )
