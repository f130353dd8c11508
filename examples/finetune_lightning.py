"""finetune.py with Lightning, on any number of ranks.

pip install lightning timm
python examples/finetune_lightning.py flower_photos --devices 2

The loaders are made before Lightning starts the ranks, and find their own at their first batch.
"""

import lightning
import timm
import torch
from finetune import MODEL, accuracy, open_loaders, parser

Batch = tuple[torch.Tensor, torch.Tensor]


class Classifier(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.net = timm.create_model(MODEL, pretrained=True, num_classes=class_count)

    def training_step(self, batch: Batch) -> torch.Tensor:
        images, labels = batch
        return torch.nn.functional.cross_entropy(self.net(images), labels)

    def on_validation_epoch_start(self) -> None:
        self.counts = torch.zeros(2, dtype=torch.int64, device=self.device)

    def validation_step(self, batch: Batch) -> None:
        # With an exact tail the ranks may have unequal numbers of batches, so they meet only below.
        images, labels = batch
        self.counts[0] += (self.net(images).argmax(1) == labels).sum()
        self.counts[1] += len(labels)

    def on_validation_epoch_end(self) -> None:
        counts = self.trainer.strategy.reduce(self.counts, reduce_op="sum")
        self.print(f"epoch {self.current_epoch}: {accuracy(counts)}")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=1e-3)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--devices", type=int, default=1, help="ranks on this machine")
    arguments.add_argument("--resume", help="a checkpoint of Lightning's, from any step")
    options = arguments.parse_args()
    lightning.seed_everything(0)
    training, testing = open_loaders(options)
    trainer = lightning.Trainer(
        accelerator=options.device,
        devices=options.devices,
        max_epochs=options.epochs,
        num_sanity_val_steps=0,
    )
    model = Classifier(len(training.classes))
    trainer.fit(model, training.torch(), testing.torch(), ckpt_path=options.resume)


if __name__ == "__main__":
    main()
