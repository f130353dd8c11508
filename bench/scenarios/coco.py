"""Opening a COCO file of 120,000 images and 900,000 objects, beside Python's json.load."""

import argparse
import json
import platform
import random
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from bench import command, options
from bench.errors import BenchError
from bench.machine import cache_folder
from bench.report import Row, Table, progress

OBJECTS_AN_IMAGE = 7.5
CATEGORY_IDS = [number for number in range(1, 91) if number % 9]

JSON_LOAD = """
import json, resource, sys, time
start = time.perf_counter()
with open(sys.argv[1]) as file:
    files = len((whole := json.load(file))["images"])
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(json.dumps({"files": files, "seconds": seconds, "peak_bytes": peak}))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--images", type=options.count, default=120_000, metavar="N", help="default: 120000"
    )
    options.add_rounds(parser)


def shape(draw: random.Random) -> str:
    """The members that place an object. COCO's polygons have about 25 corners."""
    box = [round(draw.uniform(1, 240), 2) for _ in range(4)]
    polygon = [round(draw.uniform(0, 480), 2) for _ in range(2 * draw.randint(6, 44))]
    members = {"segmentation": [polygon], "area": draw.uniform(1, 1e5), "iscrowd": 0, "bbox": box}
    return json.dumps(members, separators=(",", ": "))[1:-1]


def objects(images: int) -> Iterator[str]:
    draw = random.Random(1)
    shapes = [shape(draw) for _ in range(1000)]
    for number in range(int(images * OBJECTS_AN_IMAGE)):
        ids = f'"image_id": {draw.randrange(images)},"category_id": {draw.choice(CATEGORY_IDS)}'
        yield f'{{{draw.choice(shapes)},{ids},"id": {number}}}'


def write_list(file: TextIO, entries: Iterable[str]) -> None:
    file.write("[")
    file.writelines("," * (number > 0) + entry for number, entry in enumerate(entries))
    file.write("]")


def make_dataset(folder: Path, path: Path, images: int) -> None:
    folder.mkdir()
    names = [f"{number:012}.jpg" for number in range(images)]
    for name in names:
        (folder / name).touch()
    usual = {"license": 3, "height": 480, "width": 640, "date_captured": "2013-11-14 11:18:45"}
    with path.open("w") as file:
        file.write('{"images": ')
        write_list(
            file, (json.dumps(usual | {"file_name": it, "id": int(it[:-4])}) for it in names)
        )
        file.write(',"annotations": ')
        write_list(file, objects(images))
        file.write(',"categories": ')
        write_list(file, (json.dumps({"id": it, "name": f"class {it}"}) for it in CATEGORY_IDS))
        file.write("}")


def run(chosen: argparse.Namespace) -> list[Table]:
    seen: dict[str, list[dict[str, Any]]] = {"pinfeed": [], "json.load": []}
    with tempfile.TemporaryDirectory(prefix="coco-", dir=cache_folder()) as root:
        folder, path = Path(root, "images"), Path(root, "instances.json")
        progress(f"making {chosen.images:,} empty images and their annotations")
        make_dataset(folder, path, chosen.images)
        size = path.stat().st_size
        for number in range(1, chosen.rounds + 1):
            progress(f"round {number}/{chosen.rounds}")
            seen["pinfeed"].append(command.probe("listing", folder, path))
            loaded = command.output_of(sys.executable, "-c", JSON_LOAD, path)
            seen["json.load"].append(json.loads(loaded))

    rows = []
    for name, runs in seen.items():
        if any(each["files"] != chosen.images for each in runs):
            raise BenchError(f"{name} did not find all {chosen.images} images")
        peak = max(each["peak_bytes"] for each in runs)
        rows.append(Row(name, [each["seconds"] for each in runs], f"peak {peak / 1e6:,.0f} MB"))
    count = int(chosen.images * OBJECTS_AN_IMAGE)
    title = f"Opening {chosen.images:,} images with {count:,} objects ({size / 1e6:,.0f} MB)"
    return [Table(title, "s", rows, rows[0], versions={"Python": platform.python_version()})]
