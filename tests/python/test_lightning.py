"""With real Lightning, alone and on two gloo ranks."""

import json
import re

import pytest
from support import RECIPE, ROOT, python

import pinfeed

lightning = pytest.importorskip("lightning")
on_lightning = pytest.importorskip("on_lightning")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:lightning")

ON_LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
MANUAL = re.findall(
    r"^```python\n(.*?)^```", (ROOT / "docs/python-ranks.md").read_text(), re.S | re.M
)


def results(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


def orders(ranks, stage):
    """For each epoch, the ranks' samples one after another."""
    batches = [batch for rank in ranks for batch in rank[stage]]
    return [
        [index for epoch, indices in batches if epoch == number for index in indices]
        for number in range(on_lightning.EPOCHS)
    ]


def check_whole(ranks):
    training = orders(ranks, "training")
    assert len(set(map(tuple, training))) == on_lightning.EPOCHS
    for order in training:
        assert sorted(order) == list(range(on_lightning.TRAINING))
    for order in orders(ranks, "validation"):
        assert sorted(order) == list(range(on_lightning.VALIDATION))


def check_resumed(resumed, whole, step):
    for ours, theirs in zip(resumed, whole, strict=True):
        assert ours["training"] == theirs["training"][step:]
        assert ours["weights"] == theirs["weights"]


@pytest.fixture(scope="module", params=["ddp", "ddp_fork", "ddp_spawn"])
def two_ranks(request, photos, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    done = python(
        *[on_lightning.__file__, request.param, photos, out],
        cwd=out,
        timeout=900,
        **ON_LOOPBACK,
    )
    assert done.returncode == 0, done.stderr
    assert "LoaderWarning" not in done.stderr
    return out


@pytest.mark.parametrize("set_up", on_lightning.SET_UPS)
def test_two_ranks_see_each_sample_once_an_epoch_and_resume_exactly(two_ranks, set_up):
    whole = results(two_ranks / set_up / "whole")
    assert [len(rank["validation"]) for rank in whole] == [9, 6]
    check_whole(whole)
    check_resumed(results(two_ranks / set_up / "resumed"), whole, on_lightning.SAVED_STEP)


@pytest.mark.parametrize(
    "options",
    [{}, {"reload_dataloaders_every_n_epochs": 1}, {"max_steps": 24}, {"num_sanity_val_steps": 1}],
    ids=str,
)
def test_one_process_resumes_exactly_from_any_step(photos, tmp_path, options):
    def fit(name, checkpoint=None, save_every=100):
        data = on_lightning.data_of("module", photos)
        on_lightning.fit(data, tmp_path / name, checkpoint, save_every, **options)
        return results(tmp_path / name)

    whole = fit("whole", save_every=1)
    check_whole(whole)
    for step in (1, 7, 8, 9, 13, 16):  # an epoch has 8
        check_resumed(fit(str(step), tmp_path / f"whole/step={step}.ckpt"), whole, step)


def test_a_short_loader_beside_a_long_one_never_repeats_and_resumes(photos, tmp_path, monkeypatch):
    plain = on_lightning.Model.training_step

    def on_the_short(self, batch):
        return plain(self, batch[1])

    def fit(name, checkpoint=None):
        source = pinfeed.Source(photos)
        loaders = [on_lightning.make_loader(source.subset(range(n)), shuffle=True) for n in (27, 9)]
        on_lightning.fit({"train_dataloaders": loaders}, tmp_path / name, checkpoint, save_every=7)
        return results(tmp_path / name)

    monkeypatch.setattr(on_lightning.Model, "training_step", on_the_short)
    whole = fit("whole")
    passes = [tuple(it[at : at + 9]) for it in orders(whole, "training") for at in (0, 9, 18)]
    assert len(set(passes)) == 9
    for step in (7, 14):
        check_resumed(fit(str(step), tmp_path / f"whole/step={step}.ckpt"), whole, step)


def test_testing_and_predicting(photos):
    class Model(lightning.LightningModule):
        def test_step(self, batch):
            self.log("seen", float(len(batch["labels"])), reduce_fx="sum", batch_size=1)

        def predict_step(self, batch):
            return batch["index"].tolist()

    loader = pinfeed.Loader(photos, transform=RECIPE, batch_size=8).torch("index", labels="label")
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    assert trainer.test(Model(), loader, verbose=False) == [{"seen": 30}]
    assert [it for batch in trainer.predict(Model(), loader) for it in batch] == list(range(30))


def test_the_manuals_example(photos, tmp_path):
    (tmp_path / "photos").symlink_to(photos)
    (tmp_path / "train.py").write_text(MANUAL[0])
    done = python("train.py", cwd=tmp_path, timeout=300, CUDA_VISIBLE_DEVICES="", **ON_LOOPBACK)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.rglob("*.ckpt")] == ["epoch=1-step=12.ckpt"]


@pytest.mark.parametrize("set_up", ["loaders", "module"])
def test_a_model_that_counts_its_steps_resumes_exactly(photos, tmp_path, monkeypatch, set_up):
    def counting(self, plain=on_lightning.Model.configure_optimizers):
        assert self.trainer.estimated_stepping_batches == 24
        return plain(self)

    def fit(name, checkpoint=None):
        data = on_lightning.data_of(set_up, photos)
        on_lightning.fit(data, tmp_path / name, checkpoint, save_every=2, limit_val_batches=0)
        return results(tmp_path / name)

    monkeypatch.setattr(on_lightning.Model, "configure_optimizers", counting)
    whole = fit("whole")
    for step in (6, 8, 12):
        check_resumed(fit(str(step), tmp_path / f"whole/step={step}.ckpt"), whole, step)
