"""Trains with real Lightning, and writes down what each rank saw. test_lightning.py runs this.

Usage: on_lightning.py STRATEGY PHOTOS OUT
"""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import pinfeed

TRAINING, VALIDATION, EPOCHS = (
    22,
    13,
    3,
)  # 4 batches on each of 2 ranks; 3 on one and 2 on the other
SAVED_STEP = 6
SET_UPS = ["loaders", "loaders-reloaded", "module", "module-reloaded"]


def make_loader(source, **options):
    recipe = "RandomResizedCrop(4), ToTensor()"
    loader = pinfeed.Loader(source, transform=recipe, batch_size=3, **options)
    return loader.torch("image", "label", "index")


class Data(lightning.LightningDataModule):
    def __init__(self, folder):
        super().__init__()
        self.photos, self.pool = pinfeed.Source(folder), pinfeed.Pool()

    def train_dataloader(self):
        return make_loader(self.photos.subset(range(TRAINING)), shuffle=True, pool=self.pool)

    def val_dataloader(self):
        return make_loader(self.photos.subset(range(VALIDATION)), tail="exact", pool=self.pool)


class Model(lightning.LightningModule):
    def __init__(self, out):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(3 * 4 * 4, 3)
        self.out, self.seen = out, {"training": [], "validation": []}

    def note(self, stage, indices):
        if not self.trainer.sanity_checking:
            self.seen[stage].append([self.current_epoch, indices.tolist()])

    def training_step(self, batch):
        images, labels, indices = batch
        self.note("training", indices)
        return torch.nn.functional.cross_entropy(self.layer(images.flatten(1)), labels)

    def validation_step(self, batch):
        self.note("validation", batch[2])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.9)

    def on_fit_end(self):
        self.out.mkdir(parents=True, exist_ok=True)
        result = self.seen | {"weights": self.layer.weight.tolist()}
        (self.out / f"{self.global_rank}.json").write_text(json.dumps(result))


def data_of(set_up, folder):
    data = Data(folder)
    if set_up.startswith("module"):
        return {"datamodule": data}
    return {"train_dataloaders": data.train_dataloader(), "val_dataloaders": data.val_dataloader()}


def fit(data, out, checkpoint=None, save_every=SAVED_STEP, **options):
    saver = ModelCheckpoint(out, "{step}", save_top_k=-1, every_n_train_steps=save_every)
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(
        accelerator="cpu", max_epochs=EPOCHS, callbacks=[saver], **quiet | options
    )
    trainer.fit(Model(out), ckpt_path=checkpoint, **data)


def main(strategy, folder, out):
    # Under ddp the first fit makes the group for good, so all the loaders are made before it.
    runs = {name: (data_of(name, folder), data_of(name, folder)) for name in SET_UPS}
    for name, (whole, resumed) in runs.items():
        options = {"strategy": strategy, "devices": 2}
        options["reload_dataloaders_every_n_epochs"] = int(name.endswith("reloaded"))
        fit(whole, out / name / "whole", **options)
        checkpoint = out / name / f"whole/step={SAVED_STEP}.ckpt"
        fit(resumed, out / name / "resumed", checkpoint, **options)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
