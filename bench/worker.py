"""The process that holds one peer. It answers pickled requests from bench.parked."""

import importlib
import os
import pickle
import sys
import time

from bench.peers import Indices, Loader
from bench.recipe import Summary


def summarize(loader: Loader, indices: Indices) -> Summary:
    return Summary.of(loader.to_host(inputs) for inputs, _ in loader.batches(indices))


def time_draining(loader: Loader, indices: Indices) -> float:
    start = time.perf_counter()
    delivered = sum(len(inputs) for inputs, _ in loader.batches(indices))
    seconds = time.perf_counter() - start
    if delivered != len(indices):
        raise RuntimeError(f"delivered {delivered} samples of {len(indices)}")
    return seconds


def main() -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a library prints goes to the log
    module, name = sys.argv[1].split(".")
    loader = getattr(importlib.import_module(f"bench.peers.{module}"), name)(pickle.load(requests))
    pickle.dump(loader.note, replies)
    while requests.peek(1):
        action, indices = pickle.load(requests)
        pickle.dump(
            {"summarize": summarize, "time": time_draining}[action](loader, indices), replies
        )


if __name__ == "__main__":
    main()
