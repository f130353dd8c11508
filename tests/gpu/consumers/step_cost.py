"""What each way of decoding adds to a ResNet-50 training step.

Usage: step_cost.py DEVICE FOLDER [BATCH [STEPS]]. The exit statuses are those of harness.py.
"""

import itertools
import sys
import time

from harness import DEVICE, pinfeed, require, skip

torch, torchvision = require("torch"), require("torchvision")
if DEVICE != "cpu" and not torch.cuda.is_available():
    skip("this torch cannot use a GPU")

FOLDER = sys.argv[2]
BATCH, STEPS = (int(word) for word in [*sys.argv[3:], *["128", "60"][len(sys.argv[3:]) :]])
RECIPE = "RandomResizedCrop(224), RandomHorizontalFlip(), Normalize(imagenet)"
ROUNDS = 3

model = torchvision.models.resnet50().to(DEVICE, memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)


def train(batches, steps):
    """Seconds a step. Reading the last loss waits for them all."""
    start = time.perf_counter()
    for images, labels in itertools.islice(batches, steps):
        with torch.autocast(images.device.type, enabled=DEVICE != "cpu"):
            scores = model(images.permute(0, 3, 1, 2))
            loss = torch.nn.functional.cross_entropy(scores, labels % 1000)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    loss.item()
    return (time.perf_counter() - start) / steps


def time_step(batches):
    train(batches, max(1, STEPS // 6))
    return train(batches, STEPS)


def open_loader(decode):
    options = {"batch_size": BATCH, "drop_last": True, "shuffle": True, "layout": "nhwc"}
    return pinfeed.Loader(FOLDER, transform=RECIPE, device=DEVICE, decode=decode, **options)


def time_resident():
    with open_loader("host") as loader:
        batch = [tensor.clone() for tensor in next(iter(loader.torch()))]
    return time_step(itertools.repeat(batch))


def time_streamed(decode):
    with open_loader(decode) as loader:
        return time_step(batch for _ in itertools.count() for batch in loader.torch())


ways = ("host", "auto", "device")
rounds = [[time_resident(), *map(time_streamed, ways)] for _ in range(ROUNDS)]
resident, *streamed = map(min, zip(*rounds, strict=True))
print(f"ResNet-50 on {DEVICE}, batch {BATCH}, the best of {ROUNDS} rounds of {STEPS} steps")
print(f"{'one resident batch':<20}{1000 * resident:8.1f} ms")
for way, seconds in zip(ways, streamed, strict=True):
    print(f"{'decode ' + way:<20}{1000 * seconds:8.1f} ms{seconds / resident - 1:+8.1%}")
