"""A program that measures ImageFolder as bench/listing.c measures pinfeed."""

import json
import sys
import time
from pathlib import Path

from torchvision import __version__
from torchvision.datasets import ImageFolder


def status_bytes(key: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(key))


def main() -> None:
    before = status_bytes("VmRSS:")
    start = time.perf_counter()
    dataset = ImageFolder(sys.argv[1])
    seconds = time.perf_counter() - start
    peak = status_bytes("VmHWM:") - before
    result = {"files": len(dataset), "seconds": seconds, "peak_bytes": peak}
    print(json.dumps(result | {"version": __version__}))


if __name__ == "__main__":
    main()
