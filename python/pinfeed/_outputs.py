"""Outputs: what a loader makes of its source's fields."""

import dataclasses
from collections.abc import Mapping
from typing import Literal

from pinfeed import _abi
from pinfeed._errors import UsageError
from pinfeed._options import fill
from pinfeed._recipe import recipe

Kind = Literal["array", "image", "mask", "boxes", "points"]


@dataclasses.dataclass(frozen=True)
class Output:
    """One field of the batches. pinfeed_output explains the members."""

    field: str | None = None
    kind: Kind | None = None
    dtype: object = None
    transform: object = None
    follows: str | None = None


def as_plain(outputs: Mapping[str, Kind | Output]) -> dict[str, Output]:
    """With each recipe as text. A kind alone stands for an output of the field of that name."""
    if not isinstance(outputs, Mapping):
        raise TypeError("outputs: give a dictionary from names to kinds or pinfeed.Output")
    full = {name: it if isinstance(it, Output) else Output(kind=it) for name, it in outputs.items()}
    return {
        name: it
        if it.transform is None
        else dataclasses.replace(it, transform=recipe(it.transform))
        for name, it in full.items()
    }


def with_views(outputs: Mapping[str, Kind | Output], views: object) -> dict[str, Kind | Output]:
    """A view is an output of the source's first field, with a recipe of its own."""
    if not isinstance(views, Mapping) or not views:
        raise TypeError("views: give a dictionary from names to transforms")
    for name in views.keys() & outputs.keys():
        raise UsageError(f"views: {name!r} is among the outputs too; give it another name")
    return {name: Output(kind="image", transform=it) for name, it in views.items()} | dict(outputs)


def set_outputs(config: _abi.Config, outputs: Mapping[str, Output]) -> None:
    structs = [fill(_abi.Output(), {"name": name, **vars(it)}) for name, it in outputs.items()]
    config.outputs = (_abi.Output * len(structs))(*structs)
    config.output_count = len(structs)
