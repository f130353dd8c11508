"""One process with N threads, against N one-thread processes at once."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench import command, folders, options
from bench.race import Entrant, race
from bench.recipe import TRAINING
from bench.report import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def run(chosen: argparse.Namespace) -> list[Table]:
    photos = folders.derive(chosen.folder, "original", chosen.files)
    drain = partial(command.later_epochs, 2, photos.root, "--transform", TRAINING, "--batch", 64)

    def separate() -> float:
        with ThreadPoolExecutor(chosen.threads) as pool:
            seeds = range(chosen.threads)
            return sum(pool.map(lambda seed: drain("--threads", 1, "--seed", seed), seeds))

    entrants = [
        Entrant(f"{chosen.threads} processes of 1 thread", separate, "the sum of their rates"),
        Entrant(
            f"1 process of {chosen.threads} threads", lambda: drain("--threads", chosen.threads)
        ),
    ]
    rows = race(entrants, chosen.rounds)
    return [
        Table(f"Scaling: {photos}", "Images/s", rows, rows[0], ["The first epoch is not timed."])
    ]
