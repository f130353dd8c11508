"""Ownership of the library's objects."""

import itertools
import os
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from pinfeed import _abi
from pinfeed._errors import exception


def close_in_own_process(
    close: Callable[[int], None], made: list[int], process: int, _: object
) -> None:
    # After fork(), a lock may belong to a thread that is not there.
    if os.getpid() == process and any(made):
        close(*made)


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
        made: list[int] = []
        self.process = os.getpid()
        self.close = weakref.finalize(self, close_in_own_process, close, made, self.process, needs)
        self.close.atexit = False  # a daemon thread may still be using it
        try:
            # Ctrl-C would come between a plain call and its assignment, and leave a loader running.
            made.extend(itertools.starmap(make, [(*arguments, error)]))
        except BaseException:
            self.close()
            raise
        self.address = made[0]
        if not self.address:
            raise exception(error)

    def __reduce__(self) -> NoReturn:
        raise TypeError("this holds an object of pinfeed's library, so cannot be pickled or copied")


def copy_of(config: _abi.Config) -> _abi.Config:
    """It keeps the original, which owns what the members point to."""
    result = _abi.Config.from_buffer_copy(config)
    vars(result)["original"] = config
    return result


class Owner(Protocol):
    def close(self) -> None: ...


def close_at_exit(owner: Owner) -> None:
    """One that is collected closes through its handle: the collector must wait for no lock."""

    def close(reference: "weakref.ref[Owner]") -> None:
        if living := reference():
            living.close()

    weakref.finalize(owner, close, weakref.ref(owner))
