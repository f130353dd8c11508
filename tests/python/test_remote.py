"""Sources on a web server. tests/remote has S3, and the C suite a server that misbehaves."""

import functools
import http.server
import os
import pickle
import re
import signal
import tarfile
import threading

import numpy as np
import pytest
from support import RECIPE, ROOT, assert_same, epoch, order

import pinfeed


class Handler(http.server.SimpleHTTPRequestHandler):
    """Takes ranges, and waits while the server's `awake` is clear."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.awake.wait()
        path = self.server.root / self.translate_path(self.path)
        if not path.is_file():
            self.send_error(404)
            return
        data = path.read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = data[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("ETag", f'"{path.stat().st_mtime_ns}"')
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, *arguments):
        """A loader that closes hangs up on its requests."""


@pytest.fixture
def server(photos, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    paths = sorted(photos.glob("*/*"))
    for shard in range(5):
        with tarfile.open(tmp_path / f"train-{shard:03}.tar", "w") as tar:
            for path in paths[shard * len(paths) // 5 : (shard + 1) * len(paths) // 5]:
                tar.add(path, path.relative_to(photos))
    (tmp_path / "photos").symlink_to(photos)
    with Server(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        server.root, server.awake = tmp_path, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("HOME", str(tmp_path))
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


def test_shards_give_the_folders_batches(server, photos):
    source = pinfeed.Source(f"{server.url}/train-{{000..004}}.tar?key=s3cr3t")
    expected = epoch(photos, transform=RECIPE, shuffle=True)
    assert_same(epoch(pickle.loads(pickle.dumps(source)), transform=RECIPE, shuffle=True), expected)
    assert source.path(0).startswith(f"{server.url}/train-000.tar:")


def test_arrays_may_be_remote_and_cached(server, tmp_path):
    rows = np.arange(400_000, dtype="i4").reshape(100, -1)
    np.save(tmp_path / "x.npy", rows)
    source = pinfeed.Source({"x": f"{server.url}/x.npy"}, disk_cache=tmp_path / "cache")
    assert (epoch(source)["x"] == rows).all()
    assert sum(it.stat().st_size for it in tmp_path.glob("cache/*/*/*")) > rows.nbytes


@pytest.mark.parametrize("moment", ["source", "loader", "batch"])
def test_ctrl_c_does_not_wait_for_the_server(server, moment, monkeypatch):
    def reach(now):
        if now == moment:
            server.awake.clear()
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

    def train():
        reach("source")
        source = pinfeed.Source(f"{server.url}/train-000.tar")
        reach("loader")
        with pinfeed.Loader(source, transform=RECIPE) as loader:
            reach("batch")
            while True:
                order(loader)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    monkeypatch.setenv("PINFEED_RETRY_SECONDS", "600")
    rescue = threading.Timer(30, server.awake.set)
    rescue.start()
    with pytest.raises(KeyboardInterrupt):
        train()
    rescue.cancel()
    assert not server.awake.is_set()


@pytest.mark.filterwarnings("ignore:batches stay on the host")
def test_the_manual_runs(server, tmp_path, monkeypatch, capsys):
    (code,) = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/remote.md").read_text(), re.S | re.M
    )
    code = code.replace("https://data.example.org", server.url)
    assert code.count("://") == code.count(server.url) == 1
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert "224, 224)" in capsys.readouterr().out
