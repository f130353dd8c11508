"""Shards on a slow web server, beside local ones and the webdataset package. Give --threads 1."""

import argparse
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import command, options
from bench.errors import BenchError
from bench.machine import cache_folder
from bench.race import Entrant, race
from bench.recipe import TRAINING
from bench.report import Table
from bench.scenarios.shards import BATCH, PEERS, deal_photos, start_peer
from bench.shard_sets import ShardJob, write_shard


class Server:
    """bench/serve, which tells what it has been asked whenever it reads a line."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.questions, self.answers = process.stdin, process.stdout
        self.url = self.answers.readline().strip()

    def requests_for_data(self) -> int:
        print(file=self.questions, flush=True)
        return int(self.answers.readline().split()[1])


@contextlib.contextmanager
def serve(folder: Path, delay_ms: int) -> Iterator[Server]:
    """On the CPUs that this process has been kept from."""
    spare = os.sched_getaffinity(os.getppid()) - os.sched_getaffinity(0)
    if not spare:
        raise BenchError("no CPU is left for the server; lower --threads")
    program = Path(os.environ["PINFEED_PROBES"]).parent / "serve"
    words = ["taskset", "--cpu-list", ",".join(map(str, spare)), program, folder, str(delay_ms)]
    with subprocess.Popen(
        list(map(str, words)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield Server(process)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)
    options.add_seconds(parser)
    parser.add_argument(
        "--delay", type=options.count, default=30, metavar="MS", help="of each reply; default: 30"
    )


def run(chosen: argparse.Namespace) -> list[Table]:
    photos, parts, reference = deal_photos(chosen)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]

    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
        names = [write_shard(scratch / f"{n:05}.tar", part).name for n, part in enumerate(parts)]
        server = stack.enter_context(serve(scratch, chosen.delay))
        pattern = f"{{00000..{len(parts) - 1:05}}}.tar"
        common = ("--transform", TRAINING, "--batch", BATCH, "--threads", chosen.threads)
        remote = (f"{server.url}/{pattern}", *common)
        cached = (*remote, "--disk-cache", scratch / "cache")

        def entrant(name: str, *arguments: command.Argument) -> Entrant:
            return Entrant(f"pinfeed, {name}", lambda: command.later_epochs(2, *arguments))

        command.bench(*cached)
        before = server.requests_for_data()
        command.bench(*cached)
        asked = server.requests_for_data() - before

        urls = [f"{server.url}/{name}" for name in names]
        job = ShardJob(BATCH, chosen.threads, photos.samples, shards=urls)
        ours = [
            entrant("local", scratch / pattern, *common),
            entrant("HTTP, global shuffle", *remote),
            entrant("HTTP, blocks of 64", *remote, "--shuffle-block", 64),
            entrant("from the disk cache", *cached),
        ]
        theirs = [start_peer(peer, job, reference, chosen.seconds, stack) for peer in PEERS]
        rows = race([*ours, *theirs], chosen.rounds)

    factors = " and ".join(f"{rows[1].median / row.median:.1f}" for row in rows[len(ours) :])
    notes = [
        f"{TRAINING} to f32 NCHW, batch {BATCH}, {job.threads} threads, later epochs.",
        f"Each reply is {chosen.delay} ms late. The global shuffle has {factors} times the rates "
        "of webdataset, from the same server.",
        f"A second epoch with the disk cache made {asked} requests for data.",
    ]
    return [
        Table(f"Remote shards: {photos}", "Images/s", rows, rows[0], notes, PEERS[0].versions())
    ]
