"""Adds the licences of the libraries that auditwheel put in a wheel, from the system's packages.
It fails for a library that is not known to have a permissive one.

Usage: add_licences.py WHEEL_BEFORE_REPAIR UNPACKED_WHEEL_AFTER
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# Each is under a permissive licence, or offers one beside the GPL or the LGPL.
PERMISSIVE = {
    *"deflate expat lzma uring yajl yaml-0 z zstd".split(),
    *"avif dav1d gif jpeg Lerc png16 sharpyuv tiff webp yuv".split(),
}
OUR_OWN = "libpinfeed_absent"


def output_of(*command: str | Path) -> str:
    """Nothing, if the program fails or is not installed."""
    if not shutil.which(command[0]):
        return ""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else ""


def linked_libraries(wheel: Path) -> dict[str, Path]:
    """By the part of their names before the first dot, which auditwheel leaves as it is."""
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        listing = output_of("ldd", archive.extract("pinfeed/_native.abi3.so", folder))
    paths = [Path(path).resolve() for path in re.findall(r"=> (/.*) \(0x", listing)]
    return {path.name.partition(".")[0]: path for path in paths}


def licence_files(library: Path) -> list[Path]:
    # dpkg knows a file by the path that it was installed at, which may be a link's.
    owners = (output_of("dpkg-query", "-S", it) for it in (library, str(library)[len("/usr") :]))
    if package := "".join(owners).partition(":")[0]:
        notice = Path("/usr/share/doc", package, "copyright")
        if not notice.is_file():
            return []
        cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8"))
        return [notice, *filter(Path.is_file, map(Path, set(cited)))]
    listed = output_of("rpm", "--query", "--licensefiles", "--file", library)
    return [*filter(Path.is_file, map(Path, listed.splitlines()))]


def main() -> None:
    plain, tree = map(Path, sys.argv[1:])
    libraries = linked_libraries(plain)
    (metadata,) = tree.glob("*.dist-info")
    for copy in sorted(tree.glob("pinfeed.libs/*")):
        if copy.name.startswith(OUR_OWN):
            continue
        name = copy.name.partition(".")[0].rpartition("-")[0]
        if name.removeprefix("lib") not in PERMISSIVE:
            sys.exit(
                f"the wheel would carry {name}, which is not known to have a permissive licence; "
                "leave it out with PINFEED_CONFIGURE, or add it to PERMISSIVE in add_licences.py"
            )
        files = licence_files(libraries[name])
        if not files:
            sys.exit(f"neither dpkg nor rpm has a licence for {libraries[name]}")
        folder = metadata / "licenses" / name
        folder.mkdir(parents=True)
        for file in files:
            shutil.copyfile(file, folder / file.name)
        print(f"carries {name}, with {', '.join(sorted(file.name for file in files))}")


if __name__ == "__main__":
    main()
