"""A training recipe on a folder of photos, beside other loaders."""

import argparse
import contextlib
import dataclasses
import math
import tempfile
from pathlib import Path

from PIL import Image

from bench import command, folders, options
from bench.errors import BenchError
from bench.folders import PhotoSet
from bench.machine import cache_folder
from bench.parked import park
from bench.peers import Job, Peer
from bench.race import Entrant, race
from bench.recipe import PLAIN, RECIPES, Summary
from bench.report import Table, progress

TORCH = ("torch", "torchvision", "pillow")
OPENCV = ("opencv-python-headless",)
FFCV = Peer(
    "FFCV, JPEG",
    "ffcv.Ffcv",
    ("ffcv",),
    conda_libraries=True,
    converts=True,
    plain_only="it has no TrivialAugment, hue shift or blur",
)
PEERS = {
    "pillow": Peer("DataLoader, Pillow", "pytorch.Pillow", TORCH),
    "torchvision": Peer("DataLoader, torchvision.io and v2", "pytorch.TorchvisionIo", TORCH),
    "dali": Peer("DALI, CPU", "dali.Dali", ("nvidia-dali-cuda120",)),
    "spdl": Peer("SPDL", "spdl.Spdl", ("spdl",), conda_libraries=True),
    "opencv": Peer("OpenCV, thread pool", "opencv.OpenCv", OPENCV),
    "opencv-reduced": Peer("OpenCV, thread pool, reduced", "opencv.OpenCvReduced", OPENCV),
    "ffcv": FFCV,
    "ffcv-raw": dataclasses.replace(FFCV, name="FFCV, raw", loader="ffcv.FfcvRaw"),
    "dali-gpu": Peer("DALI, GPU", "dali.DaliOnGpu", ("nvidia-dali-cuda120",)),
    "torchvision-gpu": Peer("torchvision.io, GPU", "torchvision_gpu.TorchvisionOnGpu", TORCH),
}
ON_GPU = ["dali-gpu", "torchvision-gpu"]
USUAL = ["pillow", "torchvision", "dali", "spdl", "opencv"]
DEFAULT_PEERS = {
    "original": [*USUAL, "ffcv", "ffcv-raw"],
    "12mp": [*USUAL, "opencv-reduced"],
    "png": USUAL,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    parser.add_argument(
        "--set", choices=DEFAULT_PEERS, default="original", help="what to make of the photos"
    )
    parser.add_argument(
        "--device", choices=("cpu", "cuda"), default="cpu", help="cuda races the GPU decoders"
    )
    parser.add_argument("--recipe", choices=RECIPES, default="plain", help="default: plain")
    parser.add_argument(
        "--peers", type=options.some_of(PEERS), metavar="A,B", help=f"of {', '.join(PEERS)}"
    )
    parser.add_argument(
        "--batch",
        type=options.count,
        metavar="N",
        help="default: 64, or 256 on a GPU; 16 with --set 12mp",
    )
    options.add_rounds(parser)
    options.add_seconds(parser)


def pillows_summary(job: Job) -> Summary:
    if job.recipe != PLAIN:
        with park(PEERS["pillow"], job) as parked:
            return parked.summary
    first = job.order().take(range(job.checked), mode="wrap")
    return Summary.of_reference([job.samples[index][0] for index in first], job.batch)


def start_peers(
    peers: list[Peer], job: Job, seconds: float, stack: contextlib.ExitStack
) -> dict[Peer, Entrant]:
    """Holds each peer's first batches against Pillow's for the same files."""
    reference = pillows_summary(job)
    entrants = {}
    for peer in peers:
        if peer.conda_libraries and not (cache_folder() / "conda.done").exists():
            progress(f"{peer.name} is left out: it needs libraries that micromamba installs")
            continue
        parked = stack.enter_context(park(peer, job))
        if not parked.summary.agrees_with(reference):
            raise BenchError(f"{peer.name} gives {parked.summary}, but Pillow {reference}")
        excess = parked.summary.roughness / reference.roughness - 1
        note = f"output {excess:.0%} rougher than Pillow's" if excess > 0.1 else ""
        entrants[peer] = parked.entrant(seconds, note)
    return entrants


def decoded_bytes(photos: PhotoSet) -> int:
    total = 0
    for path in photos.paths:
        with Image.open(path) as image:
            total += 3 * math.prod(image.size)
    return total


def pinfeed_entrants(photos: PhotoSet, kind: str, job: Job, scratch: Path) -> list[Entrant]:
    common = (
        photos.root,
        "--transform",
        job.recipe.text,
        "--batch",
        job.batch,
        "--threads",
        job.threads,
    )

    def first(name: str, *extra: command.Argument, note: str = "") -> Entrant:
        return Entrant(
            f"pinfeed, {name}",
            lambda: command.first_epoch(len(photos.samples), *common, *extra),
            "; ".join(filter(None, ["start-up included", note])),
        )

    def later(name: str, epochs: int, *extra: command.Argument, note: str = "") -> Entrant:
        return Entrant(
            f"pinfeed, {name}", lambda: command.later_epochs(epochs, *common, *extra), note
        )

    if job.device == "cuda":
        # Making a context takes longer than an epoch, and the peers do that before their turns.
        index = scratch / "index"
        command.pinfeed("index", photos.root, "--out", index, "--threads", job.threads)
        on_gpu = ("--device", "cuda", "--seek-cache", 0, "--decode")
        return [
            *(later(f"decode {where}", 10, *on_gpu, where) for where in ("host", "auto", "device")),
            later("decode device, with an index", 10, *on_gpu, "device", "--index", index),
        ]
    entrants = [first("first epoch"), later("later epochs", 2)]
    if kind != "png":
        index = scratch / "index"
        made = command.pinfeed("index", photos.root, "--out", index, "--threads", job.threads)
        share = f"seek tables are {made['table_bytes'] / made['file_bytes']:.1%} of the files' size"
        entrants.append(first("first epoch with an index", "--index", index, note=share))
        entrants.append(first("no seek tables", "--seek-cache", 0))
    if kind != "12mp":
        size = decoded_bytes(photos)
        entrants.append(
            later("decoded cache", 8, "--cache", size * 5 // 4, note=f"{size / 1e9:.1f} GB")
        )
    return entrants


def peer_names(chosen: argparse.Namespace) -> list[str]:
    on_gpu = chosen.device == "cuda"
    if on_gpu and (chosen.recipe != "plain" or chosen.set == "png"):
        raise BenchError("--device cuda races JPEG decoders on the plain recipe only")
    names: list[str] = chosen.peers or (ON_GPU if on_gpu else DEFAULT_PEERS[chosen.set])
    for name in names:
        if (name in ON_GPU) != on_gpu:
            raise BenchError(f"{name} needs --device {'cpu' if on_gpu else 'cuda'}")
    return names


def run(chosen: argparse.Namespace) -> list[Table]:
    named = [PEERS[name] for name in peer_names(chosen)]
    if chosen.device == "cuda":
        command.pinfeed("h2d", "--methods", "pinned", "--sizes", "4K")  # says what is missing
    photos = folders.derive(chosen.folder, chosen.set, chosen.files)
    batch = chosen.batch or (16 if chosen.set == "12mp" else 256 if chosen.device == "cuda" else 64)
    job = Job(
        batch, chosen.threads, photos.samples, recipe=RECIPES[chosen.recipe], device=chosen.device
    )
    wanted = [peer for peer in named if job.recipe == PLAIN or not peer.plain_only]
    unable = [
        f"{peer.name} cannot run this recipe: {peer.plain_only}."
        for peer in named
        if peer not in wanted
    ]
    if not wanted:
        raise BenchError(" ".join(unable))
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
        ours = pinfeed_entrants(photos, chosen.set, job, scratch)
        theirs = start_peers(wanted, job, chosen.seconds, stack)
        if not theirs:
            raise BenchError("none of those peers is installed")
        photos.read_all()
        rows = race([*theirs.values(), *ours], chosen.rounds)

    peer_rows = dict(zip(theirs, rows, strict=False))
    fastest = max(peer_rows, key=lambda peer: (not peer.converts, peer_rows[peer].median))
    notes = [f"{job.recipe.text} to f32 NCHW, batch {job.batch}, {job.threads} threads.", *unable]
    if missing := [peer.name for peer in wanted if peer not in theirs]:
        notes.append(f"Not installed: {'; '.join(missing)}.")
    versions = {name: version for peer in theirs for name, version in peer.versions().items()}
    return [Table(str(photos), "Images/s", rows, peer_rows[fastest], notes, versions)]
