"""Where a loader runs: its rank, its share of the cores, and its GPU."""

import os
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from pinfeed import _abi
from pinfeed._errors import UsageError, call
from pinfeed._handle import copy_of


class Ranks(NamedTuple):
    rank: int
    world: int


def torch_group() -> Ranks | None:
    """None until torch.distributed has been set up."""
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        return Ranks(group.get_rank(), group.get_world_size())
    return None


def torch_gpu() -> int | None:
    """torch can have a current device without having made its context the thread's."""
    torch = sys.modules.get("torch")
    return torch.cuda.current_device() if torch and torch.cuda.is_initialized() else None


def spawned_ranks(group: Ranks, launched: int) -> int:
    """How many ranks on this machine each launched process became, as by mp.spawn or Lightning.

    Nothing tells that. Ranks that use GPUs are taken to have one each.
    """
    ranks = max(group.world // launched, 1)
    if torch_gpu() is None:
        return ranks
    return min(ranks, int(sys.modules["torch"].cuda.device_count()))


def read_launcher(device: bytes, *, may_be_alone: bool) -> _abi.Config:
    """WORLD_SIZE without RANK is an error, unless the process `may_be_alone`."""
    launch = _abi.Config()
    launch.device, launch.world = device, int(may_be_alone)
    try:
        call(_abi.read_launcher, launch, None)
    except UsageError as error:
        if not may_be_alone and "WORLD_SIZE" in os.environ and "RANK" not in os.environ:
            error.add_note(
                "Ask for the first batch once the process group exists, as inside Lightning's fit. "
                "To look at the data before that, make another loader with world=1."
            )
        raise
    return launch


@dataclass(frozen=True)
class Placement:
    """What the caller said of it. The rest comes from the process, and may change with time."""

    rank: int | None
    world: int | None
    launcher: bool | None
    # torch's GPU is each thread's own, and another thread may ask for the batches.
    makers_gpu: int | None = field(default_factory=torch_gpu)

    def _group(self) -> Ranks | None:
        return torch_group() if self.launcher is None else None

    def _overrule(self, found: Ranks) -> Ranks:
        world = self.world or found.world
        if self.rank is None:
            return Ranks(0 if self.world == 1 else found.rank, world)
        return Ranks(self.rank, world)

    def _launch(self, device: bytes, group: Ranks | None, final: bool) -> _abi.Config | None:
        """Slurm and MPI also start programs that are not ranks of one run, so they need a sign."""
        exported = self.launcher is None and "WORLD_SIZE" in os.environ
        if not (self.launcher or exported or group):
            return None
        if group and not exported and "RANK" in os.environ:
            return None  # Lightning takes WORLD_SIZE away after a fit, and leaves the group
        told = group or self.world == 1 or None not in (self.rank, self.world)
        launch = read_launcher(device, may_be_alone=bool(told) or not final)
        if group and group.world != launch.world:
            launch.threads = max(launch.threads // spawned_ranks(group, launch.world), 1)
            launch.device = device
        return launch

    def applied_to(self, asked: _abi.Config, *, final: bool) -> _abi.Config:
        """A copy for the process as it is now. Until it is `final`, a rank may be unknown."""
        config = copy_of(asked)
        group = self._group()
        found = group or Ranks(0, 1)
        if launch := self._launch(asked.device, group, final):
            found = group or Ranks(launch.rank, launch.world)
            config.threads, config.device = asked.threads or launch.threads, launch.device
        config.rank, config.world = self._overrule(found)

        # GPU 0 is current until another is chosen, so it does not overrule the launcher's.
        if asked.device in (b"cuda", b"auto"):
            gpu = torch_gpu()
            gpu = gpu or self.makers_gpu or gpu
            if gpu or (gpu == 0 and config.device == asked.device):
                config.device = b"%s:%d" % (asked.device, gpu)
        return config

    def check_group(self, settled: Ranks) -> None:
        """Going on after a group has appeared would give its ranks the same samples."""
        group = self._group()
        if group and self._overrule(group) != settled:
            raise UsageError(
                f"the loader gave its first batch as rank {settled.rank} of {settled.world}, but "
                f"the process group now makes this rank {group.rank} of {group.world}; ask for no "
                "batch before the group exists, or make a new loader. To look at the data "
                "earlier, make another loader with world=1."
            )
