"""DataLoader under real Accelerate, Trainer and Lightning, alone and on two gloo ranks."""

import importlib.util
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import COUNT, python

NEEDED = ["accelerate", "lightning", "torchvision", "transformers"]
LOOPS = ["with_accelerate", "with_split_batches", "with_trainer", "with_lightning"]
VALIDATION = 21

pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, NEEDED)), reason=f"it needs {', '.join(NEEDED)}"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module", params=[1, 2], ids=["alone", "two ranks"])
def ranks(request, photos, tmp_path_factory):
    """One process for each rank runs all the loops, as importing the frameworks takes longest."""
    world, out = request.param, tmp_path_factory.mktemp("trainers")
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "GLOO_SOCKET_IFNAME": "lo"}
    group |= {"WORLD_SIZE": world, "LOCAL_WORLD_SIZE": world}

    def run(rank):
        launched = group | {"RANK": rank, "LOCAL_RANK": rank} if world > 1 else {}
        program = Path(__file__).with_name("on_trainers.py")
        return python(program, photos, out, cwd=out, timeout=600, HF_HUB_OFFLINE=1, **launched)

    with ThreadPoolExecutor(world) as threads:
        ended = list(threads.map(run, range(world)))
    assert not any(it.returncode for it in ended), "\n".join(it.stderr for it in ended)
    return [json.loads((out / f"{rank}.json").read_text()) for rank in range(world)]


@pytest.mark.parametrize("loop", [*LOOPS, "like_the_imagenet_example"])
def test_a_loop_sees_what_it_sees_with_torchs_loader(ranks, loop):
    for rank in ranks:
        assert rank[loop]["ours"] == rank[loop]["theirs"]
    steps = [rank[loop]["ours"]["steps"] for rank in ranks]
    assert {label for own in steps for labels, *_ in own for label in labels} == set(range(29))
    assert len({json.dumps(own) for own in steps}) == len(ranks)
    if loop != "with_lightning":  # which pads its validation
        assert ranks[0][loop]["ours"]["scored"] == list(range(VALIDATION))


@pytest.mark.parametrize("loop", LOOPS[:-1])
def test_a_resumed_loop_goes_on_in_the_middle_of_its_epoch(ranks, loop):
    for rank in ranks:
        whole, resumed = rank[loop]["ours"]["steps"], rank[loop]["ours"]["resumed"]
        assert len(resumed) % (len(whole) // 2) != 0
        assert resumed == whole[-len(resumed) :]


def test_loader_torch_is_refused_under_an_accelerator_of_several_processes(ranks):
    for rank in ranks:
        seen = rank["torch()"]
        assert ("pinfeed.DataLoader" in (seen["refusal"] or "")) == (len(ranks) > 1)
        assert seen["prepared"] == seen["alone"] == COUNT
