"""Fine-tunes a pretrained ResNet-18 on a folder that has a subfolder of photos for each class.

pip install timm
python examples/finetune.py flower_photos
"""

import argparse

import timm
import torch

import pinfeed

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


def count_right(model: torch.nn.Module, loader: pinfeed.Loader) -> int:
    model.eval()
    with torch.no_grad():
        return int(sum((model(x).argmax(1) == labels).sum() for x, labels in loader.torch()))


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description.partition("\n")[0])
    result.add_argument("folder")
    result.add_argument("--epochs", type=int, default=3)
    result.add_argument("--batch-size", type=int, default=16)
    result.add_argument("--size", type=int, default=224, help="of the crops, in pixels")
    result.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return result


def open_loaders(options: argparse.Namespace) -> tuple[pinfeed.Loader, pinfeed.Loader]:
    """Under torchrun, each gives this rank's share, on this rank's GPU."""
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
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(loader.classes))
    return model.to(loader.device)


def main() -> None:
    options = parser(__doc__).parse_args()
    training, testing = open_loaders(options)
    model = pretrained(training)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for epoch in range(options.epochs):
        loss = train(model, optimizer, training)
        accuracy = count_right(model, testing) / len(testing.source)
        print(f"epoch {epoch}: loss {loss:.3f}, accuracy {accuracy:.1%}", flush=True)


if __name__ == "__main__":
    main()
