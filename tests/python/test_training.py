"""A pretrained ResNet-18 on real photos. These take minutes, and download the model."""

import os
import re
import statistics
from pathlib import Path

import pytest
from support import ROOT, python

import pinfeed

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
torchvision = pytest.importorskip("torchvision")
T = torchvision.transforms

pytestmark = pytest.mark.skipif(
    not os.environ.get("PINFEED_TEST_DATA"), reason="PINFEED_TEST_DATA is not set"
)
DATA = Path(os.environ.get("PINFEED_TEST_DATA", ""))
MODEL = "resnet18.a1_in1k"
NORMALIZE = [T.ToTensor(), T.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]
SIZE = int(os.environ.get("PINFEED_TEST_SIZE", "96"))
SEEDS = int(os.environ.get("PINFEED_TEST_SEEDS", "4"))


def by_torchvision(folder, source, transform, **options):
    whole = torchvision.datasets.ImageFolder(folder, transform)
    numbers = {path: number for number, (path, _) in enumerate(whole.samples)}
    same = torch.utils.data.Subset(whole, [numbers[source.path(n)] for n in range(len(source))])
    return torch.utils.data.DataLoader(same, batch_size=16, **options)


def by_pinfeed(_, source, transform, **options):
    seed = torch.initial_seed()
    return pinfeed.Loader(source, transform=transform, batch_size=16, seed=seed, **options).torch()


@torch.no_grad()
def top_classes(model, loader):
    model.eval()
    return torch.cat([model(images).argmax(1) for images, _ in loader])


def test_the_top_class_is_the_same_as_with_torchvision():
    folder = DATA / "imagenet"
    transform = T.Compose([T.Resize(256), T.CenterCrop(224), *NORMALIZE])
    model, source = timm.create_model(MODEL, pretrained=True), pinfeed.Source(folder)
    ours, theirs = (
        top_classes(model, load(folder, source, transform)) for load in (by_pinfeed, by_torchvision)
    )
    print(f"the same top class for {(ours == theirs).sum()} of {len(theirs)} photos")
    assert (ours == theirs).sum() >= 0.99 * len(theirs)
    assert len(theirs.unique()) > 10


def accuracy_after_fine_tuning(load, seed):
    folder = DATA / "flowers"
    training, testing = pinfeed.Source(folder).split(0.6, 0.4, stratify=True)
    torch.manual_seed(seed)
    model = timm.create_model(MODEL, pretrained=True, num_classes=training.class_count)
    augment = [T.RandomResizedCrop(SIZE, scale=(0.4, 1)), T.RandomHorizontalFlip(), *NORMALIZE]
    loader = load(folder, training, T.Compose(augment), shuffle=True, drop_last=True)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    for _ in range(3):
        for images, labels in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
    centre = T.Compose([T.Resize(SIZE), T.CenterCrop(SIZE), *NORMALIZE])
    guesses = top_classes(model, load(folder, testing, centre)).tolist()
    return statistics.mean(guess == testing.label(n) for n, guess in enumerate(guesses))


def test_fine_tuning_ends_within_noise_of_torchvision():
    ours, theirs = (
        [accuracy_after_fine_tuning(load, seed) for seed in range(SEEDS)]
        for load in (by_pinfeed, by_torchvision)
    )
    for name, values in (("pinfeed", ours), ("torchvision", theirs)):
        print(name, *(f"{value:.1%}" for value in values), f"mean {statistics.mean(values):.1%}")
    error = ((statistics.variance(ours) + statistics.variance(theirs)) / SEEDS) ** 0.5
    assert abs(statistics.mean(ours) - statistics.mean(theirs)) <= 3 * error
    assert statistics.mean(ours) > 0.6


def accuracies(*command, epochs):
    done = python(*command, DATA / "flowers", "--size", SIZE, "--epochs", epochs, timeout=900)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return {int(n): float(it) for n, it in re.findall(r"epoch (\d+):.* ([\d.]+)%", done.stdout)}


def test_the_example():
    assert accuracies(ROOT / "examples/finetune.py", epochs=2)[1] > 40  # chance is 20


def test_the_example_on_two_ranks_and_resumed(tmp_path):
    command = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command += ["--nproc-per-node", 2, ROOT / "examples/finetune_ranks.py", "--device", "cpu"]
    command += ["--checkpoint", tmp_path / "checkpoint.pt"]
    assert list(accuracies(*command, epochs=1)) == [0]
    resumed = accuracies(*command, epochs=2)
    assert list(resumed) == [1] and resumed[1] > 40  # chance is 20
