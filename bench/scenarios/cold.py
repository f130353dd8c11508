"""An epoch with the files evicted from the page cache: io_uring against pread."""

import argparse
import os
import resource
import time
from collections.abc import Callable
from functools import partial

from bench import command, folders, options
from bench.errors import BenchError
from bench.folders import PhotoSet
from bench.race import Entrant, race
from bench.recipe import TRAINING
from bench.report import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def evict(photos: PhotoSet) -> None:
    os.sync()  # dirty pages would stay
    for path in photos.paths:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def bytes_from_storage() -> int:
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(512 * resource.getrusage(who).ru_inblock for who in whose)


def from_cold(photos: PhotoSet, measure: Callable[[], float]) -> float:
    evict(photos)
    before = bytes_from_storage()
    rate = measure()
    share = (bytes_from_storage() - before) / photos.file_bytes
    if share < 0.5:
        raise BenchError(f"{photos.root}: only {share:.0%} of it was read from storage: not cold")
    return rate


def read_one_by_one(photos: PhotoSet) -> float:
    start = time.perf_counter()
    photos.read_all()
    return len(photos.samples) / (time.perf_counter() - start)


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    common = (photos.root, "--transform", TRAINING, "--batch", 64, "--threads", chosen.threads)
    epoch = partial(command.first_epoch, len(photos.samples), *common)

    def cold(name: str, measure: Callable[[], float], note: str = "") -> Entrant:
        return Entrant(name, partial(from_cold, photos, measure), note)

    entrants = [
        cold("pinfeed, cold, io_uring", partial(epoch, "--io", "uring")),
        cold("pinfeed, cold, pread", partial(epoch, "--io", "pread")),
        cold("Reading alone, cold", partial(read_one_by_one, photos), "one file at a time"),
        Entrant("pinfeed, warm", epoch),  # the entrant before it has just read every file
    ]
    rows = race(entrants, chosen.rounds)
    notes = ["A first epoch, start-up included. Caches below the kernel are not emptied."]
    return [Table(f"Cold reads: {photos}", "Images/s", rows, rows[-1], notes)]
