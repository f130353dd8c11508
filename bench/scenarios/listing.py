"""Opening folders of 100,000 and 1,000,000 files, beside torchvision's ImageFolder."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import command, options
from bench.errors import BenchError
from bench.machine import cache_folder
from bench.report import Row, Table, progress

FILES_IN_A_CLASS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--files",
        type=options.count,
        default=1_000_000,
        metavar="N",
        help="in the larger folder; the smaller has a tenth; default: 1000000",
    )
    options.add_rounds(parser)


def add_files(root: Path, numbers: range) -> int:
    """Makes empty files with names like ImageNet's, and returns the length of those names."""
    name_bytes = 0
    for number in numbers:
        label, place = divmod(number, FILES_IN_A_CLASS)
        folder = f"n{label:08}"
        if place == 0:
            (root / folder).mkdir()
        name = f"{folder}_{place}.JPEG"
        os.close(os.open(f"{root}/{folder}/{name}", os.O_CREAT | os.O_WRONLY, 0o644))
        name_bytes += len(name)
    return name_bytes


def open_with_torchvision(root: Path) -> dict[str, Any]:
    program = (sys.executable, "-P", "-m", "bench.peers.image_folder")
    return dict(json.loads(command.output_of(*program, root)))


def measure(root: Path, files: int, name_bytes: int, rounds: int) -> Table:
    os.sync()
    command.probe("listing", root)  # warms the caches
    seen: dict[str, list[dict[str, Any]]] = {"pinfeed": [], "ImageFolder": []}
    for number in range(1, rounds + 1):
        progress(f"round {number}/{rounds}: {files:,} files")
        seen["pinfeed"].append(command.probe("listing", root))
        seen["ImageFolder"].append(open_with_torchvision(root))

    rows = []
    for name, runs in seen.items():
        if any(run["files"] != files for run in runs):
            raise BenchError(f"{name} did not find all {files} files")
        extra = (max(run["peak_bytes"] for run in runs) - name_bytes) / files
        note = f"{extra:.1f} bytes a file beyond the names"
        rows.append(Row(name, [1000 * run["seconds"] for run in runs], note))
    notes = [f"Warm, with no index. A name has {name_bytes / files:.1f} bytes on average."]
    versions = {"torchvision": seen["ImageFolder"][0]["version"]}
    return Table(f"Opening {files:,} files", "ms", rows, rows[0], notes, versions)


def run(chosen: argparse.Namespace) -> list[Table]:
    tables = []
    made = name_bytes = 0
    with tempfile.TemporaryDirectory(prefix="listing-", dir=cache_folder()) as folder:
        for files in (max(chosen.files // 10, 1), chosen.files):
            progress(f"making {files:,} empty files")
            name_bytes += add_files(Path(folder), range(made, files))
            made = files
            tables.append(measure(Path(folder), files, name_bytes, chosen.rounds))
        progress("removing them")
    return tables
