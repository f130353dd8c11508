"""A Hugging Face dataset as a source, against torch's DataLoader on the same one."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from bench import folders, options
from bench.race import Entrant
from bench.recipe import MEAN, STD
from bench.report import Table
from bench.scenarios.dataloader import BATCH, SIDE, entrant, table
from bench.scenarios.python import later_epochs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_folder(parser)
    options.add_rounds(parser)


def saved_dataset(root: Path, folder: str) -> Any:  # noqa: ANN401 - datasets has no static types
    """With the files' bytes in it, and mapped from the disk, as one from the Hub is."""
    import datasets

    datasets.disable_progress_bars()
    paths = sorted(root.glob("*/*"))
    columns = {
        "image": [{"bytes": path.read_bytes(), "path": path.name} for path in paths],
        "label": [path.parent.name for path in paths],
    }
    classes = datasets.ClassLabel(names=sorted({path.parent.name for path in paths}))
    features = datasets.Features(image=datasets.Image(), label=classes)
    datasets.Dataset.from_dict(columns, features).save_to_disk(folder)
    return datasets.load_from_disk(folder)


def as_tuples(rows: list[dict[str, Any]]) -> object:
    from torch.utils.data import default_collate

    return default_collate([(row["image"], row["label"]) for row in rows])


def run(chosen: argparse.Namespace) -> list[Table]:
    from torch.utils.data import DataLoader
    from torchvision import transforms

    steps = [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    recipe = transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])

    def transform(rows: dict[str, Any]) -> dict[str, Any]:
        return rows | {"image": [recipe(image.convert("RGB")) for image in rows["image"]]}

    photos = folders.derive(chosen.folder, "original", chosen.files)
    with tempfile.TemporaryDirectory(dir=photos.root.parent) as folder:
        dataset = saved_dataset(photos.root, folder)
        theirs = DataLoader(
            dataset.with_transform(transform),
            BATCH,
            shuffle=True,
            num_workers=chosen.threads,
            persistent_workers=True,
            collate_fn=as_tuples,
        )
        # A loader that waited for its turn would have filled its ring meanwhile.
        ours = partial(later_epochs, threads=chosen.threads, shares=[], as_torch=True)
        entrants = [
            entrant("torch's DataLoader", theirs),
            Entrant("pinfeed, from the dataset", partial(ours, dataset)),
            Entrant("pinfeed, from the folder", partial(ours, photos.root)),
        ]
        packages = "datasets", "pyarrow", "torch", "torchvision"
        return [table(f"A Hugging Face dataset: {photos}", entrants, chosen.rounds, *packages)]
