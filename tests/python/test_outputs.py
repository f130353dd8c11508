"""Views, and arrays that lie over an image."""

import pickle

import numpy as np
import pytest

import pinfeed

IMAGES = np.random.default_rng(0).integers(200, size=(16, 6, 8, 3), dtype="u1")
FLIPS = {"transform": "RandomHorizontalFlip(), RandomVerticalFlip()", "layout": "nhwc"}


def first(source, **options):
    with pinfeed.Loader(source, **options) as loader:
        return {name: np.array(tensor) for name, tensor in next(iter(loader)).items()}


def test_a_mask_is_flipped_with_its_image():
    batch = first({"image": IMAGES, "mask": IMAGES[..., 0].astype("i8")}, **FLIPS)
    assert not np.array_equal(batch["image"], IMAGES)
    assert batch["mask"].dtype == np.int64
    assert np.array_equal(batch["mask"], batch["image"][..., 0])


def test_another_field_of_its_size_needs_its_kind():
    fields = {"image": IMAGES, "depth": IMAGES[..., 1] / np.float32(4)}
    with pytest.raises(pinfeed.UsageError, match=r'"depth" has the height and width.* outputs'):
        first(fields, **FLIPS)
    moved = first(fields, outputs={"depth": "mask"}, **FLIPS)
    assert np.array_equal(moved["depth"] * 4, moved["image"][..., 1])
    still = first(fields, outputs={"depth": "array"}, **FLIPS)
    assert np.array_equal(still["depth"], fields["depth"])


def test_views_have_their_own_recipes_and_draws(photos):
    view = pinfeed.Output("image", transform="RandomResizedCrop(12)")
    small = pinfeed.Output("image", transform="Resize((4, 5))", dtype="f16")
    loader = pinfeed.Loader(photos, outputs={"left": view, "right": view, "small": small})
    batch = next(iter(pickle.loads(pickle.dumps(loader))))
    assert list(batch) == ["left", "right", "small", "label", "index"]
    assert not np.array_equal(batch["left"], batch["right"])
    alone = first(photos, transform="Resize((4, 5))", dtype="f16")["image"]
    assert np.array_equal(batch["small"], alone)


def test_a_kind_that_there_is_not(photos):
    with pytest.raises(pinfeed.UsageError, match="'polygons' is not one of"):
        pinfeed.Loader(photos, outputs={"image": "polygons"})


def test_views_by_their_recipes_alone(photos):
    views = {"large": "RandomResizedCrop(12)", "small": ["Resize((4, 5))", "ToTensor()"]}
    loader = pickle.loads(pickle.dumps(pinfeed.Loader(photos, views=views)))
    assert loader.fields == {"large": (3, 12, 12), "small": (3, 4, 5), "label": (), "index": ()}
    alone = first(photos, transform=views["small"])["image"]
    assert np.array_equal(next(iter(loader))["small"], alone)
    flipped = first(IMAGES, views={"same": "", "flipped": "RandomVerticalFlip(1)"})
    assert np.array_equal(flipped["flipped"], flipped["same"][:, :, ::-1])
    with pytest.raises(pinfeed.UsageError, match="leave out transform"):
        pinfeed.Loader(photos, views=views, transform="ToTensor()")
    with pytest.raises(TypeError, match="a dictionary from names to transforms"):
        pinfeed.Loader(photos, views=list(views.values()))
