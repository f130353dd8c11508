"""Paths and labels against ImageFolder."""

from oracle import dump
from PIL import Image
from torchvision.datasets import ImageFolder


def assert_same_listing(folder):
    result = dump(folder, "CenterCrop(1)")
    paths = [sample["path"] for sample in result.samples]
    assert list(zip(paths, result.labels.tolist(), strict=True)) == ImageFolder(folder).samples


def test_photos(photos):
    assert_same_listing(photos)


def test_awkward_names(tmp_path):
    names = ["10/a.png", "2/a.PNG", "B/a.jpg", "a/a.JPEG", "é/ü.png", "a b/c d.png"]
    names += ["c/z.jpg", "c/Z.jpg", "c/a/b.jpg", "c/a/b/c.png", "c/a-b/a.png", "c/a.b/a.png"]
    names += ["c/10.png", "c/9.png", "c/folder.png/inside.png", 'c/"quoted"\n.png', "c/notes.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (2, 2)).save(tmp_path / name, "PNG")
    (tmp_path / "linked").symlink_to("c/a")
    (tmp_path / "2" / "link.png").symlink_to("../10/a.png")
    assert_same_listing(tmp_path)
