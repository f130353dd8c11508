"""JPEG decoding beside an earlier pinfeed, and progressive files beside other loaders."""

import argparse
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from bench import command, folders, options
from bench.errors import BenchError
from bench.folders import PhotoSet
from bench.peers import Job
from bench.race import Entrant, race
from bench.recipe import PLAIN
from bench.report import Table
from bench.scenarios.photos import PEERS, USUAL, start_peers

BATCH = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    parser.add_argument(
        "--before", type=Path, required=True, metavar="PROGRAM", help="the earlier pinfeed command"
    )
    parser.add_argument(
        "--peers",
        type=options.some_of(USUAL),
        default=["opencv"],
        metavar="A,B",
        help=f"of {', '.join(USUAL)}; default: opencv",
    )
    options.add_rounds(parser)
    options.add_seconds(parser)


def running(program: Path, measure: Callable[[], float]) -> float:
    ours = os.environ["PINFEED"]
    os.environ["PINFEED"] = str(program.absolute())
    try:
        return measure()
    finally:
        os.environ["PINFEED"] = ours


def epochs(photos: PhotoSet, threads: int) -> tuple[Entrant, Entrant]:
    """The first epoch and the later ones."""
    common = (photos.root, "--transform", PLAIN.text, "--batch", BATCH, "--threads", threads)
    return (
        Entrant(
            "pinfeed, first epoch",
            lambda: command.first_epoch(len(photos.samples), *common),
            "start-up included",
        ),
        Entrant("pinfeed, later epochs", lambda: command.later_epochs(2, *common)),
    )


def beside_earlier(ours: Entrant, title: str, chosen: argparse.Namespace) -> Table:
    earlier = Entrant(chosen.before.name, lambda: running(chosen.before, ours.measure), ours.note)
    rows = race([earlier, ours], chosen.rounds)
    return Table(title, "Images/s", rows, rows[0])


def beside_peers(photos: PhotoSet, chosen: argparse.Namespace) -> Table:
    job = Job(BATCH, chosen.threads, photos.samples)
    with contextlib.ExitStack() as stack:
        theirs = start_peers([PEERS[name] for name in chosen.peers], job, chosen.seconds, stack)
        if not theirs:
            raise BenchError("none of those peers is installed")
        photos.read_all()
        rows = race([*theirs.values(), *epochs(photos, chosen.threads)], chosen.rounds)
    fastest = max(rows[: len(theirs)], key=lambda row: row.median)
    notes = [f"{PLAIN.text} to f32 NCHW, batch {BATCH}, {chosen.threads} threads."]
    versions = {name: version for peer in theirs for name, version in peer.versions().items()}
    return Table(str(photos), "Images/s", rows, fastest, notes, versions)


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    progressive = folders.derive(chosen.folder, "progressive", chosen.files)
    photos.read_all()
    tables = [beside_earlier(ours, str(photos), chosen) for ours in epochs(photos, chosen.threads)]
    return [*tables, beside_peers(progressive, chosen)]
