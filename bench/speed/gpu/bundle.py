"""Packs the check with its programs and their libraries, for a host with only CUDA and PyTorch.

    python -m bench.speed.gpu.bundle BUILD_FOLDER ARCHIVE.tar.gz

On the host, unpack it and run ./gpu-check. Its glibc must be no older than the builder's.
"""

import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

from ..context import ROOT

TOP = Path("textgraft-gpu-check")
MOST_BYTES = 35_000_000
TEST_PROGRAMS = ["graph_entries", "predict_texts", "test_networks", "test_ops", "training_steps"]
SOURCES = ["bench/speed/**/*.py", "bench/*.py", "tests/command/*.py"]
SOURCES += ["tests/fixtures/models/*/*.tg", "tests/fixtures/networks/**/*.*"]
SOURCES += ["tests/fixtures/translators/copier/*"]
HOSTS_OWN = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")

ENTRY = """#!/bin/sh
cd "$(dirname "$0")" && exec "${GPU_PYTHON:-python3}" -B -m bench.speed.gpu "$@"
"""
# Only our programs see these libraries, so that PyTorch keeps its own.
WRAPPER = """#!/bin/sh
lib=$(dirname "$0")/{to_top}lib
cuda=$(dirname "$(readlink -f "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")/../lib64
LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$lib:$cuda exec "$lib/{name}" "$@"
"""


def libraries_of(programs: list[Path]) -> set[Path]:
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    found = {Path(path) for path in re.findall(r"=> (/\S+)", listing)}
    return {path for path in found if not HOSTS_OWN.match(path.name)}


def add_script(archive: tarfile.TarFile, path: Path, text: str) -> None:
    member = tarfile.TarInfo(str(TOP / path))
    member.size, member.mode = len(text), 0o755
    archive.addfile(member, io.BytesIO(text.encode()))


def pack(build: Path, path: Path) -> None:
    programs = [Path("textgraft"), *(Path("tests", name) for name in TEST_PROGRAMS)]
    built = [build / program for program in programs]
    modules = sorted(build.glob("libtextgraft-cuda-*.so"), key=lambda file: file.stat().st_mtime)
    if not modules:
        sys.exit(f"{build} has no CUDA back end; run make cuda")
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as archive:
        for file in sorted([*built, modules[-1], *libraries_of(built)]):
            archive.add(file, TOP / "lib" / file.name)
        for file in sorted(file for pattern in SOURCES for file in ROOT.glob(pattern)):
            archive.add(file, TOP / file.relative_to(ROOT))
        for program in programs:
            wrapper = WRAPPER.format(to_top="../" * len(program.parts), name=program.name)
            add_script(archive, "build" / program, wrapper)
        add_script(archive, Path("gpu-check"), ENTRY)
    size = path.stat().st_size
    print(f"{path}: {size / 1e6:.1f} MB")
    if size >= MOST_BYTES:
        sys.exit(f"that is over the limit of {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
