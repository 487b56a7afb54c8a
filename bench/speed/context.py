"""What every row shares: the folders, the threads, the environment and the cache."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .corpora import Rows, read_rows

ROOT = Path(__file__).resolve().parents[2]
NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1", "ORT_DISABLE_TELEMETRY": "1"}
# textgraft, oneDNN and OpenVINO read the first. ONNX Runtime picks its kernels by CPUID alone.
HELD_TO_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    build: Path
    threads: int
    avx2: bool

    @property
    def setup(self) -> str:
        """Tuned settings and results hold for one setup only."""
        return f"{'avx2' if self.avx2 else 'native'}-{self.threads}-threads"

    @property
    def textgraft(self) -> Path:
        return self.build / "textgraft"

    @property
    def environment(self) -> dict[str, str]:
        own = {
            "OMP_NUM_THREADS": str(self.threads),
            "RAYON_NUM_THREADS": str(self.threads),
            "TORCHINDUCTOR_CACHE_DIR": str(self.work / "inductor"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool of compilers would disturb the timing
            "PYTHONPATH": str(ROOT),
        }
        return os.environ | own | NO_TELEMETRY | (HELD_TO_AVX2 if self.avx2 else {})

    def with_loops_held(self) -> "Bench":
        """`fast` and the graph run plain loops, which only another build holds to AVX2."""
        if not self.avx2:
            return self
        build, header = self.work / "build-avx2", Path(__file__).with_name("avx2_only.h")
        self.run("cmake", "-S", ROOT, "-B", build, f'-DCMAKE_C_FLAGS=-include "{header}"')
        targets = ["--target", "textgraft", "graph_counts"]
        self.run("cmake", "--build", build, "--parallel", self.threads, *targets)
        return replace(self, build=build)

    def program(self, name: str) -> Path:
        return self.build / "tests" / name

    def file(self, data_set: str, part: str = "train") -> Path:
        return self.data / data_set / f"{part}.tsv.gz"

    def rows(self, data_set: str, part: str = "train") -> Rows:
        """Shuffled, since some files are sorted by class."""
        rows = read_rows(self.file(data_set, part))
        return random.Random(0).sample(rows, len(rows))

    def time(
        self, *command: object, given: Path | None = None, discard: bool = False
    ) -> tuple[str, float]:
        """The command's output, unless that is discarded, and its seconds. Exits if it fails."""
        words = [str(word) for word in command]
        environment = self.environment
        with (given or Path(os.devnull)).open("rb") as stdin:
            started = time.perf_counter()
            result = subprocess.run(
                words,
                stdin=stdin,
                stdout=subprocess.DEVNULL if discard else subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                check=False,
            )
            taken = time.perf_counter() - started
        with (self.work / "log").open("ab") as log:
            log.write(" ".join(words).encode() + b"\n" + result.stderr)
        if result.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{result.stderr.decode(errors='replace')}")
        return "" if discard else result.stdout.decode(), taken

    def run(self, *command: object, given: Path | None = None, discard: bool = False) -> str:
        return self.time(*command, given=given, discard=discard)[0]

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder under `work`. It gets its name only once `make` has finished it."""
        path, partial = self.work / name, self.work / f"partial-{name}"
        if not path.exists():
            print(f"preparing {name}", file=sys.stderr)
            make(partial)
            partial.rename(path)
        return path

    def model(self, name: str, data: Path, *flags: object) -> Path:
        """A textgraft model, which is trained again after each build."""
        path = self.work / f"{name}.tg"
        if not path.exists() or path.stat().st_mtime < self.textgraft.stat().st_mtime:
            self.run(self.textgraft, "train", data, "-o", path, "--threads", self.threads, *flags)
        return path
