"""How a composed source was made, kept without the sources that were only steps on the way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Step:
    """The call make(*parts, *arguments). A part is an earlier step, or a source that was opened."""

    make: Callable[..., Any]
    parts: tuple[object, ...]
    arguments: tuple[object, ...] = ()


def flattened(last: Step) -> list[object]:
    """Opened sources, and steps whose parts are places in this list: pickle would recurse."""
    places: dict[int, int] = {}
    history: list[object] = []
    pending: list[object] = [last]
    while pending:
        item = pending.pop()
        if id(item) in places:
            continue
        entry = item
        if isinstance(item, Step):
            if missing := [part for part in item.parts if id(part) not in places]:
                pending += [item, *missing]
                continue
            entry = Step(item.make, tuple(places[id(part)] for part in item.parts), item.arguments)
        places[id(item)] = len(history)
        history.append(entry)
    return history


def replay(history: list[object]) -> object:
    steps = [(place, step) for place, step in enumerate(history) if isinstance(step, Step)]
    last_use = {part: place for place, step in steps for part in step.parts}
    made: dict[object, object] = dict(enumerate(history))
    for place, step in steps:
        made[place] = step.make(*(made[part] for part in step.parts), *step.arguments)
        for part in step.parts:
            if last_use[part] == place:
                made.pop(part, None)
    return made[len(history) - 1]
