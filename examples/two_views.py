"""Learns from two views of each photo and no labels, as SimCLR does.

python examples/two_views.py flower_photos

The classes only score the result: a held-out photo takes the class of its nearest training photo.
"""

import argparse
import itertools

import torch
from torch import nn
from torch.nn import functional

import pinfeed

VIEW = (
    "RandomResizedCrop({0}, scale=(0.3, 1)), RandomHorizontalFlip(), "
    "RandomApply([ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8), RandomGrayscale(0.2), Normalize(imagenet)"
)
PLAIN = "Resize({0}), CenterCrop({0}), Normalize(imagenet)"
TEMPERATURE = 0.2
WIDTHS = (3, 32, 64, 128, 128)


def encoder() -> nn.Module:
    """Small enough for a CPU. Any backbone can take its place."""
    layers = []
    for inputs, outputs in itertools.pairwise(WIDTHS):
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(WIDTHS[-1], WIDTHS[-1])
    return nn.Sequential(*layers, *head)


def contrastive_loss(features: torch.Tensor) -> torch.Tensor:
    """The first half are the left views. Each view must pick its twin from all the others."""
    features = functional.normalize(features)
    likeness = (features @ features.T / TEMPERATURE).fill_diagonal_(-torch.inf)
    twins = torch.arange(len(features), device=features.device).roll(len(features) // 2)
    return functional.cross_entropy(likeness, twins)


def train(model: nn.Module, optimizer: torch.optim.Optimizer, loader: pinfeed.Loader) -> float:
    """One epoch. Returns the mean loss."""
    model.train()
    losses = []
    for left, right in loader.torch("left", "right"):
        loss = contrastive_loss(model(torch.cat([left, right])))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def embed(model: nn.Module, loader: pinfeed.Loader) -> tuple[torch.Tensor, torch.Tensor]:
    model.eval()
    with torch.no_grad():
        batches = [(model(images), labels) for images, labels in loader.torch()]
    features, labels = map(torch.cat, zip(*batches, strict=True))
    return functional.normalize(features), labels


def accuracy(model: nn.Module, known: pinfeed.Loader, held_out: pinfeed.Loader) -> float:
    (keys, classes), (queries, answers) = embed(model, known), embed(model, held_out)
    return float((classes[(queries @ keys.T).argmax(1)] == answers).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--size", type=int, default=64, help="of the views, in pixels")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()

    parts = pinfeed.Source(options.folder).split(0.8, 0.2, stratify=True)
    shared = {"batch_size": options.batch_size, "device": options.device, "pool": pinfeed.Pool()}
    view, plain = VIEW.format(options.size), PLAIN.format(options.size)
    pairs = pinfeed.Loader(parts[0], views={"left": view, "right": view}, shuffle=True, **shared)
    known, held_out = (pinfeed.Loader(part, transform=plain, **shared) for part in parts)

    torch.manual_seed(0)
    model = encoder().to(pairs.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    print(f"untrained: accuracy {accuracy(model, known, held_out):.1%}")
    for epoch in range(options.epochs):
        print(f"epoch {epoch}: loss {train(model, optimizer, pairs):.3f}", flush=True)
    print(f"trained: accuracy {accuracy(model, known, held_out):.1%}")


if __name__ == "__main__":
    main()
