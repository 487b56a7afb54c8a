"""The two ways to time a contender: a process for each repeat, or one that stays alive."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Protocol

from .context import Bench
from .peers.worker import Settings, Task

# glibc then keeps freed pages, which spares PyTorch a page fault for each page of each tensor.
KEEP_PAGES = ["env", "MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={1 << 36}"]


class Runner(Protocol):
    settings: Settings  # what tuning chose

    def start(self) -> None: ...

    def seconds(self) -> float:
        """Does the work once."""

    def stop(self) -> int:
        """Returns the peak of resident bytes."""


@dataclass
class Command:
    """Timed from start to exit, unless `reported` reads the seconds from its output."""

    bench: Bench
    words: Sequence[object]
    given: Path | None = None
    reported: Callable[[str], float] | None = None
    runs: int = 1  # a repeat is their median, for a command that is over in a moment
    settings: Settings = field(default_factory=dict)
    peak: int = 0

    def start(self) -> None:
        pass

    def seconds(self) -> float:
        watched = self.watch_memory()
        if self.runs == 1:
            return watched
        # Watching takes milliseconds, which would count here.
        return median(self.time(*self.words) for _ in range(self.runs))

    def time(self, *words: object) -> float:
        output, taken = self.bench.time(*words, given=self.given, discard=not self.reported)
        return self.reported(output) if self.reported else taken

    def watch_memory(self) -> float:
        # GNU time is small. A direct child of Python would count Python's memory as its own.
        usage = self.bench.work / f"kilobytes-{os.getpid()}"
        taken = self.time("/usr/bin/time", "--format=%M", f"--output={usage}", *self.words)
        self.peak = max(self.peak, 1024 * int(usage.read_text()))
        usage.unlink()  # overwriting a file would wait for the disk
        return taken

    def stop(self) -> int:
        return self.peak


@dataclass
class Worker:
    """Prints a line when it is warm. For each line it reads, it works and prints its seconds."""

    bench: Bench
    words: Sequence[object]
    settings: Settings = field(default_factory=dict)
    process: "subprocess.Popen[bytes]" = field(init=False)

    def start(self) -> None:
        with (self.bench.work / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.bench.environment,
            )
        self.answer()

    def answer(self) -> float:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{' '.join(map(str, self.words))} failed; see {self.bench.work / 'log'}")
        return float(line)

    def seconds(self) -> float:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), b"\n")
        return self.answer()

    def stop(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.process.communicate()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def peer_command(bench: Bench, module: str, action: str, task: Task) -> list[object]:
    path = bench.work / f"task-{module}.json"
    path.write_text(json.dumps(task | {"threads": bench.threads, "avx2": bench.avx2}))
    return [*KEEP_PAGES, sys.executable, "-m", f"{__package__}.peers.{module}", action, path]


def tuned(bench: Bench, module: str, name: str, trial: Task) -> Settings:
    """The settings with which a module of peers/ does `trial` fastest."""
    path = bench.cached(
        f"tuned-{bench.setup}-{module}-{name}.json",
        lambda path: path.write_text(bench.run(*peer_command(bench, module, "tune", trial))),
    )
    return dict(json.loads(path.read_text()))


def peer(bench: Bench, module: str, task: Task, settings: Settings) -> Worker:
    command = peer_command(bench, module, "time", task | {"settings": settings})
    return Worker(bench, command, settings)
