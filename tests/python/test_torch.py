"""With PyTorch, which tests/python/run installs."""

import io

import numpy as np
import pytest
from support import CLASSES, COUNT, RECIPE, assert_same, epoch, numbered, script

import pinfeed

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")
v1, v2 = torchvision.transforms, pytest.importorskip("torchvision.transforms.v2")


def test_it_stands_in_for_a_data_loader(photos):
    transform = v1.Compose([v1.Resize(36), v1.CenterCrop(32), v1.ToTensor()])
    theirs = torch.utils.data.DataLoader(torchvision.datasets.ImageFolder(photos, transform), 8)
    ours = pinfeed.Loader(photos, transform=transform, batch_size=8, device=torch.device("cpu"))
    ours = ours.torch()
    assert (len(ours), ours.batch_size) == (len(theirs), 8)
    assert (len(ours.dataset), ours.dataset.classes) == (COUNT, CLASSES)
    for _ in range(2):
        for our_batch, their_batch in zip(ours, theirs, strict=True):
            torch.testing.assert_close(our_batch, tuple(their_batch), atol=2.01 / 255, rtol=0)


def test_a_list_of_all_batches_is_intact(photos):
    options = {"transform": RECIPE, "batch_size": 2, "shuffle": True, "slots": 4}
    loader = pinfeed.Loader(photos, **options)
    with loader, pytest.warns(pinfeed.LoaderWarning, match="copied") as caught:
        kept = list(loader.torch("image", "label", "index"))
    assert [warning.filename for warning in caught] == [__file__]
    columns = [torch.cat(column).numpy() for column in zip(*kept, strict=True)]
    assert_same(dict(zip(loader.fields, columns, strict=True)), epoch(photos, **options))


def test_a_plain_loop_copies_only_the_labels():
    loader = pinfeed.Loader((numbered(), np.arange(40)), batch_size=2, slots=3)
    addresses, labels = set(), []
    for x, y in loader.torch():
        addresses.add(x.data_ptr())
        labels.append(y)
    assert len(addresses) <= 3
    assert torch.cat(labels).tolist() == list(range(40))


def test_kept_labels_cost_their_own_memory_alone():
    grown = script("""
        def resident():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        loader = pinfeed.Loader((numbered(4096, 1024), np.arange(4096)), batch_size=256).torch()
        for _ in range(3):
            assert sum(len(y) for _, y in loader) == 4096
        before = resident()
        labels = [y for _ in range(20) for _, y in loader]
        print(resident() - before)
    """)
    assert int(grown) < 2 * 20 * 4096 * 8


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int16, torch.bool])
def test_types_and_tensors_as_sources(dtype):
    rows = torch.arange(12.0).reshape(4, 3)
    for loader in (pinfeed.Loader(rows, dtype=dtype), pinfeed.Loader(rows.T.to(dtype).T)):
        ((x,),) = loader.torch()
        torch.testing.assert_close(x, rows.to(dtype), atol=0, rtol=0)


def test_a_dataset_is_not_taken_for_an_array():
    with pytest.raises(TypeError, match="this TensorDataset is not a path or an array"):
        pinfeed.Loader(torch.utils.data.TensorDataset(torch.zeros(8), torch.ones(8)))


def test_a_loop_that_talks_to_its_sampler():
    loader = pinfeed.Loader(numbered(), rank=1, world=4, tail="pad").torch()
    loader.sampler.set_epoch(3)
    assert (len(loader.sampler), loader.loader.epoch) == (10, 3)


def test_dictionaries(photos):
    loader = pinfeed.Loader(photos, transform=RECIPE, batch_size=COUNT)
    (batch,) = loader.torch("index", pixel_values="image", labels="label")
    assert type(batch) is dict and list(batch) == ["index", "pixel_values", "labels"]
    renamed = zip(["index", "image", "label"], batch.values(), strict=True)
    assert_same({name: it.numpy() for name, it in renamed}, epoch(photos, transform=RECIPE))
    with pytest.raises(pinfeed.UsageError, match="no field 'images', only image, label, index"):
        loader.torch(pixel_values="images")
    with pytest.raises(pinfeed.UsageError, match="the key 'label' is given twice"):
        loader.torch("label", label="index")


def test_the_usual_fields(photos, masks):
    def shapes(transform, **options):
        loader = pinfeed.Loader(photos, transform=[RECIPE, *transform], batch_size=5, **options)
        return [tuple(tensor.shape[1:]) for tensor in next(iter(loader.torch()))]

    assert shapes([v2.CutMix(num_classes=3)]) == [(3, 32, 32), (3,)]
    assert shapes([v2.MixUp()]) == [(3, 32, 32), (), (), ()]
    assert shapes([], masks=masks) == [(3, 32, 32), (), (32, 32)]
    with pytest.raises(pinfeed.UsageError, match="no field 'labels', only image, label, index"):
        pinfeed.Loader(photos, transform=RECIPE).torch("labels")


def test_a_checkpoint_holds_the_state():
    loader, file = pinfeed.Loader(numbered(), epoch=4).torch(), io.BytesIO()
    torch.save({"loader": loader.state_dict()}, file)
    loader.set_epoch(0)
    loader.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True)["loader"])
    assert loader.loader.epoch == 4


# Each is both Python and a recipe.
STEPS = [
    "RandomResizedCrop(20, (0.3, 0.9), (0.5, 2), InterpolationMode.BICUBIC)",
    "Resize(20, max_size=22), CenterCrop((12, 14))",
    "Resize((20, 30), interpolation=InterpolationMode.NEAREST)",
    "RandomCrop(90, (1, 2, 3, 4), pad_if_needed=True, fill=(9, 8, 7))",
    "RandomCrop(40, (1, 5), padding_mode='reflect')",
    "Pad((1, 2, 3, 4), fill=200), CenterCrop(90)",
    "RandomHorizontalFlip(0.2), RandomVerticalFlip()",
    "ColorJitter(0.25, (0.5, 0.75), 0, 0.125)",
    "Grayscale(3)",
    "RandomGrayscale(0.5)",
    "GaussianBlur((3, 5), (0.5, 1.5))",
    "RandomSolarize(100, p=0.9)",
    "RandomRotation(30, InterpolationMode.BILINEAR, center=(3, 4), fill=5)",
    "RandomAffine(10, (0.1, 0.2), (0.9, 1.1), 5)",
    "RandAugment(3, 7)",
    "TrivialAugmentWide(fill=[1, 2, 3])",
    "RandomApply([Grayscale(3), RandomVerticalFlip()], p=0.3)",
    "RandomChoice([Grayscale(3), Compose([RandomVerticalFlip(), Pad(2)])], p=[0.75, 0.25])",
    "PILToTensor()",
    "Resize(32), CenterCrop(32), ToTensor(), RandomErasing(0.9, value='random')",
    "Resize(32), CenterCrop(32), ToTensor(), RandomErasing(0.9, value=(1, 2, 3))",
    "ToTensor(), Normalize((0.1, 0.2, 0.3), (0.5, 0.6, 0.7), inplace=True)",
]
V2_STEPS = [
    "ToImage(), ToDtype(torch.float32, scale=True)",
    "CenterCrop(32), ToTensor(), RandomChoice([MixUp(alpha=0.2), CutMix(alpha=0.5)])",
]


def assert_same_recipe(photos, transform, text, last="CenterCrop(32)"):
    ours, theirs = (epoch(photos, transform=[it, last]) for it in (transform, text))
    assert_same(ours, theirs)


@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
@pytest.mark.parametrize(
    ("module", "text"),
    [*((v1, text) for text in STEPS), *((v2, text) for text in STEPS + V2_STEPS)],
    ids=lambda it: getattr(it, "__name__", it),
)
def test_objects_mean_what_their_source_code_does(photos, module, text):
    transform = eval(f"Compose([{text}])", vars(module) | {"torch": torch})
    sized = "CenterCrop" in text or "RandomCrop" in text
    assert_same_recipe(photos, transform, text, "" if sized else "CenterCrop(32)")


def test_other_spellings(photos):
    imagenet = "Resize(256), CenterCrop(224), Normalize(imagenet)"
    preset = torchvision.models.ResNet18_Weights.IMAGENET1K_V1.transforms()
    assert_same_recipe(photos, preset, imagenet)
    steps = [
        v1.ToPILImage(),
        v2.Identity(),
        torch.nn.Identity(),
        v1.PILToTensor(),
        v1.ConvertImageDtype(torch.float),
    ]
    assert_same_recipe(photos, v1.Compose([*steps, v2.ToPureTensor()]), "ToTensor()")
    arrays = torch.nn.Sequential(v1.Normalize(torch.full([3], 0.5), np.array([0.25] * 3)))
    assert_same_recipe(photos, arrays, "Normalize(0.5, 0.25)")


def test_timms_transforms(photos):
    create = pytest.importorskip("timm.data").create_transform
    constants = {"mean": [0.5] * 3, "std": [0.25] * 3}
    text = "Resize(256), CenterCrop(224), Normalize(0.5, 0.25)"
    assert_same_recipe(photos, create(224, **constants), text)
    training = create(64, is_training=True, color_jitter=None, **constants)
    text = "RandomResizedCrop(64), RandomHorizontalFlip(), Normalize(0.5, 0.25)"
    assert_same_recipe(photos, training, text)


class Resize(v1.Resize):
    """It has a name that pinfeed knows, and could do anything."""


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (v1.Lambda(abs), "cannot run Lambda"),
        (v2.Lambda(abs), "cannot run Lambda"),
        (lambda image: image, "cannot run <lambda>"),
        (Resize(8), "cannot run Resize"),
        (v1.ToTensor, "cannot run ToTensor: .* call it"),
        (torchvision.models.ResNet18_Weights.DEFAULT.transforms, "ImageClassification: .* call"),
        (v1.RandomApply([v1.FiveCrop(4)]), "FiveCrop"),
        (v2.ElasticTransform(), "ElasticTransform"),
    ],
)
def test_a_step_that_cannot_run_is_named(photos, step, words):
    with pytest.raises(pinfeed.UsageError, match=words):
        pinfeed.Loader(photos, transform=v1.Compose([v1.CenterCrop(8), step]))
