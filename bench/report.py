"""Results, as Markdown or JSON."""

import dataclasses
import json
import re
import statistics
import sys
from dataclasses import dataclass, field


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


@dataclass
class Row:
    name: str
    values: list[float]  # one for each round
    note: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.values)


@dataclass
class Table:
    title: str
    unit: str
    rows: list[Row]
    baseline: Row  # what the ratios are taken against
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)

    def ratio(self, row: Row) -> float:
        return row.median / self.baseline.median


@dataclass
class Report:
    cpu: str
    threads: int
    pinfeed: str
    tables: list[Table]


def text(words: str) -> str:
    """Keeps a folder's name or a peer's message from being read as markup or terminal controls."""
    printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in words)
    return re.sub(r"[\\|*`<\[]", r"\\\g<0>", printable)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(row: Row) -> str:
    return f"{number(min(row.values))} to {number(max(row.values))}" if row.values[1:] else ""


def table_markdown(table: Table) -> str:
    columns = [
        ["", "---", *(text(row.name) for row in table.rows)],
        [table.unit, "--:", *(number(row.median) for row in table.rows)],
        ["Range", "--:", *map(spread, table.rows)],
        ["Ratio", "--:", *(f"{table.ratio(row):.2f}" for row in table.rows)],
        ["Notes", "---", *(text(row.note) for row in table.rows)],
    ]
    filled = [column for column in columns if any(column[2:])]
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*filled, strict=True)]
    rounds = len(table.baseline.values)
    method = [f"Medians of {rounds} interleaved rounds."] if rounds > 1 else []
    notes = [*method, f"Ratios are to: {table.baseline.name}.", *table.notes]
    return "\n".join([f"### {text(table.title)}", "", *lines, "", *map(text, notes)])


def as_markdown(report: Report) -> str:
    versions = {"pinfeed": report.pinfeed}
    for table in report.tables:
        versions |= table.versions
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    footer = text(f"{report.threads} CPUs of {report.cpu}; {listed}.")
    return "\n\n".join([*map(table_markdown, report.tables), footer])


def as_json(report: Report) -> str:
    def describe(table: Table) -> dict[str, object]:
        rows = [
            dataclasses.asdict(row) | {"median": row.median, "ratio": table.ratio(row)}
            for row in table.rows
        ]
        return vars(table) | {"rows": rows, "baseline": table.baseline.name}

    return json.dumps(vars(report) | {"tables": [*map(describe, report.tables)]}, indent=2)
