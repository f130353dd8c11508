"""Fine-tunes a pretrained ResNet-18 on a folder that has a subfolder of photos for each class.

pip install timm
python examples/finetune.py flower_photos
"""

import argparse

import timm
import torch

import pinfeed

MODEL = "resnet18.a1_in1k"
TRAINING = "RandomResizedCrop({0}, scale=(0.4, 1)), RandomHorizontalFlip(), Normalize(imagenet)"
TESTING = "Resize({0}), CenterCrop({0}), Normalize(imagenet)"


def train(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, loader: pinfeed.Loader
) -> float:
    """One epoch. Returns the mean loss."""
    model.train()
    losses = []
    for images, labels in loader.torch():
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def score(model: torch.nn.Module, loader: pinfeed.Loader) -> torch.Tensor:
    """How many samples the model gets right, and how many it saw."""
    model.eval()
    counts = torch.zeros(2, dtype=torch.int64, device=loader.device)
    with torch.no_grad():
        for images, labels in loader.torch():
            counts[0] += (model(images).argmax(1) == labels).sum()
            counts[1] += len(labels)
    return counts


def accuracy(counts: torch.Tensor) -> str:
    right, seen = counts.tolist()
    return f"accuracy {right / seen:.1%} of {seen}"


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description.partition("\n")[0])
    result.add_argument("folder")
    result.add_argument("--epochs", type=int, default=3)
    result.add_argument("--batch-size", type=int, default=16)
    result.add_argument("--size", type=int, default=224, help="of the crops, in pixels")
    result.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return result


def open_loaders(options: argparse.Namespace) -> tuple[pinfeed.Loader, pinfeed.Loader]:
    """On several ranks, each gives this rank's share, on this rank's GPU."""
    training, testing = pinfeed.Source(options.folder).split(0.8, 0.2, stratify=True)
    shared = {
        "batch_size": options.batch_size,
        "device": options.device,
        "pool": pinfeed.Pool(),  # they take turns, so one set of threads and slots serves both
    }
    return (
        pinfeed.Loader(training, transform=TRAINING.format(options.size), shuffle=True, **shared),
        pinfeed.Loader(testing, transform=TESTING.format(options.size), tail="exact", **shared),
    )


def pretrained(loader: pinfeed.Loader) -> torch.nn.Module:
    torch.manual_seed(0)
    model = timm.create_model(MODEL, pretrained=True, num_classes=len(loader.classes))
    return model.to(loader.device)


def main() -> None:
    options = parser(__doc__).parse_args()
    training, testing = open_loaders(options)
    model = pretrained(training)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for epoch in range(options.epochs):
        loss = train(model, optimizer, training)
        print(f"epoch {epoch}: loss {loss:.3f}, {accuracy(score(model, testing))}", flush=True)


if __name__ == "__main__":
    main()
