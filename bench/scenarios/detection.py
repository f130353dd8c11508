"""torchvision's SSD recipe, with boxes from a COCO file, against its DataLoader."""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

from bench import folders, options
from bench.race import Entrant
from bench.report import Table
from bench.scenarios.dataloader import entrant, table

BATCH = 32
SIDE = 300
FILL = (123, 117, 104)
CLASSES, MOST_BOXES = 80, 14  # COCO has 7 boxes an image

Corners = list[list[float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def draw_boxes(path: Path, chance: random.Random) -> Corners:
    with Image.open(path) as image:
        width, height = image.size
    boxes = []
    for _ in range(chance.randint(1, MOST_BOXES)):
        across, down = (side * chance.uniform(0.2, 0.95) ** 2 for side in (width, height))
        x, y = chance.uniform(0, width - across), chance.uniform(0, height - down)
        boxes.append([x, y, x + across, y + down])
    return boxes


def coco_of(root: Path, boxes: dict[Path, Corners]) -> dict[str, Any]:
    return {
        "images": [
            {"id": number, "file_name": str(path.relative_to(root))}
            for number, path in enumerate(boxes)
        ],
        "annotations": [
            {"image_id": number, "category_id": label, "bbox": [x, y, right - x, bottom - y]}
            for number, own in enumerate(boxes.values())
            for label, (x, y, right, bottom) in enumerate(own)
        ],
        "categories": [{"id": label, "name": f"class {label}"} for label in range(CLASSES)],
    }


def recipe() -> Any:  # noqa: ANN401
    """The `ssd` preset of torchvision's references. Their model resizes; here the workers do, and
    so hand over less."""
    import torch
    from torchvision.transforms import v2

    return v2.Compose(
        [
            v2.RandomPhotometricDistort(),
            v2.RandomZoomOut(fill=FILL),
            v2.RandomIoUCrop(),
            v2.RandomHorizontalFlip(),
            v2.Resize((SIDE, SIDE)),
            v2.ToImage(),
            v2.ToDtype(torch.float32, scale=True),
            v2.SanitizeBoundingBoxes(),
            v2.ToPureTensor(),
        ]
    )


class Annotated:
    """What CocoDetection gives through wrap_dataset_for_transforms_v2, with its file parsed."""

    def __init__(self, boxes: dict[Path, Corners], as_tensors: bool) -> None:
        self.samples, self.as_tensors, self.transform = list(boxes.items()), as_tensors, recipe()

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> object:
        import torch
        from torchvision import io, tv_tensors
        from torchvision.transforms.v2.functional import get_size

        path, corners = self.samples[index]
        image = (
            tv_tensors.Image(io.decode_image(str(path), mode="RGB"))
            if self.as_tensors
            else folders.read_rgb(path)
        )
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=get_size(image))
        return self.transform(image, {"boxes": boxes, "labels": torch.arange(len(corners))})


def as_lists(batch: list[tuple[object, object]]) -> tuple[object, ...]:
    return tuple(zip(*batch, strict=True))


def theirs(name: str, dataset: Any, workers: int) -> Entrant:  # noqa: ANN401
    from torch.utils.data import DataLoader

    arguments: dict[str, Any] = {"num_workers": workers, "persistent_workers": True}
    return entrant(name, DataLoader(dataset, BATCH, True, collate_fn=as_lists, **arguments))


def ours(root: Path, boxes: dict[Path, Corners], threads: int) -> Entrant:
    import pinfeed  # bench/run installs it for this scenario

    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(coco_of(root, boxes), file)
        file.flush()
        source = pinfeed.Source(root, boxes=file.name)
    loader = pinfeed.Loader(
        source,
        batch_size=BATCH,
        shuffle=True,
        threads=threads,
        transform=recipe(),
        ignore_exif=True,
    )
    timed = entrant("pinfeed", loader.torch_detection())

    def from_an_empty_ring() -> float:
        loader.set_epoch(loader.epoch + 1)  # which drops what was made during the others' turns
        return timed.measure()

    return Entrant(timed.name, from_an_empty_ring)


def run(chosen: argparse.Namespace) -> list[Table]:
    photos, chance = folders.derive(chosen.folder, "original", chosen.files), random.Random(0)
    boxes = {path: draw_boxes(path, chance) for path in photos.paths}
    entrants = [
        theirs("DataLoader, on Pillow's images", Annotated(boxes, False), chosen.threads),
        theirs("DataLoader, on tensors", Annotated(boxes, True), chosen.threads),
        ours(photos.root, boxes, chosen.threads),
    ]
    title = f"The SSD recipe at {SIDE} x {SIDE}, with 1 to {MOST_BOXES} boxes: {photos}"
    return [table(title, entrants, chosen.rounds, "torch", "torchvision")]
