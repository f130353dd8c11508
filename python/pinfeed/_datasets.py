"""What one of PyTorch's datasets holds, read from its attributes.

A dataset is known by the code that loads its samples, and not by its class. So a subclass that only
edits the list of samples is read, and one that loads them in its own way is refused.
"""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pinfeed._arrays import Field
from pinfeed._errors import UsageError
from pinfeed._options import whole_numbers
from pinfeed._recipe import recipe
from pinfeed._source import Source

FOLDERS = "torchvision.datasets.folder"
TORCH_DATASETS = "torch.utils.data.dataset"


@dataclass(frozen=True)
class Files:
    paths: list[Any]

    def open(self) -> Source:
        return Source.from_images(map(os.fsdecode, self.paths))


@dataclass(frozen=True)
class Tensors:
    """They are read where they lie, so two of these are equal if they are the same memory."""

    tensors: list[torch.Tensor] = dataclasses.field(compare=False)
    places: list[tuple[object, ...]]

    @staticmethod
    def of(*tensors: torch.Tensor) -> "Tensors":
        for it in tensors:
            if not isinstance(it, torch.Tensor) or not it.is_cpu or it.requires_grad:
                raise UsageError("its data is not plain tensors in host memory")
        places = [(it.data_ptr(), it.shape, it.stride(), it.dtype) for it in tensors]
        return Tensors(list(tensors), list(places))

    def open(self) -> Source:
        return Source({f"x{n}": Field(it, dtype=it.dtype) for n, it in enumerate(self.tensors)})


@dataclass(frozen=True)
class Opened:
    source: Source

    def open(self) -> Source:
        return self.source


@dataclass(frozen=True)
class Contents:
    parts: list[Files | Tensors | Opened]  # one after another, they have `count` rows
    count: int
    rows: NDArray[np.int64]  # for each of the dataset's samples
    transform: str | None = None
    targets: list[Any] | None = None  # for each row; they stay in Python, and may be of any type
    target_transform: Callable[[Any], Any] | None = None

    @property
    def is_of_sources(self) -> bool:
        """Those have no samples for torch to load."""
        return isinstance(self.parts[0], Opened)


def code_name(function: Any) -> str:
    """Unlike `__qualname__`, a wrapper does not take this over."""
    function = getattr(function, "__func__", function)
    if not hasattr(function, "__code__"):
        return type(function).__name__
    return f"{function.__globals__.get('__name__')}.{function.__code__.co_qualname}"


def whole(part: Files | Tensors | Opened, count: int) -> Contents:
    return Contents([part], count, np.arange(count))


def images(dataset: Any, part: Files | Tensors, count: int, targets: list[Any]) -> Contents:
    if dataset.transform is None:
        raise UsageError("it has no transform, so its samples are Pillow's images")
    if len(targets) < count:
        raise UsageError(f"it has {count} images, but {len(targets)} targets")
    return dataclasses.replace(
        whole(part, count),
        transform=recipe(dataset.transform),
        targets=targets[:count],
        target_transform=dataset.target_transform,
    )


def listed_images(dataset: Any, samples: Any) -> Contents:
    paths, targets = [path for path, _ in samples], [target for _, target in samples]
    return images(dataset, Files(paths), len(paths), targets)


def read_folder(dataset: Any) -> Contents:
    if code_name(dataset.loader) not in (f"{FOLDERS}.default_loader", f"{FOLDERS}.pil_loader"):
        raise UsageError(f"it has a loader of its own, {code_name(dataset.loader)}")
    return listed_images(dataset, dataset.samples)


def read_timm(dataset: Any) -> Contents:
    reading = code_name(dataset.reader.__getitem__)
    if reading != "timm.data.readers.reader_image_folder.ReaderImageFolder.__getitem__":
        raise UsageError(f"its samples come from {reading}")
    if dataset.load_bytes or dataset.input_img_mode != "RGB":
        raise UsageError("it does not load its images as RGB")
    contents = listed_images(dataset, dataset.reader.samples)
    if any(target is None for target in contents.targets or ()):
        raise UsageError("some of its targets are None")
    return contents


def stored_images(dataset: Any, targets: list[Any]) -> Contents:
    pixels = (
        torch.from_numpy(dataset.data) if isinstance(dataset.data, np.ndarray) else dataset.data
    )
    return images(dataset, Tensors.of(pixels), len(pixels), targets)


def read_cifar(dataset: Any) -> Contents:
    return stored_images(dataset, list(dataset.targets))


def read_mnist(dataset: Any) -> Contents:
    return stored_images(dataset, np.asarray(dataset.targets, np.int64).tolist())


def read_tensors(dataset: Any) -> Contents:
    return whole(Tensors.of(*dataset.tensors), len(dataset.tensors[0]))


def read_subset(dataset: Any) -> Contents:
    inner = contents_of(dataset.dataset)
    return dataclasses.replace(inner, rows=inner.rows[whole_numbers("indices", dataset.indices)])


def read_concat(dataset: Any) -> Contents:
    members = [contents_of(member) for member in dataset.datasets]
    if np.cumsum([len(it.rows) for it in members]).tolist() != list(dataset.cumulative_sizes):
        raise UsageError("its datasets have changed their lengths since they were joined")
    first = members[0]
    if any(type(it.parts[0]) is not type(first.parts[0]) for it in members):
        raise UsageError("its datasets are of different kinds")
    transforms = first.transform, first.target_transform
    if any((it.transform, it.target_transform) != transforms for it in members):
        raise UsageError("its datasets have different transforms")
    starts = np.cumsum([0, *(it.count for it in members)])
    return dataclasses.replace(
        first,
        parts=[part for it in members for part in it.parts if it.count],
        count=int(starts[-1]),
        rows=np.concatenate([it.rows + start for it, start in zip(members, starts, strict=False)]),
        targets=[target for it in members for target in it.targets or ()] or None,
    )


READERS: dict[str, Callable[[Any], Contents]] = {
    f"{FOLDERS}.DatasetFolder.__getitem__": read_folder,
    "timm.data.dataset.ImageDataset.__getitem__": read_timm,
    "torchvision.datasets.cifar.CIFAR10.__getitem__": read_cifar,
    "torchvision.datasets.mnist.MNIST.__getitem__": read_mnist,
    f"{TORCH_DATASETS}.TensorDataset.__getitem__": read_tensors,
    f"{TORCH_DATASETS}.Subset.__getitem__": read_subset,
    f"{TORCH_DATASETS}.ConcatDataset.__getitem__": read_concat,
}


def contents_of(dataset: Any) -> Contents:
    """Raises UsageError, with the reason, if only the dataset's own code can load it."""
    if isinstance(dataset, Source):
        return whole(Opened(dataset), len(dataset))
    name = type(dataset).__name__
    read = READERS.get(code_name(getattr(type(dataset), "__getitem__", None)))
    if isinstance(dataset, torch.utils.data.IterableDataset):
        raise UsageError(f"{name} is an IterableDataset")
    if not read:
        raise UsageError(f"{name} has a __getitem__ of its own")
    batched = getattr(dataset, "__getitems__", None)
    if batched and code_name(batched) != f"{TORCH_DATASETS}.Subset.__getitems__":
        raise UsageError(f"{name} has a __getitems__ of its own")
    return read(dataset)


def has_source(dataset: object) -> bool:
    if isinstance(dataset, torch.utils.data.Subset):
        return has_source(dataset.dataset)
    if isinstance(dataset, torch.utils.data.ConcatDataset):
        return any(map(has_source, dataset.datasets))
    return isinstance(dataset, Source)
