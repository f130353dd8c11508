"""13-band 16-bit TIFF tiles and 16-bit grey PNGs, beside a DataLoader over tifffile and v2."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np

from bench import command, options
from bench.deep_sets import MEAN, SETS, STD, DeepJob, DeepSet
from bench.errors import BenchError
from bench.machine import cache_folder
from bench.parked import park
from bench.peers import Peer
from bench.race import Entrant, race
from bench.recipe import Summary
from bench.report import Table

BATCH = 32
PACKAGES = ("torch", "torchvision", "tifffile", "pillow")
PEERS = {
    "tif": [
        Peer("DataLoader, tifffile and v2", "deep.Tifffile", PACKAGES),
        Peer("the same, converting before the crop", "deep.TifffileAsFloats", PACKAGES),
    ],
    "png": [
        Peer("DataLoader, Pillow and v2", "deep.Pillow", PACKAGES),
        Peer("DataLoader, torchvision.io and v2", "deep.TorchvisionIo", PACKAGES),
    ],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sets", type=options.some_of(SETS), default=[*SETS], help=f"default: {','.join(SETS)}"
    )
    options.add_rounds(parser)
    options.add_seconds(parser)


def our_summary(arguments: list[command.Argument], job: DeepJob, out: Path) -> Summary:
    command.pinfeed("dump", *arguments, "--device", "cpu", "--batches", job.threads, "--out", out)
    return Summary.of(np.split(np.load(out / "image.npy"), job.threads))


def table(images: DeepSet, chosen: argparse.Namespace) -> Table:
    recipe = f"RandomResizedCrop({images.size}), RandomHorizontalFlip(), Normalize({MEAN}, {STD})"
    peers = PEERS[images.extension]
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
        job = DeepJob(BATCH, chosen.threads, images.write(scratch / "images"), size=images.size)
        arguments: list[command.Argument] = [scratch / "images", "--transform", recipe]
        arguments += ["--channels", images.bands, "--batch", BATCH, "--threads", job.threads]
        ours, entrants = our_summary(arguments, job, scratch / "dump"), []
        for peer in peers:
            parked = stack.enter_context(park(peer, job))
            if not parked.summary.agrees_with(ours):
                raise BenchError(f"{peer.name} gives {parked.summary}, but pinfeed {ours}")
            entrants.append(parked.entrant(chosen.seconds))
        entrants.append(Entrant("pinfeed", lambda: command.later_epochs(1, *arguments)))
        rows = race(entrants, chosen.rounds)
    fastest = max(rows[:-1], key=lambda row: row.median)
    notes = [f"{recipe} to f32 NCHW, batch {BATCH}, {job.threads} threads, no decoded cache."]
    return Table(str(images), "Images/s", rows, fastest, notes, peers[0].versions())


def run(chosen: argparse.Namespace) -> list[Table]:
    return [table(SETS[name], chosen) for name in chosen.sets]
