"""Streams training data to a GPU through a ring of pinned host buffers.

loader = pinfeed.Loader("photos", batch_size=256, shuffle=True, device="cuda",
                        transform="RandomResizedCrop(224), Normalize(imagenet)")
for images, labels in loader.torch():
    ...
"""

from typing import TYPE_CHECKING

from pinfeed import _abi
from pinfeed._arrays import Field, Scaling
from pinfeed._batch import Batch, Tensor
from pinfeed._columns import Column
from pinfeed._config import plan
from pinfeed._errors import (
    DataError,
    DeviceError,
    Error,
    FileError,
    LoaderWarning,
    MissingFileError,
    OutOfMemoryError,
    TooManyBadSamplesError,
    UsageError,
)
from pinfeed._jax import JaxLoader
from pinfeed._loader import Loader
from pinfeed._options import LoaderOptions, SourceOptions
from pinfeed._outputs import Output
from pinfeed._pool import Pool
from pinfeed._recipe import recipe
from pinfeed._reports import Info, Plan, PlanItem, Stats
from pinfeed._source import Source, concat
from pinfeed._torch import TorchLoader

if TYPE_CHECKING:
    from pinfeed._dataloader import DataLoader as DataLoader

__version__: str = _abi.version().decode()

__all__ = [
    "Batch",
    "Column",
    "DataError",
    "DeviceError",
    "Error",
    "Field",
    "FileError",
    "Info",
    "JaxLoader",
    "Loader",
    "LoaderOptions",
    "LoaderWarning",
    "MissingFileError",
    "OutOfMemoryError",
    "Output",
    "Plan",
    "PlanItem",
    "Pool",
    "Scaling",
    "Source",
    "SourceOptions",
    "Stats",
    "Tensor",
    "TooManyBadSamplesError",
    "TorchLoader",
    "UsageError",
    "concat",
    "plan",
    "recipe",
]

# So that tracebacks and pickles have the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        """DataLoader is a subclass of torch's, which is imported only for those who use it."""
        if name != "DataLoader":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pinfeed._dataloader import DataLoader

        return DataLoader
