"""The Python package, against `pinfeed bench`."""

import argparse
import importlib.metadata
import time
from functools import partial
from pathlib import Path

from bench import command, folders, options
from bench.race import Entrant, race
from bench.recipe import TRAINING
from bench.report import Table

BATCH = 64
EPOCHS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def later_epochs(folder: Path, threads: int, shares: list[float], as_torch: bool) -> float:
    """Samples a second after the first epoch. Adds Python's share of the CPU time to `shares`."""
    import pinfeed  # bench/run installs it for this scenario only

    with pinfeed.Loader(
        folder, transform=TRAINING, batch_size=BATCH, shuffle=True, threads=threads, launcher=False
    ) as loader:

        def drain() -> int:
            if as_torch:
                return sum(len(images) for images, _ in loader.torch())
            arrays = ((batch["image"].numpy(), batch["label"].numpy()) for batch in loader)
            return sum(len(images) for images, _ in arrays)

        drain()
        start, in_python, in_all = time.perf_counter(), time.thread_time(), time.process_time()
        rate = sum(drain() for _ in range(EPOCHS)) / (time.perf_counter() - start)
        shares.append((time.thread_time() - in_python) / (time.process_time() - in_all))
        return rate


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    flags = ["--transform", TRAINING, "--batch", str(BATCH), "--threads", str(chosen.threads)]
    shares: list[float] = []
    in_python = partial(later_epochs, photos.root, chosen.threads, shares)
    entrants = [
        Entrant("pinfeed bench", partial(command.later_epochs, EPOCHS, photos.root, *flags)),
        Entrant("Python, as NumPy arrays", partial(in_python, as_torch=False)),
        Entrant("Python, as torch tensors", partial(in_python, as_torch=True)),
    ]
    rows = race(entrants, chosen.rounds)
    notes = [
        "The first epoch is not timed.",
        f"Python's own thread took at most {max(shares):.1%} of its process's CPU time.",
    ]
    versions = {name: importlib.metadata.version(name) for name in ("numpy", "torch")}
    return [Table(f"Python: {photos}", "Images/s", rows, rows[0], notes, versions)]
