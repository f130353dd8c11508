"""torchvision's RetinaNet learns to find shapes, from images and COCO labels that this draws.

pip install torchvision
python examples/detect_shapes.py shapes
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageDraw
from torchvision.models.detection import RetinaNet
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.retinanet import RetinaNetHead
from torchvision.ops import Conv2dNormActivation, box_iou

import pinfeed

SHAPES = ["ring", "square", "triangle"]
SIDE = 64
CONFIDENT = 0.4  # the focal loss keeps scores low
TRAINING = (
    "RandomPhotometricDistort(), RandomZoomOut(fill=40, side_range=(1, 1.3)), "
    f"RandomIoUCrop(min_scale=0.7), RandomHorizontalFlip(), Letterbox({SIDE}), "
    "SanitizeBoundingBoxes(min_size=4), ToTensor()"
)
TESTING = f"Letterbox({SIDE}), ToTensor()"


def draw_shape(pen: ImageDraw.ImageDraw, shape: str, x: int, y: int, side: int) -> None:
    ink = tuple(random.randint(130, 255) for _ in range(3))
    right, bottom = x + side - 1, y + side - 1
    if shape == "ring":
        pen.ellipse((x, y, right, bottom), outline=ink, width=side // 6)
    elif shape == "square":
        pen.rectangle((x, y, right, bottom), ink)
    else:
        pen.polygon([(x, bottom), (right, bottom), ((x + right) / 2, y)], ink)


def draw_dataset(folder: Path, count: int) -> None:
    """Each quarter of an image may have a shape, so some images have none."""
    random.seed(0)
    folder.mkdir(parents=True)
    images: list[dict[str, Any]] = []
    objects: list[dict[str, Any]] = []
    for number in range(count):
        width, height = random.randint(110, 140), random.randint(110, 140)
        image = Image.new("RGB", (width, height), tuple(random.randint(0, 80) for _ in range(3)))
        for quarter in random.sample(range(4), random.randint(0, 4)):
            kind, side = random.randrange(len(SHAPES)), random.randint(30, 50)
            x = quarter % 2 * width // 2 + random.randint(0, width // 2 - side)
            y = quarter // 2 * height // 2 + random.randint(0, height // 2 - side)
            draw_shape(ImageDraw.Draw(image), SHAPES[kind], x, y, side)
            entry = {"id": len(objects), "image_id": number, "category_id": kind + 1}
            objects.append(entry | {"bbox": [x, y, side, side]})
        image.save(folder / f"{number}.jpg")
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": width, "height": height}
        )
    categories = [{"id": kind + 1, "name": name} for kind, name in enumerate(SHAPES)]
    coco = {"images": images, "annotations": objects, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(coco))


def small_retinanet(classes: int) -> torch.nn.Module:
    """With four layers for a backbone, it trains on a CPU."""
    torch.manual_seed(0)
    layers = [(3, 16, 3, 2), (16, 32, 3, 2), (32, 32, 3, 2), (32, 32, 3, 1)]
    backbone: Any = torch.nn.Sequential(*(Conv2dNormActivation(*layer) for layer in layers))
    backbone.out_channels = 32
    anchors = AnchorGenerator(((16, 22, 28),), ((1.0,),))
    head = RetinaNetHead(32, 3, classes + 1, norm_layer=torch.nn.BatchNorm2d)
    model: torch.nn.Module = RetinaNet(
        backbone, classes + 1, SIDE, SIDE, anchor_generator=anchors, head=head
    )
    return model


def train(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, loader: pinfeed.Loader
) -> float:
    """One epoch. Returns the mean loss."""
    model.train()
    losses = []
    for images, targets in loader.torch_detection():
        loss = torch.stack([*model(images, targets).values()]).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def score(model: torch.nn.Module, loader: pinfeed.Loader) -> str:
    """A shape is found if a confident box of its class has an IoU of over a half with it."""
    model.eval()
    found = shapes = claims = 0
    for images, targets in loader.torch_detection():
        with torch.no_grad():
            guesses = model(images)
        for guess, target in zip(guesses, targets, strict=True):
            sure = guess["scores"] > CONFIDENT
            close = box_iou(target["boxes"], guess["boxes"][sure]) > 0.5
            found += int(
                (close & (target["labels"][:, None] == guess["labels"][sure])).any(1).sum()
            )
            shapes += len(target["boxes"])
            claims += int(sure.sum())
    return f"found {found} of {shapes} shapes with {claims} boxes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="is drawn unless it is there")
    parser.add_argument("--images", type=int, default=800)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    if not options.folder.exists():
        draw_dataset(options.folder, options.images)

    source = pinfeed.Source(options.folder, boxes=options.folder / "coco.json")
    to_train, to_test = source.split(0.8, 0.2)
    shared: dict[str, Any] = {"batch_size": 8, "device": options.device, "pool": pinfeed.Pool()}
    training = pinfeed.Loader(to_train, transform=TRAINING, shuffle=True, **shared)
    testing = pinfeed.Loader(to_test, transform=TESTING, **shared)
    model = small_retinanet(len(source.classes)).to(training.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs)
    for epoch in range(options.epochs):
        loss = train(model, optimizer, training)
        schedule.step()
        print(f"epoch {epoch}: loss {loss:.3f}, {score(model, testing)}", flush=True)


if __name__ == "__main__":
    main()
