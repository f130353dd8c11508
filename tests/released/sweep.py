"""Compares what two builds of the command deliver, over seeded sources, recipes and options.

Usage: sweep.py OLD NEW [CASES]. The new build also resumes each state that the old one saved.
"""

import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

GEOMETRY = [
    "RandomResizedCrop(24)",
    "RandomResizedCrop((40, 17), interpolation=bicubic)",
    "Resize(36), CenterCrop(32)",
    "Resize((20, 30), nearest)",
    "Resize((34, 34)), RandomCrop(32, padding=4)",
    "RandomCrop(20, padding=3, padding_mode=reflect)",
    "CenterCrop(70)",
]
MORE = [
    "RandomHorizontalFlip()",
    "RandomVerticalFlip()",
    "RandomRotation(25)",
    "RandomAffine(10, (0.1, 0.2), interpolation=bilinear, fill=3)",
    "ColorJitter(0.4, 0.4, 0.2, 0.1)",
    "RandomGrayscale(0.3)",
    "GaussianBlur(5)",
    "TrivialAugmentWide()",
    "RandAugment()",
]
ENDINGS = ["", "ToTensor()", "Normalize(imagenet)", "Normalize(imagenet), RandomErasing(0.7)"]
MIXES = ["MixUp(num_classes=9)", "CutMix()"]

# Each with whether it takes a recipe, and whether that may mix.
SOURCES = [
    ("photos", True, True),
    ("photos --masks masks", True, False),
    ("photos --masks masks --mask-map 0-2=1,*=-4 --mask-dtype i32 --mask-fill -1", True, False),
    ("photos --concat more", True, True),
    ("more --concat photos --split 0.2:0.9 --stratify", True, True),
    ("photos --index photos.index", True, True),
    ("turned", True, True),
    ("broken --on-error skip --max-bad-share 1", True, True),
    ("broken --on-error replace --max-bad-share 1", True, True),
    ("list.csv", True, True),
    ("masked.csv", True, False),
    ("shard.tar", True, True),
    ("images.npy --labels labels.npy", True, True),
    ("images.npy --labels labels.npy --split 0:0.6", True, True),
    ("rows.npy --labels labels.npy", False, False),
    ("rows.npy --concat rows.npy --dtype f16", False, False),
    ("rows.npy --window 7 --horizon 2", False, False),
    ("rows.csv", False, False),
]
OPTIONS = [
    ["", "--shuffle", "--shuffle --shuffle-block 3"],
    ["--batch 5", "--batch 8 --drop-last", "--batch 64"],
    ["", "", "--world 2 --rank 1 --tail drop"],
    ["--threads 1", "--threads 3", "--threads 2 --io pread"],
]
IMAGE_OPTIONS = [["", "--exact"], ["", "--layout nhwc"], ["", "--cache 8M"], ["", "--exif ignore"]]


def photo(rng, width, height):
    coarse = rng.integers(256, size=(height // 9 + 2, width // 9 + 2, 3), dtype="u1")
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def make_data(root, old):
    rng = np.random.default_rng(0)
    rows = []
    with tarfile.open(root / "shard.tar", "w") as shard:
        for n in range(24):
            size = tuple(int(side) for side in rng.integers(40, 420, size=2))
            stem = f"{'abc'[n % 3]}/{n:02}"
            name = f"photos/{stem}.{['jpg', 'jpg', 'png', 'jpg', 'webp', 'bmp'][n % 6]}"
            save(photo(rng, *size), root / name, progressive=n % 4 == 3)
            save(
                photo(rng, *size).convert("L").point(lambda v: v // 40), root / f"masks/{stem}.png"
            )
            rows.append((name, n % 5, f"masks/{stem}.png"))
            (root / "label").write_text(str(n % 4))
            shard.add(root / name, f"{n}{Path(name).suffix}")
            shard.add(root / "label", f"{n}.cls")

            exif = Image.Exif()
            exif[0x0112] = 1 + n % 8
            save(photo(rng, *size), root / f"turned/{n % 2}/{n}.jpg", exif=exif)
            save(photo(rng, *size).convert("L"), root / f"more/{'bd'[n % 2]}/{n}.jpg")
            save(photo(rng, *size), root / f"broken/{n % 2}/{n}.jpg")
            if n % 7 == 3:
                (root / f"broken/{n % 2}/{n}.jpg").write_bytes(b"no image")
    (root / "list.csv").write_text("path,label\n" + "".join(f"{a},{b}\n" for a, b, _ in rows))
    (root / "masked.csv").write_text("image,mask\n" + "".join(f"{a},{c}\n" for a, _, c in rows))
    np.save(root / "images.npy", rng.integers(256, size=(50, 32, 28, 3), dtype="u1"))
    np.save(root / "labels.npy", rng.integers(9, size=50))
    np.save(root / "rows.npy", rng.normal(size=(50, 6)))
    np.savetxt(root / "rows.csv", rng.normal(size=(40, 3)), delimiter=",")
    subprocess.run([old, "index", "photos", "--out", "photos.index"], cwd=root, capture_output=True)


def arguments_for(seed):
    draw = random.Random(seed)
    source, has_images, mixes = SOURCES[seed % len(SOURCES)]
    choices = OPTIONS + IMAGE_OPTIONS * has_images
    words = f"{source} --seed {seed} {' '.join(map(draw.choice, choices))}".split()
    if "skip" in words and "--world" in words:
        words[words.index("--world") : words.index("--tail") + 2] = []
    if has_images:
        steps = [draw.choice(GEOMETRY), *draw.sample(MORE, draw.randrange(3)), draw.choice(ENDINGS)]
        steps += draw.sample(MIXES, mixes and draw.random() < 0.3)
        words += ["--transform", ", ".join(filter(None, steps))]
    return [*words, "--device", "cpu"]


def dump(command, root, words):
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run(
            [command, "dump", *words, "--out", out], cwd=root, capture_output=True
        )
        if done.returncode:
            sys.exit(f"{command} failed on {words}: {done.stderr.decode()}")
        return {path.name: path.read_bytes() for path in Path(out).glob("*.npy")}


def main(old, new, cases="360"):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_data(root, old)
        differing = 0
        for seed in range(int(cases)):
            words = [*arguments_for(seed), "--epochs", "2"]
            dump(old, root, [*words, "--batches", "1", "--save-state", f"{seed}.state"])
            for more in ([], ["--resume", f"{seed}.state"]):
                before = dump(old, root, words + more)
                if not before or before != dump(new, root, words + more):
                    differing += 1
                    print("differs:", words + more)
    print(f"{2 * int(cases) - differing} passed, {differing} failed")
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
