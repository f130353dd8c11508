"""DINO's views and buckets on real photos, against Pillow."""

import numpy as np
import pytest
from oracle import assert_close, planes, upright
from PIL import Image, ImageFilter, ImageOps

import pinfeed


def test_buckets_cover_and_crop_as_pillow_does(photos):
    loader = pinfeed.Loader(photos, buckets=256, transform="Bucket(lanczos)", exact=True)
    for batch in loader:
        for ours, index in zip(batch["image"].numpy(), batch["index"].numpy(), strict=True):
            image, (height, width) = upright(loader.source.path(index)), ours.shape[1:]
            ratios = [abs(np.log(w * image.height / h / image.width)) for h, w in loader.buckets]
            own = abs(np.log(width * image.height / height / image.width))
            assert own == pytest.approx(min(ratios))
            scale = max(width / image.width, height / image.height)
            size = [int(side * scale + 0.5 + 1e-9) for side in image.size]
            left, top = (size[0] - width) // 2, (size[1] - height) // 2
            theirs = image.resize(size, Image.Resampling.LANCZOS)
            assert_close(ours, planes(theirs.crop((left, top, left + width, top + height))), index)


def test_views_of_one_decode_are_pillows(photos):
    views = {
        "plain": "Resize((96, 96), bicubic)",
        "blurred": "Resize((96, 96), bicubic), GaussianBlur(radius=1.3)",
        "solarized": "Resize((96, 96), bicubic), GaussianBlur(radius=0.4), RandomSolarize(128, 1)",
        "middle": "CenterCrop(64)",
    }
    loader = pinfeed.Loader(photos, views=views, exact=True, layout="nhwc")
    for batch in loader:
        for row, index in enumerate(batch["index"].numpy()):
            ours = {name: batch[name].numpy()[row] for name in views}
            resized = upright(loader.source.path(index)).resize((96, 96), Image.Resampling.BICUBIC)
            assert_close(ours["plain"], np.asarray(resized), index)
            blurred = [
                Image.fromarray(ours["plain"]).filter(ImageFilter.GaussianBlur(it))
                for it in (1.3, 0.4)
            ]
            np.testing.assert_array_equal(ours["blurred"], blurred[0])
            np.testing.assert_array_equal(ours["solarized"], ImageOps.solarize(blurred[1]))
