"""The same photos as a folder and as tar shards, beside the webdataset package."""

import argparse
import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench import command, folders, options
from bench.errors import BenchError
from bench.folders import PhotoSet, Sample
from bench.machine import cache_folder
from bench.parked import park
from bench.peers import Job, Peer
from bench.race import Entrant, race
from bench.recipe import TRAINING, Summary
from bench.report import Table
from bench.shard_sets import ShardJob, deal, write_shard

BATCH = 64
SHARDS_PER_WORKER = 4
PACKAGES = ("webdataset", "torch", "torchvision", "pillow")
PEERS = [
    Peer("webdataset, Pillow", "webdataset.Pillow", PACKAGES),
    Peer("webdataset, torchvision.io and v2", "webdataset.TorchvisionIo", PACKAGES),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)
    options.add_seconds(parser)


def pinfeed_entrants(kind: str, source: Path, job: Job, index: Path) -> list[Entrant]:
    common = (source, "--transform", TRAINING, "--batch", job.batch, "--threads", job.threads)
    count = len(job.samples)
    command.pinfeed("index", source, "--out", index, "--threads", job.threads)
    return [
        Entrant(
            f"pinfeed, {kind}, first epoch",
            lambda: command.first_epoch(count, *common),
            "start-up included",
        ),
        Entrant(
            f"pinfeed, {kind}, first epoch with an index",
            lambda: command.first_epoch(count, *common, "--index", index),
            "start-up included",
        ),
        Entrant(f"pinfeed, {kind}, later epochs", lambda: command.later_epochs(2, *common)),
    ]


def start_peer(
    peer: Peer, job: Job, reference: Summary, seconds: float, stack: contextlib.ExitStack
) -> Entrant:
    parked = stack.enter_context(park(peer, job))
    if not parked.summary.agrees_with(reference):
        raise BenchError(f"{peer.name} gives {parked.summary}, but Pillow {reference}")
    return parked.entrant(seconds)


def deal_photos(chosen: argparse.Namespace) -> tuple[PhotoSet, list[Sequence[Sample]], Summary]:
    """The photos, those of each shard, and what a peer's first batches must be like."""
    photos = folders.derive(chosen.folder, "original", chosen.files)
    count = SHARDS_PER_WORKER * chosen.threads
    if len(photos.samples) < count * BATCH:
        raise BenchError(f"{count} shards need a batch each: give --files {count * BATCH} or more")
    parts = deal(photos.samples, count)
    first_batches = [path for part in parts[: chosen.threads] for path, _ in part[:BATCH]]
    return photos, parts, Summary.of_reference(first_batches, BATCH)


def run(chosen: argparse.Namespace) -> list[Table]:
    photos, parts, reference = deal_photos(chosen)

    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
        (tars := scratch / "shards").mkdir()
        shards = [write_shard(tars / f"{n:05}.tar", part) for n, part in enumerate(parts)]
        job = ShardJob(BATCH, chosen.threads, photos.samples, shards=shards)
        pairs = zip(
            pinfeed_entrants("folder", photos.root, job, scratch / "folder.index"),
            pinfeed_entrants("shards", tars, job, scratch / "shards.index"),
            strict=True,
        )
        theirs = [start_peer(peer, job, reference, chosen.seconds, stack) for peer in PEERS]
        rows = race([*theirs, *(entrant for pair in pairs for entrant in pair)], chosen.rounds)

    fastest = max(rows[: len(PEERS)], key=lambda row: row.median)
    notes = [f"{TRAINING} to f32 NCHW, batch {BATCH}, {job.threads} threads, {len(parts)} shards."]
    return [Table(f"Shards: {photos}", "Images/s", rows, fastest, notes, PEERS[0].versions())]
