"""Runs the programs that bench/run built."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from bench.errors import BenchError

Argument = str | int | Path


def output_of(*command: Argument) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(words)}: status {done.returncode}\n{done.stderr.rstrip()}")
    return done.stdout


def version() -> str:
    return output_of(os.environ["PINFEED"], "--version").split()[1]


def pinfeed(*arguments: Argument) -> dict[str, Any]:
    return dict(json.loads(output_of(os.environ["PINFEED"], *arguments, "--json")))


def probe(name: str, *arguments: Argument) -> dict[str, Any]:
    """Runs one of the C programs of this folder."""
    return dict(json.loads(output_of(Path(os.environ["PINFEED_PROBES"]) / name, *arguments)))


def bench(*arguments: Argument) -> dict[str, Any]:
    """On the CPU, unless the arguments name another device."""
    device = () if "--device" in arguments else ("--device", "cpu")
    result = pinfeed("bench", *arguments, "--shuffle", *device)
    if result["simulated"]:
        raise BenchError("the GPU is the tests' double, whose figures mean nothing")
    return result


def first_epoch(samples: int, *arguments: Argument) -> float:
    """Samples a second over the whole life of a process that drains one epoch."""
    start = time.perf_counter()
    result = bench(*arguments)
    seconds = time.perf_counter() - start
    if result["samples"] != samples:
        raise BenchError(f"pinfeed delivered {result['samples']} samples of {samples}")
    return samples / seconds


def later_epochs(epochs: int, *arguments: Argument) -> float:
    """Samples a second over the `epochs` that follow the first, taken together."""
    rates = bench(*arguments, "--epochs", 1 + epochs)["samples_per_second"]
    return float(statistics.harmonic_mean(rates[1:]))
