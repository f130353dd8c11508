"""From a loader's keyword arguments to a source and a pinfeed_config."""

import ctypes
import numbers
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


def torch_group() -> tuple[int, int] | None:
    """This process's rank and the world, if torch.distributed has been set up."""
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        return group.get_rank(), group.get_world_size()
    return None


def torch_gpu() -> int | None:
    """torch can have a current device without having made its context the thread's."""
    torch = sys.modules.get("torch")
    return torch.cuda.current_device() if torch and torch.cuda.is_initialized() else None


def place_process(config: _abi.Config, options: dict[str, Any], launcher: bool | None) -> None:
    """Slurm and MPI also start programs that are not ranks of one run, so they are opt-in."""
    rank, world, device = config.rank, config.world, config.device
    group = torch_group() if launcher is None else None
    # WORLD_SIZE without RANK is an error, unless something else tells the rank.
    told = group or world == 1 or (world and "rank" in options)
    under_torchrun = "WORLD_SIZE" in os.environ and ("RANK" in os.environ or not told)
    if launcher or (launcher is None and under_torchrun):
        call(_abi.read_launcher, config, None)
    if group:
        config.rank, config.world = group
    if "rank" in options or world == 1:
        config.rank = rank
    config.world = world or config.world

    # GPU 0 is current until another is chosen, so it does not overrule the launcher's.
    gpu = torch_gpu() if device in (b"cuda", b"auto") else None
    if gpu or (gpu == 0 and config.device == device):
        config.device = b"%s:%d" % (device, gpu)


def configure(data: Data, keywords: LoaderOptions) -> tuple[Source, _abi.Config]:
    """Leaves `pool` and `on_bad_sample` to the loader."""
    check_names(keywords, LoaderOptions.__annotations__)
    options: dict[str, Any] = {
        name: value
        for name, value in keywords.items()
        if value is not None and name not in ("pool", "on_bad_sample")
    }
    options.setdefault("device_slots", DEVICE_SLOTS)
    device = options.get("device", "cpu")
    options["device"] = f"cuda:{device}" if isinstance(device, numbers.Integral) else str(device)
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
    if launcher not in (None, False, True):
        raise TypeError(f"launcher: {launcher!r} is not True or False")
    place_process(fill(config, options), options, launcher)
    return source, config


def plan_of(source: Source, config: _abi.Config) -> Plan:
    struct = _abi.MemoryPlan()
    call(_abi.plan, source._handle.address, config, struct)
    return read_plan(struct)


def plan(source: Data, **options: Unpack[LoaderOptions]) -> Plan:
    """The most memory that a Loader with these arguments would take. It needs no GPU."""
    return plan_of(*configure(source, options))
