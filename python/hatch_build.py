"""pip's way into configure and make.

PINFEED_CONFIGURE has arguments for configure. PINFEED_BUILD names a folder to build in and keep;
one that is already configured keeps its flags.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

EXTENSION = "_native.abi3.so"
LIBRARIES = (
    "libjpeg-dev libpng-dev libdeflate-dev libyajl-dev libexpat1-dev libyaml-dev libwebp-dev "
    "libtiff-dev libgif-dev libavif-dev libcurl4-openssl-dev liburing-dev"
)


def check_tools(root: Path, headers: Path) -> None:
    """Names all that is missing at once, as configure then does for the libraries."""
    packages = {(os.environ.get("CC") or "cc").split()[0]: "gcc", "make": "make"}
    packages[os.environ.get("PKG_CONFIG") or "pkg-config"] = "pkg-config"
    if not (root / "configure").exists():
        packages |= {"autoreconf": "autoconf", "automake": "automake", "libtoolize": "libtool"}
    missing = {tool: package for tool, package in packages.items() if not shutil.which(tool)}
    if not (headers / "Python.h").exists():
        missing["Python.h"] = "python3-dev"
    if missing:
        sys.exit(
            f"pinfeed cannot be built without: {', '.join(missing)}\n"
            f"On Debian or Ubuntu: apt-get install {' '.join(missing.values())} {LIBRARIES}"
        )


def run(folder: Path, *command: str | Path) -> None:
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        sys.exit(f"pinfeed: {Path(command[0]).name} failed; its messages are above")


def make(root: Path, build: Path) -> None:
    headers = Path(sysconfig.get_path("include"))
    check_tools(root, headers)
    if not (root / "configure").exists():
        run(root, "autoreconf", "--install")
    if not (build / "Makefile").exists():
        build.mkdir(parents=True, exist_ok=True)
        flags = [] if "CFLAGS" in os.environ else ["CFLAGS=-O2"]
        flags += shlex.split(os.environ.get("PINFEED_CONFIGURE", ""))
        # libtool cannot take a path with a space in it, and the checkout's may have one.
        if " " in str(root):
            (build / "source").symlink_to(root)
            root = Path("source")
        run(build, root / "configure", "--disable-static", *flags)
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    include = f"PYTHON_CPPFLAGS=-isystem {shlex.quote(str(headers))}"
    run(build, "make", "--silent", jobs, include, "python/_native.la", "python/command")


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit("pinfeed runs on Linux only")
        self.scratch = tempfile.TemporaryDirectory(prefix="pinfeed-")
        root = Path(self.root)
        build = root / (os.environ.get("PINFEED_BUILD") or self.scratch.name)
        make(root, build)

        extension = build / "python/.libs" / EXTENSION
        if version == "editable":
            in_place = root / "python/pinfeed" / EXTENSION
            in_place.unlink(missing_ok=True)  # a running program may have it mapped
            shutil.copy(extension, in_place)
        else:
            build_data["force_include"][str(extension)] = f"pinfeed/{EXTENSION}"
        build_data["shared_scripts"][str(build / "python/command")] = "pinfeed"
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
