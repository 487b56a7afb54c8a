"""Copies into a wheel the libraries that it links, and their licences.

python packaging/repair_wheel.py WHEEL FOLDER

The licences are those of the Debian or Ubuntu packages that the libraries came from.
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def run_tool(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def package_of(library: Path) -> str:
    """The system's package that a bundled library came from. Its name has gained a hash."""
    name = re.sub(r"-[0-9a-f]{8}\.so", ".so", library.name)
    pattern = f"*/lib/{platform.machine()}-linux-gnu/{name}"
    owners = subprocess.check_output(["dpkg-query", "--search", pattern], text=True)
    return owners.partition(":")[0]


def add_licences(contents: Path) -> None:
    (metadata,) = contents.glob("*.dist-info")
    folder = metadata / "licenses/bundled"
    folder.mkdir(parents=True)
    for package in map(package_of, contents.glob("*.libs/*")):
        notice = Path("/usr/share/doc", package, "copyright")
        shutil.copyfile(notice, folder / f"{package}.txt")
        # A notice refers to the well-known licences instead of quoting them.
        for path in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8")):
            shutil.copyfile(path, folder / Path(path).name)


def main() -> None:
    wheel, destination = map(Path, sys.argv[1:])
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        run_tool("auditwheel", "repair", "--zip-compression-level=0", "-w", scratch, wheel)
        (repaired,) = Path(scratch).glob("*.whl")
        run_tool("wheel", "unpack", "--dest", scratch, repaired)
        (contents,) = Path(scratch).glob("*/*.dist-info/..")
        add_licences(contents)
        run_tool("wheel", "pack", "--dest-dir", destination, contents.resolve())


if __name__ == "__main__":
    main()
