"""The command line of bench/run."""

import argparse
import signal
import sys
from pathlib import Path

from bench import command, machine, report
from bench.errors import BenchError
from bench.options import count
from bench.scenarios import (
    arrays,
    buckets,
    coco,
    cold,
    dataloader,
    decoder,
    deep,
    detection,
    hub,
    listing,
    memory,
    photos,
    python,
    remote,
    scaling,
    shards,
    views,
    zips,
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Benchmarks pinfeed.")
    scenarios = parser.add_subparsers(required=True, metavar="SCENARIO")
    for module in (
        photos,
        decoder,
        shards,
        zips,
        remote,
        scaling,
        arrays,
        memory,
        cold,
        listing,
        coco,
        python,
        dataloader,
        hub,
        views,
        buckets,
        deep,
        detection,
    ):
        name = module.__name__.rpartition(".")[2]
        scenario = scenarios.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(scenario)
        scenario.add_argument("--threads", type=count, default=2, metavar="N", help="default: 2")
        scenario.add_argument("--json", type=Path, metavar="FILE", help="also save it as JSON")
        scenario.set_defaults(run=module.run)
    options = parser.parse_args()
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: {options.json.parent} is not a folder")
    return options


def main() -> None:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the peers are ended too
    try:
        machine.confine(options.threads)
        result = report.Report(
            machine.cpu_name(), options.threads, command.version(), options.run(options)
        )
        print(report.as_markdown(result))
        if options.json:
            options.json.write_text(report.as_json(result) + "\n")
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
