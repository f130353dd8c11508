import contextlib
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np

import pinfeed

ROOT = Path(__file__).resolve().parents[2]
CLASSES = ["cat", "dog", "émeu"]
COUNT = 30
RECIPE = "RandomResizedCrop(32), RandomHorizontalFlip(), Normalize(imagenet)"


def numbered(count=40, width=2000):
    """Rows that are too large to be copied as small, each filled with its own number."""
    return np.repeat(np.arange(count, dtype="f4")[:, None], width, axis=1)


def shuffled(**options):
    return pinfeed.Loader(numbered(), **{"batch_size": 4, "shuffle": True} | options)


def joined(batches):
    """Each field of all the batches, as one array."""
    copies = [{name: np.array(tensor) for name, tensor in batch.items()} for batch in batches]
    return {name: np.concatenate([copy[name] for copy in copies]) for name in copies[0]}


def epoch(source, **options):
    with pinfeed.Loader(source, **options) as loader:
        return joined(loader)


def order(batches):
    return [index for batch in batches for index in batch["index"].numpy().tolist()]


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name, strict=True)


def has_workers():
    while True:
        with contextlib.suppress(OSError):  # a thread may end meanwhile
            names = Path("/proc/self/task").glob("*/comm")
            return any(name.read_text() == "pinfeed-work\n" for name in names)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return True


def python(*arguments, cwd=None, timeout=60, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=timeout
    )


def peak_memory():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10


def script(text, *arguments, **environment):
    """Runs in a process of its own, which must end well and complain of nothing."""
    start = "import os, sys, numpy as np, pinfeed\nfrom support import *\n"
    here = Path(__file__).parent
    done = python("-c", start + textwrap.dedent(text), *arguments, cwd=here, **environment)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
