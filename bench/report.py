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


def table_markdown(table: Table) -> str:
    lines = [
        f"### {text(table.title)}",
        "",
        f"| | {table.unit} | Range | Ratio | Notes |",
        "|---|--:|--:|--:|---|",
    ]
    for row in table.rows:
        spread = f"{number(min(row.values))} to {number(max(row.values))}"
        cells = [
            text(row.name),
            number(row.median),
            spread if len(row.values) > 1 else "",
            f"{row.median / table.baseline.median:.2f}",
            text(row.note),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    rounds = len(table.baseline.values)
    method = [f"Medians of {rounds} interleaved rounds."] if rounds > 1 else []
    notes = [*method, f"Ratios are to: {table.baseline.name}.", *table.notes]
    return "\n".join([*lines, "", *map(text, notes)])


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
            dataclasses.asdict(row)
            | {"median": row.median, "ratio": row.median / table.baseline.median}
            for row in table.rows
        ]
        return vars(table) | {"rows": rows, "baseline": table.baseline.name}

    return json.dumps(vars(report) | {"tables": [*map(describe, report.tables)]}, indent=2)
