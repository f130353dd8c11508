"""Batches, and their fields as NumPy, torch and DLPack see them."""

import ctypes
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pinfeed import _abi, _native
from pinfeed._options import LONG_DTYPES

if TYPE_CHECKING:
    import torch

HOST = -1
DL_CPU, DL_CUDA = 1, 2
LEGACY_STREAM, NO_STREAM = 1, -1

SMALL_SAMPLE_BYTES = 4096  # a soft label of a thousand classes fits
NUMPY_TYPES = {
    number: np.dtype(name).str for name, number in LONG_DTYPES.items() if name != "bfloat16"
}


def device_name(device: int) -> str:
    return "cpu" if device == HOST else f"cuda:{device}"


@dataclass(frozen=True)
class Place:
    """Where a field lies in each of a loader's batches."""

    number: int
    dtype: int
    sample_shape: tuple[int, ...]
    sample_bytes: int
    offset: int
    is_text: bool

    @classmethod
    def of(cls, number: int, tensor: _abi.Tensor) -> Self:
        shape = tuple(tensor.shape[1 : tensor.ndim])
        size = math.prod(shape) * _abi.dtype_size(tensor.dtype)
        is_text = _abi.KINDS[tensor.kind] == "text"
        return cls(number, tensor.dtype, () if is_text else shape, size, tensor.offset, is_text)

    @property
    def is_small(self) -> bool:
        """Whether it is cheaper to copy than to hold a slot for."""
        return self.number > 0 and self.sample_bytes <= SMALL_SAMPLE_BYTES


def places_of(tensor_at: Callable[[int], Any], count: int) -> dict[str, Place]:
    """A str knows its length, so the field that has a text's is left out."""
    tensors = [tensor_at(number).contents for number in range(count)]
    places = {os.fsdecode(it.name): Place.of(n, it) for n, it in enumerate(tensors)}
    lengths = {f"{name}_length" for name, place in places.items() if place.is_text}
    return {name: place for name, place in places.items() if name not in lengths}


class Tensor:
    """A field of a batch. Its memory stays as it is while it, or anything made from it, lives."""

    __slots__ = ("_data", "_device", "_host", "_lease", "_place", "_zero_copy", "shape")

    def __init__(
        self,
        lease: "_native.Lease",
        place: Place,
        count: int,
        data: int,
        device: int,
        host: int,
        zero_copy: bool = False,
    ) -> None:
        """`zero_copy` says that its consumers read only on the streams that they name."""
        self._lease, self._place, self._zero_copy = lease, place, zero_copy
        self._data, self._device, self._host = data, device, host
        self.shape = (count, *place.sample_shape)

    @property
    def dtype(self) -> str:
        """pinfeed's name for the type, such as "u8" or "bf16"."""
        return _abi.DTYPES[self._place.dtype]

    @property
    def device(self) -> str:
        return device_name(self._device)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<pinfeed.Tensor {self.dtype} {list(self.shape)} on {self.device}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a pinfeed.Tensor cannot be pickled or copied; use its numpy() or torch()")

    def _host_copy(self) -> "Tensor":
        if not self._host:
            raise BufferError(f"these images were converted on {self.device}, and are only there")
        count = self.shape[0]
        lease, data = _native.copy(self._host, count * self._place.sample_bytes)
        return Tensor(lease, self._place, count, data, HOST, data)

    def _gpu_copy(self) -> "Tensor":
        count = self.shape[0]
        lease, data = _native.copy_on_gpu(self._lease, self._data, count * self._place.sample_bytes)
        return Tensor(lease, self._place, count, data, self._device, 0)

    def _with_zero_copy(self) -> "Tensor":
        memory = self._data, self._device, self._host
        return Tensor(self._lease, self._place, self.shape[0], *memory, zero_copy=True)

    def numpy(self) -> NDArray[Any]:
        """A view. For a field on a GPU, a copy of the values that were sent there."""
        if self._place.dtype not in NUMPY_TYPES:
            raise TypeError(f"NumPy has no {self.dtype}; use torch() or DLPack")
        on_host = self if self._device == HOST else self._host_copy()
        return np.asarray(HostView(on_host, NUMPY_TYPES[self._place.dtype]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        view = self.numpy()
        result = view.astype(view.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and (result is not view or self._device != HOST):
            raise ValueError(f"{self!r} cannot become that array without a copy")
        return result

    def _torch(self, copy: bool) -> "torch.Tensor":
        import torch

        view = torch.from_dlpack(self._with_zero_copy())
        return view.clone() if copy else view  # on a GPU, its memory comes from torch's cache

    def torch(self) -> "torch.Tensor":
        """A view on the host. On a GPU a copy, ready for torch's current stream, unless the loader
        has `zero_copy` and the field is not small."""
        shared = self._zero_copy and not self._place.is_small
        return self._torch(copy=self._device != HOST and not shared)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DL_CPU, 0) if self._device == HOST else (DL_CUDA, self._device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted != own and (wanted != (DL_CPU, 0) or copy is False):
            raise BufferError(f"{self!r} can only stay where it is, or be copied to the host")
        if wanted[0] == DL_CUDA:
            it = self._for_stream(stream, copy)
        elif stream not in (None, NO_STREAM):
            raise BufferError("a tensor in host memory takes no stream")
        else:
            it = self._host_copy() if copy or wanted != own else self
        versioned = max_version is not None and max_version[0] >= 1
        return _native.export(
            it._lease, it._data, it._device, it._place.dtype, it.shape, versioned, it is not self
        )

    def _for_stream(self, stream: int | None, copy: bool | None) -> "Tensor":
        """DLPack's deleter tells no stream, and the one that a consumer names need not be the only
        one that reads: it is not for JAX, nor under torch's record_stream."""
        if stream is not None and (stream == 0 or stream < NO_STREAM):
            raise BufferError(f"DLPack has no stream {stream}; the legacy default stream is 1")
        unknown = stream in (None, NO_STREAM) and not self._zero_copy
        if copy or (unknown and copy is None):
            return self._gpu_copy()
        if stream != NO_STREAM:
            _native.use_on(self._lease, stream or LEGACY_STREAM, not self._zero_copy)
        elif unknown:
            raise BufferError(
                f"{self!r} cannot be shared with a consumer that names no stream; use copy=True, "
                "Loader.torch() or Loader.jax(), or order the streams yourself with zero_copy=True"
            )
        return self


class HostView:
    """Becomes an array's base, and so keeps the tensor alive."""

    __slots__ = ("tensor", "typestr")

    def __init__(self, tensor: Tensor, typestr: str) -> None:
        self.tensor, self.typestr = tensor, typestr

    @property
    def __array_interface__(self) -> dict[str, object]:
        return {
            "version": 3,
            "shape": self.tensor.shape,
            "typestr": self.typestr,
            "data": (self.tensor._data, False),
        }


class Batch(Mapping[str, Tensor | Any]):
    """Tensors by name, and for text a list of str. pinfeed_batch_info explains the attributes."""

    def __init__(
        self,
        lease: "_native.Lease",
        address: int,
        places: Mapping[str, Place],
        device: int,
        zero_copy: bool,
    ) -> None:
        info = _abi.describe_batch(address).contents
        self.count: int = info.count
        self.epoch: int = info.epoch
        self.number: int = info.number
        self.whole_count: int = info.whole_count
        self.micro_number: int = info.micro_number
        self.last: bool = info.last
        self.padded: int = info.padded
        self._base: int = info.base
        self._lease, self._address, self._places, self._device = lease, address, places, device
        self._zero_copy = zero_copy
        self._tensors: dict[str, Tensor | list[str]] = {}

    def _view(self, place: Place) -> Tensor:
        host = data = self._base + place.offset
        if self._device != HOST:
            host = _abi.field_at(self._address, place.number).contents.host or 0
        return Tensor(self._lease, place, self.count, data, self._device, host, self._zero_copy)

    def _text(self, place: Place) -> list[str]:
        first, size = _abi.field_at(self._address, place.number).contents.host, place.sample_bytes
        return [ctypes.string_at(first + row * size).decode() for row in range(self.count)]

    def _leave_ring(self) -> None:
        """Turns a batch in host memory into copies."""
        for name, place in self._places.items():
            self._tensors[name] = self[name] if place.is_text else self._view(place)._host_copy()
        del self._lease

    def _views(self, names: Sequence[str]) -> list[Tensor]:
        """For a consumer that sees to it that they are no longer read when they are gone."""
        return [self._view(self._places[name])._with_zero_copy() for name in names]

    def _torch(self, names: Sequence[str], copy_all: bool) -> tuple[Any, ...]:
        places = [self._places[name] for name in names]
        return tuple(
            [
                self._text(it) if it.is_text else self._view(it)._torch(copy_all or it.is_small)
                for it in places
            ]
        )

    def _field(self, place: Place) -> Tensor | list[str]:
        if place.is_text:
            return self._text(place)
        view = self._view(place)
        return view._host_copy() if place.is_small and self._device == HOST else view

    def __getitem__(self, name: str) -> Tensor | Any:
        if name not in self._tensors:
            if name not in self._places:
                raise KeyError(f"there is no field {name!r}, only {', '.join(self._places)}")
            self._tensors[name] = self._field(self._places[name])
        return self._tensors[name]

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        fields = ", ".join(self._places)
        return f"<pinfeed.Batch {self.number} of epoch {self.epoch}: {self.count} of {fields}>"
