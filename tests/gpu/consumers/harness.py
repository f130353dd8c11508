"""Runs a framework's trainers, and compares what they read with the batches of a host's loader.

Each script takes the device as its argument, by default "cuda". It exits with 0 if all is right,
1 if not, and 77 if its framework or pinfeed is not installed, or cannot use the device.
"""

import importlib
import sys

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cuda"
STEP_CYCLES = 6_000_000  # some milliseconds, which is many times a batch's copy
OPTIONS = {
    "transform": "RandomCrop(32), RandomHorizontalFlip(), Normalize(imagenet)",
    "batch_size": 8,
    "shuffle": True,
    "threads": 2,
}


def skip(why):
    print(why)
    sys.exit(77)


def require(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        skip(f"{error.name} is not installed")


np, pinfeed = require("numpy"), require("pinfeed")


def open_loader(**options):
    """Its last batch is a short one."""
    images = np.random.default_rng(0).integers(256, size=(100, 40, 40, 3), dtype="u1")
    return pinfeed.Loader((images, np.arange(100)), **OPTIONS, **options)


def fields(batch):
    return batch["x"], batch["y"]


def run(framework, to_host, trainers, zero_copy_trainers=()):
    """A trainer takes a loader, and gives a copy of each batch as it was when its step read it."""
    print(framework.__name__, framework.__version__, "on", DEVICE)
    with open_loader(device="cpu") as loader:
        expected = [[np.array(it) for it in fields(batch)] for batch in loader]
    failed = False
    for zero_copy, group in ((False, trainers), (True, zero_copy_trainers)):
        for trainer in group:
            with open_loader(device=DEVICE, zero_copy=zero_copy) as loader:
                seen = trainer(loader)
            wrong = sum(
                not all(map(np.array_equal, map(to_host, ours), theirs))
                for ours, theirs in zip(seen, expected, strict=True)
            )
            name = trainer.__name__ + (", with zero_copy" if zero_copy else "")
            print(f"FAIL  {name}: {wrong} batches differ" if wrong else f"pass  {name}")
            failed |= wrong > 0
    sys.exit(failed)
