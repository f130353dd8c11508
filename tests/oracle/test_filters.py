"""Pillow's Lanczos, box and Hamming filters and its blur, and Hugging Face's processors."""

import random

import numpy as np
import pytest
import transformers
from oracle import assert_close, dump, planes, upright
from PIL import Image, ImageFilter
from torchvision import transforms as T

import pinfeed

FILTERS = ["lanczos", "box", "hamming"]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("seed", range(25))
def test_any_size(drawn, seed, name):
    draw = random.Random(seed)
    size = [draw.choice([2, 16, 40, 60, 96, draw.randint(1, 300)]) for _ in "hw"]
    steps = [T.RandomHorizontalFlip(seed % 2), T.Resize(size, T.InterpolationMode(name))]
    steps = T.Compose([*steps, T.RandomHorizontalFlip(seed // 2 % 2), T.CenterCrop(50)])
    text = pinfeed.recipe(steps)
    for ours, sample in dump(drawn, text, "--exact"):
        assert_close(ours, planes(steps(upright(sample["path"]))), (text, sample))


@pytest.mark.parametrize("name", FILTERS)
def test_photos(photos, name):
    steps = T.Compose([T.Resize(200, Image.Resampling[name.upper()]), T.CenterCrop(200)])
    for ours, sample in dump(photos, pinfeed.recipe(steps), "--exact"):
        assert_close(ours, planes(steps(upright(sample["path"]))), sample)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("radius", [0, 0.1, 0.37, 1, 1.41421, 1.5, 2, 3.3, 10, 128])
def test_blur_gives_pillows_bytes(drawn, radius, channels):
    text = f"ImageFilter.GaussianBlur(radius={radius}), CenterCrop(33), RandomVerticalFlip(1)"
    for ours, sample in dump(drawn, text, "--channels", channels):
        blurred = upright(sample["path"], channels).filter(ImageFilter.GaussianBlur(radius))
        np.testing.assert_array_equal(ours, planes(T.CenterCrop(33)(blurred))[:, ::-1])


DINOV2 = {"size": {"shortest_edge": 256}, "image_mean": [0.485, 0.456, 0.406], "image_std": 0.25}


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        ("ViT", {}),
        ("ViT", {"size": {"height": 90, "width": 70}, "rescale_factor": 1 / 127.5}),
        ("ViT", {"do_normalize": False, "do_rescale": False}),
        ("CLIP", {}),
        ("CLIP", {"do_normalize": False, "crop_size": {"height": 101, "width": 202}}),
        ("Bit", DINOV2),
        ("DeiT", {"resample": 2}),
        ("Siglip", {"resample": 2}),
    ],
    ids=str,
)
def test_image_processors(photos, model, arguments, backend):
    processor = getattr(transformers, f"{model}ImageProcessor{backend}")(**arguments)
    level = processor.rescale_factor if processor.do_rescale else 1
    level /= np.min(processor.image_std) if processor.do_normalize else 1
    for ours, sample in dump(photos, pinfeed.recipe(processor), "--exact"):
        theirs = np.asarray(processor(upright(sample["path"]))["pixel_values"][0])
        assert_close(ours, theirs, sample, level)


class OwnProcessor(transformers.ViTImageProcessor):
    pass


@pytest.mark.parametrize(
    ("processor", "words"),
    [
        (OwnProcessor(), "OwnProcessor"),
        (transformers.ConvNextImageProcessor(), "ConvNextImageProcessor"),
        (transformers.ViTImageProcessor(do_pad=True), "do_pad"),
        (transformers.CLIPImageProcessor(size={"max_height": 9, "max_width": 9}), "max_height"),
        (transformers.CLIPImageProcessorPil(do_resize=False), "crop_size"),
    ],
)
def test_another_processor_is_named(processor, words):
    with pytest.raises(pinfeed.UsageError, match=words):
        pinfeed.recipe(processor)
