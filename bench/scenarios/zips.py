"""The same photos as a folder, a stored zip and a deflated one."""

import argparse
import functools
import tempfile
import zipfile
from pathlib import Path

from bench import command, folders, options
from bench.machine import cache_folder
from bench.race import Entrant, race
from bench.recipe import TRAINING
from bench.report import Table

BATCH = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def pack(folder: Path, path: Path, method: int) -> Path:
    with zipfile.ZipFile(path, "w", method) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return path


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    common = ("--transform", TRAINING, "--batch", BATCH, "--threads", chosen.threads)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        sources = {
            "folder": photos.root,
            "stored zip": pack(photos.root, Path(scratch, "stored.zip"), zipfile.ZIP_STORED),
            "deflated zip": pack(photos.root, Path(scratch, "deflated.zip"), zipfile.ZIP_DEFLATED),
        }
        entrants = [
            Entrant(
                f"{name}, later epochs", functools.partial(command.later_epochs, 2, path, *common)
            )
            for name, path in sources.items()
        ]
        rows = race(entrants, chosen.rounds)
    notes = [f"{TRAINING} to f32 NCHW, batch {BATCH}, {chosen.threads} threads."]
    return [Table(f"Zips: {photos}", "Images/s", rows, rows[0], notes)]
