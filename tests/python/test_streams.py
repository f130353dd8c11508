"""The hand-over of CUDA streams, on the driver double."""

import os
import signal
from pathlib import Path

import pytest
from support import ROOT, python

DOUBLE = ROOT / os.environ.get("PINFEED_BUILD", "build") / "tests/double/.libs"
HERE, CONSUMERS = Path(__file__).parent, ROOT / "tests/gpu/consumers"
WITH_NO_WAIT_FOR_THE_GPU = [
    "each_kind_of_stream",
    "several_streams_for_one_batch",
    "a_second_gpu",
    "reading_long_after_the_export",
    "deleting_on_another_thread",
    "deleting_during_a_capture",
    "a_green_context",
    "keeping_every_slot_is_an_error_that_loses_nothing",
    "manual_copies",
    "torchs_views",
    "torchs_copies_are_few_and_wait_for_no_recent_step",
    "torchs_copies_outlast_a_prefetchers_reads",
    "torchs_gpu",
    "jaxs_copies",
    "exit_with_a_live_loader",
]
ON_ANY_STREAMS = [
    "reading_on_a_stream_that_was_not_named",
    "views_allocate_nothing",
    "naming_no_stream",
    "copies_hold_no_slot_and_outlive_the_loader",
    "requests",
    "a_capture_and_an_exit_by_default",
]

needs_double = pytest.mark.skipif(
    not (DOUBLE / "libcuda.so.1").exists(), reason="the driver double is not built"
)
schedules = pytest.mark.parametrize("schedule", ["late", "eager", "random"])


def on_double(*arguments, **settings):
    return python(
        *["-W", "error", "-X", "faulthandler", *arguments],
        LD_LIBRARY_PATH=f"{DOUBLE}:{os.environ.get('LD_LIBRARY_PATH', DOUBLE)}",
        PYTHONPATH=f"{HERE / 'stand_ins'}:{os.environ.get('PYTHONPATH', HERE)}",
        PINFEED_DOUBLE_DEVICES=2,
        **{f"PINFEED_DOUBLE_{name.upper()}": value for name, value in settings.items()},
    )


def assert_passes(*arguments, **settings):
    done = on_double(*arguments, **settings)
    assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr
    return done.stdout


@needs_double
@schedules
def test_no_consumer_races_with_a_copy(schedule):
    assert_passes(HERE / "on_double.py", *WITH_NO_WAIT_FOR_THE_GPU, schedule=schedule, wait_all=0)
    assert_passes(HERE / "on_double.py", *ON_ANY_STREAMS, schedule=schedule)


@needs_double
def test_the_gpu_decodes_to_the_hosts_bytes_with_no_warning(photos, monkeypatch):
    monkeypatch.setenv("PHOTOS", str(photos))
    assert_passes(HERE / "on_double.py", "decoding")


@needs_double
def test_buckets_have_their_own_shapes_there(photos, monkeypatch):
    monkeypatch.setenv("PHOTOS", str(photos))
    assert_passes(HERE / "on_double.py", "shapes_that_vary")


@needs_double
def test_a_full_gpu_and_one_that_cannot_register_memory():
    assert_passes(HERE / "on_double.py", "copying_with_no_room", memory=1e6)
    assert_passes(HERE / "on_double.py", "each_kind_of_stream", "manual_copies", register=0)


@needs_double
@pytest.mark.parametrize("scenario", ["zero_copy_with_no_stream", "zero_copy_on_another_stream"])
def test_the_double_notices_a_consumer_that_breaks_its_word(scenario):
    done = on_double(HERE / "on_double.py", scenario, schedule="eager")
    assert done.returncode == -signal.SIGABRT
    assert "may still be" in done.stderr


@needs_double
@schedules
@pytest.mark.parametrize(("framework", "trainers"), [("torch", 12), ("cupy", 6)])
def test_the_gpu_reports_trainers_on_stand_ins(framework, trainers, schedule):
    printed = assert_passes(CONSUMERS / f"on_{framework}.py", schedule=schedule)
    assert printed.count("pass") == trainers


@pytest.mark.parametrize(("script", "trainers"), [("on_torch.py", 12), ("on_dataloader.py", 1)])
def test_the_gpu_reports_trainers_with_torch_on_the_cpu(script, trainers):
    pytest.importorskip("torch")
    done = python(CONSUMERS / script, "cpu", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("pass") == trainers
