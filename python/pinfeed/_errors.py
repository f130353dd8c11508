"""The library's errors and warnings, as Python's."""

import errno
import inspect
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from pinfeed import _abi


class Error(Exception):
    """The base of pinfeed's exceptions."""

    index: int | None = None
    """The sample at fault."""


class UsageError(Error, ValueError):
    """A bad option, recipe or order of calls."""


class DataError(Error):
    """A file's contents are wrong."""


class FileError(Error, OSError):
    """A file cannot be opened or read."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder is not there."""


class OutOfMemoryError(Error, MemoryError):
    """A budget is too small, or the system refused memory or threads."""


class DeviceError(Error, RuntimeError):
    """CUDA is missing or has failed. The loader can only be closed."""


class TooManyBadSamplesError(DataError):
    """More of the epoch is bad than `max_bad_share` allows."""


class LoaderWarning(UserWarning):
    """A fallback, a bad sample that was passed over, or something odd in the data."""


KINDS: dict[int, type[Error]] = {
    _abi.ERROR_USAGE: UsageError,
    _abi.ERROR_DATA: DataError,
    _abi.ERROR_IO: FileError,
    _abi.ERROR_MEMORY: OutOfMemoryError,
    _abi.ERROR_DEVICE: DeviceError,
    _abi.ERROR_TOO_MANY: TooManyBadSamplesError,
}


def exception(error: _abi.Error) -> Error:
    kind = KINDS.get(error.status, Error)
    if kind is FileError and error.system_error == errno.ENOENT:
        kind = MissingFileError
    result = kind(error.message.decode())
    result.index = error.index if error.index >= 0 else None
    if isinstance(result, OSError):
        result.errno = error.system_error or None
    return result


def call(function: Callable[..., Any], *arguments: object) -> None:
    """Calls a function that takes `err` last and returns a status."""
    error = _abi.Error()
    if function(*arguments, error) != _abi.OK:
        raise exception(error)


def warn(message: str) -> None:
    """Points at the caller's code, however deep in the package this is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LoaderWarning, stacklevel=level)


def warnings_of(warning_at: Callable[[int], bytes | None]) -> Iterator[str]:
    for number in itertools.count():
        message = warning_at(number)
        if message is None:
            return
        yield message.decode(errors="backslashreplace")


def warn_of_all(warning_at: Callable[[int], bytes | None]) -> None:
    for message in warnings_of(warning_at):
        warn(message)
