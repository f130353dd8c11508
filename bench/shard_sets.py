"""A set of photos as WebDataset shards."""

import io
import math
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.folders import Sample
from bench.peers import Job


@dataclass(frozen=True)
class ShardJob(Job):
    shards: Sequence[Path | str] = ()


def deal(samples: Sequence[Sample], count: int) -> list[Sequence[Sample]]:
    """The samples of each shard."""
    size = math.ceil(len(samples) / count)
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def write_shard(path: Path, samples: Sequence[Sample]) -> Path:
    """Plain ustar headers, which Python's tarfile reads faster than PAX."""
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as shard:
        for name, label in samples:
            photo = Path(name)
            for member, data in [
                (f"{photo.stem}.cls", str(label).encode()),
                (photo.name, photo.read_bytes()),
            ]:
                header = tarfile.TarInfo(member)
                header.size = len(data)
                shard.addfile(header, io.BytesIO(data))
    return path
