"""What a loader has to know of the Lightning that sets its epoch.

No hook of a loader's is told the trainer, which leaves the call stack.
"""

import inspect
from collections.abc import Mapping
from typing import Any


def calling_fit_loop() -> Any:
    """None unless Lightning's `fit` is among the callers."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").endswith(".loops.fit_loop"):
            loop = frame.f_locals.get("self")
            if getattr(loop, "_combined_loader", None) is not None:
                return loop
    return None


def has_several_loaders(loop: Any) -> bool:
    """Lightning then starts the shorter ones again within an epoch."""
    return loop is not None and len(loop._combined_loader.flattened) > 1


def withheld_state(loop: Any, sampler: object) -> Mapping[str, str] | None:
    """That of the sampler's loader, if Lightning has read it from a checkpoint and kept it.

    Lightning 2.6 gives loaders their states as it sets them up, and
    `trainer.estimated_stepping_batches` sets them up before the checkpoint is read.
    """
    states = getattr(loop, "_combined_loader_states_to_load", None)
    if not (states and loop.restarting):
        return None
    stateful = [it for it in loop._combined_loader.flattened if hasattr(it, "load_state_dict")]
    for loader, state in zip(stateful, states, strict=True):
        if getattr(loader, "sampler", None) is sampler:
            return dict(state)
    return None
