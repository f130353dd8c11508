"""The machine that the figures belong to."""

import os
import platform
from pathlib import Path

from bench.errors import BenchError


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pinfeed-bench"


def cpu_name() -> str:
    fields: dict[str, str] = {}
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        fields.setdefault(key.strip(), value.strip())
    if "model name" not in fields:
        return platform.machine()
    # A virtual machine often hides the product's name, but not its generation.
    return f"{fields['model name']} (family {fields.get('cpu family')} model {fields.get('model')})"


def place_in_core(cpu: int) -> int:
    """0 for the first hardware thread of a core, 1 for the others."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    if not siblings.exists():
        return 0
    first = siblings.read_text().replace("-", ",").split(",")[0]
    return int(int(first) != cpu)


def confine(threads: int) -> None:
    """Keeps this process and its children on `threads` CPUs, whole cores first.

    Otherwise a loader's helper threads and processes would run for free on the spare ones.
    """
    allowed = sorted(os.sched_getaffinity(0), key=lambda cpu: (place_in_core(cpu), cpu))
    if threads > len(allowed):
        raise BenchError(f"--threads {threads}: only {len(allowed)} CPUs are available")
    os.sched_setaffinity(0, allowed[:threads])
