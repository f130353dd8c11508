"""Interleaved rounds, so that a machine whose speed drifts favours nobody."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.report import Row, number, progress


@dataclass(frozen=True)
class Entrant:
    name: str
    measure: Callable[[], float]
    note: str = ""


def race(entrants: Sequence[Entrant], rounds: int) -> list[Row]:
    """Gives a row for each entrant, in the same order."""
    os.sync()  # or what the set-up wrote would go to the disk during somebody's turn
    rows = [Row(entrant.name, [], entrant.note) for entrant in entrants]
    for round_number in range(1, rounds + 1):
        for entrant, row in zip(entrants, rows, strict=True):
            row.values.append(entrant.measure())
            progress(f"round {round_number}/{rounds}: {row.name}: {number(row.values[-1])}")
    return rows
