"""pinfeed.DataLoader beside torch's, on the same datasets."""

import copy
import itertools
import pickle
import shutil
import warnings

import numpy as np
import pytest
from PIL import Image
from support import COUNT, wait_until

import pinfeed

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")
pytest.importorskip("torchvision.transforms.v2")
data, datasets, T = torch.utils.data, torchvision.datasets, torchvision.transforms

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

PLAIN = T.Compose([T.Resize((40, 40)), T.ToTensor()])


@pytest.fixture
def folder(photos):
    return datasets.ImageFolder(photos, PLAIN)


def assert_alike(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(ours, list | tuple):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(ours, torch.Tensor):
        is_image = ours.ndim >= 3 and ours.is_floating_point()
        torch.testing.assert_close(ours, theirs, rtol=0, atol=2.01 / 255 if is_image else 0)
    else:
        assert ours == theirs


def two_epochs(loader):
    return [len(loader), list(loader), list(loader)]


def compare(dataset, arguments=lambda: {}, *, native=True, use=two_epochs):
    """`arguments` makes them anew, as samplers and generators have a state."""
    results = []
    for make in (pinfeed.DataLoader, data.DataLoader):
        torch.manual_seed(5)
        loader = make(dataset, **arguments() or {"batch_size": 4, "shuffle": True})
        assert getattr(loader, "native", native) == native
        results.append([use(loader), torch.rand(1)])
    assert_alike(*results)


def seeded():
    return torch.Generator().manual_seed(7)


def with_noise(samples):
    assert type(samples[0][1]) is int
    return samples, torch.rand(1) >= 0


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: {"batch_size": 1},
        lambda: {"batch_size": 100},
        lambda: {"batch_size": 4, "shuffle": True, "drop_last": True, "generator": seeded()},
        lambda: {"batch_size": 4, "shuffle": True, "num_workers": 1, "collate_fn": with_noise},
        lambda: {"batch_size": 4, "shuffle": True, "num_workers": 1, "persistent_workers": True},
        lambda: {"batch_size": 7, "sampler": data.WeightedRandomSampler(range(COUNT), 70)},
        lambda: {"batch_size": 2, "sampler": torch.tensor([5, -1, 5])},
        lambda: {"batch_sampler": [[3], [1, 4, 1, 5, 9], [2, 6], [5, 3, 5, 8], [9, 7, 9]]},
    ],
)
def test_it_follows_torchs_arguments(folder, arguments):
    compare(folder, arguments)


def test_iterators_may_be_left_or_run_side_by_side(folder):
    def use(loader):
        return [next(iter(loader)), list(loader), list(zip(loader, loader, strict=True))]

    compare(folder, use=use)
    arguments = {"batch_size": 4, "shuffle": True}
    compare(folder, lambda: arguments | {"generator": seeded()}, use=use)


def test_an_endless_sampler_is_read_in_stretches(monkeypatch):
    monkeypatch.setattr("pinfeed._dataloader.LOOKAHEAD", 10)

    def endless():
        return {"batch_size": 4, "sampler": itertools.cycle(range(11))}

    numbers = data.TensorDataset(torch.arange(11))
    compare(numbers, endless, use=lambda loader: list(itertools.islice(loader, 7)))


def test_an_endless_sampler_hears_of_later_epochs():
    numbers = data.TensorDataset(torch.arange(40))
    sampler = data.DistributedSampler(numbers, 2, 0)
    endless = itertools.chain.from_iterable(itertools.repeat(sampler))
    batches, orders = iter(pinfeed.DataLoader(numbers, 2, sampler=endless)), set()
    for epoch in range(6):
        sampler.set_epoch(epoch)
        orders.add(tuple(torch.cat([next(batches)[0] for _ in range(10)]).tolist()))
    assert len(orders) == 4  # as with torch's workers, an epoch may be started early


@pytest.mark.parametrize("whole", [lambda it: it, lambda it: data.ConcatDataset([it])])
def test_a_target_transform_changes_and_draws_only_as_in_a_worker(folder, whole):
    def from_zero(label):
        label -= 1 + int(torch.rand(1) > 2)
        return label

    folder.samples = [(path, torch.tensor(label + 1)) for path, label in folder.samples]
    labels = [int(label) for _, label in folder.samples]
    folder.target_transform = from_zero
    compare(whole(folder), lambda: {"batch_size": 4, "shuffle": True, "num_workers": 1})
    assert [int(label) for _, label in folder.samples] == labels


def test_a_todtype_that_pillows_images_pass_by_is_left_to_torch(photos):
    steps = [T.Resize((8, 8)), T.v2.ToDtype(torch.float32), T.ToTensor()]
    with pytest.warns(pinfeed.LoaderWarning, match="ToTensor scales"):
        compare(datasets.ImageFolder(photos, T.Compose(steps)), native=False)


def test_a_source_explains_why_it_has_no_items(photos):
    with pytest.raises(TypeError, match="use_stateful_dataloader"):
        next(iter(data.DataLoader(pinfeed.Source(photos))))


def stored(kind, shape, convert):
    """Without its files."""
    dataset, random = kind.__new__(kind), np.random.default_rng(0)
    dataset.data = convert(random.integers(256, size=(COUNT, *shape), dtype="u1"))
    dataset.targets = convert(random.integers(10, size=COUNT))
    dataset.transform, dataset.target_transform = T.ToTensor(), None
    return dataset


def tensors():
    kinds = [torch.uint8, torch.float64, torch.bfloat16, torch.bool, torch.int32]
    shapes = [(3, 4, 4), (5,), (2,), (), ()]
    values = [torch.randint(200, (COUNT, *shape)) for shape in shapes]
    return data.TensorDataset(*map(torch.Tensor.to, values, kinds))


def timms(photos):
    dataset = pytest.importorskip("timm.data").ImageDataset(str(photos), transform=PLAIN)
    dataset.reader.samples = dataset.reader.samples[::-2]
    return dataset


@pytest.mark.parametrize(
    "make",
    [
        lambda photos: datasets.ImageFolder(photos, PLAIN, lambda label: (label, f"no. {label}")),
        lambda _: stored(datasets.CIFAR100, (32, 32, 3), np.asarray),
        lambda _: stored(datasets.FashionMNIST, (28, 28), torch.from_numpy),
        lambda _: tensors(),
        timms,
    ],
    ids=["ImageFolder", "CIFAR", "MNIST", "TensorDataset", "timm"],
)
def test_datasets_and_their_parts_are_native(photos, make):
    dataset = make(photos)
    first, second = data.random_split(dataset, [0.7, 0.3])
    compare(dataset)
    compare(data.ConcatDataset([second, dataset, data.Subset(first, [-1, 0, 0])]))


def test_edits_count_whenever_they_are_made(folder):
    folder.samples = [(path, n / 2) for n, (path, _) in enumerate(folder.samples[::-3])]
    compare(folder)

    ours, theirs = pinfeed.DataLoader(folder, 4), data.DataLoader(folder, 4)
    for edit in (
        lambda: folder.samples.reverse(),
        lambda: folder.samples.append((folder.samples[0][0], 9.5)),
        lambda: setattr(folder, "transform", T.Compose([T.CenterCrop(9), T.ToTensor()])),
    ):
        next(iter(ours))
        edit()
        assert_alike(list(ours), list(theirs))


def test_exif_is_ignored_as_by_imagefolder(photos, tmp_path):
    (tmp_path / "turned").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(next(photos.glob("*/*.png"))) as image:
        image.save(tmp_path / "turned/0.jpg", exif=exif)
    compare(datasets.ImageFolder(tmp_path, PLAIN))


class Inverted(datasets.ImageFolder):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return 1 - image, label


class Reversed(datasets.ImageFolder):
    def __getitems__(self, indices):
        return [self[index] for index in reversed(indices)]


def mirrored(path):
    return datasets.folder.pil_loader(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT)


FOREIGN = {
    "Lambda": lambda root: datasets.ImageFolder(root, T.Compose([PLAIN, T.Lambda(torch.neg)])),
    "Inverted has a __getitem__": lambda root: data.Subset(Inverted(root, PLAIN), range(9)),
    "Reversed has a __getitems__": lambda root: Reversed(root, PLAIN),
    "mirrored": lambda root: datasets.ImageFolder(root, PLAIN, loader=mirrored),
    "different transforms": lambda root: (
        datasets.ImageFolder(root, PLAIN)
        + datasets.ImageFolder(root, T.Compose([T.CenterCrop(40), T.ToTensor()]))
    ),
}


@pytest.mark.parametrize("reason", FOREIGN)
def test_what_pinfeed_cannot_load_runs_on_torchs_workers(photos, reason):
    arguments = {"batch_size": 4, "shuffle": True, "num_workers": int(reason == "Lambda")}
    with pytest.warns(pinfeed.LoaderWarning, match=reason) as caught:
        compare(FOREIGN[reason](photos), lambda: arguments, native=False)
    assert [it.filename for it in caught if it.category is pinfeed.LoaderWarning] == [__file__]


def test_a_collate_fn_that_expects_pillows_images_gets_them(photos):
    arguments = {"batch_size": 4, "collate_fn": lambda samples: [it.size for it, _ in samples]}
    with pytest.warns(pinfeed.LoaderWarning, match="PIL.Image"):
        compare(datasets.ImageFolder(photos, T.Resize((8, 9))), lambda: arguments, native=False)


def test_torch_loads_a_batch_that_pinfeed_cannot_or_raises_its_own_error(photos, tmp_path):
    shutil.copytree(photos, tmp_path, dirs_exist_ok=True)
    Image.new("RGB", (9, 9), "red").save(tmp_path / "dog/tga.jpg", "TGA")
    dataset = datasets.ImageFolder(tmp_path, PLAIN)
    with pytest.warns(pinfeed.LoaderWarning, match="tga.jpg"):
        compare(dataset)
    (tmp_path / "dog/tga.jpg").write_text("no image")
    with pytest.raises(Image.UnidentifiedImageError):
        list(pinfeed.DataLoader(dataset, 4))


def test_images_of_many_sizes_are_left_to_torch_after_an_epoch(photos):
    dataset = datasets.ImageFolder(photos, T.ToTensor())
    ours, theirs = (
        make(dataset, 4, collate_fn=list) for make in (pinfeed.DataLoader, data.DataLoader)
    )
    with warnings.catch_warnings(action="ignore"):
        assert_alike(two_epochs(ours), two_epochs(theirs))
        assert not ours.native


def test_the_seed_decides_the_draws_and_each_epoch_has_its_own(photos):
    dataset = datasets.ImageFolder(photos, T.Compose([T.RandomResizedCrop(8), T.ToTensor()]))

    def epochs(seed, **arguments):
        torch.manual_seed(seed)
        loader = pinfeed.DataLoader(dataset, COUNT, **arguments)
        return [images for _ in range(2) for images, _ in loader]

    for arguments in ({}, {"num_workers": 1, "persistent_workers": True}):
        first, second = epochs(1, **arguments)
        assert first.equal(epochs(1, **arguments)[0])
        assert not first.equal(second) and not first.equal(epochs(2, **arguments)[0])


def test_it_prefetches_after_accelerate_has_rebuilt_it(folder):
    prepare = pytest.importorskip("accelerate.data_loader").prepare_data_loader
    loader = pinfeed.DataLoader(folder, 2)
    batches = iter(prepare(loader, num_processes=2, process_index=1))
    assert next(batches)[1].tolist() == folder.targets[2:4]
    stats = loader.timeout.engine._feed._loader.stats
    assert wait_until(lambda: stats().slots_ready >= 3)


def test_a_source_takes_its_recipe_among_the_options(photos):
    source, options = pinfeed.Source(photos), {"transform": PLAIN, "exact": True}
    ours = pinfeed.DataLoader(data.Subset(source, range(3, 20)), 4, options=options)
    theirs = data.DataLoader(data.Subset(datasets.ImageFolder(photos, PLAIN), range(3, 20)), 4)
    assert_alike(list(ours), list(theirs))
    with pytest.raises(pinfeed.UsageError, match="Nonsense"):
        pinfeed.DataLoader(source, options={"transform": "Nonsense()"})
    with pytest.raises(pinfeed.UsageError, match="takes no 'shuffle'"):
        pinfeed.DataLoader(source, options={"shuffle": True})


@pytest.mark.parametrize("name, value", [("cache", "lots"), ("simd", "mmx"), ("threads", -2)])
def test_a_wrong_option_is_an_error_and_not_a_reason_for_torchs_workers(folder, name, value):
    with pytest.raises((TypeError, pinfeed.UsageError), match=name):
        pinfeed.DataLoader(folder, options={name: value})


@pytest.mark.filterwarnings("ignore:torch's own workers")
@pytest.mark.parametrize("kind", [datasets.ImageFolder, Inverted])
def test_batches_come_on_the_device(photos, kind):
    for batch in pinfeed.DataLoader(kind(photos, PLAIN), 16, device="meta"):
        assert [it.device.type for it in batch] == ["meta", "meta"]


def test_it_can_be_pickled_and_copied_after_use(folder):
    loader = pinfeed.DataLoader(folder, 4)
    batches = list(loader)
    for other in (pickle.loads(pickle.dumps(loader)), copy.deepcopy(loader)):
        assert other.native
        assert_alike(list(other), batches)
