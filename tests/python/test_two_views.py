"""The example of two views."""

import re
import runpy
import sys

import pytest
from support import ROOT


def test_the_loss_falls(photos, monkeypatch, capsys):
    pytest.importorskip("torch")
    arguments = ["--epochs", "20", "--size", "16", "--device", "cpu"]
    monkeypatch.setattr(sys, "argv", ["two_views.py", str(photos), *arguments])
    runpy.run_path(str(ROOT / "examples/two_views.py"), run_name="__main__")
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert len(losses) == 20
    assert losses[-1] < 0.8 * losses[0]
