"""The state that Lightning has read from a checkpoint and does not hand over.

Lightning 2.6 gives loaders their states as it sets them up. `trainer.estimated_stepping_batches`
sets them up before the checkpoint is read, so a resumed epoch would start again from its first
batch. No hook of a loader's is told the trainer, which leaves the call stack.
"""

import inspect
from collections.abc import Mapping
from typing import Any


def _resuming_fit_loop() -> Any:
    """The caller that still holds loaders' states, if there is one."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").endswith(".loops.fit_loop"):
            loop: Any = frame.f_locals.get("self")
            if getattr(loop, "_combined_loader_states_to_load", None) and loop.restarting:
                return loop
    return None


def withheld_state(sampler: object) -> Mapping[str, str] | None:
    """Of the sampler's loader, while Lightning is telling the sampler its first epoch."""
    loop = _resuming_fit_loop()
    if loop is None:
        return None
    stateful = [it for it in loop._combined_loader.flattened if hasattr(it, "load_state_dict")]
    for loader, state in zip(stateful, loop._combined_loader_states_to_load, strict=True):
        if getattr(loader, "sampler", None) is sampler:
            return dict(state)
    return None
