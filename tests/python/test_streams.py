"""The hand-over of CUDA streams, on the driver double."""

import os
import signal
from pathlib import Path

import pytest
from support import ROOT, python

DOUBLE = ROOT / os.environ.get("PINFEED_BUILD", "build") / "tests/double/.libs"
SCENARIOS = [
    "each_kind_of_stream",
    "several_streams_for_one_batch",
    "a_second_gpu",
    "reading_long_after_the_export",
    "deleting_on_another_thread",
    "deleting_during_a_capture",
    "requests",
    "keeping_every_slot_is_an_error_that_loses_nothing",
    "manual_copies",
    "a_stand_in_for_torch",
    "exit_with_a_live_loader",
]

pytestmark = pytest.mark.skipif(
    not (DOUBLE / "libcuda.so.1").exists(), reason="the driver double is not built"
)


def on_double(scenarios, schedule):
    return python(
        *[
            "-W",
            "error",
            "-X",
            "faulthandler",
            Path(__file__).with_name("on_double.py"),
            *scenarios,
        ],
        LD_LIBRARY_PATH=f"{DOUBLE}:{os.environ.get('LD_LIBRARY_PATH', DOUBLE)}",
        PINFEED_DOUBLE_DEVICES=2,
        PINFEED_DOUBLE_SCHEDULE=schedule,
    )


@pytest.mark.parametrize("schedule", ["late", "eager", "random"])
def test_no_consumer_races_with_a_copy(schedule):
    done = on_double(SCENARIOS, schedule)
    assert done.returncode == 0 and not done.stderr, done.stderr


def test_the_double_notices_a_consumer_that_asks_for_no_hand_over():
    done = on_double(["no_hand_over"], "eager")
    assert done.returncode == -signal.SIGABRT
    assert "the trainer" in done.stderr and "a copy to the device" in done.stderr
