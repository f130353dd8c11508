"""Signals, threads, fork and exit, each in a process of its own."""

import pytest
from support import script

# Its first batch takes many seconds, though each sample takes a moment.
ENDLESS = """
        import signal, threading, time
        images = np.broadcast_to(np.zeros((1000, 1000, 3), "u1"), (50_000, 1000, 1000, 3))
        options = {"batch_size": len(images), "threads": 1, "slots": 1}
        loader = pinfeed.Loader(images, transform="Resize(16)", **options)

        def while_waiting(action):
            def watch():
                while loader.stats().wait_seconds == 0:
                    time.sleep(0.01)
                action()
            threading.Thread(target=watch).start()
"""


def test_ctrl_c_ends_a_wait_in_which_other_threads_run():
    output = script(f"""{ENDLESS}
        signal.signal(signal.SIGINT, signal.default_int_handler)
        while_waiting(lambda: os.kill(os.getpid(), signal.SIGINT))
        try:
            next(iter(loader))
        except KeyboardInterrupt:
            print("interrupted", loader.stats().batches)
    """)
    assert output == "interrupted 0\n"


def test_a_signals_handler_can_save_the_state():
    output = script(f"""{ENDLESS}
        def save(*_):
            print(list(loader.state_dict()))
            sys.exit()
        signal.signal(signal.SIGTERM, save)
        while_waiting(lambda: os.kill(os.getpid(), signal.SIGTERM))
        next(iter(loader))
    """)
    assert output == "['state']\n"


def test_another_thread_can_close_a_loader_that_waits():
    output = script(f"""{ENDLESS}
        while_waiting(loader.close)
        try:
            next(iter(loader))
        except pinfeed.UsageError as error:
            print(error)
    """)
    assert output == "the loader is closed\n"


def test_a_signals_handler_can_close_the_loader_at_any_point():
    """The handler is played by a hook, at each call and return in turn where the loader is held."""
    output = script(
        """
        import itertools

        HOLDERS = {f"pinfeed._{name}" for name in ("loader", "epochs", "deferred", "connection")}

        def close_at(point, loader):
            points = itertools.count()
            def hook(frame, *_):
                if frame.f_globals.get("__name__") in HOLDERS and next(points) == point:
                    loader.close()
            sys.setprofile(hook)

        source = pinfeed.Source(numbered(4))
        for point in itertools.count():
            loader = pinfeed.Loader(source, threads=1, slots=2)
            close_at(point, loader)
            try:
                next(iter(loader))
                loader.load_state_dict(loader.state_dict())
                loader.set_epoch(1)
                assert next(iter(loader)).epoch == 1 and loader.stats().batches == 2
                sys.setprofile(None)
                loader.stats()
                break
            except pinfeed.UsageError as error:
                sys.setprofile(None)
                assert str(error) == "the loader is closed"
                wait_until(lambda: not has_workers())
        print(point > 100)
        """,
        MALLOC_PERTURB_=165,
    )
    assert output == "True\n"


def test_ctrl_c_while_a_loader_opens_leaves_no_worker():
    script("""
        import contextlib, signal, threading, time

        def interrupt():
            while not has_workers():
                pass
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        source = pinfeed.Source(numbered(4, 1 << 20))
        with contextlib.suppress(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            with pinfeed.Loader(source, slots=8) as loader:
                next(iter(loader))
                while True:
                    time.sleep(0.01)
        wait_until(lambda: not has_workers())
    """)


def test_exit_while_a_daemon_thread_waits():
    script(f"""{ENDLESS}
        def wait():
            try:
                next(iter(loader))
            except pinfeed.UsageError:
                pass
        threading.Thread(target=wait, daemon=True).start()
        while loader.stats().wait_seconds == 0:
            time.sleep(0.01)
    """)


@pytest.mark.parametrize("ending", ["", "loader.close()", "del loader, batches"])
def test_exit_in_mid_epoch_with_tensors_kept(ending):
    output = script(f"""
        import atexit
        atexit.register(lambda: print(kept[1, -1]))  # after pinfeed's own
        loader = pinfeed.Loader(numbered(20_000), batch_size=1000, pool=pinfeed.Pool())
        batches = iter(loader)
        kept = np.from_dlpack(next(batches)["x"])
        capsule = next(batches)["x"].__dlpack__()
        {ending}
    """)
    assert output == "1.0\n"


def test_a_child_of_fork_reads_what_was_kept_and_opens_its_own_loader():
    output = script("""
        __import__("warnings").simplefilter("ignore", DeprecationWarning)
        pool = pinfeed.Pool()
        loader = pinfeed.Loader(numbered(), batch_size=4, pool=pool)
        batches = iter(loader)
        kept, batch = next(batches)["x"].numpy(), next(batches)
        if os.fork() == 0:
            assert (kept == numbered()[:4]).all() and order([batch]) == [4, 5, 6, 7]
            on_pool = lambda: pinfeed.Loader(loader.source, pool=pool)
            for use in (batches.__next__, loader.stats, loader.state_dict, on_pool):
                try:
                    use()
                except pinfeed.UsageError as error:
                    print("fork()" in str(error))
            del kept, batch
            loader.close()
            assert order(pinfeed.Loader(loader.source)) == list(range(40))
            sys.exit()
        assert os.wait()[1] == 0
        assert (kept == numbered()[:4]).all()
        del batch
        assert order(batches) == list(range(8, 40))
    """)
    assert output == "True\n" * 4


def test_a_loader_that_has_given_no_batch_has_no_threads_and_works_after_fork():
    script("""
        threads = len(os.listdir("/proc/self/task"))
        with pinfeed.Pool() as pool:
            loader = shuffled(pool=pool)
        loader.load_state_dict(shuffled(epoch=3).state_dict())
        assert (len(loader), loader.device, loader.info.world) == (10, "cpu", 1)
        wait_until(lambda: len(os.listdir("/proc/self/task")) == threads)
        child = os.fork()
        assert order(loader) == order(shuffled(epoch=3))
        assert child == 0 or os.wait()[1] == 0
    """)


def test_exit_closes_a_pool_that_was_left_open():
    output = script("""
        import atexit
        atexit.register(lambda: print(wait_until(lambda: not has_workers())))  # after pinfeed's own
        pool = pinfeed.Pool()
        order(shuffled(pool=pool))
        assert has_workers()
    """)
    assert output == "True\n"
