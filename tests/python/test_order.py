"""Orders and lists of images that the caller gives, and repeated augmentation."""

import pickle

import numpy as np
import pytest
from support import CLASSES, RECIPE, assert_same, epoch, order, shuffled

import pinfeed


def test_a_list_is_the_order_until_it_is_taken_back():
    loader = shuffled(max_order=6)
    loader.set_order([7, 7, 0, 39, 1])
    assert (len(loader), order(loader), order(loader)) == (2, *[[7, 7, 0, 39, 1]] * 2)
    with pytest.raises(pinfeed.UsageError, match="max_order is 6"):
        loader.set_order(range(7))
    loader.set_order(None, epoch=0)
    assert order(loader) == order(shuffled())


def test_repeats_are_augmented_each_in_its_own_way(photos):
    plain = epoch(photos, transform=RECIPE, shuffle=True)
    repeated = epoch(photos, transform=RECIPE, shuffle=True, repeats=3)
    assert repeated["index"].tolist() == np.repeat(plain["index"][:10], 3).tolist()
    assert len({image.tobytes() for image in repeated["image"]}) == 30


def test_listed_images_give_their_folders_batches(photos):
    paths = sorted(photos.glob("*/*"))
    named = pinfeed.Source.from_images(paths, label=[path.parent.name for path in paths])
    numbered = pinfeed.Source.from_images(paths, label=[named.label(n) for n in range(30)])
    assert named.classes == CLASSES
    for source in (named, pickle.loads(pickle.dumps(numbered))):
        assert_same(epoch(source, transform=RECIPE), epoch(photos, transform=RECIPE))
    with pytest.raises(pinfeed.UsageError, match="there are 30 samples"):
        pinfeed.Source.from_images(paths, label=[0, 1])
