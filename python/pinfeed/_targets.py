"""A batch's boxes as torchvision's detection models take them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

from pinfeed._errors import UsageError
from pinfeed._selection import Selection

# The keys of a target, by the fields that have a row for each box.
BY_BOX = {
    "boxes": "boxes",
    "box_labels": "labels",
    "box_crowd": "iscrowd",
    "keypoints": "keypoints",
}
BY_SAMPLE = ("index", "geometry")


@dataclass(frozen=True)
class Targets(Selection):
    first_label: int

    @classmethod
    def among(cls, available: Collection[str], first_label: int) -> Self:
        """The images are the first field."""
        if "boxes" not in available or "box_labels" not in available:
            raise UsageError(
                "torch_detection() needs the fields boxes and box_labels, and there are only "
                f"{', '.join(available)}; give the source boxes="
            )
        others = [name for name in (*BY_BOX, *BY_SAMPLE, "boxes_length") if name in available]
        return cls([next(iter(available)), *others], None, first_label)

    def pack(self, values: Iterable[Any]) -> tuple[Any, ...]:
        batch = dict(zip(self.fields, values, strict=True))
        boxes = batch["boxes"]
        columns = {key: batch[name] for name, key in BY_BOX.items() if name in batch}
        columns["labels"] = columns["labels"].long() + self.first_label
        columns["area"] = (boxes[..., 2:] - boxes[..., :2]).prod(-1)
        if "boxes_length" in batch:
            rows = [slice(length) for length in batch["boxes_length"].tolist()]
        else:  # an array's padding, and the boxes that were removed, are zeros
            rows = list(boxes.ne(0).any(-1))
        targets = [
            {key: column[sample][kept] for key, column in columns.items()}
            | {name: batch[name][sample] for name in BY_SAMPLE if name in batch}
            for sample, kept in enumerate(rows)
        ]
        return batch[self.fields[0]], targets
