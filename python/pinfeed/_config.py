"""From a loader's keyword arguments to a source and a pinfeed_config."""

import ctypes
import os
import sys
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
from pinfeed._recipe import recipe
from pinfeed._reports import Plan, read_plan
from pinfeed._source import Source

Data = Source | Path | Arrays

# A for loop holds one batch while it asks for the next, and a third slot must stay free for copies.
DEVICE_SLOTS = 3


def source_of(data: Data, options: dict[str, Any]) -> Source:
    """Takes the source's options out of `options`."""
    own = {name: options.pop(name) for name in SourceOptions.__annotations__ if name in options}
    if not isinstance(data, Source):
        return Source(data, **own)
    if own:
        raise UsageError(f"{', '.join(own)}: give that to the Source, which is already open")
    return data


def place_process(config: _abi.Config, options: dict[str, Any], launcher: bool | None) -> None:
    """Slurm and MPI also start programs that are not ranks of one run, so they are opt-in."""
    if launcher or (launcher is None and "WORLD_SIZE" in os.environ):
        given = config.rank, config.world
        call(_abi.read_launcher, config, None)
        if "rank" in options or "world" in options:
            config.rank, config.world = given
    # torch can have a current device without having made its context the thread's.
    torch = sys.modules.get("torch")
    if config.device in (b"cuda", b"auto") and torch and torch.cuda.is_initialized():
        config.device += b":%d" % torch.cuda.current_device()


def configure(data: Data, keywords: LoaderOptions) -> tuple[Source, _abi.Config]:
    """Leaves `pool` and `on_bad_sample` to the loader."""
    check_names(keywords, LoaderOptions.__annotations__)
    options: dict[str, Any] = {
        name: value
        for name, value in keywords.items()
        if value is not None and name not in ("pool", "on_bad_sample")
    }
    options.setdefault("device_slots", DEVICE_SLOTS)
    options["device"] = str(options.get("device", "cpu"))
    if "," in options["device"]:
        raise UsageError("device: in Python a loader feeds one GPU; run a process for each")
    if "transform" in options:
        options["transform"] = recipe(options["transform"])
    source = source_of(data, options)

    config = _abi.Config()
    if "weights" in options:
        weights = np.asarray(options.pop("weights"))
        if weights.shape != (len(source),):
            raise UsageError(
                f"weights: their shape is {weights.shape}, but there are {len(source)} samples"
            )
        config.weights = doubles(weights)
    if "mask_fill" in options:
        value = whole_number("mask_fill", options.pop("mask_fill"))
        config.mask_fill = ctypes.pointer(ctypes.c_int64(value))
    launcher = options.pop("launcher", None)
    place_process(fill(config, options), options, launcher)
    return source, config


def plan_of(source: Source, config: _abi.Config) -> Plan:
    struct = _abi.MemoryPlan()
    call(_abi.plan, source._handle.address, config, struct)
    return read_plan(struct)


def plan(source: Data, **options: Unpack[LoaderOptions]) -> Plan:
    """The most memory that a Loader with these arguments would take. It needs no GPU."""
    return plan_of(*configure(source, options))
