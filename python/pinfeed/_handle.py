"""Ownership of the library's objects."""

import itertools
import os
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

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
        raise TypeError(
            "pinfeed's sources, pools and loaders cannot be pickled or copied; make them in the "
            "process that uses them, and save a loader's place with state_dict()"
        )
