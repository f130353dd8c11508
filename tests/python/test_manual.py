"""The manual's Python code."""

import re

import pytest
from support import ROOT

# The other pages with Python need data or frameworks of their own, and have their own tests.
NAMES = """buckets classification dataloader forecasting many-ranks outputs python segmentation
    views""".split()
PAGES = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in NAMES)]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M)
    )
    if "import pinfeed" in code
}


@pytest.mark.filterwarnings("ignore:batches stay on the host")
@pytest.mark.parametrize("name", BLOCKS)
def test_it_runs(name, photos, masks, tmp_path, monkeypatch):
    if "torch(" in BLOCKS[name] or "DataLoader(" in BLOCKS[name]:
        pytest.importorskip("torchvision")
    for link, folder in {"photos": photos, "flower_photos": photos, "masks": masks}.items():
        (tmp_path / link).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    exec(BLOCKS[name].replace('device="cuda"', 'device="auto"'), {})
