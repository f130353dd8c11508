"""From a loader's keyword arguments to a source and a pinfeed_config."""

import ctypes
import numbers
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from pinfeed import _abi
from pinfeed._arrays import Arrays
from pinfeed._errors import UsageError, call
from pinfeed._options import (
    LoaderOptions,
    Path,
    SourceOptions,
    check_names,
    doubles,
    fill,
    whole_number,
)
from pinfeed._outputs import as_plain, set_outputs, with_views
from pinfeed._placement import Placement
from pinfeed._recipe import mask_options, recipe
from pinfeed._reports import Plan, read_plan
from pinfeed._source import Source, interruptibly

Data = Source | Path | Arrays

# A for loop holds one batch while it asks for the next, and a third slot must stay free for copies.
DEVICE_SLOTS = 3
BATCH_SIZE = 64  # as in C

# The options that do not go into the config.
PYTHONS_OWN = {"launcher", "on_bad_sample", "pool", "zero_copy"}


def source_of(data: Data, options: dict[str, Any]) -> Source:
    """Takes the source's options out of `options`."""
    names = SourceOptions.__annotations__.keys() - {"memory"}  # which caps the loader too
    own = {name: options.pop(name) for name in sorted(names & options.keys())}
    if not isinstance(data, Source):
        return Source(data, memory=options.get("memory"), **own)
    if own:
        raise UsageError(f"{', '.join(own)}: give that to the Source, which is already open")
    return data


@dataclass(frozen=True)
class Request:
    """A loader's arguments in the library's terms."""

    source: Source
    config: _abi.Config
    placement: Placement
    options: dict[str, Any]  # with `source`, they make the same request in another process

    def placed(self, *, final: bool = False) -> _abi.Config:
        """The config for this process. A loader that seems meant to evaluate must name its tail."""
        config = self.placement.applied_to(self.config, final=final)
        random = config.shuffle or config.balance or config.weights
        if config.world > 1 and not (random or "tail" in self.options):
            raise UsageError(
                f"a loader in the source's order on {config.world} ranks needs tail or world=1. "
                'If every rank reads it, give tail="exact" to evaluate, so that each sample comes '
                'once, or "pad" or "drop" to train, so that the ranks have as many batches. If one '
                "rank reads it alone, give world=1, so that it gets all the samples."
            )
        return config


def configure(data: Data, keywords: LoaderOptions) -> Request:
    check_names(keywords, LoaderOptions.__annotations__)
    options: dict[str, Any] = {name: it for name, it in keywords.items() if it is not None}
    options.setdefault("batch_size", BATCH_SIZE)
    options.setdefault("device_slots", DEVICE_SLOTS)
    device = options.get("device", "cpu")
    options["device"] = f"cuda:{device}" if isinstance(device, numbers.Integral) else str(device)
    if "," in options["device"]:
        raise UsageError("device: in Python a loader feeds one GPU; run a process for each")
    if "views" in options:
        if "transform" in options:
            raise UsageError("views: each has a whole recipe of its own; leave out transform")
        options["outputs"] = with_views(options.get("outputs", {}), options.pop("views"))
    if "transform" in options:
        options |= mask_options(options["transform"], given=options)
        options["transform"] = recipe(options["transform"])
    source = source_of(data, options)
    for name in ("launcher", "zero_copy"):
        if options.get(name) not in (None, False, True):
            raise TypeError(f"{name}: {options[name]!r} is not True or False")

    members = {name: value for name, value in options.items() if name not in PYTHONS_OWN}
    config = _abi.Config()
    if "weights" in members:
        # A copy, as they are read only at the first batch.
        options["weights"] = weights = np.array(members.pop("weights"))
        if weights.shape != (len(source),):
            raise UsageError(
                f"weights: their shape is {weights.shape}, but there are {len(source)} samples"
            )
        config.weights = doubles(weights)
    if "outputs" in members:
        options["outputs"] = as_plain(members.pop("outputs"))
        set_outputs(config, options["outputs"])
    if "mask_fill" in members:
        value = whole_number("mask_fill", members.pop("mask_fill"))
        config.mask_fill = ctypes.pointer(ctypes.c_int64(value))
    fill(config, members)
    rank, world = (getattr(config, it) if it in members else None for it in ("rank", "world"))
    return Request(source, config, Placement(rank, world, options.get("launcher")), options)


def is_remote(source: Source) -> bool:
    """Whether the images that a loader looks at while it opens are on a server."""
    return any("://" in (source.path(index) or "") for index in (0, len(source) - 1))


def plan_of(source: Source, config: _abi.Config) -> Plan:
    struct = _abi.MemoryPlan()

    def make() -> None:
        call(_abi.plan, source._handle.address, config, struct)

    if is_remote(source):
        interruptibly(make)
    else:
        make()
    return read_plan(struct)


def plan(source: Data, **options: Unpack[LoaderOptions]) -> Plan:
    """The most memory that a Loader with these arguments would take. It needs no GPU."""
    request = configure(source, options)
    return plan_of(request.source, request.placement.applied_to(request.config, final=False))
