"""Which of a batch's fields a framework gets, and whether as a tuple or a dictionary."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from pinfeed._errors import UsageError

Value = TypeVar("Value")

BEHIND_SOFT_LABELS = {"hard_label", "mixed_label", "mix_weight"}


def usual_fields(available: Collection[str]) -> list[str]:
    unusual = {"index"}
    if BEHIND_SOFT_LABELS.issubset(available):
        unusual |= BEHIND_SOFT_LABELS
    return [name for name in available if name not in unusual]


@dataclass(frozen=True)
class Selection:
    fields: Sequence[str]
    keys: Sequence[str] | None  # None for a tuple

    @classmethod
    def of(cls, available: Collection[str], plain: Sequence[str], keyed: Mapping[str, str]) -> Self:
        """Among keyed fields, a plain one has its own name for a key."""
        fields = [*plain, *keyed.values()]
        for name in fields:
            if not isinstance(name, str) or name not in available:
                raise UsageError(f"there is no field {name!r}, only {', '.join(available)}")
        for key in keyed.keys() & set(plain):
            raise UsageError(f"the key {key!r} is given twice; give the field {key!r} another")
        return cls(fields or usual_fields(available), [*plain, *keyed] if keyed else None)

    def pack(self, values: Iterable[Value]) -> tuple[Value, ...] | dict[str, Value]:
        """Takes a value for each of `fields`."""
        return tuple(values) if self.keys is None else dict(zip(self.keys, values, strict=True))
