"""Training loops that take the class of their loaders, run once with torch's and once with ours.

Usage: on_trainers.py PHOTOS OUT, alone or as one of the ranks. OUT/RANK.json gets what they saw.
"""

import json
import os
import sys
import warnings
from pathlib import Path
from unittest import mock

import accelerate
import lightning
import torch
import transformers
from torch.utils.data import DistributedSampler, Subset
from torch.utils.data._utils.fetch import _MapDatasetFetcher
from torchvision import transforms
from torchvision.datasets import ImageFolder

import pinfeed

RANK, WORLD = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
SIDE, TRAINING, VALIDATION = 16, 29, 21


def numbered_photos(count):
    """Each sample's label is its number."""
    steps = [transforms.Resize((SIDE, SIDE)), transforms.ToTensor()]
    dataset = ImageFolder(sys.argv[1], transforms.Compose(steps))
    dataset.samples = [(path, n) for n, (path, _) in enumerate(dataset.samples[:count])]
    return dataset


def small_net():
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * SIDE * SIDE, TRAINING))


def sgd_with_decay(net, steps):
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01)
    return optimizer, torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)


def with_accelerate(make_loader, out, **how):
    def run(resumes):
        torch.manual_seed(1)
        accelerator = accelerate.Accelerator(
            cpu=True,
            gradient_accumulation_steps=2,
            dataloader_config=accelerate.DataLoaderConfiguration(use_seedable_sampler=True, **how),
        )
        train = make_loader(numbered_photos(TRAINING), 4, shuffle=True)
        test = make_loader(numbered_photos(VALIDATION), 4)
        net = small_net()
        net, optimizer, schedule, train, test = accelerator.prepare(
            net, *sgd_with_decay(net, len(train)), train, test
        )
        seen = {"steps": [], "scored": []}
        if resumes:
            accelerator.load_state(out)
        for epoch in range(resumes, 2):
            train.set_epoch(epoch)
            batches = accelerator.skip_first_batches(train, 2) if resumes else train
            for number, (images, labels) in enumerate(batches):
                with accelerator.accumulate(net):
                    accelerator.backward(torch.nn.functional.cross_entropy(net(images), labels))
                    optimizer.step()
                    schedule.step()
                    optimizer.zero_grad()
                rate = schedule.get_last_lr()[0]
                seen["steps"].append([labels.tolist(), rate, accelerator.sync_gradients])
                if (resumes, epoch, number) == (False, 1, 1):
                    accelerator.save_state(out)
                    accelerator.wait_for_everyone()
        for _, labels in test:
            seen["scored"] += accelerator.gather_for_metrics(labels).tolist()
        return seen

    return run(False) | {"resumed": run(True)["steps"]}


def with_split_batches(make_loader, out):
    return with_accelerate(make_loader, out, split_batches=True)


def as_keywords(samples):
    images, labels = zip(*samples, strict=True)
    return {"pixel_values": torch.stack(images), "labels": torch.tensor(labels)}


def with_trainer(make_loader, out):
    def run(checkpoint):
        seen = {"steps": [], "scored": []}

        class Trainer(transformers.Trainer):
            def training_step(self, model, inputs, *rest):
                seen["steps"].append([inputs["labels"].tolist(), self._get_learning_rate()])
                return super().training_step(model, inputs, *rest)

        torch.manual_seed(2)
        sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": SIDE, "patch_size": 8}
        config = transformers.ViTConfig(
            num_hidden_layers=1, num_attention_heads=1, num_labels=TRAINING, **sizes
        )
        arguments = transformers.TrainingArguments(
            str(out),
            use_cpu=True,
            num_train_epochs=2,
            per_device_train_batch_size=3,
            per_device_eval_batch_size=4,
            gradient_accumulation_steps=2,
            save_steps=2,
            report_to=[],
            disable_tqdm=True,
        )
        trainer = Trainer(
            transformers.ViTForImageClassification(config),
            arguments,
            as_keywords,
            numbered_photos(TRAINING),
            numbered_photos(VALIDATION),
        )
        trainer.train(resume_from_checkpoint=checkpoint)
        seen["scored"] = trainer.predict(trainer.eval_dataset).label_ids.tolist()
        return seen

    with mock.patch("transformers.trainer.DataLoader", make_loader):
        return run(None) | {"resumed": run(str(out / "checkpoint-2"))["steps"]}


def like_the_imagenet_example(make_loader, _):
    torch.manual_seed(3)
    training, validation = numbered_photos(TRAINING), numbered_photos(VALIDATION)
    sampler = DistributedSampler(training) if WORLD > 1 else None
    even = DistributedSampler(validation, shuffle=False, drop_last=True) if WORLD > 1 else None
    train = make_loader(training, 4, shuffle=sampler is None, sampler=sampler, num_workers=1)
    test = make_loader(validation, 4, sampler=even)
    seen = {"steps": []}
    for epoch in range(2):
        if sampler:
            sampler.set_epoch(epoch)
        seen["steps"] += [[labels.tolist(), len(train)] for _, labels in train]
    own = torch.cat([labels for _, labels in test])
    shares = [own.clone() for _ in range(WORLD)]
    if WORLD > 1:
        torch.distributed.all_gather(shares, own)
    if len(test.sampler) * WORLD < len(test.dataset):
        tail = Subset(test.dataset, range(len(test.sampler) * WORLD, len(test.dataset)))
        shares += [labels for _, labels in make_loader(tail, 4)]
    return seen | {"scored": sorted(torch.cat(shares).tolist())}


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net, self.seen = small_net(), {"steps": [], "validated": []}

    def training_step(self, batch):
        images, labels = batch
        self.seen["steps"].append([labels.tolist(), self.lr_schedulers().get_last_lr()[0]])
        return torch.nn.functional.cross_entropy(self.net(images), labels)

    def validation_step(self, batch):
        self.seen["validated"] += batch[1].tolist()

    def configure_optimizers(self):
        optimizer, schedule = sgd_with_decay(self.net, self.trainer.estimated_stepping_batches)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def with_lightning(make_loader, out):
    def run(checkpoint):
        lightning.seed_everything(4, verbose=False)
        saving = {"filename": "{step}", "every_n_train_steps": 3, "save_top_k": -1}
        trainer = lightning.Trainer(
            accelerator="cpu",
            devices=WORLD,
            max_epochs=2,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            enable_checkpointing=not checkpoint,
            callbacks=[]
            if checkpoint
            else [lightning.pytorch.callbacks.ModelCheckpoint(out, **saving)],
        )
        model = Classifier()
        train = make_loader(numbered_photos(TRAINING), 4, shuffle=True)
        trainer.fit(model, train, make_loader(numbered_photos(VALIDATION), 4), ckpt_path=checkpoint)
        return model.seen

    return run(None) | {"resumed": run(out / "step=3.ckpt")["steps"]}


def under_an_accelerator():
    """What becomes of Loader.torch(), and of the two remedies that its refusal names."""
    accelerator = accelerate.Accelerator(cpu=True)
    source, options = pinfeed.Source(sys.argv[1]), {"transform": "Resize((8, 8))"}
    try:
        refusal = None
        list(accelerator.prepare(pinfeed.Loader(source, shuffle=True, **options).torch()))
    except pinfeed.UsageError as error:
        refusal = str(error)
    prepared = accelerator.prepare(pinfeed.DataLoader(source, 4, options=options))
    alone = pinfeed.Loader(source, world=1, **options).torch()
    return {
        "refusal": refusal,
        "prepared": sum(len(accelerator.gather_for_metrics(labels)) for _, labels in prepared),
        "alone": sum(len(labels) for _, labels in alone),
    }


LOOPS = [
    with_accelerate,
    with_split_batches,
    with_trainer,
    like_the_imagenet_example,
    with_lightning,
]


def main():
    warnings.simplefilter("error", pinfeed.LoaderWarning)
    out = Path(sys.argv[2])
    results = {"torch()": under_an_accelerator()}
    for loop in LOOPS:
        theirs = loop(torch.utils.data.DataLoader, out / loop.__name__ / "theirs")
        with mock.patch.object(
            _MapDatasetFetcher, "fetch", side_effect=AssertionError("not native")
        ):
            ours = loop(pinfeed.DataLoader, out / loop.__name__ / "ours")
        results[loop.__name__] = {"theirs": theirs, "ours": ours}
    (out / f"{RANK}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
