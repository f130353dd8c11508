"""Images that the program lists: paths, encoded bytes or pixels."""

import ctypes
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pinfeed import _abi
from pinfeed._handle import Handle
from pinfeed._options import encoded, first_of

ENCODED = bytes | bytearray | memoryview


def is_pillows(value: object) -> bool:
    return hasattr(value, "getbands")


def pixels_of(image: Any, is_mask: bool) -> NDArray[Any]:
    """Pillow's conversion would clip deep values, and turn a mask's classes into colours."""
    mode = image.mode if is_pillows(image) else ""
    is_kept = mode in ("", "L", "RGB", "F") or mode[0] == "I" or (is_mask and mode in ("1", "P"))
    pixels = np.asarray(image if is_kept else image.convert("RGB"))
    if (is_mask or mode == "I") and pixels.dtype.kind in "biu" and pixels.dtype.char not in "BH":
        narrow = pixels.astype(np.uint16)
        return narrow if np.array_equal(narrow, pixels) else pixels
    return pixels


def as_pnm(place: str, pixels: NDArray[Any]) -> bytes:
    """Pixels behind the shortest header, so that they go the way of any other file."""
    if pixels.ndim == 0:
        raise TypeError(f"{place}: {pixels} is not a path, a file's bytes or pixels; leave it out")
    if pixels.ndim == 3 and pixels.shape[0] in (1, 3) and pixels.shape[2] not in (1, 3, 4):
        pixels = pixels.transpose(1, 2, 0)
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels not in (1, 3, 4) or pixels.dtype.char not in "BH":
        raise TypeError(
            f"{place}: {pixels.dtype} {list(pixels.shape)} is not a path, a file's bytes, or uint8 "
            "or uint16 pixels of 1, 3 or 4 channels; give other pixels as one array of all images"
        )
    height, width = pixels.shape[:2]
    header = f"P{5 if channels == 1 else 6} {width} {height} {np.iinfo(pixels.dtype).max}\n"
    colours = pixels[..., :3] if channels == 4 else pixels
    return header.encode() + colours.astype(pixels.dtype.newbyteorder(">"), copy=False).tobytes()


def as_file(place: str, image: Any, is_mask: bool) -> NDArray[np.uint8]:
    if isinstance(image, io.BytesIO):
        image = image.getvalue()
    if not isinstance(image, ENCODED):
        image = as_pnm(place, pixels_of(image, is_mask))
    return np.frombuffer(image, np.uint8)


@dataclass(frozen=True)
class ImageFiles:
    """A file is in memory if it has an address, and then its path is only a name."""

    paths: Sequence[bytes | None]
    addresses: NDArray[np.uintp]
    sizes: NDArray[np.int64]
    owner: object  # of that memory

    @classmethod
    def of(cls, name: str, images: Iterable[Any], is_mask: bool = False) -> Self:
        paths: list[bytes | None] = []
        held: dict[int, NDArray[np.uint8]] = {}
        # A split knows copies by their address. Keeping the image keeps its id its own.
        known: dict[int, tuple[object, NDArray[np.uint8]]] = {}
        for row, image in enumerate(images):
            if isinstance(image, Mapping):  # as Hugging Face's datasets store one
                image = image.get("bytes") or image.get("path")
            is_path = isinstance(image, str | os.PathLike)
            paths.append(encoded(name, image) if is_path else None)
            if not is_path:
                if id(image) not in known:
                    known[id(image)] = image, as_file(f"{name}[{row}]", image, is_mask)
                held[row] = known[id(image)][1]
        addresses, sizes = np.zeros(len(paths), np.uintp), np.zeros(len(paths), np.int64)
        addresses[list(held)] = [file.ctypes.data for file in held.values()]
        sizes[list(held)] = [len(file) for file in held.values()]
        return cls(paths, addresses, sizes, held)

    def open(self, labels: NDArray[np.int64] | None = None, classes: Sequence[str] = ()) -> Handle:
        struct = _abi.ImageList()
        struct.count = count = len(self.paths)
        struct.paths = (ctypes.c_char_p * count)(*self.paths)
        if self.addresses.any():
            struct.data = self.addresses.ctypes.data_as(ctypes.POINTER(ctypes.c_void_p))
            struct.sizes = first_of(self.sizes)
        if labels is not None:
            struct.labels = first_of(labels)
        if classes:
            struct.class_count = len(classes)
            struct.class_names = (ctypes.c_char_p * len(classes))(*map(os.fsencode, classes))
        return Handle(_abi.source_images, struct, close=_abi.source_close, needs=self.owner)
