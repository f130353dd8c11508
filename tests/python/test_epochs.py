"""Which epoch an iteration gets, and where in it."""

import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import order, shuffled

import pinfeed

RANK = {"rank": 1, "world": 2}


def first(loader, count=1):
    return order(itertools.islice(loader, count))


def state_after(taken, **options):
    loader = shuffled(**options)
    first(loader, taken)
    return json.loads(json.dumps(loader.state_dict()))


def test_each_iteration_is_the_next_epoch_however_the_last_one_ended():
    loader = shuffled()
    assert order(loader) == order(shuffled(epoch=0))
    for _ in loader:
        break
    assert order(loader) == order(shuffled(epoch=2)) != order(shuffled(epoch=0))
    iter(loader)  # asks for nothing
    assert [it.epoch for _, it in zip(range(len(loader)), loader, strict=False)] == [3] * 10
    assert order(loader) == order(shuffled(epoch=4))
    next(iter(loader))
    loader.set_epoch(1)
    assert order(loader) == order(shuffled(epoch=1))


def test_an_iterator_is_bound_at_its_first_batch():
    loader = shuffled()
    early, late = iter(loader), iter(loader)
    loader.set_epoch(5)
    assert order(late) == order(shuffled(epoch=5))
    assert order(early) == order(shuffled(epoch=6))


def test_an_iterator_that_asks_for_nothing_disturbs_no_other():
    loader = shuffled()
    batches = iter(loader)
    seen = first(batches)
    iter(loader)
    assert seen + order(batches) == order(shuffled())


def test_an_iterator_ends_for_good_and_never_reads_from_another():
    loader = shuffled()
    finished = iter(loader)
    assert len(order(finished)) == 40
    assert order(finished) == []
    overtaken = iter(loader)
    next(overtaken)
    next(iter(loader))
    with pytest.raises(pinfeed.UsageError, match="iterated again"):
        next(overtaken)


def test_an_epochs_end_stops_all_the_threads_that_share_its_iterator():
    loader, together = shuffled(batch_size=1, slots=16), threading.Barrier(4)

    def read(batches):
        together.wait()
        return [(batch.epoch, *order([batch])) for batch in batches]

    with ThreadPoolExecutor(4) as threads:
        for number in range(50):
            seen = itertools.chain(*threads.map(read, [iter(loader)] * 4))
            assert sorted(seen) == [(number, index) for index in range(40)]


@pytest.mark.parametrize("taken", [0, 3, 10])
def test_resuming_gives_the_rest_even_if_the_loop_sets_the_epoch(taken):
    seen = first(shuffled(epoch=2), taken)
    loader = shuffled(batch_size=7)
    loader.load_state_dict(state_after(taken, epoch=2))
    for number in range(loader.epoch, 4):
        loader.set_epoch(number)
        seen += order(loader)
    assert seen == order(shuffled(epoch=2)) + order(shuffled(epoch=3))


def test_a_wrong_state_or_epoch_is_refused_and_changes_nothing():
    loader = shuffled(epoch=1)
    with pytest.raises(pinfeed.DataError, match="seed"):
        loader.load_state_dict(shuffled(seed=2).state_dict())
    for state in ({}, {"state": "00"}, {"state": 7}, {"state": "xyz"}, None):
        with pytest.raises(pinfeed.UsageError, match="state_dict"):
            loader.load_state_dict(state)
    with pytest.raises(pinfeed.UsageError, match="epoch: -1"):
        loader.set_epoch(-1)
    assert order(loader) == order(shuffled(epoch=1))


def test_on_several_ranks_a_look_at_one_batch_is_undone():
    loader = shuffled(**RANK)
    for number in range(3):
        expected = order(shuffled(epoch=number, **RANK))
        assert first(loader) == first(loader) == expected[:4]
        assert order(loader) == expected
    first(loader, 2)
    assert order(loader) == order(shuffled(epoch=4, **RANK))


def test_an_epoch_of_one_batch_is_not_taken_for_a_look():
    loader = shuffled(batch_size=20, **RANK)
    assert [next(iter(loader)).epoch for _ in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("sets_the_epoch", [False, True])
@pytest.mark.parametrize("taken", [3, 9])
def test_after_a_resume_a_look_at_one_batch_is_undone(taken, sets_the_epoch):
    loader, rest = shuffled(), order(shuffled(epoch=2))[4 * taken :]
    loader.load_state_dict(state_after(taken, epoch=2))
    assert first(loader) == rest[:4]
    if sets_the_epoch:
        loader.set_epoch(2)
    assert order(loader) == rest
    first(loader)  # the resume is over, so this uses up an epoch
    assert order(loader) == order(shuffled(epoch=4))


def test_a_loop_that_breaks_at_the_last_batch_does_not_repeat_it_for_ever():
    def epochs_seen(sets_the_epoch):
        loader = shuffled()
        loader.load_state_dict(state_after(9, epoch=2))
        for epoch in range(2, 7):
            if sets_the_epoch:
                loader.set_epoch(epoch)
            yield next(batch.epoch for batch in loader if batch.number == len(loader) - 1)

    assert list(epochs_seen(True)) == [2, 3, 4, 5, 6]
    with pytest.raises(pinfeed.UsageError, match="call set_epoch before each epoch"):
        list(epochs_seen(False))


@pytest.mark.parametrize("seed", range(20))
def test_ranks_stay_in_step_however_often_each_looks(seed):
    choose = random.Random(seed)
    world = choose.choice([2, 3, 4])
    options = {"batch_size": choose.randint(1, 5), "world": world, "tail": "exact"}
    ranks = [shuffled(rank=rank, **options) for rank in range(world)]
    passed = choose.randrange(3)
    if choose.random() < 0.5:
        for loader in ranks:
            loader.load_state_dict(state_after(passed))
    else:
        passed = 0
    for number in range(3):
        seen = []
        for loader in ranks:
            for _ in range(choose.randrange(3)):
                next(iter(loader))
            seen += order(loader)
        assert sorted(seen) == sorted(order(shuffled(epoch=number))[4 * passed :])
        passed = 0
