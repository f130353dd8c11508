"""What the library tells of a loader. pinfeed.h explains each member."""

import ctypes
import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

from pinfeed import _abi

Report = TypeVar("Report", "Info", "Plan", "PlanItem", "Stats")


@dataclass(frozen=True)
class Info:
    samples_per_epoch: int
    batches_per_epoch: int
    batch_size: int
    batch_bytes: int
    threads: int
    simd: str
    io: str
    simulated: bool
    rank: int
    world: int
    fingerprint: int
    image_scale: tuple[float, float, float]
    image_bias: tuple[float, float, float]
    band_scale: tuple[float, ...] = ()  # the defaults serve pickles from before these members
    band_bias: tuple[float, ...] = ()


@dataclass(frozen=True)
class PlanItem:
    name: str
    kind: str
    on_demand: bool
    bytes: int


@dataclass(frozen=True)
class Plan:
    host_bytes: int
    pinned_bytes: int
    device_bytes: int
    dataset_bytes: float
    device_count: int
    threads: int
    slots: int
    device_slots: int
    items: tuple[PlanItem, ...]


@dataclass(frozen=True)
class Stats:
    samples: int
    batches: int
    failed: int
    skipped: int
    replaced: int
    elapsed_seconds: float
    wait_seconds: float
    read_seconds: float
    decode_seconds: float
    transform_seconds: float
    copy_seconds: float
    scratch_wait_seconds: float
    slots: int
    slots_ready: int
    ring_fill: float
    device_converts: bool
    bytes_read: int
    bytes_copied: int
    bytes_delivered: int
    host_bytes: int
    peak_host_bytes: int
    pinned_bytes: int
    device_bytes: int
    device_used_bytes: int
    device_free_bytes: int
    images_decoded: int
    seek_hits: int
    cache_hits: int
    seek_cache_bytes: int
    cache_bytes: int
    device_decoded: int = 0


def read(kind: type[Report], struct: ctypes.Structure, /, **given: object) -> Report:
    values: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        value = given.get(field.name, getattr(struct, field.name))
        if isinstance(value, ctypes.Array):
            value = tuple(value)
        values[field.name] = value.decode() if isinstance(value, bytes) else value
    return kind(**values)


def read_plan(plan: _abi.MemoryPlan) -> Plan:
    listed = plan.items[: plan.item_count]
    items = tuple(read(PlanItem, item, kind=_abi.MEMORY_KINDS[item.kind]) for item in listed)
    return read(Plan, plan, items=items)
