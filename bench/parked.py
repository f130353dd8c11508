"""A peer in a process of its own, imported once and stopped whenever it is not being timed."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.errors import BenchError
from bench.machine import cache_folder
from bench.peers import Indices, Job, Peer
from bench.race import Entrant
from bench.recipe import Summary
from bench.report import progress


class Parked:
    """A warmed-up peer: it has delivered a few batches to be checked, and a few to be timed."""

    def __init__(self, peer: Peer, job: Job, process: subprocess.Popen[bytes], log: Path) -> None:
        self.peer, self.process, self.log = peer, process, log
        self.order = job.order()
        self.position = 0
        self.step = job.step
        self.note: str = self.ask(job)
        self.summary: Summary = self.ask(("summarize", self.take(job.checked)))
        self.rate = self.drain(self.step)

    def ask(self, request: object) -> Any:  # noqa: ANN401
        assert self.process.stdin and self.process.stdout
        os.killpg(self.process.pid, signal.SIGCONT)
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError) as error:
            ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-10:])
            raise BenchError(f"{self.peer.name} failed:\n{ending}") from error
        os.killpg(self.process.pid, signal.SIGSTOP)
        return reply

    def take(self, count: int) -> Indices:
        self.position += count
        return self.order.take(np.arange(self.position - count, self.position), mode="wrap")

    def drain(self, count: int) -> float:
        return count / float(self.ask(("time", self.take(count))))

    def measure(self, seconds: float) -> float:
        """Samples a second, over as many as should take about that long."""
        self.rate = self.drain(self.step * max(1, round(self.rate * seconds / self.step)))
        return self.rate

    def entrant(self, seconds: float, note: str = "") -> Entrant:
        notes = "; ".join(filter(None, [self.note, note]))
        return Entrant(self.peer.name, lambda: self.measure(seconds), notes)


def environment(peer: Peer) -> dict[str, str]:
    # By default glibc unmaps each large array, and the peer pays to fault the next one in.
    settings = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    if peer.conda_libraries:
        settings["LD_LIBRARY_PATH"] = str(cache_folder() / "conda" / "lib")
    return os.environ | settings


@contextlib.contextmanager
def park(peer: Peer, job: Job) -> Iterator[Parked]:
    """Starts the peer and warms it up; ends it and all its children afterwards."""
    progress(f"starting {peer.name}")
    with (
        tempfile.TemporaryDirectory(dir=cache_folder()) as folder,
        (log := Path(folder) / "log").open("wb") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "bench.worker", peer.loader],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=folder,
            env=environment(peer),
            process_group=0,
        ) as process,
    ):
        try:
            yield Parked(peer, job, process, log)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
