"""Shuffled rows, small augmented images, and large sliding windows."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np

from bench import command, options
from bench.errors import BenchError
from bench.machine import cache_folder
from bench.parked import park
from bench.peers import Job, Peer
from bench.race import Entrant, race
from bench.report import Row, Table, progress

BATCH = 256
SMALL_RECIPE = "RandomCrop(32, padding=4), RandomHorizontalFlip(), Normalize(imagenet)"

ROW_PEERS = [
    Peer("DataLoader over a TensorDataset, with workers", "pytorch.Rows", ("torch",)),
    Peer("DataLoader over a TensorDataset, no workers", "pytorch.RowsInProcess", ("torch",)),
    Peer("torch.index_select on the resident tensor", "pytorch.IndexSelect", ("torch",)),
    Peer("torch.index_select, one thread", "pytorch.IndexSelectSerial", ("torch",)),
]
SMALL_PEERS = [Peer("DataLoader, torchvision", "pytorch.SmallImages", ("torchvision", "pillow"))]


def beside(
    peers: list[Peer], job: Job, form: str, ours: Entrant, chosen: argparse.Namespace
) -> list[Row]:
    """The peers' rows, then pinfeed's. `form` is the type and shape that each must deliver."""
    with contextlib.ExitStack() as stack:
        entrants = []
        for peer in peers:
            parked = stack.enter_context(park(peer, job))
            if parked.summary.form != form:
                raise BenchError(f"{peer.name} gives {parked.summary.form}, not {form}")
            entrants.append(parked.entrant(chosen.seconds))
        return race([*entrants, ours], chosen.rounds)


def pinfeed_entrant(job: Job, epochs: int, *extra: str) -> Entrant:
    inputs, labels = job.arrays
    arguments = (inputs, "--labels", labels, "--batch", job.batch, "--threads", job.threads)
    return Entrant("pinfeed", lambda: command.later_epochs(epochs, *arguments, *extra))


def fastest(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: row.median)


def shuffled_rows(chosen: argparse.Namespace) -> Table:
    names = ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz")
    files = [chosen.fashion.resolve() / name for name in names]
    for path in files:
        if not path.is_file():
            raise BenchError(f"{path} is missing: install dataset-fashion-mnist, or give --fashion")
    job = Job(BATCH, chosen.threads, arrays=files, rows=60_000)
    rows = beside(ROW_PEERS, job, f"uint8 [{BATCH}, 28, 28]", pinfeed_entrant(job, 200), chosen)
    loader, index_select, ours = fastest(rows[:2]), fastest(rows[2:4]), rows[4]
    ours.note = f"{index_select.median / ours.median:.2f} times the time of the faster index_select"
    return Table(
        f"Shuffled Fashion-MNIST rows, u8, batch {BATCH}",
        "Samples/s",
        rows,
        loader,
        versions=ROW_PEERS[0].versions(),
    )


def small_images(chosen: argparse.Namespace) -> Table:
    count, random = 50_000, np.random.default_rng(0)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
        files = [Path(folder) / "images.npy", Path(folder) / "labels.npy"]
        np.save(files[0], random.integers(256, size=(count, 32, 32, 3), dtype=np.uint8))
        np.save(files[1], random.integers(10, size=count))
        job = Job(BATCH, chosen.threads, arrays=files, rows=count)
        ours = pinfeed_entrant(job, 20, "--transform", SMALL_RECIPE)
        rows = beside(SMALL_PEERS, job, f"float32 [{BATCH}, 3, 32, 32]", ours, chosen)
    return Table(
        f"{count:,} CIFAR-sized images of noise, batch {BATCH}",
        "Images/s",
        rows,
        rows[0],
        [f"{SMALL_RECIPE} to f32 NCHW."],
        SMALL_PEERS[0].versions(),
    )


def large_windows(chosen: argparse.Namespace) -> Table:
    progress("windows")
    seen = command.probe("windows", chosen.threads, chosen.rounds)
    rows = [
        Row(name, [rates[name] / 1e9 for rates in seen["bytes_per_second"]])
        for name in ("memcpy", "pinfeed")
    ]
    title = f"Shuffled f32 windows of {seen['window_bytes'] / 1e6:.0f} MB, from memory"
    return Table(title, "GB/s", rows, rows[0])


PARTS = {"rows": shuffled_rows, "images": small_images, "windows": large_windows}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--parts",
        type=options.some_of(PARTS),
        default=list(PARTS),
        metavar="A,B",
        help=f"of {', '.join(PARTS)}",
    )
    parser.add_argument(
        "--fashion",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        metavar="DIR",
        help="Fashion-MNIST's gzipped IDX files; default: %(default)s",
    )
    options.add_rounds(parser)
    options.add_seconds(parser)


def run(chosen: argparse.Namespace) -> list[Table]:
    return [PARTS[name](chosen) for name in chosen.parts]
