"""Resident memory over 50 epochs and against the plan, and the CPU time of an idle loader."""

import argparse

from bench import command, folders, options
from bench.recipe import TRAINING
from bench.report import Row, Table, progress

MIB = 1 << 20
LARGE_THREADS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    parser.add_argument(
        "--budget",
        type=options.count,
        default=1024,
        metavar="MIB",
        help="the cap for the 48-megapixel set; default: 1024",
    )


def size(name: str, byte_count: int) -> Row:
    return Row(name, [byte_count / MIB])


def over_epochs(chosen: argparse.Namespace) -> Table:
    photos = folders.derive(chosen.folder, "original", chosen.files or 1000)
    progress("50 epochs")
    seen = command.probe("resident", photos.root, TRAINING, chosen.threads, 50, 0)
    rows = [
        size("Resident after epoch 5", seen["resident_bytes"][4]),
        size("Resident after epoch 50", seen["resident_bytes"][49]),
        size("Peak resident", seen["peak_bytes"]),
        size("Planned host bytes", seen["planned_bytes"]),
    ]
    idle = (
        f"With its ring full, the loader used {seen['idle_cpu_seconds'] * 1e3:.2f} ms of CPU time "
        f"in {seen['idle_seconds']} s."
    )
    return Table(f"Memory over epochs: {photos}", "MiB", rows, rows[0], [idle])


def against_plan(chosen: argparse.Namespace, budget: int) -> Table:
    photos = folders.derive(chosen.folder, "48mp")
    limit = f"--memory {budget}M" if budget else "no budget"
    progress(f"48 megapixels, {limit}")
    seen = command.probe("resident", photos.root, TRAINING, LARGE_THREADS, 1, budget * MIB)
    rows = [
        size("Planned host bytes", seen["planned_bytes"]),
        size("Peak resident", seen["peak_bytes"]),
    ]
    return Table(f"Memory on {LARGE_THREADS} threads, {limit}: {photos}", "MiB", rows, rows[0])


def run(chosen: argparse.Namespace) -> list[Table]:
    return [over_epochs(chosen), against_plan(chosen, 0), against_plan(chosen, chosen.budget)]
