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


@dataclass(frozen=True)
class Targets(Selection):
    first_label: int
    geometry: str  # the field

    @classmethod
    def among(cls, available: Collection[str], image: str | None, first_label: int) -> Self:
        """`image` is the view that the boxes follow, by default the first."""
        if "boxes" not in available or "box_labels" not in available:
            raise UsageError(
                "torch_detection() needs the fields boxes and box_labels, and there are only "
                f"{', '.join(available)}; give the source boxes="
            )
        first = next(iter(available))
        geometry = "geometry" if image in (None, first) else f"{image}_geometry"
        others = [it for it in (*BY_BOX, "index", geometry, "boxes_length") if it in available]
        return cls([image or first, *others], None, first_label, geometry)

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
        by_sample = {"index": "index", "geometry": self.geometry}
        targets = [
            {key: column[sample][kept] for key, column in columns.items()}
            | {key: batch[name][sample] for key, name in by_sample.items() if name in batch}
            for sample, kept in enumerate(rows)
        ]
        return batch[self.fields[0]], targets
