"""Every real photo against Pillow."""

import numpy as np
import pytest
from oracle import assert_close, dump, planes, upright, whole_box
from torchvision import transforms as T
from torchvision.transforms import functional as F

each_filter = pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
each_channel_count = pytest.mark.parametrize("channels", [3, 1])


@each_filter
@each_channel_count
def test_training_recipe(photos, interpolation, channels):
    recipe = f"RandomResizedCrop(224, interpolation={interpolation}), RandomHorizontalFlip()"
    # The second epoch is decoded from seek tables.
    result = dump(photos, recipe, "--exact", "--channels", channels, "--epochs", 2)
    for image, sample in result:
        x, y, w, h = whole_box(sample)
        source = upright(sample["path"], channels)
        expected = F.resized_crop(
            source, y, x, h, w, [224, 224], T.InterpolationMode(interpolation)
        )
        assert_close(image, planes(F.hflip(expected) if sample["flip"] else expected), sample)


@each_filter
@each_channel_count
def test_validation_recipe(photos, interpolation, channels):
    recipe = T.Compose([T.Resize(256, T.InterpolationMode(interpolation)), T.CenterCrop(224)])
    for image, sample in dump(photos, repr(recipe), "--exact", "--channels", channels):
        assert_close(image, planes(recipe(upright(sample["path"], channels))), sample)


@each_channel_count
def test_decoding_alone_is_exact(photos, channels):
    recipe = T.CenterCrop(200)
    for image, sample in dump(photos, repr(recipe), "--channels", channels):
        assert np.array_equal(image, planes(recipe(upright(sample["path"], channels)))), sample
